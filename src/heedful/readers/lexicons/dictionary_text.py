"""The lines or rows of a small file of terms, which is read whole."""

import csv
import re
from pathlib import Path

from heedful.errors import InputError
from heedful.readers.files.folders import File

MAX_DICTIONARY_CHARACTERS = 16_000_000
MAX_LISTS = 1_000  # or categories
MAX_TERM_CHARACTERS = 400

_HAN_OR_DEBRIS = re.compile("[\u3041-\u30ff\u3400-\u9fff\ue000-\uf8ff]")
_PRIVATE_USE = re.compile("[\ue000-\uf8ff]")


def dictionary_lines(path: Path, encoding: str | None) -> list[str]:
    file = File.at(path)
    if not path.exists():
        raise InputError(f"{file.name}: no such file or folder. Check the path.")
    if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".docx", ".doc", ".rtf", ".pdf", ".zip"):
        raise InputError(f"{file.name}: terms are read from text only. Save it as CSV or plain text.")
    text = ""
    for chunk in file.chunks(encoding):
        text += chunk
        if len(text) > MAX_DICTIONARY_CHARACTERS:
            raise InputError(f"{file.name}: it is over {MAX_DICTIONARY_CHARACTERS:,} characters. Use fewer terms.")
    if "\0" in text or (not text.isascii() and _is_garbled(text)):
        raise InputError(
            f"{file.name}: its characters are garbled, so its terms would match nothing. "
            "Name its encoding with --encoding (big5, say), or save it again as UTF-8."
        )
    return text.replace("\r\n", "\n").replace("\r", "\n").split("\n")


def table_rows(lines: list[str], name: str, strict: bool = True) -> list[tuple[int, list[str]]]:
    """Rows that are not empty, by line number, without the empty cells at their ends."""
    head = [re.sub('"[^"]*"', "", line) for line in lines[:50]]
    separator = max("\t;,，", key=lambda mark: sum(mark in line for line in head))
    reader = csv.reader((line + "\n" for line in lines), delimiter=separator, skipinitialspace=True, strict=strict)
    rows, start = [], 1
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            if cells and not cells[0].startswith("sep="):
                rows.append((start, cells))
            start = reader.line_num + 1
    except csv.Error:
        if strict:
            raise InputError(f"{name}, line {start}: a quote opens in this row and is not closed. Close it.") from None
        return []
    return rows


def _is_garbled(text: str) -> bool:
    """Big5 is valid GB18030, where a good share of it becomes characters for private use."""
    return "\ufffd" in text or 20 * len(_PRIVATE_USE.findall(text)) > len(_HAN_OR_DEBRIS.findall(text))
