"""A benchmark is a module in one of these folders with `measure(data, model)`. It goes by its module's name."""

from pathlib import Path

CASES = Path(__file__).parent / "cases"
