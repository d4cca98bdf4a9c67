"""The server's end of a child process, which is started when it is needed."""

import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import msgspec

from heedful.console.worker.requests import Answer, Request
from heedful.errors import HeedfulError

CHILD = (sys.executable, "-P", "-m", "heedful.console.worker.child")


class ChildFailed(HeedfulError):
    """It could not do what was asked."""


class ChildDied(ChildFailed):
    """It crashed, was killed, or hung, with the request in hand."""


class Interrupted(Exception):
    """The server ended it, so the request is not to blame."""


class Child:
    def __init__(self, niceness: int = 0, command: Sequence[str] = CHILD) -> None:
        self._command = [*command, str(niceness)]
        self._process: subprocess.Popen[bytes] | None = None
        self._lock, self._closed, self._used = threading.Lock(), False, 0.0

    def ask(self, request: Request, kind: Any, seconds: float) -> Any:
        """From one thread at a time."""
        process = self._running()
        assert process.stdin and process.stdout
        deadline, line = threading.Timer(seconds, process.kill), b""
        deadline.daemon = True
        deadline.start()
        with suppress(OSError, ValueError):  # the pipes close when it dies
            process.stdin.write(msgspec.json.encode(request) + b"\n")
            process.stdin.flush()
            line = process.stdout.readline()
        deadline.cancel()
        self._used = time.monotonic()
        if not line.endswith(b"\n"):
            if self._process is not process:
                raise Interrupted
            self.end()
            raise ChildDied(f"The scoring process ended with status {process.returncode}.")
        try:
            answer = msgspec.json.decode(line, type=Answer)
            if answer.error is not None:
                raise ChildFailed(answer.error)
            return msgspec.json.decode(answer.value, type=kind)
        except msgspec.MsgspecError:  # as when a score is NaN
            raise ChildFailed("The scoring process gave an answer that cannot be read.") from None

    def end(self) -> None:
        """From any thread. What it remembered goes with it, and the next request starts another."""
        with self._lock:
            process, self._process = self._process, None
        if process:
            process.kill()
            with suppress(OSError), process:  # leaving the block closes the pipes and waits
                pass

    def end_if_idle(self, seconds: float) -> None:
        if time.monotonic() - self._used > seconds:
            self.end()

    def close(self) -> None:
        self._closed = True
        self.end()

    def _running(self) -> subprocess.Popen[bytes]:
        if self._process and self._process.poll() is not None:
            self.end()
        with self._lock:
            if self._closed:
                raise Interrupted
            # A traceback may quote a post, so stderr is dropped. In its own session, Ctrl-C does not look like a crash.
            self._process = self._process or subprocess.Popen(
                self._command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),  # the same, on Windows
            )
            return self._process
