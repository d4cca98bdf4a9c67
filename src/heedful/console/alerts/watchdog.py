"""Telling someone that the console is failing. It sends from memory, since the database may be what has failed."""

import logging
from collections.abc import Collection
from datetime import datetime, timedelta
from typing import get_args

from heedful.console.alerts.delivery import send
from heedful.console.alerts.health import ADVICE, LIVE_STALL, Problem, is_disk_full, stored_problems
from heedful.console.alerts.messages import message
from heedful.console.errors import BeingRewritten
from heedful.console.store.engine import Store
from heedful.console.store.settings import load_settings
from heedful.console.store.state import remember

REPEAT = timedelta(hours=1)
RETRY = timedelta(seconds=30)
SETTLE = timedelta(minutes=2)  # so that a fault which comes and goes does not call every few seconds
HEARTBEAT = timedelta(minutes=1)

_log = logging.getLogger(__name__)


class Watchdog:
    def __init__(self, store: Store) -> None:
        self.problems: list[Problem] = []  # gravest first
        self._store, self._refusals = store, store.refusals
        self._next: dict[str, datetime] = {}
        self._looked_at: datetime | None = None
        with store.read() as connection:
            self._settings = load_settings(connection)

    def look(self, now: datetime, others: Collection[Problem] = ()) -> None:
        """`others` are problems that only the running server knows."""
        found = set(others)
        try:
            with self._store.write(patient=False) as connection:
                self._settings = load_settings(connection)
                found |= stored_problems(connection, self._settings, now)
                remember(connection, "watched_at", now)  # proves that it can be written
            self._looked_at = now
        except BeingRewritten:
            found.update(self.problems)  # nothing new is known
            if now - (self._looked_at or now) >= LIVE_STALL:
                found.add("scorer_stalled")
        except Exception:  # a damaged database raises errors of every kind
            found.add("database_down")
        if self._store.refusals != self._refusals:  # a full disk may take that small write and refuse a post
            self._refusals = self._store.refusals
            found.add("database_down")
        if is_disk_full(self._store):
            found.add("disk_full")
        self.problems = [problem for problem in get_args(Problem) if problem in found]

    def report(self, now: datetime) -> None:
        faults = [problem for problem in self.problems if problem not in ADVICE]
        for ended in self._next.keys() - faults:
            self._next[ended] = min(self._next[ended], now + SETTLE)
        for problem in faults:
            if self._next.get(problem, now) <= now:
                _log.warning("%s", message(problem, "en"))
                pause = timedelta(hours=self._settings.silent_hours) if problem == "source_silent" else REPEAT
                self._next[problem] = now + (pause if self._call(problem) else RETRY)
        if self._settings.heartbeat_url and not faults and self._next.get("heartbeat", now) <= now:
            self._next["heartbeat"] = now + HEARTBEAT
            if error := send(self._settings.heartbeat_url, None):
                _log.warning("The heartbeat was not taken (%s).", error)

    def _call(self, problem: Problem) -> bool:
        settings = self._settings
        body = settings.alert_body(problem, message(problem, settings.alert_language), "/")
        addresses = [address for address in (settings.alert_url, settings.second_alert_url) if address]
        return not addresses or any(send(address, body) is None for address in addresses)
