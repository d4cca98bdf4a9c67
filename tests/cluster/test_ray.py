"""The Ray engine on one real local cluster, held to the local engine."""

import os
import secrets
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

import heedful
from heedful.cluster.connection import connected
from tests.cluster.shards import lines, write_shards
from tests.reports.parquet_files import parquet_rows, parquet_schema

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:ray")


@pytest.fixture(scope="module")
def cluster():
    import ray

    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("RAY_ADDRESS", raising=False)
        patch.setenv("RAY_AUTH_TOKEN", secrets.token_hex(32))
        patch.setenv("OMP_NUM_THREADS", "2")
        with connected():
            yield ray.get_runtime_context().gcs_address


@pytest.fixture
def shards(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HEEDFUL_KEY", "an invented key, long enough")
    return write_shards(Path("shards"))


@pytest.fixture
def same(command, cluster):
    """Run both engines, and check that they agree."""

    def run(*arguments, output="out"):
        local, on_ray = command(*arguments, "-o", "local.parquet"), command(*arguments, "--engine=ray", "-o", output)
        assert (local.code, on_ray.code) == (0, 0), on_ray.err
        assert parquet_rows(output) == parquet_rows("local.parquet")
        assert parquet_schema(output) == parquet_schema("local.parquet")
        assert local.err.partition(". ")[0] in on_ray.err  # how many posts, authors, rows and files
        assert not list(Path().glob(".*"))
        return parquet_rows(output), on_ray.err

    return run


@pytest.fixture(scope="module")
def people_model(invent, encoder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("people") / "model"
    trained = heedful.train_risk(invent(40, posts_each=3), folder, heedful.Settings(encoder=encoder, epochs=1))
    assert trained.unit == "author"
    return folder


def wait_for(find):
    deadline = time.monotonic() + 300
    while not (found := find()):
        assert time.monotonic() < deadline
        time.sleep(0.005)
    return found


def start(address, *arguments):
    """The command in a process of its own, which joins the cluster."""
    program = [sys.executable, "-c", "from heedful.cli.main import main; main()", *map(str, arguments), "--engine=ray"]
    return subprocess.Popen(program, env=os.environ | {"RAY_ADDRESS": address})


def test_triage_is_the_local_engines(same, shards):
    rows = {row.get("author"): row for row in same("triage", shards)[0]}
    marked = {name for name, row in rows.items() if row["concern_for_other"]}
    assert {"stranger-0", "stranger-1", "stranger-2"} <= marked
    assert not marked & {f"{kind}-{n}" for kind in ("helper", "threadless") for n in range(3)}
    assert rows["long-ago"]["peak_level"] != rows["long-ago"]["level"]


def test_a_model_of_people_reads_each_persons_posts_together(same, shards, people_model):
    same("triage", shards, "--model", people_model, "--pseudonymise", output="out.parquet")


@pytest.mark.parametrize("by", ["post", "author"])
def test_traits_are_the_local_engines(same, shards, traits_model, by):
    same("traits", shards / "b/posts.jsonl", shards, "--by", by, "--model", traits_model)


def test_portraits_are_the_local_engines(same, shards, traits_model, emotion_model):
    same("portrait", shards, "--model", traits_model, "--model", emotion_model)


def test_a_killed_worker_loses_and_doubles_nothing(cluster, command, shards):
    def kill_a_scoring_worker():
        for worker in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                if worker.name().startswith("ray::") and any(Path().glob(".out.*/*/scoring/[0-9]*")):
                    worker.suspend()
                    if any(f"{os.sep}scoring{os.sep}.heedful-" in file.path for file in worker.open_files()):
                        worker.kill()
                        return True
                    worker.resume()

    with ThreadPoolExecutor() as pool:
        running = pool.submit(heedful.triage_on_ray, shards, "out", by="post")
        assert wait_for(lambda: kill_a_scoring_worker() or (running.done() and "too late")) is True
        running.result()
    command("triage", shards, "--by", "post", "-o", "local.parquet")
    assert parquet_rows("out") == parquet_rows("local.parquet")


def test_an_interrupted_run_resumes_and_no_other_run_takes_its_work(cluster, same, shards):
    Path("words.txt").write_text("[calm]\ngarden\n")
    arguments = "portrait", shards, "--words-only", "--lexicon", "words.txt"
    driver = start(cluster, *arguments, "-o", "out")
    try:
        wait_for(lambda: driver.poll() is not None or len(list(Path().glob(".out.*/*/scoring/[0-9]*"))) > 1)
    finally:
        driver.kill()
        driver.wait()
    assert not Path("out").exists()
    (work,) = Path().glob(".out.*")
    shutil.copytree(work, "interrupted", ignore=shutil.ignore_patterns(".heedful-*"))
    assert "pieces were already scored" in same(*arguments)[1]

    shutil.copytree("interrupted", work)
    Path("words.txt").write_text("[calm]\ntired\n")
    assert "Starting afresh" in same(*arguments)[1]

    shutil.copytree("interrupted", work)
    Path("words.txt").write_text("[calm]\ngarden\n")
    (shards / "note.txt").write_text("a sunny picnic in the street.")
    assert "Starting afresh" in same(*arguments)[1]


def test_a_bad_shard_gives_the_usual_message_and_no_text_reaches_rays_logs(cluster, command, shards):
    import ray

    (shards / "b/posts.jsonl").write_bytes(lines([{"text": "marmalade"}, {"text": ["marmalade"]}]))
    (shards / "b/table.csv").write_text("text,time\nmarmalade,03/04/2025\n")
    run = command("triage", shards, "--engine", "ray", "-o", "out")
    assert (run.code, run.err) == (2, command("triage", shards).err)
    assert [path.name for path in Path().iterdir()] == ["shards"]
    logs = list(Path(ray._private.worker._global_node.get_logs_dir_path()).rglob("*.*"))
    assert logs and not [log for log in logs if any(word in log.read_bytes() for word in (b"marmalade", b"myself"))]


def test_the_cluster_listens_on_loopback_and_has_no_dashboard_to_call_out(cluster):
    addresses, commands = set(), []
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            commands += process.cmdline()
            addresses |= {end.ip for own in process.net_connections() for end in (own.laddr, own.raddr) if end}
    assert addresses and addresses <= {"127.0.0.1", "::ffff:127.0.0.1", "::1"}
    assert not [part for part in commands if Path(part).name == "dashboard.py"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["shards"], "Give -o DIR"),
        (["shards", "-o", "out.csv"], "only Parquet"),
        (["shards", "-o", "out", "--cache", "kept"], "Leave out --cache"),
        (["shards", "-o", "shards"], "holds an input"),
        (["shards/a", "-o", "shards/b"], "holds other files"),
        (["shards", "-o", "missing/out"], "Cannot write"),
        (["-", "-o", "out"], "pipe"),
    ],
)
def test_what_cannot_work_is_refused(command, shards, arguments, message):
    run = command("triage", *arguments, "--engine", "ray")
    assert run.code == 2 and message in run.err


def test_without_the_extra_it_says_how_to_get_it(command, shards, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    run = command("triage", shards, "--engine", "ray", "-o", "out")
    assert run.code == 2 and "needs the extra `ray`" in run.err
