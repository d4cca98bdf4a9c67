"""What this process may compute on."""

import math
import os
from contextlib import redirect_stdout, suppress
from functools import cache
from pathlib import Path
from typing import Any

CPU, CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"
_CONTROL_GROUP = Path("/sys/fs/cgroup")
_QUOTA_FILES = (("cpu.max",), ("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"))  # versions 2 and 1


def usable_cores() -> int:
    """The fewest that the affinity mask, a container's quota and OMP_NUM_THREADS allow."""
    limits = [len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1]
    with suppress(KeyError, ValueError):
        limits.append(int(os.environ["OMP_NUM_THREADS"]))
    for files in _QUOTA_FILES:
        with suppress(OSError, ValueError):
            quota, period = (int(word) for file in files for word in (_CONTROL_GROUP / file).read_bytes().split())
            limits.append(math.ceil(quota / period))
    return min(limit for limit in limits if limit > 0)


@cache
def onnx_runtime() -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read as the library loads
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    onnxruntime.set_default_logger_severity(4)
    return onnxruntime


@cache
def has_gpu() -> bool:
    """A GPU build of ONNX Runtime lists CUDA even where it has no card or driver, so try it."""
    runtime = onnx_runtime()
    if CUDA not in runtime.get_available_providers():
        return False
    from onnxruntime.datasets import get_example

    try:
        with redirect_stdout(None):  # where it prints its complaints, among the results
            runtime.preload_dlls()
            return CUDA in runtime.InferenceSession(get_example("sigmoid.onnx"), providers=[CUDA]).get_providers()
    except Exception:  # ONNX Runtime's errors share no other base
        return False
