"""Where writing shows a trait."""

from collections.abc import Sequence
from typing import Literal

from heedful.model_folder.folder import open_folder
from heedful.readers import ReadOptions, Source
from heedful.tagging.posts import PostTags, TagReading
from heedful.traits.results import TraitResult
from heedful.traits.verdicts import author_result, post_result
from heedful.workflows.cache.store import Cache, CachePath
from heedful.workflows.inputs.reading import ModelPath, by_person, check_by, read_standing
from heedful.workflows.scoring.runs import take_steps
from heedful.workflows.scoring.steps import tag_step


def traits(
    posts: Source,
    *,
    by: Literal["post", "author"] = "post",
    model: ModelPath = None,
    read: ReadOptions | None = None,
    cache: CachePath = None,
) -> list[TraitResult]:
    """The traits that `posts` (a path, records or a data frame) show, in their order, per post or per author."""
    check_by(by)
    folder, store = open_folder(model, "traits"), Cache(cache)
    all_posts = read_standing(posts, read)
    (readings,) = take_steps([tag_step(folder)], all_posts, store)
    return trait_results(list(map(TagReading.of, readings, all_posts)), by)


def trait_results(tagged: Sequence[PostTags], by: str) -> list[TraitResult]:
    """`tagged` holds all the posts of each person in it."""
    if by == "post":
        return list(map(post_result, tagged))
    return list(map(author_result, by_person(tagged, lambda found: found.post)))
