import resource

import pytest

from benchmarks.console.console_durability import send_through_kills, tally
from benchmarks.console.server import PASSWORD, Server, Visitor, until
from tests.console.driver import SEVERE


def send(client, id):
    return client.post("/api/posts", json={"id": id, "author": id, "text": SEVERE})


def test_kills_lose_and_double_nothing(tmp_path):
    with Server("--data", tmp_path) as server:
        acknowledged = send_through_kills(server, server.first_admin().token("posts"), count=150, clients=8, kills=2)
        assert tally(tmp_path, None, acknowledged) == (150, 0, 0, 0)
        assert "/welcome/" not in "".join(server.output)


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")
def test_when_no_file_can_grow_posts_are_refused_and_cases_can_still_be_read(running, moderator):
    running.send("before-full", SEVERE)
    path, server = running.case_of("before-full")["path"], running.server.process.pid
    limits = resource.prlimit(server, resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))
    try:
        refused = send(running.site, "while-full")
        assert refused.status_code == 503 and "retry-after" in refused.headers
        until(lambda: running.site.get("/health").status_code == 503)
        page = moderator.get(path).text
        assert "tonight" in page and "new posts are refused" in page
        assert running.server.printed("Missing from the audit log: .* mo view_case")
        assert "Rang twice" in moderator.submit(f"{path}/note", note="Rang twice").text
    finally:
        resource.prlimit(server, resource.RLIMIT_FSIZE, limits)
    assert send(running.site, "while-full").json()["posts"][0]["outcome"] == "stored"
    assert running.case_of("while-full")


def test_the_console_outlives_a_crash_of_postgresql(postgres, tmp_path):
    database = postgres.url()
    with Server("--data", tmp_path, "--database", database) as server:
        admin = server.first_admin()
        client = Visitor(server.url, **admin.token("posts"))
        assert send(client, "before").is_success
        postgres.stop()
        try:
            assert send(client, "during").status_code == 503
            assert "database is unavailable" in admin.get("/").text
        finally:
            postgres.start()
        assert send(client, "during").is_success
        assert tally(tmp_path, database, ["before", "during"]) == (2, 0, 0, 0)
        page = Visitor(server.url).submit("/sign-in", name="admin", password=PASSWORD)
        assert ">before<" in page.text and ">during<" in page.text


def test_a_backup_of_a_running_console_restores_with_its_accounts(running, command, tmp_path):
    assert command("backup", "saved.zip", "--data", running.folder).code == 0
    assert command("restore", "saved.zip", "--data", "copy").code == 0
    assert "/welcome/" in command("recover", "admin", "--data", "copy").out
    assert "--replace" in command("restore", "saved.zip", "--data", "copy").err


def test_commands_say_what_is_wrong(running, command, tmp_path):
    assert "--port" in command("serve", "--port", running.server.url.rpartition(":")[2], "--data", "new").err
    assert "scratch" in command("serve", "--demo", "--data", "new").err
    assert "no console" in command("backup", "saved.zip", "--data", "new").err
    assert not list(tmp_path.iterdir())


def test_neither_a_restore_nor_a_second_server_runs_beside_a_live_one(running, command):
    command("backup", "saved.db", "--data", running.folder)
    assert "Stop it first" in command("restore", "saved.db", "--replace", "--data", running.folder).err
    with pytest.raises(RuntimeError, match="Stop it first"), Server("--data", running.folder):
        pass
