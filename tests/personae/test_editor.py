"""A persona's form beside a colleague, and on a server so slow that clicks come before the page is drawn anew."""

import pytest

from egm_core.results.persona_draft import load_draft
from egm_core.steps.personae_edits import merge_personae, name_persona
from egm_core.steps.personae_publishing import publish
from egm_core.store.workspace import Workspace
from egm_core.ui import work
from egm_core.ui.personae import actions
from egm_core.ui.personae.editor import show_editor
from egm_core.ui.personae.publishing import offer_publishing
from egm_core.ui.personae.study import Study
from tests.forms import Screen


def draw(workspace, publishing=False):
    draft = load_draft(workspace)
    actions.show_message()
    if publishing:
        offer_publishing(workspace, draft, False)
    show_editor(Study.of(workspace, draft), draft.continuing(0), False)


def first(workspace):
    return load_draft(workspace).state.holding(0)


@pytest.fixture
def screen(clustered):
    name_persona(clustered, 0, "Old")
    return Screen(draw, clustered)


@pytest.fixture
def colleague(clustered):
    return Workspace(clustered.path, "colleague")


@pytest.fixture
def jobs_inline(monkeypatch):
    monkeypatch.setattr(work, "start", lambda workspace, _topic, _label, step, arguments: step(workspace, **arguments))


def test_the_last_name_saved_stands(clustered, screen):
    for names in (["First", "Old"], ["First ", "Second", "First"], ["A", "A"]):
        for name in names:
            screen.type("Name", name).press("Save")
        screen.redraw()
        assert (first(clustered).name, screen.errors, screen.warnings) == (names[-1], [], [])


def test_a_colleagues_name_in_between_is_not_overwritten(clustered, screen, colleague):
    screen.type("Name", "First").press("Save").meanwhile(lambda: name_persona(colleague, 0, "Theirs"))
    [error] = screen.type("Name", "Second").press("Save").redraw().errors
    assert first(clustered).name == "Theirs"
    assert "colleague" in error and "Old" not in error


def test_only_the_version_on_screen_can_be_replaced_and_not_by_save(clustered, screen, colleague):
    name_persona(colleague, 0, "Theirs", "Their words")
    screen.type("Name", "Mine").press("Save").press("Save").redraw().press("Save").redraw()
    assert (first(clustered).name, screen.box("Name").value) == ("Theirs", "Mine")
    name_persona(colleague, 0, "Newer")
    screen.press("Save mine instead").press("Save mine instead").redraw()
    assert first(clustered).name == "Newer" and "Newer" in screen.warnings[0]
    screen.press("Save mine instead").press("Save mine instead").redraw()
    assert (first(clustered).name, first(clustered).description) == ("Mine", "Their words")
    assert screen.errors == screen.warnings == []


@pytest.mark.usefixtures("jobs_inline")
@pytest.mark.parametrize(
    ("button", "action"),
    [("Merge them", "merge"), ("Split it", "split"), ("Use the proposed name", "accept"),
     ("Separate its clusters", "separate")],
)  # fmt: skip
def test_ones_own_save_does_not_hold_up_the_next_edit(clustered, colleague, button, action):
    if action == "separate":
        merge_personae(clustered, 1, 0)
    screen = Screen(draw, clustered)
    name_persona(colleague, 3, "Unrelated")
    screen.type("Description", "Mine").press("Save").press(button)
    if action != "split":  # whose double click `work.start` absorbs
        screen.press(button)
    assert screen.redraw().errors == []
    assert [entry.action for entry, _ in load_draft(clustered).history][-2:] == ["describe", action]


def test_a_merge_after_ones_own_save_still_stops_at_another_tabs_edit(clustered, screen):
    name_persona(clustered, 1, "From another tab")
    assert screen.type("Name", "Mine").press("Save").press("Merge them").redraw().errors
    assert len(load_draft(clustered).personae) == 4


def test_a_refused_proposal_leaves_the_typed_name(clustered, colleague):
    screen = Screen(draw, clustered)
    name_persona(colleague, 0, description="Theirs")
    assert screen.type("Name", "Mine").press("Use the proposed name").redraw().errors
    assert screen.box("Name").value == "Mine"


@pytest.mark.usefixtures("jobs_inline")
def test_publishing_refuses_what_was_not_reviewed_even_if_it_is_ones_own(clustered):
    screen = Screen(draw, clustered, True)
    assert screen.type("Name", "Mine").press("Save").press("Publish this version").redraw().errors
    assert publish(clustered).summary["version"] == 1
