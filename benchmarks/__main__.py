"""Run one benchmark, print it beside its targets, and keep its figures in benchmarks/results."""

import argparse
import logging
from importlib import import_module
from pathlib import Path

from benchmarks.figures import save, table

BENCHMARKS = {
    file.stem: f"benchmarks.{file.parent.name}.{file.stem}"
    for file in sorted(Path(__file__).parent.glob("*/*.py"))
    if "\ndef measure(data" in file.read_text("utf-8")
}

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("benchmark", choices=BENCHMARKS)
parser.add_argument("data", type=Path, help="the folder of public corpora")
parser.add_argument("--model", type=Path, help="the model to measure or to start from; by default the bundled one")
options = parser.parse_args()
logging.basicConfig(format="%(asctime)s %(message)s")
logging.getLogger("heedful").setLevel(logging.INFO)

figures = list(import_module(BENCHMARKS[options.benchmark]).measure(options.data, options.model))
save(options.benchmark, figures)
print(table(figures))
