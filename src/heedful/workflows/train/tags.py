"""A model of traits or of emotions, from a user's labels or keywords."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np

from heedful.evaluation.yes_no import THRESHOLD, measure_one, truth_of
from heedful.model_folder.manifest import Manifest
from heedful.readers import ReadOptions, Source
from heedful.tagging.checks import checked
from heedful.tagging.examples import TagData, Tagged
from heedful.tagging.settings import TagSettings
from heedful.traits.keywords import Keywords
from heedful.workflows.inputs.tagged import KeywordFiles, TagJob, read_keywords, read_tagged
from heedful.workflows.train.run import Run, starting_model, without_test_fold


def train_traits(
    data: Source,
    out: Path | str,
    settings: TagSettings | None = None,
    *,
    keywords: KeywordFiles = None,
    labels: Sequence[str] | None = None,
    read: ReadOptions | None = None,
) -> Manifest:
    """Train into the folder `out`, on labelled text or on any text and `keywords`. The same call resumes."""
    return train_tags("traits", data, out, settings or TagSettings(), read_keywords(keywords), labels, read)


def train_emotion(
    data: Source, out: Path | str, settings: TagSettings | None = None, *, read: ReadOptions | None = None
) -> Manifest:
    """Train Plutchik's eight emotions into the folder `out`. The same call resumes."""
    return train_tags("emotion", data, out, settings or TagSettings(), read=read)


def train_tags(
    job: TagJob,
    source: Source,
    out: Path | str,
    settings: TagSettings,
    keywords: Keywords | None = None,
    labels: Sequence[str] | None = None,
    read: ReadOptions | None = None,
) -> Manifest:
    run = Run(out, settings, starting_model(settings, job))
    data, by_rule = read_tagged(job, source, labels, keywords, read)
    data = checked(replace(data, examples=without_test_fold(data.examples)), drop_unused=job == "emotion")
    settings, lessons = suited(settings, data, keywords if by_rule else None)

    from heedful.tagging.training.trainer import TagTrainer

    trainer = TagTrainer(data, settings, run.start)
    training, validation = trainer.split(data.examples, settings.seed)
    checkpoints = run.checkpoints([data.labels, [(e.person, e.text, str(e.truth)) for e in data.examples]])
    taggers = trainer.fit(lessons(training), validation, checkpoints)
    found = map(measure_one, truth_of(validation).T, trainer.predict(taggers, validation).T)
    f1 = {label: round(float(np.nan_to_num(own["f1"])), 3) for label, own in zip(data.labels, found, strict=True)}
    record = {"examples": len(data.examples), "settings": trainer.settings}
    return run.finish(
        (sentence for example in data.examples for sentence in example.sentences),
        lambda folder: Manifest(
            job=job,
            labels=data.labels,
            thresholds=dict.fromkeys(data.labels, THRESHOLD),
            unit=data.unit,
            parts={name: tagger.save(folder / name) for name, tagger in taggers.items()},
            training=record | ({"keywords": keywords.lists} if keywords else {}),
            scores={"validation_f1": f1},
        ),
        "F1 " + ", ".join(f"{label} {score}" for label, score in f1.items()) + f" ({len(validation)} examples)",
    )


def suited(
    settings: TagSettings, data: TagData, keywords: Keywords | None
) -> tuple[TagSettings, Callable[[Sequence[Tagged]], Sequence[Tagged]]]:
    """The settings for this data, and what to make of the training side of a split."""
    if keywords:  # the best F1 against the rule would undo all that the model learns beyond it
        settings = msgspec.structs.replace(settings, best_f1=False, recall=0.95 if settings.best_f1 else None)
        return settings, lambda examples: keywords.lessons(examples, settings.mask_keywords, settings.seed)
    if data.unit == "post" and settings.shape.head == "linear" and settings.shape.pooling == "mean":
        settings = msgspec.structs.replace(settings, shape=msgspec.structs.replace(settings.shape, ngrams=0.4))
    return settings, list
