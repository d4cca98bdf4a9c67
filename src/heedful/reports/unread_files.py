"""The notice that heads a page when some of its input was not read."""

from collections.abc import Sequence
from dataclasses import dataclass

from heedful.reports.language import Language, interface_words

_NAMES_SHOWN = 20


@dataclass(frozen=True)
class UnreadFiles:
    count: int = 0
    names: Sequence[str] = ()  # none in a pseudonymised report, since a file may be named after a person

    def notice(self, language: Language) -> str:
        return str(interface_words(language)["common"]["unread_files"]).format(count=self.count)

    @property
    def listed(self) -> list[str]:
        return [*self.names[:_NAMES_SHOWN], *["…"] * (len(self.names) > _NAMES_SHOWN)]


ALL_READ = UnreadFiles()
