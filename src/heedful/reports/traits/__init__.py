"""The traits that writing shows, in every format."""

from functools import partial

from heedful.reports.report import Report
from heedful.reports.traits.page import traits_page
from heedful.reports.traits.rows import SCHEMA, traits_csv, traits_json_lines
from heedful.reports.traits.table import traits_table
from heedful.reports.traits.wording import Unit
from heedful.traits.results import TraitResult


def traits_report(by: Unit) -> Report[TraitResult]:
    """A verdict on an author means something else than one on a post, and is worded so."""
    return Report(
        traits_json_lines, partial(traits_csv, by), partial(traits_table, by), partial(traits_page, by), SCHEMA
    )
