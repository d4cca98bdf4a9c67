"""Rebuild the bundled risk model. A step whose file is in the work folder is not run again."""

import argparse
import logging
from pathlib import Path

from safetensors.torch import load_file
from tokenizers import Tokenizer

from heedful.encoder.hub import find_encoder
from heedful.fitting.encoder import Encoder
from heedful.fitting.export import save_weights
from training.bundle import ENCODERS, join, trunk
from training.risk.distil import passages
from training.risk.distil.continuations import continued
from training.risk.distil.early_exit import Exit, Imitation
from training.risk.distil.gather import gathered
from training.risk.distil.saving import save
from training.risk.distil.student import Lesson, Student, verdicts
from training.risk.distil.teacher import TEACHERS, teach
from training.risk.distil.token_table import TokenTable
from training.risk.distil.variations import varied

_CONTINUATIONS = 160_000
_TEACHER_EPOCHS, _STUDENT_EPOCHS, _EXIT_EPOCHS = 3, 3, 3


def write_passages(language: str, data: Path, work: Path) -> None:
    makers = {
        "gathered": lambda: gathered(language, data),
        "varied": lambda: varied(language, passages.load(work, language, "gathered")),
        "continued": lambda: list(continued(passages.load(work, language, "gathered"), _CONTINUATIONS)),
    }
    for kind in passages.KINDS[language]:
        if not (work / f"{language}.{kind}").exists():
            passages.save(makers[kind](), work, language, kind)


def distil(language: str, work: Path) -> None:
    files, cut = find_encoder(ENCODERS[language]), trunk(language)
    student = Student(encoder := Encoder(files, cut["trunk_layers"], cut["layers"]))
    student_file, exit_file, early = work / f"{language}.student", work / f"{language}.exit", Exit(student)
    if not exit_file.exists():
        own = passages.load(work, language)
        table = TokenTable(own, Tokenizer.from_file(str(files.tokenizer)))
        if not student_file.exists():
            Lesson(student, own, table, verdicts(work, language)).learn(_STUDENT_EPOCHS, work / f"{language}.learning")
            trained = {n: w for n, w in student.named_parameters() if w.requires_grad or n.startswith("network")}
            save_weights(trained, student_file)
        student.load_state_dict(load_file(student_file), strict=False)
        Imitation(early, student, own, table).learn(_EXIT_EPOCHS, work / f"{language}.imitating")
        save_weights(early.network.state_dict(), exit_file)
    student.load_state_dict(load_file(student_file), strict=False)
    early.network.load_state_dict(load_file(exit_file))
    save(language, work, encoder, student.cpu(), early.cpu())


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.risk.distil", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public corpora")
    parser.add_argument("out", type=Path)
    parser.add_argument("--work", type=Path, default=Path("runs/distil"))
    options = parser.parse_args()
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("heedful").setLevel(logging.INFO)
    (work := options.work).mkdir(parents=True, exist_ok=True)
    for language in ENCODERS:
        write_passages(language, options.data, work)
    for name, (languages, _) in TEACHERS.items():
        if not all((work / f"{language}.{Path(name).name}.npy").exists() for language in languages):
            teach(name, work, _TEACHER_EPOCHS)
    for language in ENCODERS:
        distil(language, work)
    join("risk", work, options.out)


if __name__ == "__main__":
    main()
