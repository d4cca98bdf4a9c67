"""Reading the data that a tagger learns from or is measured on."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

from heedful.errors import InputError
from heedful.evaluation.folds import check_folds
from heedful.evaluation.yes_no import truth_of
from heedful.portrait.emotions import ALIASES, EMOTIONS
from heedful.readers import ReadOptions, Source
from heedful.readers.options import checked_options
from heedful.records import Post
from heedful.tagging.examples import TagData
from heedful.tagging.labels import has_labels, label_columns, tagged
from heedful.traits.cleaning import cleaned
from heedful.traits.keywords import Keywords
from heedful.workflows.inputs.reading import each_file, read_all

TagJob = Literal["traits", "emotion", "symptoms", "questions", "unsafe-replies"]
KeywordFiles = Path | str | Sequence[Path | str] | None

_log = logging.getLogger(__name__)


def read_keywords(files: KeywordFiles) -> Keywords | None:
    return Keywords.read([files] if isinstance(files, Path | str) else files) if files else None


def read_tagged(
    job: TagJob, source: Source, labels: Sequence[str] | None, keywords: Keywords | None, read: ReadOptions | None
) -> tuple[TagData, bool]:
    """The examples, and whether the keywords labelled them. The data's own labels come first."""
    labels = labels or (EMOTIONS if job == "emotion" else None)
    options = replace(
        checked_options(read), keep=label_columns([*(labels or ()), *(keywords.lists if keywords else ())])
    )
    files = [read_all(file, options) for file in each_file(source)]
    posts = [post for own in files for post in own]
    named = labels or (keywords and list(keywords.lists))
    if keywords and (own := _own_labels(files, named or (), stated=bool(labels))):
        data, by_rule = own, False
    elif keywords:
        if has_labels(posts):
            _log.warning("The data's own labels are not used. If they are for a keyword list, give --labels NAME.")
        data, by_rule = keywords.only(named or ()).label(posts), True
    elif job == "traits" and not has_labels(posts):
        raise InputError("No row has a label. Add a `label` column, or define the traits with --keywords FILE.")
    else:
        data, by_rule = tagged(files, labels, ALIASES if job == "emotion" else None), False
    data = cleaned(data) if job == "traits" else data
    check_folds((example.person, example.fold) for example in data.examples)
    counts = (truth_of(data.examples) == 1).sum(axis=0)
    _log.info(
        "%s texts, labelled by %s: %s.%s",
        f"{len(data.examples):,}",
        "the keywords" if by_rule else "the data",
        ", ".join(f"{label!r} {count:,}" for label, count in zip(data.labels, counts, strict=True)),
        "".join(f" Dropped {count:,} {reason}." for reason, count in data.left_out.items() if count),
    )
    return data, by_rule


def _own_labels(files: Sequence[Sequence[Post]], names: Sequence[str], stated: bool) -> TagData | None:
    """Text often comes with labels for something else, such as a subreddit, or a bare 0 and 1."""
    if not any(map(has_labels, files)):
        return None
    try:
        in_columns = any(name in post.extra for own in files for post in own[:1] for name in names)
        return tagged(files, names) if stated or in_columns or set(tagged(files, None).labels) & set(names) else None
    except InputError:
        return None
