import csv
import io

import pytest

from tests.reports.queues import acting_characters

HOSTILE = "=<img src=x onerror=1>\x1b[2J\u202e{0}"


@pytest.mark.parametrize("format", ["table", "jsonl", "csv", "html"])
@pytest.mark.parametrize("by", ["post", "author"])
@pytest.mark.parametrize("name", ["traits", "portrait"])
def test_names_and_text_stay_text(command, write_posts, forum, traits_model, emotion_model, name, by, format):
    posts = [post | {"author": HOSTILE, "id": HOSTILE + post["id"], "text": "=\x07 " + post["text"]} for post in forum]
    emotion = ["--model", emotion_model] * (name == "portrait")
    run = command(name, write_posts(posts), "--model", traits_model, *emotion, "--by", by, "--format", format)
    assert "onerror" in run.out and not acting_characters(run.out.replace("\r\n", "\n"))
    if format == "html":
        assert "<img" not in run.out and " style=" not in run.out
    if format == "csv":
        assert not [cell for row in csv.reader(io.StringIO(run.out)) for cell in row if cell.startswith("=")]
