"""Named lists of terms, found in normalised text."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Set
from functools import lru_cache

from heedful.errors import InputError
from heedful.text.terms.matching import Labels, Matcher
from heedful.text.terms.patterns import key_of
from heedful.text.tokens import joints, normalise, token_spans, tokens_of


class Terms:
    """`sad` matches its inflections, `=sad` only itself, and `sad*` every word that begins so.

    A Chinese term matches a word or a run of whole words; with `inside_words`, any run of characters.
    """

    def __init__(self, lists: Mapping[str, Iterable[str]], inside_words: bool = False) -> None:
        self.names = tuple(lists)
        self._inside_words = inside_words
        self._matcher = Matcher(keys_of(lists))

    def find(self, text: str) -> Iterator[tuple[int, int, Labels]]:
        """Each match in order: its start and end in `text`, and the indexes in `names` of the lists that hold it."""
        matches = self._matcher.matches(tokens_of(text), frozenset() if self._inside_words else joints(text))
        spans = token_spans(text) if matches else []
        return ((spans[start][0], spans[end - 1][1], labels) for start, end, labels in matches)


def keys_of(lists: Mapping[str, Iterable[str]]) -> dict[str, Labels]:
    """For a Matcher whose labels are the lists' indexes."""
    holders = defaultdict(list)
    for index, terms in enumerate(lists.values()):
        for term in terms:
            holders[term].append(index)
    keys: dict[str, Labels] = {}
    for term, indexes in holders.items():
        if not (spellings := spellings_of(term)):
            name = list(lists)[indexes[0]]
            raise InputError(f"The list {name!r} has a term that is no word, short phrase or emoji. Remove the term.")
        for key in spellings:
            keys[key] = tuple(sorted({*keys.get(key, ()), *indexes}))
    return keys


@lru_cache(maxsize=1 << 15)  # a list's terms are spelled as they are checked, and again for their matcher
def spellings_of(term: str) -> Set[str]:
    """The term's keys. "self-harm" is also "selfharm", as well as "self harm"."""
    term = normalise(term).strip()
    if term.startswith("="):
        return {key_of(term[1:])} - {""}
    return {key_of(spelling, inflected=True) for spelling in {term, term.replace("-", "")}} - {""}
