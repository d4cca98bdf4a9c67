"""The models that read a post for the bank: of risk, of unsafe replies, of portraits and of replies."""

import hashlib
from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path

import msgspec

from heedful.encoder.runtime import loaded
from heedful.model_folder.folder import open_folder
from heedful.model_folder.manifest import checksum
from heedful.progress import in_chunks
from heedful.records import Post
from heedful.replies.bank.encoding import Encoder, Triaged
from heedful.replies.bank.entries import Content, Entry, Verdict
from heedful.replies.bank.identity import Export
from heedful.replies.bank.links import link
from heedful.replies.bank.rules import RULES
from heedful.replies.bank.search import Bank
from heedful.replies.bank.store import open_index
from heedful.replies.bank.updates import Update
from heedful.replies.bank.upgrades import BUNDLED, ORIGIN, REPLIES, outdated
from heedful.replies.scorer import ReplyScorer
from heedful.risk.person import person_result
from heedful.risk.posts import PostScorer
from heedful.risk.results import Band, PostRisk, TriageResult
from heedful.risk.scorer import Scorer
from heedful.tagging.scorer import TagScorer
from heedful.workflows.histories import reader_for
from heedful.workflows.reading import ModelPath


class BankModels:
    def __init__(self, model: ModelPath) -> None:
        self.replies = loaded(ReplyScorer, open_folder(model, "replies"))
        risk, unsafe = open_folder(None, "risk"), open_folder(None, "unsafe-replies")
        self.risk = loaded(Scorer, risk)
        self.features = reader_for(self.replies) if self.replies.uses_portraits else None
        self._encoder = Encoder(self.replies, loaded(TagScorer, unsafe), unsafe.manifest.thresholds)
        self.keys = {
            ORIGIN: BUNDLED if model is None else "own",
            REPLIES: _key([self.replies.key, self.features and self.features.sources]),
            "risk model": _key([risk.manifest.files, risk.manifest.thresholds]),
            "screen for unsafe replies": _key([unsafe.manifest.files, unsafe.manifest.thresholds, checksum(RULES)]),
        }

    def open(self, index: Path) -> Bank:
        bank, keys = open_index(index)
        stale = outdated(index, keys, self.keys)
        return self.bank_after(Update(bank.entries, [], stale)) if stale else bank

    def update(self, index: Path, exports: Sequence[Export]) -> Update:
        bank, keys = open_index(index)
        return Update(bank.entries, exports, outdated(index, keys, self.keys))

    def bank_after(self, update: Update) -> Bank:
        """The models take turns on a chunk, so that they share the trunk's states."""
        for chunk in in_chunks("Reading posts", update.unread, lambda item: item[0].title + item[0].text):
            standing = []
            for (post, copies), risk in zip(chunk, self.risks([post for post, _ in chunk]), strict=True):
                if copies[0].withdrawn:  # of which only a risk to life is kept
                    for entry in copies:
                        entry.content = Content(entry.content.left_out, verdict_of(risk) if risk.urgent else None)
                else:
                    features = self.features(post) if self.features else None
                    verdict = copies[0].content.verdict or verdict_of(risk)  # a stored opening is not the whole post
                    standing.append((Triaged(post, copies[0].is_reply, verdict, features), copies))
            for (_, copies), content in zip(standing, self._encoder.contents([t for t, _ in standing]), strict=True):
                for entry in copies:
                    entry.content = content
        link(update.entries)
        return Bank(update.entries)

    def risks(self, posts: Sequence[Post]) -> list[PostRisk]:
        return PostScorer(self.risk, self.risk).score(posts)

    def person(self, entries: Iterable[Entry], as_of: datetime | None) -> TriageResult | None:
        """Triage of one person's posts. None if none of them is urgent or unread."""
        risks = [
            PostRisk(
                Post(e.id, "", time=e.time),
                v.level,
                v.urgent,
                0,
                v.probabilities,
                False,
                False,
                v.unread,
                Band.NONE,
                (),
            )
            for e in entries
            if (v := e.content.verdict)
        ]
        return person_result(risks, self.risk.scale, as_of) if risks else None


def verdict_of(risk: PostRisk) -> Verdict | None:
    return Verdict(risk.level, risk.urgent, risk.probabilities, risk.unread) if risk.urgent or risk.unread else None


def _key(parts: object) -> str:
    return hashlib.sha256(msgspec.json.encode(parts, order="sorted")).hexdigest()
