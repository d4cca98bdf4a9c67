"""How common words are, from wordfreq's lists.

Frequencies are on the Zipf scale: 3 is once in a million words, and each step is ten times as often.
"""

import gzip

import msgpack

from heedful.text.package_data import data_file


def bands(language: str, rarest: float) -> list[tuple[float, str]]:
    """Each frequency with its words, which are joined by spaces. The rarest come first."""
    found = []
    with gzip.open(data_file("wordfreq", f"data/small_{language}.msgpack.gz")) as file:
        # After a header, the file has a list of words for each hundredth of a step down from 9.
        lists = msgpack.Unpacker(file, read_size=1 << 14)
        lists.read_array_header()
        lists.skip()
        for hundredths, words in zip(range(900, round(100 * rarest) - 1, -1), lists, strict=False):
            if words:
                found.append((hundredths / 100, " ".join(words)))
    return found[::-1]
