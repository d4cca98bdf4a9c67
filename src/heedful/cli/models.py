"""Taking the models' encoders to a machine that cannot reach the hub."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import heedful


def pack(out: Annotated[Path, Option("-o", "--output", metavar="FILE", help="The bundle to write.")]) -> None:
    """Pack the encoders that the bundled models need into one checksummed file."""
    names = heedful.pack_models(out)
    print(f"Packed {', '.join(names)}. Copy the file to the other machine, and give it to `heedful models install`.")


def install(file: Annotated[Path, Argument(help="A file from `heedful models pack`.")]) -> None:
    """Check a bundle and install it. The bundled models then need no network."""
    print(f"Installed {', '.join(heedful.install_models(file))}.")
