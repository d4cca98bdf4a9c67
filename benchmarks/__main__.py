"""Run one benchmark, print it beside its targets, and keep its figures in benchmarks/results."""

import argparse
import logging
import time
from importlib import import_module
from pathlib import Path

from benchmarks.figures import grid, save, table

BENCHMARKS = {
    file.stem: f"benchmarks.{file.parent.name}.{file.stem}"
    for file in sorted(Path(__file__).parent.glob("*/*.py"))
    if "\ndef measure(data" in file.read_text("utf-8")
}

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("benchmark", choices=sorted(BENCHMARKS))
parser.add_argument("data", type=Path, help="the folder of public corpora")
parser.add_argument("--model", type=Path, help="the model to measure or to start from; by default the bundled one")
parser.add_argument("--only", action="append", metavar="PART", help="rerun this part of `speed`, and keep the others")
options = parser.parse_args()
logging.basicConfig(format="%(asctime)s %(message)s")
logging.getLogger("heedful").setLevel(logging.INFO)

benchmark = import_module(BENCHMARKS[options.benchmark])
parts = getattr(benchmark, "PARTS", {})
if set(options.only or ()) - set(parts):
    parser.error(f"the parts of {options.benchmark} are: {', '.join(parts) or 'none'}")
for part in options.only or parts:
    started = time.monotonic()
    figures = list(benchmark.measure(options.data, options.model, part))
    save(f"{options.benchmark}/{part}", figures)
    print(f"{part}, in {time.monotonic() - started:.0f} s\n\n{grid(figures)}\n", flush=True)
if not parts:
    figures = list(benchmark.measure(options.data, options.model))
    save(options.benchmark, figures)
    print(table(figures))
