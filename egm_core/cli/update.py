"""`egm update`."""

from typing import Any

import click

from egm_core.cli import console
from egm_core.cli.ingest import ingest_options
from egm_core.cli.main import common_options
from egm_core.errors import Question
from egm_core.results.ledger import ROW_COUNTS
from egm_core.steps import nightly
from egm_core.windows import shell_word

MOST_GAPS = 20


@click.command()
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@click.option("--closed", multiple=True, metavar="[VENUE=]DAYS", help="Nobody played then. It is remembered.")
@click.option("--lost", multiple=True, metavar="[VENUE=]DAYS", help="Those days' logs will never come.")
@click.option("--expected", multiple=True, metavar="[VENUE=]DAYS", help="Take back --closed or --lost.")
@ingest_options
@console.answer_option
@console.scheduler_option
@common_options
def update(files: tuple[str, ...], **options: Any) -> None:
    """The nightly job: import the new logs among these files and folders, and bring sessions, published personae,
    markers and scores up to date.

    It exits with 1 if a file is left out or a day is missing. All else is stored even so.
    DAYS is 2025-12-25, 2025-12-24..2025-12-26, 2025-12-24.. (until play resumes) or a weekday.
    """
    night = nightly.update(console.open_workspace(), files, progress=console.progress_lines(), **options)
    problems = [
        {"subject": subject, "cause": error.cause, "remedy": error.remedy}
        | ({"key": error.key, "choices": error.choices} if isinstance(error, Question) else {})
        for subject, error in night.problems
    ]
    missing = [{"venue": gap.venue, "first": str(gap.first), "last": str(gap.last)} for gap in night.missing]
    rows = {name: sum(one[name] for one in night.imports) for name in ROW_COUNTS}
    console.finish({"ok": night.ok, **rows, **vars(night), "problems": problems, "missing": missing}, *night.lines())
    causes = [str(error).replace("Nothing was stored.", "That file was left out.") for _, error in night.problems]
    causes += [f"Play is missing {gap}." for gap in night.missing[-MOST_GAPS:]]
    if night.missing:
        earlier = len(night.missing) - MOST_GAPS
        causes += [f"So it is in {earlier:,} earlier spans, which --json lists."] * (earlier > 0)
        days = shell_word(night.missing[-1].spelling)
        causes.append(f"Add the files. If nobody played, run it again with --closed {days}; if they are gone, --lost.")
        if (gap := night.missing[-1]).venue is not None:
            causes.append(
                f"If the venue has shut until further notice: --closed {shell_word(f'{gap.venue}={gap.first}..')}"
            )
    if causes:
        raise click.ClickException("\n".join(causes))
