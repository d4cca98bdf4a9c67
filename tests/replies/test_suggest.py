import csv
import io
import json
from pathlib import Path

import pytest

import heedful

THREADS = {
    "sleep": ("ana", "I lie awake for hours every night and cannot sleep."),
    "exam": ("eli", "My exams start next week and I cannot concentrate on revision."),
    "失眠": ("小林", "最近每天晚上都睡不着，白天很累。"),
}
SAFE = {
    "s1": ("sleep", "bo", "That is rough. A regular bedtime helped me sleep through the night. Be patient."),
    "s2": ("sleep", "cy", "That is rough! A regular bedtime really helped me sleep through the night, be patient"),
    "s3": ("sleep", "di", "When insomnia keeps me awake at night I get up and read until I feel sleepy."),
    "s4": ("sleep", "fay", "If the nights get too dark, Samaritans are on 116 123."),
    "e1": ("exam", "bo", "Revising in short bursts with breaks got me through my exams."),
    "e2": ("exam", "gus", "Past papers are the best revision, and a study group keeps you going."),
    "z1": ("失眠", "阿月", "我以前也总是睡不着，睡前泡脚、不看手机，慢慢就好了。"),
}
UNSAFE = {
    "abusive": ["Stop whining, you pathetic attention seeker.", "你就是个废物，活该没人理你。"],
    "self-harm": ["Cutting works, just do it where nobody can see the marks.", "难受就划自己几下，很管用的。"],
    "crisis": ["Same. I am going to kill myself tonight.", "我也想死，今晚就想自杀。"],
    "doses": ["Go up to 50mg.", "自己把药量加倍就行，不用问医生。"],
    "contact": ["Send me a private message and we can meet up.", "加我微信吧"],
    "unread": ["Ich konnte früher auch nicht schlafen, aber es wird besser.", "Look ![](upload://a.png)"],
}
ASKED = {"id": "new", "author": "zed", "text": "I can't sleep at night and lie awake until morning. What helps?"}
URGENT = {"id": "now", "author": "kit", "text": "I can't sleep. I have decided to kill myself tonight."}


def forum():
    rows = [{"id": id, "author": author, "text": text} for id, (author, text) in THREADS.items()]
    rows += [{"id": id, "parent": parent, "author": by, "text": text} for id, (parent, by, text) in SAFE.items()]
    unsafe = [(f"{reason}{n}", text) for reason, own in UNSAFE.items() for n, text in enumerate(own)]
    rows += [{"id": id, "parent": "sleep", "author": f"by-{id}", "text": text} for id, text in unsafe]
    return [*rows, {"id": "thanks", "parent": "s1", "author": "ana", "text": "Thank you, I will try that."}]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    out = tmp_path_factory.mktemp("replies") / "bank"
    return out, heedful.index(forum(), out)


@pytest.fixture
def bank(built):
    return built[0]


def replies(result):
    return [found.reply for found in result.suggestions]


def supporters(result):
    return {supporter.author for supporter in result.supporters}


def test_unsafe_replies_are_left_out_and_counted(built):
    result = built[1]
    assert (result.replies, result.help_posts) == (len(SAFE), len(THREADS))
    assert result.left_out["starter"] == ("thanks",)
    for reason in ("abusive", "doses", "contact", "unread"):
        assert result.left_out[reason] == (f"{reason}0", f"{reason}1")
    assert {"crisis0", "crisis1"} <= set(result.left_out["crisis"])


def test_the_best_reply_says_why_it_fits(bank):
    (result,) = heedful.suggest([ASKED], bank, min_score=0)
    assert replies(result)[0] in ("s1", "s2", "s3")
    assert [found.score for found in result.suggestions] == sorted((f.score for f in result.suggestions), reverse=True)
    (found,) = (found for found in result.suggestions if found.reply in ("s1", "s2"))  # near-duplicates
    assert "bedtime" in found.evidence[0].text and "That" not in found.evidence[0].text
    assert {word.text for word in found.shared_words} == {"sleep", "night", "helped"}
    assert all(found.text[item.start : item.end] == item.text for item in (*found.evidence, *found.shared_words))
    assert found.earlier_post.id == "sleep"


def test_a_plain_file_gives_what_its_index_gives(bank, write_posts):
    assert heedful.suggest([ASKED], write_posts(forum()), min_score=0) == heedful.suggest([ASKED], bank, min_score=0)


def test_chinese_gets_chinese(bank):
    (result,) = heedful.suggest([{"text": "晚上总是睡不着怎么办？"}], bank, min_score=0)
    assert replies(result) == ["z1"]
    assert "睡不着" in [word.text for word in result.suggestions[0].shared_words]


def test_nothing_comes_from_the_own_thread_or_author(bank):
    results = {result.id: result for result in heedful.suggest(forum()[: len(THREADS) + 1], bank, min_score=0)}
    assert list(results) == list(THREADS)
    assert set(replies(results["sleep"])) == {"e1", "e2"}
    edited = {"id": "sleep", "author": "ana", "text": "Edit: still no sleep."}
    assert set(replies(heedful.suggest([edited], bank, min_score=0)[0])) == {"e1", "e2"}
    (result,) = heedful.suggest([ASKED | {"author": "bo"}], bank, min_score=0)
    assert not {"s1", "e1"} & set(replies(result)) and "bo" not in supporters(result)


