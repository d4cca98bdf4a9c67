"""The deployment page, followed on loopback: its service's command behind its Caddyfile."""

import configparser
import json
import os
import shutil
import socket
import ssl
import subprocess
from contextlib import contextmanager, suppress

import httpx
import pytest

from benchmarks.console.server import PASSWORD, Server, until, value_in
from tests.manual.pages import DOCS, block, blocks, commands

HOME, LOOPBACK = "/var/lib/heedful", "http://127.0.0.1:8000"
# Caddy is to listen on loopback alone, ask nobody for a certificate, and leave the machine's trust store as it is.
LOCAL = "{\nadmin off\ndefault_bind 127.0.0.1\nlocal_certs\nskip_install_trust\nauto_https disable_redirects\n"

pytestmark = pytest.mark.skipif(
    not (shutil.which("caddy") and shutil.which("curl")), reason="needs: apt-get install caddy curl"
)


def _service(home):
    unit = configparser.ConfigParser()
    unit.read_string(block("deployment.md", "ini"))
    (words,) = commands(unit["Service"]["ExecStart"].replace("8000", "0"))
    assert words[:2] == ["heedful", "serve"]
    return Server(*(word.replace(HOME, home) for word in words[2:]))


def _browser(site, root):
    with suppress(OSError, httpx.TransportError):
        trust = ssl.create_default_context(cafile=root)
        httpx.get(site, verify=trust, trust_env=False)
        return httpx.Client(base_url=site, verify=trust, follow_redirects=True, trust_env=False, timeout=120)


@contextmanager
def _caddy(server, folder):
    with socket.create_server(("127.0.0.1", 0)) as free:
        site = f"https://localhost:{free.getsockname()[1]}"
    config = block("deployment.md", "caddyfile").replace("{\n", LOCAL, 1).replace("review.example.org", site)
    (folder / "Caddyfile").write_text(config.replace("127.0.0.1:8000", server.url), encoding="utf-8")
    root = folder / "caddy/pki/authorities/local/root.crt"
    own = {"XDG_DATA_HOME": str(folder), "XDG_CONFIG_HOME": str(folder)}
    with (folder / "log").open("wb") as log:
        caddy = subprocess.Popen(["caddy", "run"], cwd=folder, env=os.environ | own, stderr=log)
    try:
        with until(lambda: _browser(site, root), seconds=60) as browser:
            yield browser, site, root
    finally:
        caddy.kill()
        caddy.wait()


def _documented(page, *programs):
    found = (words for language, text in blocks(DOCS / page) if language == "sh" for words in commands(text))
    return [words for words in found if words[0] in programs]


def _submit(browser, form_at, action, **fields):
    token = value_in(browser.get(form_at), 'name="form_token"')
    return browser.post(action, data=fields | {"form_token": token}).raise_for_status()


def test_the_console_runs_behind_the_documented_proxy(command, tmp_path, monkeypatch):
    monkeypatch.delenv("HEEDFUL_DATABASE", raising=False)  # the restore below would overwrite it
    home, server = str(tmp_path), _service(str(tmp_path))
    backup, restore, recover = ([w.replace(HOME, home) for w in own] for own in _documented("deployment.md", "heedful"))
    with server, _caddy(server, tmp_path) as (browser, site, root):
        link = server.first_link().removeprefix(server.url)
        page = _submit(browser, link, link, name="admin", password=PASSWORD, retention="30")
        assert "strict-transport-security" in page.headers
        assert [cookie.secure for cookie in browser.cookies.jar] == [True]

        page = _submit(browser, "/admin/sources", "/admin/sources/tokens", name="forum", scope="posts")
        ours = {"$TOKEN": value_in(page, 'id="secret"'), "https://review.example.org": site, LOOPBACK: site}
        answers = []
        for words in [*_documented("deployment.md", "curl"), *_documented("http-api.md", "curl")]:
            for theirs, own in ours.items():
                words = [word.replace(theirs, own) for word in words]
            answers.append(json.loads(subprocess.check_output([*words, "-sS", "--noproxy", "*", "--cacert", root])))
        assert answers[0]["status"] == "ok" and answers[1] == json.loads(block("http-api.md", "json"))
        assert command(*backup[1:]).code == 0

        server.kill()
        assert browser.get(link).status_code == 502
        log = until(lambda: ":502" in (text := (tmp_path / "log").read_text(encoding="utf-8")) and text, seconds=60)
        assert "/welcome/" not in log
    assert command(*restore[1:]).code == 0
    assert command(*recover[1:]).out.startswith(f"{site}/welcome/")
