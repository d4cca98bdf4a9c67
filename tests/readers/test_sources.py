"""Folders, archives, stdin and lists."""

import gzip
import io
import zipfile

import polars as pl
import pytest

from heedful.errors import InputError
from heedful.readers import read_interviews, read_posts
from heedful.records import MAX_POST_CHARACTERS, Post


def test_a_folder_is_read_and_the_rest_counted(write, tmp_path, report):
    read = [write("a.csv", "text\none\n"), write("b/a.csv.gz", gzip.compress(b"text\ntwo\n")), write("c.txt", "x\ny")]
    for name in ("users.csv", "photo.png", "README.md", ".git/a.csv"):
        write(name, "id,email\n1,a\n")
    posts = list(read_posts(tmp_path, report=report))
    assert {post.id: post.text for post in posts} == {
        "a.csv:row-1": "one",
        "a.csv.gz:row-1": "two",
        "c.txt:row-1": "x\ny",
    }
    assert sorted(report.files) == read
    assert report.notes == {"files or sheets not read": 4}


def test_a_folder_without_posts_is_refused(write, tmp_path):
    write("users.csv", "id,email\n1,a\n")
    with pytest.raises(InputError, match=r"(?s)no file in it could be read.*users.csv.*--column text=NAME"):
        list(read_posts(tmp_path))


def test_an_empty_folder_is_called_empty(tmp_path):
    (tmp_path / "2024").mkdir()
    with pytest.raises(InputError, match="no files in it"):
        list(read_posts(tmp_path))


@pytest.mark.parametrize("name", ["RC_2024-01", "part-00000", "posts.jsonl.2", "posts.2.gz"])
@pytest.mark.parametrize("kind", ["lines", "list", "parquet"])
def test_a_shard_is_read_whatever_its_name_and_what_came_with_it_is_not(write, tmp_path, report, name, kind):
    record = b'{"body": "well, hello"}'
    content = {"lines": record, "list": b"\xef\xbb\xbf[\r\n " + record + b"]", "parquet": parquet()}[kind]
    write(name, gzip.compress(content) if name.endswith(".gz") else content)
    for other in ("_SUCCESS", "NOTES", "sha256sums.txt", "MD5SUMS", "checksums.txt", "fetch.log.1"):
        write(other, "9f86d081  RC_2024-01\n")
    assert [post.text for post in read_posts(tmp_path, report=report)] == ["well, hello"]
    assert report.notes == {"files or sheets not read": 6}


def test_a_pattern_is_not_taken_for_a_mistyped_path():
    with pytest.raises(InputError, match="not expanded"):
        list(read_posts("dump/RC_*.zst"))


def test_files_of_one_name_keep_their_rows_apart(write):
    paths = [write(f"{month}/posts.csv", "text\nsame words\n") for month in ("march", "april")]
    assert len({post.id for post in read_posts(paths)}) == 2


def test_overlapping_exports_give_each_post_once(write):
    paths = [write("a.csv", "id,text\n1,a\n2,b\n"), write("b.jsonl", '{"id": 2, "body": "b"}\n{"id": 3, "body": "c"}')]
    assert [post.id for post in read_posts(paths)] == ["1", "2", "3"]


def parquet():
    out = io.BytesIO()
    pl.DataFrame({"text": ["well, hello"]}).write_parquet(out)
    return out.getvalue()


def zipped():
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        archive.writestr("posts.parquet", parquet())
    return out.getvalue()


@pytest.mark.parametrize(
    "content",
    [b"well, hello\n", b"text\nwell, hello\n", b"user;body\namy;well, hello", b'["well, hello"]', parquet(), zipped()],
    ids=["plain", "one column", "csv", "json", "parquet", "zip"],
)
def test_stdin(monkeypatch, content):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(content)))
    assert [post.text for post in read_posts("-")] == ["well, hello"]


def test_a_missing_path_is_named_but_a_text_is_not():
    with pytest.raises(InputError, match=r"my posts\.csv: no such file"):
        list(read_posts("my posts.csv"))
    for text in ("my secret words", "secret " * 999, "secret\0", "我的秘密secret", ""):
        with pytest.raises(InputError, match="taken as a path") as refusal:
            list(read_posts(text))
        assert "secret" not in str(refusal.value)


def test_given_posts_get_unique_ids_and_the_length_limit():
    first, second = read_posts([Post("1", "a"), Post("1", "b" * (MAX_POST_CHARACTERS + 1))])
    assert first == Post("1", "a")
    assert (second.id, len(second.text), second.truncated) == ("1~2", MAX_POST_CHARACTERS, True)


def test_records_are_streamed():
    records = iter([{"text": "a"}, {"text": "b"}])
    assert next(read_posts(records)).text == "a"
    assert list(records) == [{"text": "b"}]


@pytest.mark.parametrize("read", [read_posts, read_interviews])
@pytest.mark.parametrize("name", ["z.rtf", "z.doc", "z.pdf", "z.odt", "z.html", "z.csv"])
def test_a_file_that_may_hold_words_is_named_however_much_clutter_comes_first(read, name, write, tmp_path, report):
    write("good.txt", "Therapist: And you?\nClient: Tired.")
    for other in (".DS_Store", "Thumbs.db", "a.png", "b.png", "~$z.doc", name):
        write(other, "some private words\n")
    list(read(tmp_path, report=report))
    _, line = report.summary().splitlines()
    assert name in line and "private" not in line
