"""Rows with named cells, from CSV, JSON, workbooks, Parquet and data frames."""
