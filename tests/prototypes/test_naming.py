"""A prototype's name, typed on a slow server and beside a colleague."""

from egm_core.steps.prototypes import find_prototypes, load_profiles, name_prototype, prototype_names
from egm_core.ui.prototypes.views import _name_form
from tests.forms import Screen


def test_ones_own_names_follow_each_other_and_a_colleagues_is_replaced_only_by_choice(sessionized):
    result = find_prototypes(sessionized, method="sivm", count=2)
    prototype = load_profiles(result).prototypes["sivm"][0]

    def name():
        return prototype_names(sessionized, result).get(prototype.row, "")

    screen = Screen(lambda: _name_form(sessionized, result, prototype, name()))
    for names in (["First ", ""], ["First", "Second", "First"]):
        for typed in names:
            screen.type("Name", typed).press("Save name")
        assert (screen.redraw().errors, name()) == ([], names[-1])

    name_prototype(sessionized, prototype.row, "Theirs")
    screen.type("Name", "Mine").press("Save name").redraw().press("Save name").redraw()
    assert (name(), screen.box("Name").value) == ("Theirs", "Mine")
    assert "Theirs" in screen.warnings[0]
    screen.press("Save mine instead").press("Save mine instead").redraw()
    assert (name(), screen.errors, screen.warnings) == ("Mine", [], [])
