"""The codebook's form beside a colleague, and on a slow server."""

import pytest

from egm_core.errors import ConflictError, UserError
from egm_core.results.labels import load_book
from egm_core.steps.labels import describe_label
from egm_core.ui import state
from egm_core.ui.labels import codebook
from tests.forms import Screen

WORDS = "How to recognise it"


def book(workspace):
    return load_book(workspace).codebook


@pytest.fixture
def screen(sessionized):
    describe_label(sessionized, "Alpha", "old")
    return Screen(codebook.show_codebook, sessionized).meanwhile(lambda: state.put({"label": "Alpha"})).redraw()


def test_the_last_text_saved_stands_through_a_rename(sessionized, screen):
    screen.type(WORDS, "one ").press("Save").type("Name", "Beta").press("Save")
    screen.type(WORDS, "two").press("Save").press("Save").redraw()
    assert (book(sessionized), len(sessionized.journal("labels"))) == ({"Beta": "two"}, 4)
    assert (screen.box("Name").value, screen.errors, screen.warnings) == ("Beta", [], [])


def test_new_labels_are_saved_as_on_screen_and_replace_no_description(sessionized):
    screen = Screen(codebook.show_codebook, sessionized)
    screen.type("Name", "Alpha").type(WORDS, "one").press("Save").type(WORDS, "two").press("Save")
    screen.type("Name", "Beta").press("Save").redraw()
    assert (book(sessionized), screen.box("Name").value) == ({"Alpha": "two", "Beta": "two"}, "")
    assert screen.type("Name", "alpha").type(WORDS, "mine").press("Save").redraw().errors
    assert (book(sessionized)["Alpha"], screen.box(WORDS).value) == ("two", "mine")


@pytest.mark.parametrize("drawn_between", [False, True])
def test_a_colleagues_description_and_the_typed_one_both_last_until_a_choice(sessionized, screen, drawn_between):
    describe_label(sessionized, "Alpha", "theirs")
    screen.type(WORDS, "mine")
    if drawn_between:
        screen.redraw()
    screen.press("Save").press("Save").redraw()
    assert (book(sessionized), screen.box(WORDS).value) == ({"Alpha": "theirs"}, "mine")
    assert screen.errors and "theirs" in screen.warnings[0]
    screen.press("Save mine instead" if drawn_between else "Load that version").redraw()
    chosen = "mine" if drawn_between else "theirs"
    assert (book(sessionized), screen.box(WORDS).value, screen.warnings) == ({"Alpha": chosen}, chosen, [])


def test_typed_text_outlasts_its_label(sessionized, screen):
    describe_label(sessionized, "Alpha", rename="Beta")
    screen.type(WORDS, "mine").press("Save").redraw()
    assert (book(sessionized), screen.box(WORDS).value) == ({"Beta": "old"}, "mine")
    screen.press("Save mine instead").redraw()
    assert book(sessionized) == {"Beta": "old", "Alpha": "mine"}


def test_the_step_loses_no_description(workspace):
    describe_label(workspace, "Alpha", "theirs")
    describe_label(workspace, "Beta", "other")
    with pytest.raises(ConflictError):
        describe_label(workspace, "alpha", "", seen={"Alpha": "old"})
    with pytest.raises(UserError, match="keeps its own description"):
        describe_label(workspace, "Alpha", "mine", rename="beta")
    describe_label(workspace, "Alpha", rename="Gamma", seen={"Alpha": "old"})
    assert book(workspace) == {"Gamma": "theirs", "Beta": "other"}
