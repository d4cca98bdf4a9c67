import itertools

import pytest

from benchmarks.console.server import PASSWORD, Server, Visitor, until, value_in


class Running:
    """One real server for many tests, which keep apart by using names of their own."""

    def __init__(self, server, folder):
        self.server, self.folder, self.admin = server, folder, server.first_admin()
        self.admin.submit("/admin/settings", sample_percent=0)
        self.site = Visitor(server.url, **self.admin.token("posts"))
        self._numbers = itertools.count(1)

    def stranger(self, **headers):
        """From an address of their own, as a proxy on this machine would report it."""
        return Visitor(self.server.url, **{"X-Forwarded-For": f"192.0.2.{next(self._numbers)}"} | headers)

    def invite(self, name, role="moderator"):
        return value_in(self.admin.submit("/admin/team", name=name, role=role), 'id="secret"')

    def member(self, name, role="moderator"):
        visitor = self.stranger()
        visitor.submit(self.invite(name, role), password=PASSWORD).raise_for_status()
        return visitor

    def send(self, author, text, **fields):
        post = {"id": f"post-{next(self._numbers)}", "author": author, "text": text}
        return self.site.post("/api/posts", json=post | fields).raise_for_status()

    def case_of(self, author, posts=1):
        def find():
            cases = self.admin.get("/api/queue?limit=200").json()["cases"]
            return next((case for case in cases if case["author"] == author and case["waiting_posts"] == posts), None)

        return until(find, pause=0.2)


@pytest.fixture(scope="session")
def running(tmp_path_factory):
    folder = tmp_path_factory.mktemp("console")
    with Server("--data", folder) as server:
        yield Running(server, folder)


@pytest.fixture(scope="session")
def moderator(running):
    return running.member("mo")


@pytest.fixture(scope="session")
def counsellor(running):
    return running.member("coco", "counsellor")
