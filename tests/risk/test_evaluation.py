import csv
import json
import math

import pytest

import heedful


def test_a_model_is_scored_beside_baselines(command, write_posts, invent, own_model, tmp_path):
    run = command("evaluate", "risk", write_posts(invent(60, seed=1)), "--model", own_model, "-o", "scores.json")
    assert run.code == 0 and "TF-IDF" in run.out and "majority" in run.out
    scores = json.loads((tmp_path / "scores.json").read_text())["scores"]
    assert scores["model"]["macro_f1"]["low"] > 0.7 > scores["majority"]["macro_f1"]["high"]


@pytest.mark.parametrize(
    ("names", "compared"),
    [("a b c d", "a b c d"), ("0 0 1 1", "not_urgent urgent"), ("green green red red", "green amber red crisis")],
)
def test_other_labels_are_matched_to_the_models(names, compared, invent, own_model):
    rows = [row | {"label": names.split()[index % 4]} for index, row in enumerate(invent(40, seed=1))]
    evaluation = heedful.evaluate_risk(rows, model=own_model)
    assert [label.replace(" ", "_") for label in evaluation.labels] == compared.split()
    assert evaluation.scores()["model"]["urgent_f1"].value > 0.9


def test_a_stated_urgent_line_is_kept(invent, own_model):
    labelling = heedful.Labelling(urgent_from="crisis")
    assert sum(heedful.evaluate_risk(invent(40, seed=1), model=own_model, labelling=labelling).truth) == 10


def test_cross_validation_uses_the_given_folds(command, write_posts, invent, encoder, tmp_path):
    rows = [row | {"fold": int(row["author"][1:]) % 3} for row in invent(48, posts_each=2)]
    options = ("--cross-validate", "--encoder", encoder, "--seeds", 2, "--epochs", 2)
    assert command("evaluate", "risk", write_posts(rows), *options, "-o", "paper").code == 0
    with (tmp_path / "paper/predictions.csv").open(encoding="utf-8-sig") as file:
        predictions = [row for row in csv.DictReader(file) if row["system"] == "model"]
    assert len(predictions) == 2 * 48
    assert all(int(row["fold"]) == int(row["id"][1:]) % 3 for row in predictions)
    assert predictions[0]["urgency"] != predictions[48]["urgency"]
    assert (tmp_path / "paper/roc.pdf").exists()


def test_cross_validation_cannot_learn_labels_that_only_a_leak_would_give(invent, encoder):
    rows = [row | {"label": str(index // 4 % 2)} for index, row in enumerate(invent(120))]
    settings = heedful.Settings(encoder=encoder, tune="frozen", epochs=10, patience=10, rate=5e-3)
    assert heedful.cross_validate_risk(rows, settings, folds=3).scores()["model"]["urgent_auc"].value < 0.68


def test_seen_text_is_refused_through_a_line_of_models(command, write_posts, invent, own_model):
    assert command("train", "risk", write_posts(invent(40, seed=1)), "--model", own_model, "-o", "child").code == 0
    disguised = [row | {"id": "new", "text": f"<b>{row['text'].upper()}</b>"} for row in invent(160)[:1]]
    data = write_posts(invent(40, seed=2) + disguised)
    for arguments in (["evaluate", "risk"], ["evaluate", "risk", "--cross-validate"], ["calibrate", "-o", "c"]):
        run = command(*arguments, data, "--model", "child")
        assert run.code == 2 and "1 of these 41 texts ('new')" in run.err and "--encoder" in run.err


def test_calibration_keeps_its_recall_and_changes_triage(invent, own_model, tmp_path):
    rows = invent(200, seed=1)
    rows[1]["label"] = "red"  # reads as amber, so the threshold must fall to catch it
    unreadable = {"author": "x", "text": "Ya no puedo más con esta vida.", "label": "red"}
    found = heedful.calibrate([*rows, unreadable], tmp_path / "c", recall=0.97, model=own_model)
    assert (found.positives, found.people) == (101, 200)
    urgent = {result.author for result in heedful.triage(rows, model=tmp_path / "c") if result.urgent}
    assert urgent >= {row["author"] for row in rows if row["label"] in ("red", "crisis")}
    assert math.isclose(len(urgent) / 200, found.share_read.value) and found.share_read.value > found.share_read_before
    with pytest.raises(heedful.InputError, match="calibrated on"):
        heedful.evaluate_risk(rows, model=tmp_path / "c")


def test_calibration_says_how_many_positives_it_needs(command, write_posts, invent, own_model, tmp_path):
    data = write_posts(invent(40, seed=1, posts_each=5))
    run = command("calibrate", data, "--by", "post", "--recall", 0.95, "--model", own_model, "-o", "c")
    assert run.code == 2 and "59" in run.err
    assert not (tmp_path / "c").exists()


def test_a_published_split_is_kept(invent, encoder, tmp_path):
    rows = [row | {"fold": "Test" if index < 16 else "Train"} for index, row in enumerate(invent(60))]
    settings = heedful.Settings(encoder=encoder, epochs=1)
    assert set(heedful.cross_validate_risk(rows, settings).ids) == {row["id"] for row in rows[:16]}
    heedful.train_risk(rows, tmp_path / "m", settings)
    assert len(heedful.evaluate_risk(rows[:16], model=tmp_path / "m").ids) == 16


def test_calibration_refuses_posts_that_the_model_itself_chose(invent, own_model, tmp_path):
    rows = [row | {"sampled": number > 0} for number, row in enumerate(invent(200, seed=1))]
    with pytest.raises(heedful.InputError, match="random sample"):
        heedful.calibrate(rows, tmp_path / "c", model=own_model)
