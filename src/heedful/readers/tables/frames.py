"""pandas and polars frames, without importing either."""

from typing import Any

from heedful.readers.tables.table import Table

_NAME = "the data frame"


def is_frame(source: object) -> bool:
    return type(source).__name__ == "LazyFrame" or hasattr(source, "itertuples") or hasattr(source, "iter_rows")


def frame_table(frame: Any) -> Table:
    if type(frame).__name__ == "LazyFrame":
        frame = frame.collect()
    if hasattr(frame, "itertuples"):
        if named_index := [name for name in frame.index.names if name is not None and name not in frame.columns]:
            frame = frame.reset_index(named_index)
        rows = frame.itertuples(index=False, name=None)
    else:
        rows = frame.iter_rows()
    header = [str(column) for column in frame.columns]
    return Table(_NAME, "row", enumerate((dict(zip(header, row, strict=True)) for row in rows), 1), header)
