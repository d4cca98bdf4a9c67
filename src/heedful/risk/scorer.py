"""A model folder's networks on ONNX Runtime: sentences in, chances and attention out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np
from tokenizers import Encoding

from heedful.encoder.batches import Outputs
from heedful.encoder.cache import bound_network, bound_trunk
from heedful.encoder.ngrams import NGRAMS, NGrams
from heedful.encoder.runtime import Array, Graph
from heedful.encoder.tokens import Ids
from heedful.encoder.trunk import Trunk, load_trunk
from heedful.model_folder.folder import ModelFolder
from heedful.risk.early_exit import EarlyExit
from heedful.risk.passes import ATTENTION, JUDGE, READER, Run, Verdicts, judged
from heedful.risk.scale import Chances, Scale, blended
from heedful.risk.settings import Shape
from heedful.risk.windows import windows
from heedful.text.lines import Line, written_in

_WORTH_EXPLAINING = 0.15


@dataclass(frozen=True, slots=True)
class Piece:
    """A sentence as the network read it. One beyond the encoder's limit has several pieces."""

    tokens: Encoding
    attention: Array  # on each token


@dataclass(slots=True)
class Judgement:
    chances: Chances
    weights: dict[Line, tuple[float, Piece]] = field(default_factory=dict)  # of the lines that count for something

    def raise_to(self, chances: Chances) -> None:
        np.maximum(self.chances, chances, out=self.chances)


class _Window(NamedTuple):
    passage: int
    lines: tuple[Line, ...]  # of each piece
    run: Run

    def pieces(self) -> Iterator[tuple[Line, Ids]]:
        return zip(self.lines, self.run[0], strict=True)

    def only(self, places: Sequence[int]) -> "_Window":
        pieces = tuple(self.run[0][place] for place in places)
        return _Window(self.passage, tuple(self.lines[place] for place in places), (pieces, pieces))


class Scorer:
    def __init__(self, model: ModelFolder) -> None:
        self.scale = Scale.of(model.manifest)
        self.unit = model.manifest.unit
        self.networks = [_Network(model, name, self.scale) for name in model.manifest.parts]
        self.languages = {language for network in self.networks for language in network.languages}

    def judge(self, passages: Sequence[Sequence[Line]], early_exit: bool = False) -> list[Judgement]:
        """Judge each passage by itself. Each language goes to its own network, and the worst finding stands."""
        judgements = list(map(Judgement, np.zeros((len(passages), len(self.scale.nothing())))))
        for network in self.networks:
            own = network.windows([written_in(lines, network.languages) for lines in passages])
            if own:
                network.judge(own, judgements, early_exit)
        return judgements


