"""`egm personae`."""

from dataclasses import asdict

import click

from egm_core import wording
from egm_core.cli import console
from egm_core.cli.main import common_options
from egm_core.origins import SIMULATED, origin_mark
from egm_core.personae.cluster_figures import ClusterFigures
from egm_core.personae.drift import drift_sentence
from egm_core.personae.persona import grouping
from egm_core.personae.profiles import profile
from egm_core.personae.sentences import sentence
from egm_core.results.persona_draft import load_draft
from egm_core.steps import personae_edits as edits
from egm_core.steps import personae_publishing as publishing
from egm_core.steps.partners import assign_sessions
from egm_core.steps.personae_feedback import VERDICTS, feedback
from egm_core.steps.personae_impact import personae_that_matter
from egm_core.steps.personae_profiles import earlier_matches, proposals
from egm_core.store.records import AnyResult, Entry

NUMBERS = {"ignore_unknown_options": True}  # so that -1, the outliers, is read as a cluster
run_option = click.option("--run", type=int, help="The clustering's number. Default: the latest.")


@click.group(invoke_without_command=True)
@common_options
@click.pass_context
def personae(context: click.Context) -> None:
    """List, name and publish personae. A persona is addressed by the number of any cluster that it holds."""
    if context.invoked_subcommand is None:
        context.invoke(list_personae)


@personae.command("list")
@run_option
@common_options
def list_personae(run: int | None) -> None:
    """Show each persona, what sets it apart, and a name for it if it has none."""
    workspace = console.open_workspace()
    draft = load_draft(workspace, run)
    digest, sizes = ClusterFigures.read(draft.clustering.folder), draft.sizes()
    profiles, matches = profile(digest, grouping(draft.personae)), earlier_matches(workspace, draft)
    proposed, simulated = proposals(workspace, draft, profiles), draft.clustering.simulated
    rows, lines = [], _mark(draft.clustering)
    for persona in draft.personae:
        size, words = sizes[persona.id], sentence(profiles.of(persona.id))
        share, proposal, match = size / sum(sizes.values()), proposed.get(persona.id), matches.get(persona.id)
        rows.append(
            persona.to_json()
            | {"cluster": persona.id, "sessions": size, "share": share, "sentence": words}
            | {"proposed_name": proposal and proposal.name}
            | {"match": match and {"name": match.earlier.name, "overlap": match.overlap, "strength": match.strength}}
        )
        lines.append(
            f"{'+'.join(map(str, persona.clusters)):>3}  {persona.name}: {wording.count(size, 'session')}, "
            f"{wording.percent(share)}{'' if persona.playstyle else ', not a playstyle'}"
        )
        notes = (persona.description, words, proposal and f"Proposed name: {proposal.name}. {proposal.reason}")
        lines += [f"     {note}" for note in notes if note]
    status = {"run": draft.run.id, "published": publishing.is_published(workspace, draft), "simulated": simulated}
    console.finish({"personae": rows, **status}, *lines, publishing.status(workspace, draft))


@personae.command()
@click.option("--run", type=int, help="A clustering's number. Default: the published personae, or else the latest.")
@common_options
def matter(run: int | None) -> None:
    """Show which personae matter: losses, night play, refills and positive screens."""
    found = personae_that_matter(console.open_workspace(), run)
    rows = found.table.astype(object).where(found.table.notna(), None).to_dict("records")
    data = {"findings": found.findings, "personae": rows, "notes": found.notes, "simulated": SIMULATED in found.origins}
    mark, table = [f"{origin_mark(found.origins)}."] * (SIMULATED in found.origins), found.in_words()
    console.finish(data, *mark, *found.findings, "", table.to_string(index=False), "", *found.notes)


@personae.command(context_settings=NUMBERS)
@click.argument("cluster", type=int)
@click.argument("new_name", metavar="NAME")
@click.option("--description", help="What partners read on its card.")
@run_option
@common_options
def name(cluster: int, new_name: str, description: str | None, run: int | None) -> None:
    """Name the persona that holds CLUSTER."""
    _edited(edits.name_persona(console.open_workspace(), cluster, new_name, description, run=run), run)


@personae.command(context_settings=NUMBERS)
@click.argument("cluster", type=int)
@click.option("--playstyle/--not-playstyle", required=True, help="Only playstyles get a card and a classifier.")
@run_option
@common_options
def mark(cluster: int, playstyle: bool, run: int | None) -> None:
    """Mark a persona as a playstyle, or as not one."""
    _edited(edits.name_persona(console.open_workspace(), cluster, playstyle=playstyle, run=run), run)


