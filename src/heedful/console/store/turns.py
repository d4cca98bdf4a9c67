"""The order in which this process's writers get the database."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from heedful.console.errors import BeingRewritten, StoreUnavailable

WAIT_SECONDS = 15  # for another writer; Discourse gives up on a webhook after 20


class Turns:
    def __init__(self) -> None:
        self._writing, self._next_to_write = threading.Lock(), threading.Lock()
        self._rewrites = 0  # odd while one runs

    @contextmanager
    def take(self, patient: bool) -> Iterator[None]:
        """A rewrite lasts longer the more is stored, so a patient writer does not count the time spent behind one."""
        while True:
            before = self._rewrites
            if before % 2 and not patient:
                raise BeingRewritten("the database is being rewritten")
            if self._acquire():
                break
            if before == self._rewrites and not before % 2:
                raise StoreUnavailable("the database is busy")
        try:
            yield
        finally:
            self._writing.release()

    @contextmanager
    def rewrite(self) -> Iterator[None]:
        with self.take(patient=True):
            self._rewrites += 1
            try:
                yield
            finally:
                self._rewrites += 1

    def _acquire(self) -> bool:
        """With one lock, a bulk writer would take it again before a waiting post had woken up."""
        if not self._next_to_write.acquire(timeout=WAIT_SECONDS):
            return False
        try:
            return self._writing.acquire(timeout=WAIT_SECONDS)
        finally:
            self._next_to_write.release()
