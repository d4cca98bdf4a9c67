"""Rebuild the bundled risk model: one stage of it at a time, as training/README.md lists them.

Each language is trained into WORK/<language>, so two processes with `--only` can share the job.
"""

import argparse
import logging
from collections import Counter
from pathlib import Path

import msgspec

from heedful.fitting.start import Start
from heedful.model_folder.fingerprints import fingerprints, load_fingerprints, save_fingerprints
from heedful.model_folder.folder import open_folder, replacing, write_manifest
from heedful.model_folder.manifest import Manifest
from heedful.risk.scale import MARKS, Scale
from heedful.risk.settings import Settings, Shape
from heedful.risk.training.network_trainer import Fitted, Trainer
from heedful.text import read_sentences
from training.bundle import ENCODERS, join, trunk
from training.risk.sources import LABELS, examples_for

SCALE = Scale.even(LABELS, LABELS.index("moderate"), MARKS)
# Read off `python -m training.risk.thresholds`.
THRESHOLDS = {"low": 0.5, "moderate": 0.4, "severe": 0.15, "concern_for_other": 0.15, "other_danger": 0.15}


def train(language: str, options: argparse.Namespace) -> None:
    work, start = options.work, options.start
    settings = Settings(
        **trunk(language),
        shape=Shape(ngrams="sentence"),
        tune="adapters",
        balance="none",
        bury=True,
        epochs=options.epochs,
        batch=32,
        rate=options.rate,
        seed=options.seed,
    )
    found = examples_for(language, options.data, options.without, options.seed)
    counts = Counter(item.source for item in found if not item.validation)
    logging.info("Training on %s", dict(counts))
    model = start and open_folder(start, "risk")
    trainer = Trainer(settings, Start(settings, (language,), model and (model, language)), model)
    learner = trainer.learner(SCALE, settings.seed)
    checkpoint = work / f"{language}.checkpoint"
    training = [item.example for item in found if not item.validation]
    losses = learner.learn(
        trainer.encode(training),
        trainer.encode([item.example for item in found if item.validation]),
        checkpoint,
    )
    with replacing(work / language) as folder:
        sentences = (sentence for text in {item.whole_text for item in found} for sentence in read_sentences(text))
        earlier = load_fingerprints(model) if model else set()
        save_fingerprints(folder, earlier | fingerprints(sentence.text for sentence in sentences))
        manifest = Manifest(
            job="risk",
            labels=LABELS,
            urgent_from=LABELS[SCALE.urgent_from],
            marks=MARKS,
            thresholds=dict(SCALE.thresholds),
            unit="post",
            parts={language: trainer.save(Fitted(learner, trainer.ngrams(training, SCALE)), folder / language)},
            training={"examples": counts, "settings": msgspec.to_builtins(settings)},
            scores={"validation_loss": losses},
        )
        write_manifest(folder, manifest)
    checkpoint.unlink()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public corpora")
    parser.add_argument("out", type=Path)
    parser.add_argument("--work", type=Path, default=Path("runs/risk"))
    parser.add_argument("--only", choices=ENCODERS)
    parser.add_argument("--without", nargs="*", default=[], help="corpora to leave out, for a clean start on them")
    parser.add_argument("--start", type=Path, help="an earlier stage to go on from")
    parser.add_argument("--epochs", type=int, default=2)
    parser.add_argument("--rate", type=float, default=1.5e-3)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    options.work.mkdir(parents=True, exist_ok=True)
    for language in [options.only] if options.only else ENCODERS:
        if not (options.work / language).exists():
            train(language, options)
    if all((options.work / language).exists() for language in ENCODERS):
        join("risk", options.work, options.out, thresholds=THRESHOLDS)


if __name__ == "__main__":
    main()
