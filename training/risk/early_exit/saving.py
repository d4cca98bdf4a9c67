"""A model folder, with its early exits added."""

from collections.abc import Mapping
from pathlib import Path

import torch
from msgspec import structs, to_builtins
from safetensors.torch import load_file

from heedful.encoder.binding import NETWORK
from heedful.fitting.encoder import Encoder
from heedful.fitting.export import save_weights
from heedful.model_folder.folder import WEIGHTS, ModelFolder, replacing, write_manifest
from heedful.risk.early_exit import ExitSettings, Margins
from heedful.risk.passes import EXIT_JUDGE, EXIT_READER
from heedful.risk.training.exporting import export_network
from training.risk.early_exit.imitation import Imitation

# Read off `python -m training.risk.early_exit.margins`: under half the lowest chance given to any urgent post.
# English has none: the model card says why.
MARGINS = {"zh": Margins(plain=(0.2, 0.02, 0.04, 0.05, 0.05), cleared=(0.8, 0.3, 0.6, 0.4, 0.4))}


def save(model: ModelFolder, exits: Mapping[str, tuple[Encoder, Imitation]], out: Path) -> None:
    with replacing(out) as folder:
        model.copy_files(folder)
        parts = dict(model.manifest.parts)
        for language, (encoder, early) in exits.items():
            weights = {f"{NETWORK}exit.{name}": weight for name, weight in early.network.named_parameters()}
            save_weights(load_file(model.file(f"{language}/{WEIGHTS}")) | weights, folder / language / WEIGHTS)
            names = encoder.names | {weight: name for name, weight in weights.items()}
            sample, levels = {"ids": torch.arange(5, 12)[None]}, len(model.manifest.labels)
            graphs = EXIT_READER, EXIT_JUDGE
            export_network(early.embeddings, early.network, sample, levels, names, folder / language, graphs)
            part, settings = parts[language], to_builtins(ExitSettings(MARGINS[language]))
            parts[language] = structs.replace(part, network=part.network | settings)
        write_manifest(folder, structs.replace(model.manifest, parts=parts))
