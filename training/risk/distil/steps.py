"""Training the student, and then its early exit."""

from pathlib import Path

from safetensors.torch import load_file
from tokenizers import Tokenizer

from heedful.encoder.hub import find_encoder
from heedful.fitting.encoder import Encoder
from heedful.fitting.export import save_weights
from training.bundle import ENCODERS, trunk
from training.risk.distil import passages
from training.risk.distil.early_exit import Exit, Imitation
from training.risk.distil.student import Lesson, Student, verdicts
from training.risk.distil.token_table import TokenTable


def distil(language: str, work: Path, epochs: tuple[int, int], layers: int) -> tuple[Lesson, Imitation]:
    files, own = find_encoder(ENCODERS[language]), passages.load(work, language)
    table = TokenTable(own, Tokenizer.from_file(str(files.tokenizer)))
    student = Student(Encoder(files, trunk(language)["trunk_layers"], layers))
    lesson, saved = Lesson(student, own, table, verdicts(work, language)), work / f"{language}.student"
    if not saved.exists():
        lesson.learn(epochs[0], saved.with_name(f"{saved.name}.checkpoint"))
        save_weights({n: w for n, w in student.named_parameters() if w.requires_grad or n.startswith("network")}, saved)
    student.load_state_dict(load_file(saved), strict=False)
    imitation = Imitation(early := Exit(student), student, own, table)
    imitation.learn(epochs[1], work / f"{language}.exit.checkpoint")
    save_weights(early.network.state_dict(), work / f"{language}.exit")
    return lesson, imitation
