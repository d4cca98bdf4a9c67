"""Limits, damage and a bounded fuzz run: only InputError may escape."""

import gzip
import io
import json
import zipfile
from contextlib import suppress

import openpyxl
import polars as pl
import pytest
import zstandard
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from heedful.errors import InputError
from heedful.readers import ReadReport, read_posts
from heedful.records import MAX_POST_CHARACTERS

fuzz = settings(derandomize=True, max_examples=200, deadline=None, suppress_health_check=list(HealthCheck))
CSV = b'id,author,date,text\n1,amy,25/03/2024,"so, ""tired"""\n2,\xe5\xb0\x8f,2024-03-25,here\n'
JSON = b'{"channel": {"id": 1}, "messages": [{"id": 1, "author": {"id": 2}, "content": "hi", "replies": [{}]}]}'
XML = b'<?xml version="1.0" encoding="UTF-8"?><r><message><id>1</id><body>hi</body><author href="/1"/></message></r>'


def zipped(name, content):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return out.getvalue()


def workbook(**cells):
    book, out = openpyxl.Workbook(), io.BytesIO()
    for cell, value in cells.items():
        book.active[cell] = value
    book.save(out)
    return out.getvalue()


def parquet(frame):
    out = io.BytesIO()
    frame.write_parquet(out)
    return out.getvalue()


@pytest.mark.parametrize("template", ["text\n{}\nnext\n", '{{"text": "{}"}}\n{{"text": "next"}}'])
def test_an_over_long_post_does_not_stop_the_rest(read, template):
    long, short = read("posts.gz", gzip.compress(template.format("a" * 2_000_000).encode()))
    assert (long.text, long.truncated) == ("a" * MAX_POST_CHARACTERS, True)
    assert (short.text, short.truncated) == ("next", False)


REFUSED = {
    "gzip bomb": (lambda: gzip.compress(b"\n" * 2**23) * 20, "expands"),
    "zstd bomb": (lambda: zstandard.compress(b"text\n" * 2**21) * 100, "expands"),
    "xlsx bomb": (lambda: zipped("xl/sharedStrings.xml", b" " * 70 * 2**20), "expands"),
    "parquet bomb": (
        lambda: parquet(pl.DataFrame({"text": ["a" * 1000]}).sample(10**5, with_replacement=True)),
        "expa",
    ),
    "vast empty sheet": (lambda: workbook(A1="text", XFD1048576="a"), "MB to open"),
    "truncated gzip": (lambda: gzip.compress(CSV)[:-4], "truncated"),
    "truncated zstd": (lambda: zstandard.compress(CSV)[:-4], "truncated"),
    "truncated xlsx": (lambda: workbook(A1="text")[:-40], "truncated"),
    "truncated parquet": (lambda: parquet(pl.DataFrame({"text": ["a"]}))[:-9], "truncated"),
    "endless line": (lambda: b"text\n" + b"a" * 33_000_000, "line 2: one row is over"),
    "endless string": (lambda: b'{"text": "' + b"a" * 33_000_000, "line 1: one row is over"),
    "endless cells": (lambda: b"id,text\n" + b"," * 5_000_000, "line 2: one row is over"),
    "endless list": (lambda: b'{"a": [' + b"{}," * 5_000_000, "line 1: one row is over"),
    "deep list": (lambda: b'{"text": ' + b"[" * 100_000, "nested too deeply"),
    "deep wrappers": (lambda: b'{"data": ' * 100_000, "nested too deeply"),
    "xml entities": (lambda: zipped("post-1.xml", '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>'), "entities"),
    "archive in an archive": (lambda: zipped("a.zip", zipped("a.csv", CSV)), "no file in it"),
    "picture": (lambda: b"\x89PNG\r\n", "cannot be read"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_refused(read, case):
    make, message = REFUSED[case]
    with pytest.raises(InputError, match=message):
        read("posts", make())


def check(source):
    report, posts = ReadReport(), []
    with suppress(InputError):
        for post in read_posts(source, report=report):
            posts.append(post)
    assert len({post.id for post in posts}) == len(posts) == report.posts
    assert all(post.time is None or post.time.tzinfo for post in posts)
    assert report.summary().replace("\n  Not read: ", "", len(report.refusals)).isprintable()


pieces = st.binary(max_size=4) | st.sampled_from([bytes([byte]) for byte in b'",\n\r\t[]{}:\0<&'])
edits = st.lists(st.tuples(st.integers(0, 250), st.integers(0, 3), pieces), max_size=4)


@pytest.mark.parametrize(
    ("name", "sample"),
    [
        ("a.csv", CSV),
        ("a.txt", CSV.decode().encode("utf-16")),
        ("a.json", JSON),
        ("post-1.xml", XML),
        ("a.gz", gzip.compress(CSV, mtime=0)),
        ("a.zst", zstandard.compress(JSON)),
        ("a.zip", zipped("a.csv", CSV)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@fuzz
@given(edits=edits)
def test_fuzzed_bytes(write, name, sample, edits):
    for at, length, piece in edits:
        at %= len(sample) + 1
        sample = sample[:at] + piece + sample[at + length :]
    check(write(name, sample).parent)


NAMES = """id text body title author author_id user time date timestamp parent label meta type content embeds channel
    forwardedMessage isBot topic_id post_number post_raw is_pm url selftext permalink replies data columns post"""
keys = st.sampled_from(NAMES.split())
scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.text("0123/-:. aT年é", max_size=12)
values = st.recursive(scalars, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner), max_leaves=6)
PLATFORMS = [
    {"text": "a"},
    {"content": "a", "type": "Default", "timestamp": None, "author": {"id": 1}},
    {"post_raw": "a", "is_pm": "No"},
    {"selftext": "a"},
    {},
]
rows = st.builds(dict.__or__, st.sampled_from(PLATFORMS), st.dictionaries(keys, values, max_size=4))


@fuzz
@given(st.lists(rows, max_size=3))
def test_fuzzed_records(write, records):
    check(records)
    check(write("a.jsonl", "\n".join(map(json.dumps, records))))
