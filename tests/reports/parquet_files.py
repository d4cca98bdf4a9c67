"""Parquet as another library reads it, in the form of JSON Lines rows."""

from datetime import datetime

import pyarrow.parquet


def parquet_schema(path):
    return pyarrow.parquet.read_table(path).schema


def parquet_rows(path):
    return without_nulls(pyarrow.parquet.read_table(path).to_pylist(maps_as_pydicts="strict"))


def without_nulls(rows):
    """A field that a JSON row leaves out is null in Parquet."""
    return [
        {name: x.isoformat() if isinstance(x, datetime) else x for name, x in row.items() if x is not None}
        for row in rows
    ]
