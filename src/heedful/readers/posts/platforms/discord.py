"""DiscordChatExporter's JSON and CSV."""

import re
from collections.abc import Iterable, Iterator, Set
from typing import Any

from heedful.readers.tables.table import Draft
from heedful.readers.tables.values import name_of, text_of

# The exporter writes a number for a type that it has no name for. Any type not listed here is read.
_SYSTEM_TYPE = re.compile(
    r"Recipient(?:Add|Remove)|Call|Channel(?:NameChange|IconChange|PinnedMessage)|GuildMemberJoin|ThreadCreated"
    r"|PollResult|[1-9]|1[0-8]|46"
)
_SYSTEM_SENTENCE = re.compile(  # all that marks one in the CSV
    r"Joined the server\.|Pinned a message\.|Started a thread\.|Added a recipient\.|Removed a recipient\."
    r"|Left the group\.|Changed the channel icon\.|Started a call that lasted [\d,]+ minutes\."
)
_CSV_COLUMNS = frozenset({"authorid", "author", "date", "content", "attachments"})


def recognises(names: Set[str]) -> bool:
    return names >= _CSV_COLUMNS or names >= {"authorid", "type", "timestamp", "content"}


def adjust(drafts: Iterable[Draft]) -> Iterator[Draft]:
    first_names: dict[str | None, str | None] = {}
    for draft in drafts:
        if "type" in draft.cells:
            _adjust_message(draft)
        else:
            if _SYSTEM_SENTENCE.fullmatch(text_of(draft.fields.get("text"))):
                draft.skip = "from the system"
            # A person has one name throughout an export; a relay posts under many with one id.
            name = name_of(draft.cells["author"])
            if first_names.setdefault(name_of(draft.cells["authorid"]), name) != name:
                draft.fields["relayed"] = True
        yield draft


def _adjust_message(draft: Draft) -> None:
    cells, fields = draft.cells, draft.fields
    if _SYSTEM_TYPE.fullmatch(text_of(cells["type"])):
        draft.skip = "from the system"
    parts = [text_of(fields.get("text"))]
    if fields.get("relayed"):  # confession bots put the words in an embed
        parts += _embedded(cells.get("embeds"))
    elif _objects(cells.get("embeds")):
        fields["attachment"] = True
        if not parts[0]:
            parts += map(_quoted, _embedded(cells["embeds"]))
    if isinstance(forwarded := cells.get("forwardedmessage"), dict):
        parts += map(_quoted, [text_of(forwarded.get("content")), *_embedded(forwarded.get("embeds"))])
        fields["attachment"] = fields.get("attachment") or bool(forwarded.get("attachments"))
        fields["parent"] = None  # its reference is the original, not a message that it answers
    fields["text"] = "\n\n".join(filter(None, parts))
    if channel := _id_of(cells.get("channel")):
        fields["thread"] = channel
        if (guild := _id_of(cells.get("guild"))) and (message := name_of(fields.get("id"))):
            fields["url"] = f"https://discord.com/channels/{'@me' if guild == '0' else guild}/{channel}/{message}"


def _embedded(embeds: object) -> Iterator[str]:
    for embed in _objects(embeds):
        yield text_of(embed.get("title"))
        yield text_of(embed.get("description"))
        yield from (text_of(field.get("value")) for field in _objects(embed.get("fields")))


def _objects(value: object) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _quoted(text: str) -> str:
    return "\n".join(f"> {line}" for line in text.splitlines())


def _id_of(value: object) -> str | None:
    return name_of(value.get("id")) if isinstance(value, dict) else None
