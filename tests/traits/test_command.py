import csv
import io

import pytest


@pytest.fixture
def traits(command, write_posts, forum, traits_model):
    return lambda *options, posts=forum: command("traits", write_posts(posts), "--model", traits_model, *options)


def test_rows_for_posts_follow_the_contract(traits, forum):
    rows, texts = traits("--format", "jsonl").rows(), {post["id"]: post["text"] for post in forum}
    assert [row["id"] for row in rows] == list(texts)
    *_, bo, cyril = rows
    assert {name: trait["present"] for name, trait in bo["traits"].items()} == {"anxiety": True, "gloom": False}
    assert [item["trait"] for item in bo["evidence"]] == ["anxiety"]
    assert all(e["text"] == texts[e["post"]][e["start"] : e["end"]] for row in rows for e in row["evidence"])
    assert (cyril["traits"]["anxiety"]["present"], cyril["unread"], cyril["sentences"]) == (None, ["language"], 0)


def test_an_author_gets_a_rate_an_interval_and_a_trend_but_not_from_one_sentence(traits):
    ana, bo, _ = (row["traits"]["anxiety"] for row in traits("--by", "author", "--format", "jsonl").rows())
    assert ana["interval"][0] < ana["rate"] == pytest.approx(0.5, abs=0.1)
    assert (ana["present"], ana["trend"]) == (True, "rising")
    assert set(bo.values()) == {None}


def test_in_a_spreadsheet_no_verdict_is_an_empty_cell(traits):
    ana, bo, _ = csv.DictReader(io.StringIO(traits("--by", "author", "--format", "csv").out.lstrip("\ufeff")))
    assert (ana["anxiety_present"], ana["gloom_present"], bo["gloom_present"]) == ("true", "false", "")
    assert float(ana["anxiety_low"]) < float(ana["anxiety_rate"]) < float(ana["anxiety_high"])
    assert bo["summary"].startswith("no verdict; too little text")


@pytest.mark.parametrize("by", ["post", "author"])
@pytest.mark.parametrize("format", ["table", "csv", "html"])
def test_reports_describe_writing_and_never_call_the_unread_absent(traits, forum, format, by):
    shown = " ".join(traits("--by", by, "--format", format, posts=forum[-1:]).out.split())
    assert "describes writing, not a person" in shown
    entry = shown.partition("-" * 20)[0].partition("</ul>")[2 if format == "html" else 0]
    assert "no verdict" in entry and "a language that the model does not know" in entry
    assert not [phrase for phrase in ("no trait", "not found", "not often") if phrase in entry]
    assert "而不是一个人的性格" in traits("--by", by, "--format", format, "--language", "zh", posts=forum[-1:]).out


def test_the_table_and_the_page_show_the_rate_and_its_change(traits):
    trait = traits("--by", "author", "--format", "jsonl").rows()[0]["traits"]["anxiety"]
    rate = "{:.0%} ({:.0%} to {:.0%})".format(trait["rate"], *trait["interval"])
    assert f"{rate}, rising" in traits("--by", "author").out
    page = traits("--by", "author", "--format", "html").out
    assert rate in page and page.count("<polyline") == 2


def test_a_long_page_gives_details_for_some_and_says_so(traits, forum):
    page = traits("--format", "html", posts=[forum[-2] | {"id": f"n{n}"} for n in range(2600)]).out
    assert page.count("<section") == 500
    assert "first 500" in page and "100 more are not listed" in page


@pytest.mark.parametrize("format", ["table", "jsonl", "csv", "html"])
def test_withdrawn_posts_leave_an_empty_report(traits, forum, format):
    run = traits("--format", format, posts=[forum[-2] | {"deleted": True}])
    assert run.code == 0 and "bo-0" not in run.out
