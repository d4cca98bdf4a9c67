"""The ways to write lists of terms: our own plain format, `name: a, b` lines, two columns, or a JSON object."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from heedful.errors import InputError
from heedful.readers.lexicons.dictionary_text import dictionary_lines, table_rows
from heedful.readers.report import printable
from heedful.text.characters import HAN

Entry = tuple[str, str, str]  # where it stands, its list, and its terms as written

SEPARATOR = re.compile(rf"[,，、；\t\n]|;(?!-?\))|(?<=[{HAN}])[ \u3000]+(?=[{HAN}])")
_COMMENT = re.compile(r"(?<!\S)#.*")
_HEADER = re.compile(r"[\[【［]([^\[\]【】]+)[\]】］][\s,;]*")
_NAMED = re.compile(r"([^\W\d_][^:：,，、;；\t]*)[:：](?![()])(.*)")
_NAME_COLUMN = re.compile(
    r"(?:trait|categor(?:y|ie)|list|name|label|group|topic)s?(?:[ _]name)?|特质|特征|类别|分类|名称|标签"
)
_TERM_COLUMN = re.compile(r"(?:key[ _]?word|term|word|phrase)s?|关键[词字]|词语?|词汇")
_COLUMNS = (_NAME_COLUMN, _TERM_COLUMN)


def entries_in(file: Path, encoding: str | None) -> Iterator[Entry]:
    lines, name = dictionary_lines(file, encoding), printable(str(file))
    if file.suffix.lower() == ".json" or "".join(lines).lstrip().startswith("{"):
        return _from_json("\n".join(lines), name, file.stem)
    bare = [_COMMENT.sub("", line).strip() for line in lines]
    has_headers = any(map(_HEADER.fullmatch, bare))
    if not has_headers and not _NAMED.match(next(filter(None, bare), "").partition(",")[0]):
        is_sheet = file.suffix.lower() in (".csv", ".tsv")
        rows = table_rows(["" if line.lstrip().startswith("#") else line for line in lines], name, strict=is_sheet)
        if table := _from_table(rows, name, is_sheet):
            return iter(table)
    return _from_lines(bare, name, file.stem, has_headers)


def _from_lines(lines: list[str], file: str, name: str, has_headers: bool) -> Iterator[Entry]:
    for number, line in enumerate(lines, 1):
        if header := _HEADER.fullmatch(line):
            name, line = header[1], ""
        elif not has_headers and (named := _NAMED.fullmatch(line)):
            name, line = named[1], named[2]
        elif line.startswith("["):
            raise InputError(f"{file}, line {number}: write a list's [name] on a line of its own, in both brackets.")
        elif not line:
            continue
        yield f"{file}, line {number}", name, line


def _from_table(rows: list[tuple[int, list[str]]], file: str, is_sheet: bool) -> list[Entry]:
    """Nothing if these are plain lines of terms. Those never repeat their first word, as a table's names do."""
    names, terms = 0, 1
    for index, (_, cells) in enumerate(rows[:10]):
        found = [[at for at, cell in enumerate(cells) if kind.fullmatch(cell.lower())] for kind in _COLUMNS]
        if index == 0 and len(cells) == 2 and found[0] and is_sheet:
            found[1] = [1 - found[0][0]]  # the other column, whatever it is called
        if all(found) and (is_sheet or len(cells) == 2):
            names, terms, rows = found[0][0], found[1][0], rows[index + 1 :]
            width = len(cells)
            break
    else:
        widths = {len(cells) for _, cells in rows}
        if widths <= {1} or not (is_sheet or (widths == {2} and len({cells[0] for _, cells in rows}) < len(rows))):
            return []
        if widths != {2}:
            number = next(number for number, cells in rows if len(cells) != 2)
            raise InputError(f"{file}, line {number}: the columns are unclear. Head two of them trait and keyword.")
        one_term_each = len({cells[0] for _, cells in rows}) == len(rows) > 4 and not any(
            SEPARATOR.search(c[1]) for _, c in rows
        )
        if one_term_each or all(cells[1][:1].isdigit() for _, cells in rows[1:] or rows):
            raise InputError(f"{file}: the first column does not name lists. Head two columns trait and keyword.")
        width = 2
    entries, name = [], ""
    for number, cells in rows:
        cells += [""] * (width - len(cells))
        if not (name := cells[names] or name):  # a merged cell names the rows below it
            raise InputError(f"{file}, line {number}: the list's name is missing. Fill it in.")
        entries.append((f"{file}, line {number}", name, ",".join([cells[terms], *cells[width:]])))
    return entries


def _from_json(text: str, file: str, stem: str) -> Iterator[Entry]:
    remedy = 'Write {"name": ["term", ...], ...}.'
    try:
        found = json.loads(text, object_pairs_hook=tuple)  # a repeated name adds to its list
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file}, line {getattr(error, 'lineno', 1)}: this is not valid JSON. {remedy}") from None
    for name, value in found if isinstance(found, tuple) else [(stem, found)]:
        terms = value if isinstance(value, list) else [value]
        if not all(type(term) in (str, int) for term in terms):
            raise InputError(f"{file}: {printable(name)!r} is not a list of terms. {remedy}")
        yield file, name, ",".join(map(str, terms))
