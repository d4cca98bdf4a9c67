"""Portraits, in every format."""

from heedful.reports.portrait.page import portrait_page
from heedful.reports.portrait.rows import SCHEMA, portrait_csv, portrait_json_lines
from heedful.reports.portrait.table import portrait_table
from heedful.reports.report import Report

write_portrait = Report(portrait_json_lines, portrait_csv, portrait_table, portrait_page, SCHEMA)
