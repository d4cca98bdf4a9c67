"""Give a risk model its early exit. A step whose file is in the work folder is not run again."""

import argparse
import logging
from collections.abc import Callable
from pathlib import Path

import msgspec
from safetensors.torch import load_file

from heedful.encoder.hub import find_verified
from heedful.files import write_atomically
from heedful.fitting.encoder import Encoder
from heedful.fitting.export import save_weights
from heedful.model_folder.folder import ModelFolder, open_folder
from heedful.risk.scorer import Scorer
from training.risk.early_exit.imitation import Imitation
from training.risk.early_exit.passages import Passage
from training.risk.early_exit.saving import MARGINS, save
from training.risk.early_exit.verdicts import Verdicts, judged, training_passages, validation_passages


def trained(language: str, model: ModelFolder, options: argparse.Namespace) -> tuple[Encoder, Imitation]:
    def verdicts(passages: Callable[[str, Path], list[Passage]]) -> Verdicts:
        if not (file := options.work / f"{language}.{passages.__name__}").exists():
            found = judged(passages(language, options.data), language, Scorer(model))
            write_atomically(file, msgspec.msgpack.encode(found))
        return msgspec.msgpack.decode(file.read_bytes(), type=Verdicts)

    base, weights = model.encoder(language), options.work / f"{language}.exit"
    early = Imitation(encoder := Encoder(find_verified(base), base.trunk_layers, base.layers))
    if not weights.exists():
        checkpoint = options.work / f"{language}.checkpoint"
        early.learn(verdicts(training_passages), verdicts(validation_passages), options.epochs, checkpoint)
        save_weights(early.network.state_dict(), weights)
    early.network.load_state_dict(load_file(weights))
    return encoder, early


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.risk.early_exit", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public corpora")
    parser.add_argument("model", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--work", type=Path, default=Path("runs/exit"))
    parser.add_argument("--epochs", type=int, default=5)
    options = parser.parse_args()
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("heedful").setLevel(logging.INFO)
    options.work.mkdir(parents=True, exist_ok=True)
    model = open_folder(options.model, "risk")
    save(model, {language: trained(language, model, options) for language in MARGINS}, options.out)


if __name__ == "__main__":
    main()
