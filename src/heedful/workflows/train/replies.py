"""A model of replies, from a forum's own threads. They need no labels."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from heedful.evaluation.folds import TEST_FOLD
from heedful.evaluation.yes_no import THRESHOLD
from heedful.model_folder.manifest import Manifest
from heedful.readers import ReadOptions, Source
from heedful.records import Post
from heedful.replies.measures import FITS, tried
from heedful.replies.pairs import HistoryOf, Pool, no_history
from heedful.replies.settings import ReplySettings, ReplyShape
from heedful.workflows.inputs.threaded import read_forum
from heedful.workflows.scoring.histories import SOURCES, FeatureReader, histories
from heedful.workflows.train.run import Run, starting_model, without_test_fold

if TYPE_CHECKING:
    from heedful.replies.training.trainer import ReplyTrainer, Sides


def train_replies(
    data: Source, out: Path | str, settings: ReplySettings | None = None, *, read: ReadOptions | None = None
) -> Manifest:
    """Train into the folder `out`. The same call resumes."""
    settings = settings or ReplySettings()
    run = Run(out, settings, starting_model(settings, "replies"))
    forum = read_forum(data, read, settings.distressed_only)
    threads = without_test_fold(forum.threads)

    from heedful.replies.training.trainer import ReplyTrainer

    trainer = ReplyTrainer(threads, settings, run.start)
    sides = {name: trainer.split(threads, name) for name in trainer.starts}
    return train_on(run, trainer, sides, forum.posts_outside([t for t in forum.threads if t.fold == TEST_FOLD]))


def train_on(run: Run, trainer: "ReplyTrainer", sides: Mapping[str, "Sides"], posts: Sequence[Post]) -> Manifest:
    """`sides` has the threads of each part of the model. `posts` give the histories."""
    history, reader = portraits(posts, trainer.settings.shape)
    threads = [thread for own in sides.values() for side in own for thread in side]
    earlier = [(p.id, p.person, p.time, p.thread, p.parent, p.title, p.text, p.withdrawn) for p in posts if reader]
    checkpoints = run.checkpoints([[[(own.post.id, own.text) for own in t.messages] for t in threads], earlier])
    spaces = {
        name: trainer.fit(name, own, history, reader.widths if reader else (), checkpoints)
        for name, own in sides.items()
    }
    trials = [
        trial
        for name, space in spaces.items()
        for trial in tried(Pool(sides[name].validation, space.embedder.embed, history), space.stages.scores)
    ]
    rank = round(float(np.mean([trial.ranks["model"]["MRR@10"] for trial in trials])), 3)
    record = {"threads": len(threads), "settings": trainer.settings}
    return run.finish(
        (sentence for thread in threads for written in thread.messages for sentence in written.sentences),
        lambda folder: Manifest(
            job="replies",
            labels=(FITS,),
            thresholds={FITS: THRESHOLD},
            unit="pair",
            parts={key: part for name, space in spaces.items() for key, part in space.save(folder, name).items()},
            training=record | ({SOURCES: reader.sources} if reader else {}),
            scores={"validation_mrr": rank},
        ),
        f"MRR@10 {rank} ({len(trials)} threads)",
    )


def portraits(posts: Sequence[Post], shape: ReplyShape) -> tuple[HistoryOf, FeatureReader | None]:
    reader = FeatureReader(shape) if shape.history else None
    return histories(posts, reader, shape.history) if reader else no_history, reader
