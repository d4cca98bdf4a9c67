"""Who needs attention first."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from itertools import chain
from typing import Literal

from heedful.errors import InputError
from heedful.model_folder.folder import open_folder
from heedful.readers import ReadOptions, Source
from heedful.records import oldest_first
from heedful.risk.person import newest_plausible_time, person_result, queue_order
from heedful.risk.quotes import with_quotes
from heedful.risk.reading import Reading
from heedful.risk.results import PostRisk, TriageResult
from heedful.risk.scale import Scale
from heedful.workflows.cache.store import Cache, CachePath
from heedful.workflows.inputs.reading import ModelPath, by_person, check_by, read_all
from heedful.workflows.scoring.runs import take_steps
from heedful.workflows.scoring.steps import person_step, risk_step


def triage(
    posts: Source,
    *,
    by: Literal["author", "post"] = "author",
    as_of: datetime | str | None = None,
    model: ModelPath = None,
    full: bool = False,
    read: ReadOptions | None = None,
    cache: CachePath = None,
) -> list[TriageResult]:
    """Rank the people behind `posts` (a path, records or a data frame) by suicide risk, most urgent first.

    Old posts fade against `as_of`, by default the newest plausible time in the input.
    `full` lets no text take the risk model's early exit.
    `cache` is a folder in which each post's result is kept for later runs.
    """
    check_by(by)
    as_of = moment(as_of)
    folder, store = open_folder(model, "risk"), Cache(cache)
    all_posts = sorted(read_all(posts, read), key=oldest_first)
    if folder.manifest.unit == by == "author":
        people, as_of = by_person(all_posts, lambda post: post), None  # such a model weighs the history itself
        all_posts = list(chain.from_iterable(people))
        readings = list(chain.from_iterable(take_steps([person_step(folder, full)], people, store)[0]))
    else:
        as_of = as_of or newest_plausible_time(all_posts, datetime.now(UTC))
        (readings,) = take_steps([risk_step(folder, full)], all_posts, store)
    risks = list(map(Reading.of, with_quotes(all_posts, readings), all_posts))
    return sorted(triage_results(risks, by, Scale.of(folder.manifest), as_of), key=queue_order)


def triage_results(risks: Sequence[PostRisk], by: str, scale: Scale, as_of: datetime | None) -> list[TriageResult]:
    """`risks` holds all the posts of each person in it."""
    if by == "post":
        return [replace(person_result([risk], scale, as_of), id=risk.post.id) for risk in risks]
    return [person_result(own, scale, as_of) for own in by_person(risks, lambda risk: risk.post)]


def moment(time: datetime | str | None) -> datetime | None:
    try:
        time = datetime.fromisoformat(time) if isinstance(time, str) else time
    except ValueError:
        raise InputError(f"--as-of {time!r} is not a time. Write it as 2025-03-14 or 2025-03-14T18:30+08:00.") from None
    return time and time.replace(tzinfo=time.tzinfo or UTC)
