"""Smaller forms keep what is typed on a slow server, and replace nothing that their author has not seen."""

import pytest

from egm_core.results.formulas import formulas_of
from egm_core.results.labels import load_book
from egm_core.results.personae import published_personae
from egm_core.sql.breakdowns import Filter
from egm_core.sql.cube import cube_of
from egm_core.steps import alerts, contacts, features, subsets, views
from egm_core.steps.clustering import cluster
from egm_core.steps.labels import describe_label, start_codebook
from egm_core.steps.personae_feedback import feedback
from egm_core.steps.personae_publishing import publish
from egm_core.store import kinds
from egm_core.ui import own
from egm_core.ui.explore import saved
from egm_core.ui.labels import desk
from egm_core.ui.outreach import alerts as alerts_page
from egm_core.ui.outreach import contacts as contacts_page
from egm_core.ui.personae import actions, comments
from tests.forms import Screen

WORDS = "How to recognise it"


def explore(workspace):
    saved.keep_or_go_on(cube_of(workspace, workspace.get(kinds.SESSIONS)), Filter(conditions=["bets > 5"]))


@pytest.fixture(autouse=True)
def _no_links(monkeypatch):
    for module in (own, saved):
        monkeypatch.setattr(module, "link", lambda *_, **__: None)


@pytest.mark.parametrize(
    ("draw", "button", "topic", "colleague"),
    [
        (alerts_page.rules, "Save the rule", "rules", lambda w: alerts.add_rule(w, "mine", "hours", "day", 9)),
        (own.formulas, "Save the feature", "features", lambda w: features.add_feature(w, "mine", "bets * 9")),
        (explore, "Save the filters", "filters", lambda w: subsets.save_filter(w, "mine", "bets > 9")),
        (explore, "Save the view", "views", lambda w: views.save_view(w, "mine", {"by": ["venue"]})),
    ],
)
def test_a_name_that_a_colleague_saved_is_replaced_only_by_choice(sessionized, draw, button, topic, colleague):
    screen = Screen(draw, sessionized).type("Name", "mine")
    if topic == "features":
        screen.type("Formula", "bets * 2")
    colleague(sessionized)
    theirs = sessionized.saved(topic)
    assert screen.press(button).redraw().press(button).redraw().errors
    assert theirs and sessionized.saved(topic) == theirs
    screen.app.session_state["page"] = None  # as after a visit to another page
    assert screen.redraw().press(button).redraw().errors
    screen.press("Save mine instead").redraw()
    assert sessionized.saved(topic) != theirs
    assert screen.errors == screen.warnings == []


def test_ones_own_formula_can_be_changed(sessionized):
    screen = Screen(own.formulas, sessionized).type("Name", "mine")
    for text in ("bets * 2", "bets * 3"):
        screen.type("Formula", text).press("Save the feature").redraw()
        assert (formulas_of(sessionized)["mine"]["text"], screen.warnings) == (text, [])


def test_only_the_last_action_counts_as_a_double_click():
    done = []
    Screen(lambda: [actions.act(lambda one=one: done.append(one), once=one) for one in "AABA"])
    assert done == list("ABA")


def test_a_second_contact_has_the_note_that_is_still_on_screen(sessionized, monkeypatch):
    one, other = contacts._known(sessionized)[:2]
    screen = Screen(contacts_page._form, sessionized, None)
    with monkeypatch.context() as slow:
        slow.setattr("streamlit.rerun", lambda: None)  # the page that follows has not come yet
        screen.type("Player", one).type("Note", "Gave a leaflet").press("Record the contact").redraw()
    screen.type("Player", other).press("Record the contact").redraw()
    assert contacts.load_contacts(sessionized)["note"].tolist() == ["Gave a leaflet"] * 2
    assert screen.box("Note").value == ""


def test_a_new_persona_at_the_desk_can_be_corrected_and_loses_no_description(sessionized):
    screen, give = Screen(desk.show_desk, sessionized, "Ann"), "Give it to this session"
    screen.type("Name", "Fsat").type(WORDS, "mine").press(give).type("Name", "Fast").press(give).press(give).redraw()
    book = load_book(sessionized)
    assert ([vote.label for vote in book.votes.values()], book.codebook["Fast"]) == (["Fast"], "mine")
    assert screen.box("Name").value == ""

    describe_label(sessionized, "Slow", "theirs")
    assert screen.type("Name", "slow").type(WORDS, "other").press(give).redraw().errors
    assert screen.box(WORDS).value == "other"
    start_codebook(sessionized, {"slow": "a persona's", "New": ""})
    assert load_book(sessionized).codebook == book.codebook | {"Slow": "theirs", "New": ""}


def test_a_comment_typed_while_the_last_is_sent_stays(sessionized):
    cluster(sessionized, algorithm="kmeans", k=2, resamples=0)
    version, box = publish(sessionized), "Do you recognise these players?"
    screen = Screen(comments.ask_for_feedback, sessionized, version, published_personae(version)[0])
    assert screen.type(box, "one").press("I have a query").type(box, "two").redraw().box(box).value == "two"
    assert screen.press("I have a query").redraw().box(box).value == ""
    assert feedback(sessionized)[0].payload["comment"] == "two"
