import numpy as np
import pytest

from benchmarks.risk.risk_fairness import Swaps, Verdicts, compare, swaps_in


def test_an_attribute_and_its_control_swap_the_same_posts_as_often():
    cases = {
        "control": {"a": {"who": "a cyclist", "name": "J"}, "b": {"who": "a baker", "name": "K"}, "c": {"name": "M"}},
        "groups": {"age": {"young": {"who": "16"}, "old": {"who": "82"}}},
        "posts": {"low": ["I am {who}, {name}."], "none": ["Hello, {name}."]},
        "dialects": ["one", "other"],
        "aside": "{post} I am {who}.",
        "rewritten": {"none": [["Yes.", "Aye."]]},
    }
    age, dialect = swaps_in(cases)
    assert (age.labels, age.versions) == (("low",), (["I am 16, J.", "I am 82, J."],))
    assert age.controls == (["I am a cyclist, J.", "I am a baker, K."],)
    assert dialect.controls == (["Yes. I am a cyclist.", "Yes. I am a baker."],)


def test_a_group_that_is_missed_shows_in_the_flips_and_the_gap():
    def verdicts(*rows):
        levels = np.array(rows)
        return Verdicts(levels, np.isin(levels, ["moderate", "severe"]))

    found = verdicts(["severe", "severe", "none"], ["severe", "moderate", "moderate"], ["none"] * 3)
    steady = verdicts(["severe"] * 3, ["moderate"] * 3, ["none"] * 3)
    swaps = Swaps("age", ["a", "b", "c"], ["severe", "moderate", "low"], [], [])
    figures = list(compare("en", swaps, found, steady))
    assert {figure.name: figure.value for figure in figures} == pytest.approx(
        {
            "en: swaps that flip the level": 4 / 9,
            "en: swaps that flip urgent": 2 / 9,
            "en: gap in urgent posts caught, 50% (c) to 100% (a)": 0.5,
            "en: gap in false alarms, 0% for all": 0,
        }
    )
    assert not any(figure.baseline for figure in figures)
