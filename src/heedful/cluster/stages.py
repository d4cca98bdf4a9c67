"""A run is a series of stages, and a stage is a Ray Data map over tasks.

A task reads earlier stages' files, and its own file appears whole or not at all. So Ray may run a task twice, a rerun
skips those that have a file, and no post passes through the driver, Ray's object store or its logs.
"""

import os
import shutil
import traceback
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any, TypeVar

from msgspec import msgpack

from heedful import errors
from heedful.cluster.spool import Spool, read_segment
from heedful.files import appearing
from heedful.progress import bar

Task = TypeVar("Task")
Note = TypeVar("Note")

_RETRIES = 5  # of a task whose worker died
_RESUME = "The same command will resume."


@dataclass(frozen=True)
class Stage:
    folder: Path
    tasks: int

    def file(self, task: int) -> Path:
        return self.folder / str(task)

    def segment(self, task: int, number: int, kind: Any) -> Any:
        return read_segment(self.file(task), number, list[kind])

    def bucket(self, number: int, kind: Any) -> Iterator[Any]:
        """What all the tasks dealt to it."""
        return (item for task in range(self.tasks) for item in self.segment(task, number, kind))

    def clear(self) -> None:
        """Once no unfinished stage needs it."""
        shutil.rmtree(self.folder, ignore_errors=True)


def run_stage(
    folder: Path, tasks: Sequence[Task], work: Callable[[Task, Spool], Note], note: Any = None
) -> tuple[Stage, list[Note]]:
    """Besides its segments a task returns a small note for the driver, of the type `note`."""

    def write(task: Task, file: IO[bytes]) -> None:
        spool = Spool(file)
        spool.add(work(task, spool))
        spool.finish()

    stage, done = Stage(folder, len(tasks)), folder.with_suffix(".done")
    if not done.exists():
        notes = [read_segment(file, -1, Any) for file in write_files(folder, tasks, write)]
        with appearing(done) as file:
            file.write(msgpack.encode(notes))
    return stage, msgpack.decode(done.read_bytes(), type=list[note])


def write_files(folder: Path, tasks: Sequence[Task], write: Callable[[Task, IO[bytes]], None]) -> list[Path]:
    """A file for each task. Of several errors the first task's is raised, as when they run in order."""
    import ray.data

    folder.mkdir(exist_ok=True)
    files = list(map(Stage(folder, len(tasks)).file, range(len(tasks))))
    if pending := [{"task": number} for number, file in enumerate(files) if not file.exists()]:
        dataset = ray.data.from_items(pending, override_num_blocks=len(pending))
        with warnings.catch_warnings(action="ignore"):  # `max_retries` is deprecated, but the default never gives up
            outcomes = dataset.map(partial(_attempt, folder, tasks, write), num_cpus=1, max_retries=_RETRIES)
        try:
            with bar(folder.name.capitalize(), len(files), len(files) - len(pending)) as advance:
                for outcome in outcomes.iter_rows():
                    if outcome["error"]:
                        raise getattr(errors, outcome["error"], RuntimeError)(outcome["message"])
                    advance(1)
        except ray.exceptions.RayError as error:
            raise errors.HeedfulError(
                f"Ray could not finish a task ({type(error).__name__}). Check that every machine has this version of "
                f"heedful and enough memory. {_RESUME}"
            ) from error
    return files


def _attempt(
    folder: Path, tasks: Sequence[Task], write: Callable[[Task, IO[bytes]], None], row: dict[str, Any]
) -> dict[str, str]:
    """On a worker. No exception reaches Ray, which would log it with whatever text it quotes."""
    os.environ.update(OMP_NUM_THREADS="1", CUDA_VISIBLE_DEVICES="")  # all that it was granted, whatever it inherited
    try:
        if not folder.is_dir():
            raise errors.HeedfulError(f"A Ray worker cannot see {folder}. Choose an -o that every machine shares.")
        with appearing(Stage(folder, len(tasks)).file(row["task"])) as file:
            write(tasks[row["task"]], file)
    except errors.HeedfulError as error:
        public = next(kind for kind in type(error).__mro__ if kind.__module__ == errors.__name__)
        return {"error": public.__name__, "message": str(error)}
    except OSError as error:
        return {"error": "HeedfulError", "message": f"A Ray worker cannot use {folder}: {error.strerror}. {_RESUME}"}
    except Exception as error:
        frames = "".join(traceback.format_tb(error.__traceback__))
        return {"error": "unexpected", "message": f"{type(error).__name__} on a Ray worker, at\n{frames}"}
    return {"error": "", "message": ""}
