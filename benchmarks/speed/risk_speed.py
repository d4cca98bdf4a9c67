"""Triage against sentence-transformers embedding the same sentences, whole process against whole process."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.figures import Figure
from heedful.records import Post
from heedful.text.lines import lines_of
from training.corpora import TRAINING, corpus

ENGLISH, CHINESE = "all-MiniLM-L6-v2", "paraphrase-multilingual-MiniLM-L12-v2"
INPUTS = (
    ("replies/semeval", 1, ENGLISH),
    ("replies/semeval", 2500, ENGLISH),
    ("risk/cssrs", 800, ENGLISH),
    ("emotion/weibo", 1000, CHINESE),
)
PEER = """
import json, sys
from sentence_transformers import SentenceTransformer
SentenceTransformer(f"sentence-transformers/{sys.argv[1]}", local_files_only=sys.argv[3] == "timed").encode(json.load(open(sys.argv[2])))
"""  # noqa: E501


def measure(data: Path, model: Path | None) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as scratch:
        posts, sentences = Path(scratch, "posts.jsonl"), Path(scratch, "sentences.json")
        heedful = [str(Path(sys.executable).with_name("heedful")), "triage", str(posts), "--format", "jsonl"]
        heedful += ["--model", str(model)] if model else []
        warmed = set()
        for name, count, peer in INPUTS:
            rows = corpus(data, name, TRAINING)[:count]
            posts.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
            lines = (line for row in rows for line in lines_of(Post("", row["text"], title=row.get("title", ""))))
            sentences.write_text(json.dumps([line.sentence.text for line in lines]), encoding="utf-8")
            if peer not in warmed:  # downloads are not timed
                Path(scratch, "few.json").write_text('["hello"]', encoding="utf-8")
                run([sys.executable, "-c", PEER, peer, str(Path(scratch, "few.json")), "warming"])
                run([*heedful[:1], "demo", "-o", os.devnull, *heedful[5:]])
                warmed.add(peer)
            ours, memory = run(heedful)
            theirs, their_memory = run([sys.executable, "-c", PEER, peer, str(sentences), "timed"])
            name = f"{Path(name).name}, {count:,} posts"
            yield Figure(f"{name}: seconds", ours, baseline=theirs)
            yield Figure(f"{name}: times as fast as sentence-transformers", theirs / ours)
            yield Figure(f"{name}: peak memory, MB", memory, baseline=their_memory)


def run(command: list[str]) -> tuple[float, float]:
    """Seconds and peak megabytes, on Linux."""
    started = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise subprocess.CalledProcessError(status, command)
    return time.perf_counter() - started, usage.ru_maxrss / 1024
