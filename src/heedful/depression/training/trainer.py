"""Training a whole screen: for each language, networks and regressions, calibrated on people that they never saw."""

import logging
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import torch
from torch import Tensor

from heedful.depression.cases import Case
from heedful.depression.network import AttentionBiLSTM, Members
from heedful.depression.readings import Regressions, probability_of
from heedful.depression.scorer import SCREEN
from heedful.depression.settings import Calibration, ScreenPart, ScreenSettings, ScreenShape
from heedful.depression.training.calibrating import fit_calibration, fit_regressions
from heedful.depression.training.learner import ScreenLearner
from heedful.depression.training.steps import SentenceSteps, Steps, WordSteps
from heedful.encoder.tokens import Ids
from heedful.errors import InputError
from heedful.evaluation.folds import parted
from heedful.evaluation.splits import assign_folds
from heedful.evaluation.yes_no import Table
from heedful.fitting.export import export_graph
from heedful.fitting.languages import learnable, mainly_in, starts, texts_in
from heedful.model_folder.folder import ModelFolder
from heedful.model_folder.manifest import Part
from heedful.text.lines import main_language

Build = Callable[[int, ScreenShape], Any]  # AttentionBiLSTM, or a comparison model

_INNER_FOLDS = 5
_log = logging.getLogger(__name__)


@dataclass
class Screen:
    languages: tuple[str, ...]
    learners: Sequence[ScreenLearner]  # all on the same steps
    regressions: Regressions | None = None
    calibration: Calibration = Calibration(())

    def readings(self, cases: Sequence[Case]) -> Table:
        lessons = self.learners[0].steps.lessons(cases)
        found = np.mean([learner.outputs(lessons) for learner in self.learners], axis=0)
        if not self.regressions:
            return np.asarray(found)
        texts = [texts_in(case, self.languages) for case in cases]
        return np.hstack([found, list(map(self.regressions.read, self.learners[0].mean_steps(lessons), texts))])

    def regress(self, cases: Sequence[Case]) -> None:
        learner = self.learners[0]
        if learner.settings.shape.linear:
            texts = [" ".join(texts_in(case, self.languages)) for case in cases]
            self.regressions = fit_regressions(learner.mean_steps(learner.steps.lessons(cases)), texts, cases)

    def save(self, folder: Path) -> Part:
        folder.mkdir()
        steps, members = self.learners[0].steps, Members([learner.network for learner in self.learners])
        names, sample = steps.save(members, folder), torch.zeros(1, 7, steps.width)
        export_graph(members, {"steps": sample}, ["outputs", "attention"], names, folder / f"{SCREEN}.onnx")
        if self.regressions:
            self.regressions.save(folder)
        part = ScreenPart(self.learners[0].settings.shape, self.calibration)
        return Part(self.languages, steps.base, msgspec.to_builtins(part))


class ScreenTrainer:
    def __init__(self, cases: Sequence[Case], settings: ScreenSettings, earlier: ModelFolder | None) -> None:
        settings = msgspec.structs.replace(settings, tune=settings.tune or "frozen")
        if settings.tune != "frozen" or settings.shape.steps == "words":  # members have to share their steps
            settings = msgspec.structs.replace(settings, shape=msgspec.structs.replace(settings.shape, members=1))
        self.settings = settings
        self._vectors: dict[str, dict[Ids, Tensor]] = defaultdict(dict)
        self._languages: dict[str, tuple[str, ...]]
        if settings.shape.steps == "words":
            self._starts, self._languages = {}, {name: (name,) for name in sorted(learnable(cases))}
        else:
            self._starts = starts(settings, earlier, cases)
            self._languages = {name: start.languages for name, start in self._starts.items()}

    def fit(self, cases: Sequence[Case], folder: Path | None, build: Build = AttentionBiLSTM) -> dict[str, Screen]:
        """`folder` is for checkpoints."""
        return {name: self._fit(name, mainly_in(cases, own), folder, build) for name, own in self._languages.items()}

    def predict(self, screens: dict[str, Screen], cases: Sequence[Case]) -> Table:
        found = np.zeros((len(cases), 1))
        for screen in screens.values():
            if rows := [row for row, case in enumerate(cases) if main_language(case.sentences) in screen.languages]:
                readings = screen.readings([cases[row] for row in rows])
                found[rows, 0] = [probability_of(own, screen.calibration) for own in readings]
        return found

    def _fit(self, name: str, cases: Sequence[Case], folder: Path | None, build: Build) -> Screen:
        settings, languages, levels = self.settings, self._languages[name], [case.level for case in cases]
        if min(levels.count(0), levels.count(1)) < _INNER_FOLDS:
            raise InputError(
                f"Training takes at least {_INNER_FOLDS} positive and {_INNER_FOLDS} negative interviews in "
                f"{'/'.join(languages)}, and there are {levels.count(1)} and {levels.count(0)}. Add more."
            )
        folds = assign_folds([case.person for case in cases], levels, _INNER_FOLDS, settings.seed)
        learners, readings, held = [], [], []
        for member in range(settings.shape.members):
            training, validation = parted(cases, folds == member)
            _log.info("Training %r on %d interviews and validating on %d.", name, len(training), len(validation))
            torch.manual_seed(settings.seed * _INNER_FOLDS + member)
            steps = self._steps(name, training)
            learners.append(learner := ScreenLearner(build(steps.width, settings.shape), steps, settings))
            checkpoint = folder and folder / f"{name}-{member}"
            learner.learn(steps.lessons(training, training=True), steps.lessons(validation), checkpoint)
            (alone := Screen(languages, [learner])).regress(training)
            readings.append(alone.readings(validation))
            held += validation
        screen = Screen(languages, learners, None, fit_calibration(np.concatenate(readings), held))
        screen.regress(cases)
        return screen

    def _steps(self, name: str, training: Sequence[Case]) -> Steps:
        if name in self._starts:
            return SentenceSteps(self._starts[name], self._vectors[name])
        return WordSteps(training, self._languages[name], self.settings)
