"""Which model an evaluation measured, and that it had not seen the text."""

from collections.abc import Mapping, Sequence
from typing import Any

import msgspec

from heedful.errors import InputError
from heedful.fitting.settings import FitSettings
from heedful.model_folder.fingerprints import load_fingerprints, seen_before
from heedful.model_folder.folder import ModelFolder
from heedful.text import Sentence

_IDS_SHOWN = 20


def model_record(model: ModelFolder) -> dict[str, Any]:
    return {"model": model.path.name, "files": model.manifest.files}


def training_record(settings: FitSettings, start: ModelFolder | None) -> dict[str, Any]:
    return {"settings": msgspec.to_builtins(settings), "started_from": start and start.manifest.files}


def refuse_seen(texts: Mapping[str, Sequence[Sentence]], model: ModelFolder | None) -> None:
    """Given the sentences of each text, by its id. A start from a base encoder has seen nothing."""
    if model is None:
        return
    ids = list(texts)
    if seen := seen_before([[sentence.text for sentence in own] for own in texts.values()], load_fingerprints(model)):
        raise InputError(
            f"The model in {model.path}, or the one it started from, was trained or calibrated on {len(seen):,} of "
            f"these {len(ids):,} texts ({', '.join(repr(ids[index]) for index in seen[:_IDS_SHOWN])}"
            f"{', ...' if len(seen) > _IDS_SHOWN else ''}), so a result would flatter it. Remove those, or start "
            f"clean: `heedful evaluate {model.manifest.job} DATA --cross-validate --encoder intfloat/e5-small-v2` "
            "(for Chinese, sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2)."
        )
