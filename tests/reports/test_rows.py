"""Results as plain rows, in Python."""

import polars as pl
import pytest

import heedful

POSTS = [
    {"id": "1", "author": "ana", "text": "I can't sleep before exams, and I worry all night.", "time": "2025-03-01"},
    {"id": "2", "author": "青禾", "text": "我一上台就脸红，不敢看别人。", "time": "2025-03-02"},
]
REPLIES = [{"id": "3", "parent": "0", "text": "Getting up at the same time each day helped me sleep."}]


@pytest.mark.parametrize("job", ["triage", "screen", "traits", "portrait", "suggest"])
def test_the_rows_are_those_that_the_command_writes(job, command, write_posts):
    posts, bank = write_posts(POSTS), [write_posts(REPLIES, "bank.jsonl")] * (job == "suggest")
    results = getattr(heedful, job)(posts, *bank)
    written = command(job, posts, *(f"--from={path}" for path in bank), "--format", "jsonl").rows()
    assert heedful.rows(results) == written
    assert heedful.rows(results[0]) == written[:1]
    assert len(pl.json_normalize(heedful.rows(results))) == len(results)


def test_what_is_no_result_is_refused_without_being_quoted():
    with pytest.raises(heedful.InputError, match="A dict has no row") as refusal:
        heedful.rows(POSTS)
    assert "exams" not in str(refusal.value)
