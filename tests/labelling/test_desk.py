"""One labeller's clicks."""

import pytest
from streamlit.testing.v1 import AppTest

from egm_core.results.labels import label_table, load_book
from egm_core.steps import label_desk
from egm_core.steps.label_desk import Desk
from egm_core.steps.labels import record, vote_on
from tests.support import ROOT


def said(workspace):
    return label_table(workspace).set_index("session_id")["label"].to_dict()


def test_a_double_click_labels_one_session_and_a_late_click_corrects_it(sessionized, monkeypatch):
    monkeypatch.setattr(label_desk, "DOUBLE_CLICK", 3600)  # however slow this computer is between the clicks
    desk = Desk(sessionized, "Ann")
    _, first = desk.current()
    desk.label(first, "Fast")
    _, second = desk.current()
    desk.label(second, "Fast")  # the next session was up before the second click
    assert said(sessionized) == {first.session_id: "Fast"}
    monkeypatch.setattr(label_desk, "DOUBLE_CLICK", 0)
    desk.label(first, "Fast")
    desk.label(first, "Slow")
    assert (said(sessionized), len(sessionized.journal("labels"))) == ({first.session_id: "Slow"}, 2)
    assert desk.current()[1] == second


def test_undo_outlives_the_desk_and_touches_no_other_labeller(sessionized):
    ann, bob = Desk(sessionized, "Ann"), Desk(sessionized, "Bob")
    _, pick = ann.current()
    ann.label(pick, "Fast", "Over 20 bets a minute")
    bob.reveal(seen := bob.current()[1])
    Desk(sessionized, "Bob").label(seen, "Slow")  # as after a reload
    again = Desk(sessionized, "ann")
    entry, _ = again.last(load_book(sessionized))
    again.undo(entry)
    again.undo(entry)
    assert again.current()[1].session_id == pick.session_id
    assert label_table(sessionized)[["labeller", "blind"]].to_numpy().tolist() == [["Bob", False]]


@pytest.mark.parametrize("ahead", [False, True])
def test_no_session_comes_twice_and_each_has_its_own_rows(sessionized, monkeypatch, ahead):
    monkeypatch.setattr(label_desk, "DOUBLE_CLICK", 0)
    desk = Desk(sessionized, "Ann")
    for _ in range(8):
        book, pick = desk.current()
        assert set(desk.rows(pick.session_id)["session_id"]) == {pick.session_id}
        if ahead:
            desk.look_ahead(book)
        desk.label(pick, "Fast")
    assert len(said(sessionized)) == 8


def test_the_agreement_view_keeps_a_labeller_blind_until_they_ask(sessionized, monkeypatch):
    desk = Desk(sessionized, "Cy")
    _, pick = desk.current()
    for name, label in {"Ann": "Fast", "Bob": "Slow"}.items():
        record(sessionized, {"votes": [vote_on(sessionized, pick.session_id, label, name)]})
    monkeypatch.setenv("EGM_WORKSPACE", str(sessionized.path))

    def opened(labeller):
        app = AppTest.from_file(ROOT / "app.py", default_timeout=300).switch_page("pages/labels.py")
        app.query_params.update(view="Agreement", labeller=labeller)
        return app.run()

    def tells(app):
        assert not app.exception
        return any("Slow" in text.value for text in app.markdown)

    assert tells(opened("Ann")) and not tells(app := opened("Cy"))
    assert tells(next(button for button in app.button if button.label.startswith("Show 1 dis")).click().run())
    desk.label(pick, "Slow")
    assert desk.last(load_book(sessionized))[1].blind is False
