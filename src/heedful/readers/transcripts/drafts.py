"""An interview while its rows are gathered."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from heedful.errors import InputError
from heedful.readers.limits import MAX_INTERVIEW_CHARACTERS, MAX_INTERVIEW_LINES, interview_too_long
from heedful.readers.tables.values import class_of, text_of, unless_null
from heedful.records import Interview, Turn

_HIGHEST_SCORE = 27  # PHQ-9's


@dataclass
class Draft:
    id: str
    turns: list[Turn] = field(default_factory=list)
    facts: dict[str, Any] = field(default_factory=dict)
    characters: int = 0

    def add(self, turns: Iterable[Turn], place: str) -> None:
        for turn in turns:
            self.turns.append(turn)
            self.characters += len(turn.text)
            if self.characters > MAX_INTERVIEW_CHARACTERS or len(self.turns) > MAX_INTERVIEW_LINES:
                raise interview_too_long(place)

    def describe(self, cells: dict[str, Any], place: str) -> None:
        """Take the label, score and fold from a row. They may be on every row of an interview, or on one."""
        score = score_of(cells.get("score"), place)
        facts = {"label": class_of(cells.get("label")), "score": score, "fold": class_of(cells.get("fold"))}
        for name, value in facts.items():
            if value is not None and self.facts.setdefault(name, value) != value:
                raise InputError(
                    f"{place}: its {name} differs from an earlier row's in the same interview. If the rows are "
                    f"different people's, say which column tells them apart with --column interview=NAME. "
                    f"If the {name} is about one turn, rename its column."
                )

    def finished(self) -> Interview:
        return Interview(self.id, tuple(self.turns), **self.facts)


def score_of(value: object, place: str) -> float | None:
    if unless_null(value) is None:
        return None
    try:
        score = float(text_of(value).replace(",", "."))
    except ValueError:
        score = -1
    if not 0 <= score <= _HIGHEST_SCORE:
        raise InputError(
            f"{place}: the score is not a PHQ total, which is a number from 0 to {_HIGHEST_SCORE}. "
            "Leave the cell empty if it is missing, or rename the column if it holds something else."
        )
    return score
