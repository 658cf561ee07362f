"""What is said before publishing, going back, and what passes from a persona to its successor."""

import pandas as pd
import pytest

from egm_core.personae.matching import match
from egm_core.personae.persona import Persona
from egm_core.personae.review import warnings_about
from egm_core.results.persona_draft import last_worked_on, load_draft
from egm_core.results.personae import current_personae
from egm_core.steps.clustering import cluster
from egm_core.steps.personae_edits import accept_suggestions, merge_personae, name_persona, split_persona
from egm_core.steps.personae_feedback import feedback, feedback_on, give_feedback
from egm_core.steps.personae_publishing import publish, review
from egm_core.store.workspace import Workspace
from tests.support import egm


def test_publishing_says_what_changes_and_an_earlier_version_can_come_back(clustered):
    name_persona(clustered, 0, "Regulars")
    first = egm(clustered, "personae", "publish")
    assert "Persona 1, Persona 2, Persona 3" in first["warnings"][0]
    before = current_personae(clustered)
    name_persona(clustered, 0, "Locals")
    name_persona(clustered, 3, playstyle=False)
    assert review(clustered).changes == ["“Regulars” is now called “Locals”.", "“Persona 3” goes."]
    split_persona(clustered, cluster=1)
    assert publish(clustered).summary["version"] == 2
    assert egm(clustered, "personae", "publish", "--version", 1)["version"] == 3
    assert current_personae(clustered) == before


def test_an_unstable_persona_is_warned_of():
    personae = [Persona(number, name, "", (number,), "", True) for number, name in enumerate("AB")]
    groups = [{"cluster": 0, "stability": 0.9}, {"cluster": 1, "stability": 0.26}]
    assert warnings_about(personae, groups, {}) == ["“B” has a stability of 0.26: it may well be chance."]


def test_a_successor_holds_most_of_its_predecessor_and_is_mostly_made_of_it():
    earlier, present = pd.Series([0] * 10 + [1] * 30), pd.Series([5] * 4 + [6] * 6 + [7] * 30)
    personae = [Persona.unnamed(number, "") for number in (0, 1)]
    found = match(present, earlier, pd.Series([1.0] * 40), personae)
    assert {number: (one.earlier.id, one.overlap) for number, one in found.items()} == {6: (0, 0.6), 7: (1, 1)}
    assert match(pd.Series([5] * 40), earlier, pd.Series([1.0] * 40), personae)[5].earlier.id == 1


def test_names_dismissals_and_answers_go_to_successors_alone(clustered):
    partner, named = Workspace(clustered.path, "partner@example.org"), load_draft(clustered).run
    accept_suggestions(clustered, [0, 1, 2])
    name_persona(clustered, 3, playstyle=False)
    names = [persona.name for persona in load_draft(clustered).personae[:3]]
    publish(clustered)
    for verdict in ("confirm", "query", "query"):
        give_feedback(partner, 0, verdict, "Who are they?")
    assert [entry.action for entry in feedback(clustered)] == ["query"]
    assert len(clustered.journal("persona-feedback")) == 2

    cluster(clustered, algorithm="kmeans", k=4, resamples=0)
    assert last_worked_on(clustered) == named
    accept_suggestions(clustered)
    again = load_draft(clustered)
    assert [(persona.name, persona.playstyle) for persona in again.personae][2:] == [
        (names[2], True),
        ("Persona 3", False),
    ]
    assert [len(found) for found in feedback_on(clustered, again.clustering, again.personae).values()] == [1, 0, 0, 0]

    cluster(clustered, algorithm="kmeans", k=12, features=["credit_left", "net_value"], resamples=0)
    listed = egm(clustered, "personae", "list")["personae"]
    assert not {one["proposed_name"] for one in listed if not one["match"]} & set(names)
    stranger = next(one["id"] for one in listed if not one["match"])
    name_persona(clustered, stranger, names[0])
    other = load_draft(clustered)
    assert feedback_on(clustered, other.clustering, other.personae)[stranger] == []


@pytest.mark.parametrize("named", [0, 1])
def test_a_merge_keeps_the_only_name_there_is(clustered, named):
    name_persona(clustered, named, "Regulars", "Steady")
    merge_personae(clustered, 0, 1)
    merged = load_draft(clustered).state.holding(0)
    assert (merged.name, merged.description, merged.clusters) == ("Regulars", "Steady", (0, 1))
