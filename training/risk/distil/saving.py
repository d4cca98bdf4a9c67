"""From the trained student and its early exit to one language's model folder."""

from collections import Counter
from pathlib import Path

import msgspec
import torch
from torch import Tensor

from heedful.encoder.binding import NETWORK
from heedful.fitting.encoder import Encoder
from heedful.fitting.export import export_trunk, named_weights, save_weights
from heedful.model_folder.fingerprints import fingerprints, save_fingerprints
from heedful.model_folder.folder import WEIGHTS, replacing, write_manifest
from heedful.model_folder.manifest import Manifest, Part
from heedful.risk.early_exit import ExitSettings
from heedful.risk.passes import EXIT_JUDGE, EXIT_READER, JUDGE, READER
from heedful.risk.scale import MARKS
from heedful.risk.training.exporting import export_network
from training.risk.distil import passages
from training.risk.distil.early_exit import Exit
from training.risk.distil.student import SHAPE, Student
from training.risk.distil.teacher import TEACHERS
from training.risk.sources import LABELS, THRESHOLDS

# Read off `python -m training.risk.exit_margins`.
EXIT_MARGINS = {"en": (0.1, 0.02, 0.1, 0.1, 0.1), "zh": (0.1, 0.02, 0.1, 0.1, 0.1)}


def save(language: str, work: Path, encoder: Encoder, student: Student, early: Exit) -> None:
    own = passages.load(work, language)
    in_top = encoder.named(student.top)
    weights: dict[str, Tensor] = {name: weight for name, weight in in_top.items() if weight.requires_grad}
    weights |= named_weights(student.network)
    weights |= {f"{NETWORK}exit.{name}": weight for name, weight in early.network.named_parameters()}
    names = encoder.names | {weight: name for name, weight in (in_top | weights).items()}
    with replacing(work / language) as folder:
        (part := folder / language).mkdir()
        save_weights(weights, part / WEIGHTS)
        export_trunk(encoder, part)
        states, ids = {"states": torch.zeros(1, 7, encoder.width)}, {"ids": torch.arange(5, 12)[None]}
        export_network(student.top, student.network, states, len(LABELS), names, part, (READER, JUDGE))
        export_network(early.embeddings, early.network, ids, len(LABELS), names, part, (EXIT_READER, EXIT_JUDGE))
        # Fold 1 too, since the thresholds are read off it.
        seen = (text for passage in passages.load(work, language, "gathered") for text in passage.sentences)
        save_fingerprints(folder, fingerprints(seen))
        network = msgspec.to_builtins(SHAPE) | msgspec.to_builtins(ExitSettings(EXIT_MARGINS[language]))
        manifest = Manifest(
            job="risk",
            labels=LABELS,
            urgent_from="moderate",
            marks=MARKS,
            thresholds=THRESHOLDS,
            unit="post",
            parts={language: Part((language,), encoder.base, network)},
            training={
                "examples": Counter(p.source for p in own if p.level is not None and not p.validation),
                "judged_by_teachers": Counter(p.source for p in own if p.level is None and not p.validation),
                "teachers": [name for name, (languages, _) in TEACHERS.items() if language in languages],
            },
        )
        write_manifest(folder, manifest)
