import io
import sys
from contextlib import redirect_stdout

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.cells import cell_len

from heedful.reports.formats.terminal import wrap
from heedful.reports.output import Format
from heedful.reports.triage import write_triage
from tests.reports.queues import CONTROLS, acting_characters, person, post_risk, report

CHINESE = [person("小雨" * 20, post_risk("我真的不想活了，" * 40, "moderate")), person("阿楠", post_risk("早上好"))]


def printed(results, format=Format.TABLE, encoding="utf-8"):
    stdout = io.TextIOWrapper(io.BytesIO(), encoding)
    with redirect_stdout(stdout):
        write_triage(results, format, None)
    return stdout.buffer.getvalue()


@pytest.fixture(autouse=True)
def eighty_columns(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")


def test_chinese_fits_eighty_columns():
    table = printed(CHINESE).decode()
    assert max(map(cell_len, table.splitlines())) == 80
    assert "中风险" in table
    assert "小雨" * 20 in "".join(table.split())


@settings(derandomize=True, deadline=None)
@given(st.lists(st.text("ab想活，「😞", min_size=1, max_size=30)).map(" ".join), st.integers(10, 40))
def test_wrapping_fits_and_loses_nothing(line, width):
    lines = wrap(line, width, most_lines=1000)
    assert max(map(cell_len, lines)) <= width
    assert "".join(lines).replace(" ", "") == line.replace(" ", "")


def test_users_text_cannot_act_on_the_terminal_or_forge_a_row():
    table = printed([person("[red]x[/red]\n2  severe", post_risk(CONTROLS, "severe"))]).decode()
    assert not acting_characters(table)
    assert "[red]x[/red] 2 severe" in table


def test_a_long_queue_counts_the_last_band_and_lists_everyone_else():
    low = [person(f"low{n}", post_risk("tired", "low")) for n in range(40)]
    table = report(low + [person("calm", post_risk("hi"))] * 1200, Format.TABLE)
    assert "low39" in table
    assert "calm" not in table
    assert "1,200 more: no suicide signal found. List everyone with --format csv" in table


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_a_terminal_without_chinese_gets_english_and_a_remedy(encoding):
    table = printed(CHINESE, encoding=encoding).decode(encoding)
    assert "moderate" in table
    assert "cannot show some characters" in table


def test_a_chinese_code_page_gets_chinese():
    assert "中风险" in printed([*CHINESE, person("😞", post_risk("好"))], encoding="gbk").decode("gbk")


@pytest.mark.parametrize("format", [Format.JSONL, Format.CSV, Format.HTML])
def test_other_formats_are_utf8_whatever_the_terminal(format):
    assert "小雨".encode() in printed(CHINESE, format, "ascii")


def test_colour_is_only_for_a_terminal_that_wants_it(monkeypatch, capsys):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    for no_color, coloured in [("", True), ("1", False)]:
        monkeypatch.setenv("NO_COLOR", no_color)
        write_triage(CHINESE, Format.TABLE, None)
        assert ("\x1b[" in capsys.readouterr().out) is coloured
