"""On a slow server, a persona's form can be saved again before the page has been drawn anew."""

import pytest
from streamlit.testing.v1 import AppTest

from egm_core.results.persona_draft import load_draft
from egm_core.steps.personae_edits import name_persona


def saves_without_drawing(workspace, names, between):
    from egm_core.results.persona_draft import load_draft
    from egm_core.ui import state
    from egm_core.ui.personae import actions, editor
    from egm_core.ui.personae.study import Study

    state.enter("personae")
    study = Study.of(workspace, load_draft(workspace))
    form = editor.Form(study.draft.state.holding(0), study.draft.revision)
    for turn, name in enumerate(names):
        if turn:
            between()
        state.put({form.name_of("name"): name})
        editor._save(study, form)
    actions.show_message()


def saved(workspace, names, between=lambda: None):
    name_persona(workspace, 0, "Old")
    app = AppTest.from_function(saves_without_drawing, default_timeout=120, args=(workspace, names, between)).run()
    assert not app.exception
    return load_draft(workspace).state.holding(0).name, [error.value for error in app.error]


@pytest.mark.parametrize("names", [["First", "Second"], ["First", "Old"], ["First", "Second", "First"], ["A", "A"]])
def test_the_last_name_saved_stands(clustered, names):
    assert saved(clustered, names) == (names[-1], [])


def test_a_colleagues_name_in_between_is_not_overwritten(clustered):
    name, [error] = saved(clustered, ["First", "Second"], lambda: name_persona(clustered, 0, "Theirs"))
    assert name == "Theirs"
    assert "someone changed this first" in error
    assert "Old" not in error
