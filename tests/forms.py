"""Use a page as a person does while the server is slow."""

from unittest.mock import patch

import streamlit as st
from streamlit.testing.v1 import AppTest

from egm_core.ui import state


def _script(draw, arguments):
    from egm_core.ui import state

    state.enter("form")
    draw(*arguments)
    state.finish(state.here())


class Screen:
    """What `draw` shows. Typing is sent with the next press or `redraw`."""

    def __init__(self, draw, *arguments):
        self.app = AppTest.from_function(_script, default_timeout=120, args=(draw, arguments))
        self._late, self._typed = [], {}
        self.redraw()

    def box(self, label):
        return next(one for one in (*self.app.text_input, *self.app.text_area) if one.label == label)

    def type(self, label, text):
        self._typed[self.box(label).key] = text
        return self

    def press(self, label):
        """Its callback runs, and the page stays as it was drawn."""
        self._late.append((self._typed, self._callbacks[label]))
        self._typed = {}
        return self

    def meanwhile(self, action):
        self._late.append(({}, action))
        return self

    def redraw(self):
        """Run all that was done since the last drawing, in order, then draw."""
        late, enter = [*self._late, (self._typed, lambda: None)], state.enter
        self._late, self._typed, self._callbacks = [], {}, {}

        def catch_up(name):
            while late:
                typed, action = late.pop(0)
                st.session_state.update(typed)
                action()
            enter(name)

        def noting(button):
            def draw(label, *rest, on_click=None, args=(), kwargs=None, **options):
                self._callbacks[label] = lambda: on_click(*args, **kwargs or {})
                return button(label, *rest, **options)

            return draw

        with (
            patch.object(state, "enter", catch_up),
            patch.object(st, "button", noting(st.button)),
            patch.object(st, "form_submit_button", noting(st.form_submit_button)),
        ):
            self.app.run()
        assert not self.app.exception
        return self

    @property
    def errors(self):
        return [one.value for one in self.app.error]

    @property
    def warnings(self):
        return [one.value for one in self.app.warning]
