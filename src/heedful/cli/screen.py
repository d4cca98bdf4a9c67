"""`heedful screen`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

import heedful
from heedful.cli.options import Model, Output, Reading, Speaker

Interviews = Annotated[list[Path], Argument(help="Transcripts or folders of them, or - for stdin.")]

_MOST_LISTED = 10


def screen(
    interviews: Interviews, *, speaker: Speaker = None, model: Model = None, output: Output, reading: Reading
) -> None:
    """Screen interview transcripts for depression, with the participant's own words behind it."""
    from heedful.reports.screen import write_screen
    from heedful.reports.screen.wording import Wording
    from heedful.workflows.inputs.notices import unread_files

    output.check(interviews)
    with unread_files() as unread:
        results = heedful.screen(interviews, speaker=speaker, model=model, read=reading.options())
    output.write(write_screen, results, unread)  # first, since even an unclear interview has a risk level
    if unclear := [result for result in results if result.no_verdict == "speaker"]:
        lines = [f"  {result.interview}: {Wording('en').participant(result)}" for result in unclear[:_MOST_LISTED]]
        raise heedful.InputError(
            f"{len(unclear):,} of {len(results):,} interviews got a risk level but no screen.\n" + "\n".join(lines)
        )