class _Network:
    def __init__(self, model: ModelFolder, name: str, scale: Scale) -> None:
        part = model.manifest.parts[name]
        self.languages, self._max_tokens, self._scale = part.languages, model.encoder(name).max_tokens, scale
        self._shape, self.exit = model.settings(name, Shape), EarlyExit.of(model, name, scale)
        self._ngrams = NGrams.load(model.file(f"{name}/{NGRAMS}")) if self._shape.ngrams else None
        # Bound now, so that one download serves every language; loaded only when its language turns up.
        self._folders = bound_trunk(model, name), bound_network(model, name, [READER, JUDGE])

    @cached_property
    def _trunk(self) -> Trunk:
        return load_trunk(self._folders[0], self._max_tokens)

    @cached_property
    def _graphs(self) -> tuple[Graph, Graph]:
        return Graph(self._folders[1], READER), Graph(self._folders[1], JUDGE)

    def windows(self, passages: Sequence[Sequence[Line]]) -> list[_Window]:
        own = {row: lines for row, lines in enumerate(passages) if lines}
        if not own:
            return []
        wholes = {row: " ".join(x.sentence.text for x in own[row]) for row in own if self._shape.whole_text_pass}
        ids = self._trunk.tokens.ids([*(x.sentence.text for lines in own.values() for x in lines), *wholes.values()])
        found = []
        for row, written in own.items():
            lines, pieces = zip(*[(line, piece) for line in written for piece in ids[line.sentence.text]], strict=True)
            whole = tuple(ids[wholes[row]]) if wholes else ()
            for window in windows(len(pieces), self._shape.window):
                found.append(_Window(row, lines[window], (pieces[window], whole or pieces[window])))
        return found

    def judge(self, own: Sequence[_Window], judgements: Sequence[Judgement], early_exit: bool) -> None:
        read: dict[Ids, Outputs] = {}
        if early_exit and self.exit:
            own = self._after_exit(self.exit, own, read, judgements)
        verdicts, worrying = self._verdicts(own, read), []
        for window, chances, attention in zip(own, verdicts.chances, verdicts.attention, strict=True):
            judgements[window.passage].raise_to(chances)
            concern = self._scale.concern(chances)
            if concern >= _WORTH_EXPLAINING or self._scale.level(chances) or self._scale.marked(chances):
                worrying.append((window, concern, attention))
        self._explain(worrying, read, judgements)

    def _after_exit(
        self, early: EarlyExit, own: Sequence[_Window], read: dict[Ids, Outputs], judgements: Sequence[Judgement]
    ) -> list[_Window]:
        """The windows to be read whole. Of the others, the full network reads only the doubtful sentences."""
        chances, doubtful = early.judge([window.run for window in own])
        whole = [len(places) == len(window.lines) for window, places in zip(own, doubtful, strict=True)]
        rows = [row for row, places in enumerate(doubtful) if places and not whole[row]]
        for row, found in zip(
            rows, self._verdicts([own[r].only(doubtful[r]) for r in rows], read).chances, strict=True
        ):
            chances[row], whole[row] = found, (found >= early.cleared).any()
        for window, found, stays in zip(own, chances, whole, strict=True):
            if not stays:
                judgements[window.passage].raise_to(found)
        return list(compress(own, whole))

    def _explain(
        self, worrying: list[tuple[_Window, float, Array]], read: dict[Ids, Outputs], judgements: Sequence[Judgement]
    ) -> None:
        """Attention misses what reaches the verdict by another branch, so each sentence is also tried alone."""
        pieces = dict.fromkeys(piece for window, *_ in worrying for piece in window.pieces())
        singles = [_Window(0, (line,), ((ids,), (ids,))) for line, ids in pieces]
        alone = dict(zip(pieces, map(self._scale.concern, self._verdicts(singles, read).chances), strict=True))
        for window, concern, attention in worrying:
            weights = judgements[window.passage].weights
            pull = np.sqrt(attention) * [alone[piece] for piece in window.pieces()] + 1e-12
            for (line, ids), weight in zip(window.pieces(), (concern * pull / pull.max()).tolist(), strict=True):
                if weight >= min(_WORTH_EXPLAINING, concern / 2) and weight > weights.get(line, (0.0,))[0]:
                    tokens = next(p for p in self._trunk.tokens.pieces(line.sentence.text) if tuple(p.ids) == ids)
                    weights[line] = weight, Piece(tokens, read[ids][ATTENTION])

    def _verdicts(self, own: Sequence[_Window], read: dict[Ids, Outputs]) -> Verdicts:
        """`read` gains the pieces that it lacks."""
        if not own:
            return Verdicts(np.zeros(0), [])
        reader, judge = self._graphs
        read |= self._trunk.read((ids for w in own for side in w.run for ids in side if ids not in read), reader)
        verdicts = judged([window.run for window in own], read, judge)
        if self._ngrams:
            logits = cache(self._ngrams.logits)
            for window, chances in zip(own, verdicts.chances, strict=True):
                texts = tuple(line.sentence.text for line in dict.fromkeys(window.lines))
                runs = [(text,) for text in texts] if self._shape.ngrams == "sentence" else [texts]
                chances[:] = blended(chances, np.max(list(map(logits, runs)), axis=0), self._scale)
        return verdicts
