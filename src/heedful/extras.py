"""Saying how to get an extra that is not installed."""

from importlib.util import find_spec

from heedful.errors import HeedfulError
from heedful.installation import command_for_extra


def require_training() -> None:
    _require("train", "torch", "transformers", "sklearn", "skl2onnx", "gensim", "simplemma", "matplotlib")


def require_console() -> None:
    _require("console", "fastapi", "uvicorn", "sqlalchemy", "alembic", "pwdlib", "pyotp", "segno", "python_multipart")


def require_ray() -> None:
    _require("ray", "ray", "pandas", "pyarrow")


def _require(extra: str, *modules: str) -> None:
    if not all(map(find_spec, modules)):
        raise HeedfulError(f"This command needs the extra `{extra}`. Run: {command_for_extra(extra)}")