@personae.command()
@run_option
@common_options
def accept(run: int | None) -> None:
    """Give every unnamed persona the name that `list` proposes."""
    _edited(edits.accept_suggestions(console.open_workspace(), run=run), run)


@personae.command(context_settings=NUMBERS)
@click.argument("cluster", type=int)
@click.argument("into", type=int)
@run_option
@common_options
def merge(cluster: int, into: int, run: int | None) -> None:
    """Merge the persona of CLUSTER into that of cluster INTO."""
    _edited(edits.merge_personae(console.open_workspace(), cluster, into, run=run), run)


@personae.command(context_settings=NUMBERS)
@click.argument("cluster", type=int)
@console.parameter_options([edits.PARTS])
@run_option
@common_options
def split(cluster: int, parts: int | None, run: int | None) -> None:
    """Cut a cluster into parts, or take a merged persona apart."""
    workspace, progress = console.open_workspace(), console.progress_lines()
    _edited(edits.split_persona(workspace, cluster=cluster, parts=parts, run=run, progress=progress), run)


@personae.command()
@click.argument("entry", type=int, required=False)
@run_option
@common_options
def undo(entry: int | None, run: int | None) -> None:
    """Take back ENTRY of the history, or else the last edit."""
    _edited(edits.undo_edit(console.open_workspace(), entry, run=run), run)


@personae.command()
@run_option
@common_options
def history(run: int | None) -> None:
    """Show who changed what, and when."""
    draft = load_draft(console.open_workspace(), run)
    in_force = draft.in_force()
    rows = [
        {"entry": entry.id, "created": entry.created, "author": entry.author, "change": change.text}
        | {"undone": entry.id not in in_force}
        for entry, change in draft.history
    ]
    lines = [f"{r['entry']:>4}  {r['created']:%Y-%m-%d %H:%M} UTC  {r['author']}: {r['change']}" for r in rows]
    console.finish({"history": rows}, *lines or ["Nothing has been changed yet."])


@personae.command()
@run_option
@click.option("--version", "again", type=int, help="Go back to this earlier version, as a new one.")
@click.option("--preview", is_flag=True, help="Only show what would change.")
@common_options
def publish(run: int | None, again: int | None, preview: bool) -> None:
    """Make a version official: its personae and its session rule."""
    workspace = console.open_workspace()
    review = publishing.review(workspace, run=run, version=again)
    said = [*review.changes, *(f"Warning: {warning}" for warning in review.warnings)]
    if preview:
        return console.finish(asdict(review), *said or ["Nothing would change."])
    version = publishing.publish(workspace, run=run, version=again, progress=console.progress_lines())
    summary = version.summary
    names = ", ".join(persona["name"] for persona in summary["personae"] if persona["playstyle"])
    lines = f"Version {summary['version']} is published: {names}.", publishing.agreement_sentence(summary)
    return console.finish({**summary, **asdict(review), "simulated": version.simulated}, *_mark(version), *lines, *said)


@personae.command()
@common_options
def assign() -> None:
    """Assign the latest sessions to the published personae, and check for drift."""
    done = assign_sessions(console.open_workspace(), progress=console.progress_lines())
    console.finish({**done.summary, "simulated": done.simulated}, *_mark(done), drift_sentence(done.summary))


@personae.command()
@common_options
def comments() -> None:
    """Show what partners confirmed and queried."""
    entries = feedback(console.open_workspace())
    rows = [{"created": e.created, "author": e.author, "verdict": e.action, **e.payload} for e in entries]
    lines = [
        f"{r['created']:%Y-%m-%d}  {r['author']}: {VERDICTS[r['verdict']]} “{r['name']}”. {r['comment']}" for r in rows
    ]
    console.finish({"comments": rows}, *lines or ["No partner has commented yet."])


def _mark(result: AnyResult) -> list[str]:
    return [f"{origin_mark(result.origins)}."] * result.simulated


def _edited(entry: Entry | None, run: int | None) -> None:
    workspace = console.open_workspace()
    draft, text = load_draft(workspace, run), entry and entry.payload["text"]
    data = {"entry": entry and entry.id, "change": text, "personae": [persona.to_json() for persona in draft.personae]}
    console.finish(data, f"{text or 'Nothing changed'}.", publishing.status(workspace, draft))
