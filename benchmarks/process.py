"""The time and memory of a whole process."""

import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

ROOT = Path(__file__).parents[1]
HEEDFUL = Path(sys.executable).with_name("heedful")


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float  # the most that it and its children held at once, sampled ten times a second
    output: bytes


def run(*command: str | Path, **environment: str) -> Cost:
    ended, sizes = threading.Event(), [0]

    def watch(process: psutil.Process) -> None:
        while not ended.wait(0.1):
            with suppress(psutil.Error):  # one of them has just ended
                sizes.append(sum(own.memory_info().rss for own in [process, *process.children(recursive=True)]))

    started, pipe = time.perf_counter(), subprocess.PIPE
    with psutil.Popen(command, stdout=pipe, stderr=pipe, env=os.environ | environment) as process:
        threading.Thread(target=watch, args=[process], daemon=True).start()
        output, errors = process.communicate()
    seconds = time.perf_counter() - started
    ended.set()
    if process.returncode:
        raise RuntimeError(f"{' '.join(map(str, command))} failed:\n{errors.decode(errors='replace')[-2000:]}")
    return Cost(seconds, max(sizes) / 1e6, output)
