"""Word tables inside other packages, which are read directly because importing those packages is slow."""

from importlib.util import find_spec
from pathlib import Path


def data_file(package: str, name: str) -> Path:
    if (spec := find_spec(package)) is None or spec.origin is None:
        raise ModuleNotFoundError(f"No module named {package!r}", name=package)
    return Path(spec.origin).parent / name
