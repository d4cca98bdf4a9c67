"""The triage queue, in every format."""

from heedful.reports.report import Report
from heedful.reports.triage.page import triage_page
from heedful.reports.triage.rows import SCHEMA, triage_csv, triage_json_lines
from heedful.reports.triage.table import triage_table

write_triage = Report(triage_json_lines, triage_csv, triage_table, triage_page, SCHEMA)
