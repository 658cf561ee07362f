"""`egm labels`."""

from dataclasses import asdict

import click
import pandas as pd

from egm_core import wording
from egm_core.cli import console
from egm_core.cli.main import common_options
from egm_core.labelling.summary import findings
from egm_core.origins import origin_mark
from egm_core.parameters import SEED
from egm_core.results.labels import label_table, lesson_of, load_book, session_sizes
from egm_core.results.persona_draft import load_draft
from egm_core.spreadsheets import write_table
from egm_core.steps import labels as steps
from egm_core.steps.label_queue import COUNT, next_to_label
from egm_core.steps.learning import learn_personae
from egm_core.store import kinds
from egm_core.store.records import Entry

LISTED = 20
labeller_option = click.option("--labeller", metavar="NAME", help="Whose labels these are.")


@click.group(invoke_without_command=True)
@common_options
@click.pass_context
def labels(context: click.Context) -> None:
    """Label sessions, and learn personae from the labels. Alone, it shows the codebook."""
    if context.invoked_subcommand is None:
        workspace = console.open_workspace()
        given = label_table(workspace).groupby("label")["session_id"].nunique()
        rows = [
            {"label": label, "sessions": int(given.get(label, 0)), "description": text}
            for label, text in load_book(workspace).codebook.items()
        ]
        console.finish({"codebook": rows}, console.columns(rows, list(rows[0])) if rows else "There are no labels yet.")


@labels.command("next")
@console.parameter_options([COUNT])
@labeller_option
@click.option("--out", metavar="FILE", help="Write them as a table to fill in and import.")
@common_options
def next_sessions(count: int | None, labeller: str | None, out: str | None) -> None:
    """List the sessions most worth labelling."""
    picks = next_to_label(workspace := console.open_workspace(), count, labeller)
    ids = [pick.session_id for pick in picks]
    lines = [*map(str, ids)] or ["Every kept session has a label."]
    if out:
        sizes = session_sizes(workspace.get(kinds.SESSIONS))["transactions"][ids].to_numpy()
        table = pd.DataFrame({"session_id": ids, "label": "", "labeller": labeller or "", "transactions": sizes})
        write_table(table, out)
        lines = [f"Wrote {wording.count(len(ids), 'session')} to {out}."]
    console.finish({"sessions": ids, "reasons": [pick.reason for pick in picks]}, *lines)


@labels.command()
@click.argument("session", type=int)
@click.argument("label")
@labeller_option
@common_options
def add(session: int, label: str, labeller: str | None) -> None:
    """Give one SESSION a LABEL, or "unsure"."""
    _done(steps.label_session(console.open_workspace(), session, label, labeller), f"Labelled session {session}.")


@labels.command("import")
@click.argument("file")
@labeller_option
@click.option("--random", is_flag=True, help="Its sessions were drawn at random, so they can measure accuracy.")
@console.answer_option
@common_options
def import_file(file: str, labeller: str | None, random: bool, answers: dict[str, str]) -> None:
    """Add the labels of a table with the columns session_id, label and labeller."""
    done = steps.import_labels(console.open_workspace(), file, labeller=labeller, random=random, answers=answers)
    console.finish(dict(done), steps.describe_import(done), *done["notes"])


@labels.command()
@click.argument("out")
@common_options
def export(out: str) -> None:
    """Write every label to OUT, as CSV, Parquet or xlsx."""
    rows = steps.export_labels(console.open_workspace(), out)
    console.finish({"rows": rows, "out": out}, f"Wrote {wording.count(rows, 'label')} to {out}.")


@labels.command()
@common_options
def agreement() -> None:
    """Show how far labellers agree, and where they do not."""
    found = steps.label_agreement(console.open_workspace())
    tables = {name: getattr(found, name).to_dict("records") for name in ("confusions", "disagreements")}
    unsettled = [row for row in tables["disagreements"] if row["how"] in ("tied", "majority")]
    console.finish(
        asdict(found) | tables,
        found.sentence(),
        *(f"{r['label']} or {r['other']}: {wording.count(r['sessions'], 'session')}" for r in tables["confusions"][:5]),
        *[f"Not settled: {wording.count(len(unsettled), 'session')}."] * bool(unsettled),
        *(f"  {r['session_id']}  {'; '.join(map(': '.join, r['votes'].items()))}" for r in unsettled[:LISTED]),
    )


@labels.command()
@click.argument("session", type=int)
@click.argument("label", required=False)
@common_options
def settle(session: int, label: str | None) -> None:
    """Decide the LABEL of a SESSION, whatever its labellers said. Without one, leave it to them again."""
    entry = steps.settle_label(console.open_workspace(), session, label)
    _done(entry, f"Session {session} is {'open again' if label is None else 'settled'}.")


@labels.command()
@click.argument("label")
@click.argument("description", required=False)
@click.option("--rename", metavar="NAME", help="Its new name. That of another label merges the two.")
@common_options
def describe(label: str, description: str | None, rename: str | None) -> None:
    """Put a LABEL in the codebook, or change it."""
    _done(steps.describe_label(console.open_workspace(), label, description, rename=rename), "Changed the codebook.")


@labels.command()
@click.argument("entry", type=int, required=False)
@common_options
def undo(entry: int | None) -> None:
    """Take back ENTRY, or else the last label, import, settlement or change to the codebook."""
    done = steps.undo_label(console.open_workspace(), entry)
    console.finish({"undone": done.payload["undoes"]}, f"Took back entry {done.payload['undoes']}.")


@labels.command()
@click.option("--features", help="A feature set, or features joined by commas. Default: all.")
@console.parameter_options([SEED])
@common_options
def learn(features: str | None, seed: int | None) -> None:
    """Make a draft of personae from the labels, for `egm personae publish`."""
    workspace = console.open_workspace()
    run = learn_personae(workspace, features=features, seed=seed, progress=console.progress_lines())
    lesson, draft = lesson_of(run), load_draft(workspace, run)
    assert lesson is not None
    sizes, summary = draft.sizes(), lesson.summary
    personae = [{"cluster": p.id, "name": p.name, "sessions": sizes[p.id]} for p in draft.personae]
    accuracy = summary["accuracy"] or dict.fromkeys(("value", "low", "high"))
    console.finish(
        {"run": run.id, "sessions": run.summary["sessions"], "personae": personae, **summary}
        | {"accuracy": accuracy["value"], "low": accuracy["low"], "high": accuracy["high"]}
        | {"notes": findings(summary), "simulated": run.simulated},
        *filter(None, [origin_mark(run.origins)]),
        f"Run {run.id} is a draft of personae, learned from {lesson.description}.",
        console.columns(personae, ["cluster", "name", "sessions"]),
        *findings(summary),
    )


def _done(entry: Entry, line: str) -> None:
    console.finish({"entry": entry.id}, f"{line} That is entry {entry.id}.")
