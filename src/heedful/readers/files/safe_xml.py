"""XML of bounded size, with no entities."""

from typing import Any

from heedful.errors import InputError
from heedful.readers.files.folders import File
from heedful.readers.limits import MAX_ROW_CHARACTERS, MAX_ROW_SEPARATORS, row_too_large


def parse_xml(file: File) -> Any:
    from defusedxml import ElementTree

    with file.opened() as stream:
        xml = stream.read(MAX_ROW_CHARACTERS + 1)
    if len(xml) > MAX_ROW_CHARACTERS or xml.count(b"<") + xml.count(b"=") > MAX_ROW_SEPARATORS / 4:
        raise row_too_large(file.name)
    try:
        return ElementTree.fromstring(xml, forbid_dtd=True)
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        line = getattr(error, "position", [1])[0]
        raise InputError(
            f"{file.name}, line {line}: the XML is not valid, or declares entities. Restore the original file."
        ) from None
