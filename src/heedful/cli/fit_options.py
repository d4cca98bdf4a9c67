"""Options that say how to train any model. `train` and `evaluate` share them."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, TypeVar

from typer import Argument, Option

from heedful.cli.options import Model

if TYPE_CHECKING:
    from heedful.fitting.settings import FitSettings

AnySettings = TypeVar("AnySettings", bound="FitSettings")

Data = Annotated[list[Path], Argument(help="Files or folders, or - for stdin.")]
Folder = Annotated[Path, Option("-o", "--output", metavar="DIR", help="The model folder to write.")]


@dataclass
class Fit:
    model: Model = None
    preset: Annotated[Literal["default", "paper"] | None, Option(help="`paper` is the model as published.")] = None
    encoder: Annotated[str | None, Option(metavar="NAME", help="Start from this encoder: a hub name or folder.")] = None
    layers: Annotated[int | None, Option(min=1, help="Use only this many of the encoder's layers.")] = None
    tune: Annotated[Literal["frozen", "adapters", "full"] | None, Option(help="How to tune the encoder.")] = None
    epochs: Annotated[int | None, Option(min=1, help="The most passes over the data.")] = None
    rate: Annotated[float | None, Option(min=0, help="The peak learning rate; 0.001 by default.")] = None
    seed: Annotated[int | None, Option(min=0, help="The same seed gives the same model; 0 by default.")] = None

    def settings(self, presets: dict[str, AnySettings], **shape: object) -> AnySettings:
        """The preset, with whatever was given in its place."""
        from msgspec.structs import replace

        preset = presets[self.preset or "default"]
        given = {name: value for name, value in vars(self).items() if name not in ("model", "preset")}
        given |= {"start": self.model and str(self.model)}
        given["shape"] = replace(preset.shape, **{name: value for name, value in shape.items() if value})  # type: ignore[attr-defined]
        return replace(preset, **{name: value for name, value in given.items() if value is not None})

    def trains(self) -> bool:
        return any(value is not None for name, value in vars(self).items() if name != "model")
