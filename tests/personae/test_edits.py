from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from egm_core.charts.style import PALETTE
from egm_core.errors import ConflictError, UserError
from egm_core.personae import editing
from egm_core.personae.persona import Persona
from egm_core.results.persona_draft import load_draft
from egm_core.results.personae import current_personae
from egm_core.steps.clustering import cluster
from egm_core.steps.personae import session_personae
from egm_core.steps.personae_edits import accept_suggestions, merge_personae, name_persona, split_persona, undo_edit
from egm_core.steps.personae_publishing import publish
from egm_core.steps.sessions import sessionize
from egm_core.store import kinds
from egm_core.store.workspace import Workspace
from tests.support import egm, egm_error


def names(workspace):
    return [persona.name for persona in load_draft(workspace).personae]


def test_the_commands_name_list_and_keep_a_history(clustered):
    egm(clustered, "personae", "name", 1, "  Night   owls ", "--description", "Late.")
    egm(clustered, "personae", "mark", 3, "--not-playstyle")
    listed = egm(clustered, "personae", "list")["personae"]
    assert [(row["name"], row["description"], row["playstyle"]) for row in listed[1::2]] == [
        ("Night owls", "Late.", True),
        ("Persona 3", "", False),
    ]
    assert sum(row["sessions"] for row in listed) == clustered.latest(kinds.SESSIONS).summary["kept"]
    egm(clustered, "personae", "undo")
    egm(clustered, "personae", "undo")
    assert names(clustered) == [f"Persona {number}" for number in range(4)]
    history = egm(clustered, "personae", "history")["history"]
    assert [(row["author"], row["undone"]) for row in history] == [("Local researcher", n < 2) for n in range(4)]
    assert "nothing to undo" in egm_error(clustered, "personae", "undo")


@pytest.mark.parametrize(
    ("cluster", "name", "message"),
    [
        (1, "", "empty"),
        (1, " \u200b ", "empty"),
        (1, "night  OWLS", "cannot both"),
        (1, "Persona 9", "kept for"),
        (1, "unfamiliar", "kept for"),
        (1, "x" * 61, "60 characters"),
        (1, "a\x1b[2J", "control"),
        (9, "Fine", "0, 1, 2, 3"),
        (-1, "Fine", "no cluster -1"),
    ],
)
def test_bad_names_are_refused_and_change_nothing(clustered, cluster, name, message):
    name_persona(clustered, 0, "Night owls")
    assert message in egm_error(clustered, "personae", "name", cluster, name)
    assert len(load_draft(clustered).history) == 1


@pytest.mark.parametrize(
    "command", [["personae"], ["personae", "publish"], ["personae", "assign"], ["report", "r.html"]]
)
def test_an_empty_workspace_says_what_comes_first(workspace, command):
    assert "yet" in egm_error(workspace, *command)


def test_a_stale_edit_is_refused_only_if_it_is_about_the_same_persona(clustered):
    other = Workspace(clustered.path, "colleague@example.org")
    seen = load_draft(clustered).revision
    name_persona(other, 0, "Theirs", seen=seen)
    name_persona(clustered, 1, "Mine", seen=seen)
    for stale in (
        lambda: name_persona(clustered, 0, "Mine too", seen=seen),
        lambda: merge_personae(clustered, 2, 0, seen=seen),
        lambda: split_persona(clustered, cluster=0, seen=seen),
    ):
        with pytest.raises(ConflictError, match=r"colleague@example\.org.*Theirs"):
            stale()
    with pytest.raises(ConflictError):
        publish(clustered, seen=seen)
    assert names(clustered)[:2] == ["Theirs", "Mine"]


def test_of_simultaneous_edits_none_is_lost_or_overwritten(clustered):
    def attempt(number):
        with suppress(ConflictError):
            return name_persona(Workspace(clustered.path), number % 4, f"Name {number}", seen=0) and f"Name {number}"

    with ThreadPoolExecutor(8) as pool:
        accepted = list(filter(None, pool.map(attempt, range(8))))
    assert sorted(accepted) == sorted(names(clustered))


def test_merges_reach_the_labels_and_come_apart_again(clustered):
    before = session_personae(clustered).labels
    name_persona(clustered, 0, "Both")
    egm(clustered, "personae", "merge", 2, 0)
    merged = session_personae(clustered).labels
    assert (merged["persona"] == "Both").equals(before["cluster"].isin([0, 2]).astype(bool))
    assert merged["cluster"].equals(before["cluster"])
    egm(clustered, "personae", "split", 2)
    assert names(clustered) == ["Both", "Persona 1", "Persona 2", "Persona 3"]


