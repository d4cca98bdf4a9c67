"""Running bound graphs on ONNX Runtime."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from heedful.encoder.cache import TRUNK
from heedful.encoder.tokens import Tokens
from heedful.errors import ModelError
from heedful.files import NativePath, cache_folder
from heedful.model_folder.folder import ModelFolder

Array = NDArray[Any]
Item = TypeVar("Item")
Result = TypeVar("Result")

_SENTENCES_REMEMBERED = 1500


class Graph:
    """One graph, run on the calling thread alone: a sentence per core is faster than cores per sentence."""

    def __init__(self, folder: Path, name: str) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read as the library loads
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_mem_pattern = False  # planned per input shape, and sentences come in every length
        options.log_severity_level = 4
        file = NativePath(folder / f"{name}.onnx")
        try:
            self._session = onnxruntime.InferenceSession(file, options, ["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors share no other base
            raise ModelError(f"The prepared model in {folder} does not load. Delete that folder and rerun.") from error
        self._inputs = [value.name for value in self._session.get_inputs()]

    def __call__(self, **inputs: Array) -> list[Array]:
        # Export drops an input that an ablated network does not use.
        outputs: list[Array] = self._session.run(None, {name: inputs[name] for name in self._inputs})
        return outputs


class Trunk:
    """A base encoder's tokenizer and frozen lower layers."""

    def __init__(self, folder: Path, max_tokens: int) -> None:
        self._graph = Graph(folder, TRUNK)
        self.tokens = Tokens(folder / "tokenizer.json", max_tokens)
        self._states = lru_cache(_SENTENCES_REMEMBERED)(lambda ids: self._graph(ids=np.array([ids], np.int64))[0])

    def states(self, ids: Sequence[int]) -> Array:
        """The latest are remembered, so that jobs which take turns on a chunk of posts share one pass."""
        return self._states(tuple(ids))


@lru_cache(maxsize=4)
def load_trunk(folder: Path, max_tokens: int) -> Trunk:
    return Trunk(folder, max_tokens)


def loaded(kind: Callable[[ModelFolder], Result], model: ModelFolder) -> Result:
    """The latest models stay loaded, so that a program may call again and again for a few posts."""
    return cast(Result, _loaded(kind, model, cache_folder()))


@lru_cache(maxsize=8)
def _loaded(kind: Callable[[ModelFolder], object], model: ModelFolder, cache: Path) -> object:
    return kind(model)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def on_all_cores(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    pool = ThreadPoolExecutor(usable_cores())
    try:
        return list(pool.map(work, items))
    finally:
        pool.shutdown(cancel_futures=True)
