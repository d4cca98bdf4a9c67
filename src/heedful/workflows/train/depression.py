"""A depression screen from a user's own interviews."""

from collections.abc import Sequence
from pathlib import Path

from heedful.depression.cases import make_cases
from heedful.depression.settings import LABEL, ScreenSettings
from heedful.errors import InputError
from heedful.evaluation.yes_no import THRESHOLD
from heedful.extras import require_training
from heedful.model_folder.folder import ModelFolder
from heedful.model_folder.manifest import Manifest
from heedful.readers import ReadOptions, Source
from heedful.workflows.inputs.reading import read_all_interviews
from heedful.workflows.train.run import Run, starting_model, without_test_fold


def train_depression(
    data: Source,
    out: Path | str,
    settings: ScreenSettings | None = None,
    *,
    speaker: Sequence[str] | None = None,
    read: ReadOptions | None = None,
) -> Manifest:
    """Train a screen into the folder `out`, on interviews with PHQ scores or labels. The same call resumes."""
    settings = settings or ScreenSettings()
    run = Run(out, settings, screen_start(settings))
    cases = without_test_fold(make_cases(read_all_interviews(data, read), speaker))

    from heedful.depression.training.trainer import ScreenTrainer

    trainer = ScreenTrainer(cases, settings, run.start)
    screens = trainer.fit(cases, run.checkpoints([(case.person, case.text, case.level, case.score) for case in cases]))
    return run.finish(
        (sentence for case in cases for sentence in case.sentences),
        lambda folder: Manifest(
            job="depression",
            labels=(LABEL,),
            thresholds={LABEL: THRESHOLD},
            unit="interview",
            parts={name: screen.save(folder / name) for name, screen in screens.items()},
            training={"interviews": len(cases), "settings": trainer.settings},
        ),
    )


def screen_start(settings: ScreenSettings) -> ModelFolder | None:
    """A screen stands on the encoder of the bundled symptom tagger, which has seen no interview's outcome."""
    if settings.shape.steps == "sentences":
        if settings.vectors or settings.wordnet:
            raise InputError("--vectors and --wordnet belong to the published pipeline. Add --preset paper.")
        return starting_model(settings, "depression" if settings.start else "symptoms")
    if settings.start or settings.encoder or settings.layers or settings.tune:
        raise InputError("The published pipeline reads word vectors. Drop --model, --encoder, --layers and --tune.")
    require_training()
    return None