def test_a_split_keeps_other_names_and_can_be_undone_and_redone(clustered):
    for number, name in enumerate("ABCD"):
        name_persona(clustered, number, name)
    before, labels = load_draft(clustered), session_personae(clustered).labels
    entry = split_persona(clustered, cluster=0, parts=3)
    after, parted = load_draft(clustered), session_personae(clustered).labels
    assert names(clustered) == ["B", "C", "D", "A", "Persona 5", "Persona 6"]
    assert parted[labels["persona"] != "A"].equals(labels[labels["persona"] != "A"])
    assert after.continuing(0).colour == before.personae[0].colour
    assert len({persona.colour for persona in after.personae}) == 6
    assert publish(clustered).summary["agreement"] == 1

    later = name_persona(clustered, 5, "Part")
    with pytest.raises(UserError, match="later"):
        undo_edit(clustered, entry.id)
    undo_edit(clustered, later.id)
    undone = undo_edit(clustered, entry.id)
    assert load_draft(clustered).state == before.state
    undo_edit(clustered, undone.id)
    assert load_draft(clustered).state == after.state


def test_an_undo_cannot_make_two_of_one_name(clustered):
    name_persona(clustered, 0, "A")
    renamed = name_persona(clustered, 0, "B")
    name_persona(clustered, 1, "A")
    with pytest.raises(UserError, match="cannot both"):
        undo_edit(clustered, renamed.id)


@given(st.lists(st.tuples(st.sampled_from(["name", "merge", "separate"]), *[st.integers(0, 4)] * 2), max_size=12))
def test_any_edits_keep_each_cluster_in_one_persona_and_undo_to_the_start(edits):
    first = state = editing.PersonaSet(1, tuple(Persona.unnamed(number, PALETTE[number]) for number in range(5)))
    changes = []
    for step, (kind, one, other) in enumerate(edits):
        if kind == "name":
            changes.append(editing.describe(state, one, f"Name {step}", None, other > 0, PALETTE[other]))
        elif kind == "separate":
            changes.append(editing.separate(state, one, PALETTE))
        elif state.holding(one) != state.holding(other):
            changes.append(editing.merge(state, one, other))
        else:
            continue
        state = state.after(editing.Change.from_json(changes[-1].to_json()))
        assert sorted(number for persona in state.personae for number in persona.clusters) == list(range(5))
        assert len({persona.colour for persona in state.personae}) == len(state.personae)
    for change in reversed(changes):
        state = state.after(editing.undo(state, change, 0, PALETTE))
    assert state == first


def test_a_published_version_is_frozen_until_the_next(clustered):
    name_persona(clustered, 0, "First")
    first = publish(clustered)
    assert publish(clustered) == first
    name_persona(clustered, 0, "Draft")
    assert "First" in set(session_personae(clustered).labels["persona"])
    assert publish(clustered).summary["version"] == 2
    assert current_personae(clustered)[0].name == "Draft"
    cluster(clustered, algorithm="kmeans", k=2, resamples=0)
    assert set(session_personae(clustered).labels["persona"]) == {"Draft", "Persona 1", "Persona 2", "Persona 3"}


@pytest.mark.parametrize("published", [True, False])
def test_names_and_colours_carry_over_to_a_new_clustering_of_new_sessions(clustered, published):
    for number, name in enumerate("ABCD"):
        name_persona(clustered, number, name, f"About {name}")
    if published:
        publish(clustered)
    old = session_personae(clustered)
    sessionize(clustered)
    run = cluster(clustered, algorithm="kmeans", k=6, seed=3, resamples=0)
    new = session_personae(clustered, run=run).labels["cluster"]
    matches = {row["id"]: row["match"] for row in egm(clustered, "personae", "list")["personae"] if row["match"]}
    assert len({match["name"] for match in matches.values()}) == len(matches) >= 3
    for number, match in matches.items():
        ours, theirs = new == number, old.labels["persona"] == match["name"]
        assert match["overlap"] == pytest.approx((ours & theirs).sum() / (ours | theirs).sum())

    entry = accept_suggestions(clustered)
    draft = load_draft(clustered)
    for number, match in matches.items():
        persona = draft.state.holding(number)
        assert (persona.name, persona.description) == (match["name"], f"About {match['name']}")
        assert persona.colour == old.colours[persona.name]
    assert len({persona.colour for persona in draft.personae}) == 6
    undo_edit(clustered, entry.id)
    name_persona(clustered, 5, "a")
    assert load_draft(clustered).state.holding(5).colour == old.colours["A"]
