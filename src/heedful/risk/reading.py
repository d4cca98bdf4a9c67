"""What a risk model found in one post, without the post."""

from dataclasses import dataclass, field

from heedful.records import Post, Unread
from heedful.risk.results import UNKNOWN, Band, Heat, PostRisk
from heedful.risk.scale import Scale


@dataclass(frozen=True, slots=True)
class Reading:
    """It holds none of the post's text. Databases hold these, so a new field needs a default."""

    level: str
    urgent: bool
    urgency: float
    probabilities: dict[str, float]
    concern_for_other: bool
    other_danger: bool
    unread: tuple[Unread, ...]
    band: Band
    heat: tuple[Heat, ...]
    quotes: tuple[Heat, ...] = ()  # worrying ones, which count for nothing until `with_quotes` has looked for a source
    emotions: dict[str, float] = field(default_factory=dict)  # only the console's
    failed: bool = False

    @classmethod
    def failure(cls, scale: Scale) -> "Reading":
        return cls(
            UNKNOWN, False, 0.0, scale.by_label(scale.nothing()), False, False, (), Band.UNKNOWN, (), failed=True
        )

    def of(self, post: Post) -> PostRisk:
        return PostRisk(
            post,
            self.level,
            self.urgent,
            self.urgency,
            self.probabilities,
            self.concern_for_other,
            self.other_danger,
            self.unread,
            self.band,
            self.heat,
        )