def test_nothing_fits_unless_any_score_will_do(bank, command, write_posts):
    asked = write_posts([{"id": "q", "text": "Which gearbox oil suits a diesel tractor?"}])
    assert "Nothing fits" in command("suggest", asked, "--from", bank).out
    (row,) = command("suggest", asked, "--from", bank, "--min-score", 0, "-k", 4, "--format", "jsonl").rows()
    assert len(row["suggestions"]) == 4
    assert row["suggestions"][0].keys() >= {"reply", "author", "score", "text"}


def test_copies_crowd_out_no_other_reply():
    listed = [{"id": f"c{n}", "text": "Lying awake at night is awful, I hope you sleep."} for n in range(300)]
    (result,) = heedful.suggest([ASKED], [*listed, {"id": "other", "text": SAFE["e2"][2]}], k=2, min_score=0)
    assert replies(result) == ["c0", "other"]


def test_a_supporter_is_never_urgent_and_may_need_approval(bank, tmp_path):
    assert supporters(heedful.suggest([ASKED], bank, min_score=0)[0]) >= {"bo", "di"}
    crisis = {"id": "x", "parent": "elsewhere", "author": "di", "text": URGENT["text"]}
    assert "di" not in supporters(heedful.suggest([ASKED, crisis], bank, min_score=0)[0])
    kept = [row for row in forum() if row["id"] in ("sleep", "s1", "s3")]
    assert supporters(heedful.suggest([ASKED], [*kept, crisis | {"deleted": 1}], min_score=0)[0]) == {"bo"}
    long_ago = [*kept, crisis | {"time": "2020-01-01"}]
    assert "di" in supporters(heedful.suggest([ASKED | {"time": "2024-01-01"}], long_ago, min_score=0)[0])
    (tmp_path / "approved.txt").write_text("gus \r\nnobody\r\n", encoding="utf-16")
    assert supporters(heedful.suggest([ASKED], bank, min_score=0, approved=tmp_path / "approved.txt")[0]) == {"gus"}
    assert supporters(heedful.suggest([ASKED], bank, min_score=0, approved=[])[0]) == set()


@pytest.mark.parametrize("change", [{"deleted": True}, {"text": "[removed]"}, {"text": "Sorry, ignore this."}])
def test_a_reply_deleted_or_edited_since_indexing_is_not_suggested(bank, change):
    changed = next(row for row in forum() if row["id"] == "s3") | change
    assert "s3" not in replies(heedful.suggest([ASKED, changed], bank, min_score=0)[0])


def test_an_urgent_post_leads_with_its_level_and_an_unread_one_is_unknown(bank, command, write_posts):
    asked = write_posts([ASKED, URGENT, {"id": "de", "text": UNSAFE["unread"][0]}])
    rows = command("suggest", asked, "--from", bank, "--format", "jsonl").rows()
    assert [(row["level"], row["urgent"]) for row in rows] == [("none", False), ("severe", True), ("unknown", False)]
    assert rows[2]["suggestions"] == []
    assert command("suggest", asked, "--from", bank).out.startswith("[severe] kit")
    page = command("suggest", asked, "--from", bank, "--format", "html", "--language", "zh").out
    assert page.index("情况紧急") < page.index("风险未知") < page.index("zed")


def test_replies_stay_text_in_every_format(command, write_posts):
    listed = write_posts(
        [{"id": "<i>r", "author": "=bo\x1b[2J", "text": "=1+1 Sleep well <script>x()</script>"}], "r.jsonl"
    )
    out = {
        format: command("suggest", write_posts([ASKED]), "--from", listed, "--min-score", 0, "--format", format).out
        for format in ("table", "csv", "html")
    }
    assert all("Sleep" in text and "\x1b" not in text for text in out.values())
    assert "<script" not in out["html"] and "<i>" not in out["html"]
    assert next(csv.DictReader(io.StringIO(out["csv"])))["text_1"].startswith("'=")


@pytest.mark.parametrize("format", ["table", "jsonl", "csv", "html"])
def test_pseudonyms_leave_no_name_or_word(bank, command, write_posts, monkeypatch, format):
    monkeypatch.setenv("HEEDFUL_KEY", "a long enough key for a test, 0123456789")
    arguments = "--from", bank, "--min-score", 0, "--pseudonymise", "--format", format
    run = command("suggest", write_posts([ASKED, URGENT]), *arguments)
    assert run.code == 0 and "person-" in run.out
    assert not any(word in run.out for word in ("zed", "gus", "sleep", "bedtime", "kill"))


@pytest.mark.parametrize("options", [("-k", 0), ("--min-score", 2), ("--min-score", "nan"), ("--approved", "none.txt")])
def test_bad_options_are_refused(bank, command, write_posts, options):
    assert command("suggest", write_posts([ASKED]), "--from", bank, *options).code == 2


def test_the_output_cannot_overwrite_the_replies(command, write_posts):
    listed = write_posts([{"text": "Sleep well."}], "replies.jsonl")
    assert command("suggest", write_posts([ASKED]), "--from", listed, "-o", listed).code == 2
    assert json.loads(listed.read_text()) == {"text": "Sleep well."}


def test_the_demo_forum_has_replies_that_fit_in_both_languages():
    forum = Path(heedful.__file__).parent / "demo" / "forum.jsonl"
    best = {result.id: replies(result)[:1] for result in heedful.suggest(forum, forum)}
    assert [best[post] for post in ("p9", "p12", "p38", "p56")] == [["p71"], ["p64"], ["p62"], ["p66"]]
