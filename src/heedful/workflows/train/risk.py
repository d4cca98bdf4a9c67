"""A risk model from a user's own labels."""

import math
from dataclasses import replace
from pathlib import Path

from heedful.errors import InputError
from heedful.evaluation.folds import check_folds
from heedful.evaluation.metrics import measure
from heedful.model_folder.folder import ModelFolder
from heedful.model_folder.manifest import Manifest
from heedful.readers import ReadOptions, Source
from heedful.risk.checks import checked
from heedful.risk.examples import Labelling
from heedful.risk.settings import Settings
from heedful.workflows.inputs.levelled import read_labelled
from heedful.workflows.train.run import Run, starting_model, without_test_fold


def train_risk(
    data: Source,
    out: Path | str,
    settings: Settings | None = None,
    *,
    labelling: Labelling | None = None,
    read: ReadOptions | None = None,
) -> Manifest:
    """Train a risk model into the folder `out`. After an interruption, the same call resumes."""
    settings = settings or Settings()
    run = Run(out, settings, risk_start(settings))
    given = read_labelled(data, read, labelling)
    check_folds((example.person, example.fold) for example in given.examples)
    given = replace(given, examples=without_test_fold(given.examples))
    dataset = checked(given)

    from heedful.risk.training.model_trainer import ModelTrainer

    trainer = ModelTrainer(dataset, settings, run.start)
    examples = [(example.person, example.level, example.text) for example in dataset.examples]
    checkpoints = run.checkpoints((examples, dataset.labels, dataset.urgent_from, dataset.unit))
    learners = trainer.fit(dataset.examples, settings.seed, checkpoints)

    validation = trainer.split(dataset.examples, settings.seed)[1]
    predictions = trainer.scale.predictions(trainer.predict(learners, validation))
    scores = measure([example.level for example in validation], predictions, dataset.urgent_from)
    return run.finish(
        (sentence for example in given.examples for sentence in example.sentences),
        lambda folder: Manifest(
            job="risk",
            labels=dataset.labels,
            urgent_from=dataset.labels[dataset.urgent_from],
            thresholds=dict(trainer.scale.thresholds),
            unit=dataset.unit,
            parts=trainer.save(learners, folder),
            training={"examples": len(dataset.examples), "settings": trainer.settings},
            scores={"validation": {name: score for name, score in scores.items() if math.isfinite(score)}},
        ),
        f"macro F1 {scores['macro_f1']:.3f}, urgent AUC {scores['urgent_auc']:.3f} ({len(validation)} examples)",
    )


def risk_start(settings: Settings) -> ModelFolder | None:
    if settings.shape.without and not settings.encoder:
        raise InputError("--without changes the network, so it cannot start from a model. Add --encoder.")
    return starting_model(settings, "risk")
