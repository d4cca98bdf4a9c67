"""Many sentences through the encoder's layers in one call: side by side in rows, each masked from its neighbours."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

_ROW_STEP = 64  # few distinct shapes, since the CPU's kernels are compiled per shape
_MASKED = -1e4


def fast_arithmetic() -> torch.autocast:
    """bfloat16 on the GPUs and CPUs that have it, where it trains at least twice as fast."""
    if torch.cuda.is_available():
        return torch.autocast("cuda", torch.bfloat16, enabled=torch.cuda.is_bf16_supported())
    return torch.autocast("cpu", enabled=torch.cpu._is_avx512_bf16_supported())


def through(stack: nn.Module, pieces: Sequence[Tensor]) -> list[Tensor]:
    """Each piece's states after `stack`, as if it had gone through alone."""
    lengths = [len(piece) for piece in pieces]
    width = -(-max(lengths) // _ROW_STEP) * _ROW_STEP
    used: list[int] = []
    starts = [0] * len(pieces)
    for piece in sorted(range(len(pieces)), key=lambda piece: -lengths[piece]):
        row = next((row for row, taken in enumerate(used) if taken + lengths[piece] <= width), len(used))
        used += [0] * (row == len(used))
        starts[piece] = row * width + used[row]
        used[row] += lengths[piece]

    flat = torch.cat(list(pieces)).float()
    places = torch.cat([torch.arange(start, start + size) for start, size in zip(starts, lengths, strict=True)])
    owners = torch.full((len(used) * width,), -1)
    owners[places] = torch.arange(len(pieces)).repeat_interleave(torch.tensor(lengths))
    places, owners = places.to(flat.device), owners.to(flat.device).view(-1, 1, width)
    rows = flat.new_zeros(len(used) * width, flat.shape[1]).index_copy(0, places, flat)
    with fast_arithmetic():
        found = stack(rows.view(len(used), width, -1), (owners[..., None] != owners[..., None, :]) * _MASKED)
    return list(found.flatten(0, 1).index_select(0, places).float().split(lengths))
