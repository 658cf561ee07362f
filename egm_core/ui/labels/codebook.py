"""What each label means, and labels in and out of files."""

from functools import partial

import pandas as pd
import streamlit as st

from egm_core import wording
from egm_core.labelling.book import Spellings, checked_label, describe_deed
from egm_core.personae.persona import NAME_LENGTH
from egm_core.results.labels import label_table, load_book
from egm_core.steps import labels as steps
from egm_core.store.workspace import Workspace
from egm_core.tables.reading import read_table
from egm_core.ui import held, questions, show, state, uploads
from egm_core.ui.forms import Form, Parts
from egm_core.ui.personae.actions import act, show_message
from egm_core.ui.text import plain


def show_codebook(workspace: Workspace) -> None:
    book, given = load_book(workspace), label_table(workspace).groupby("label")["session_id"].nunique()
    forms = _forms()
    gone = [label for label, form in forms.items() if label and label not in book.codebook and form.typed()]
    label = held.maybe("Label to change", "label", [*book.codebook, *gone], none="A new label", width=420) or ""
    now = {"name": label, "description": book.codebook.get(label) if label else ""}
    form = forms.setdefault(label, Form(now))
    # The form for a new label is emptied after a save, unless the typing has gone on.
    agrees = bool(not label and form.typed()) or form.follow(now)
    held.text("Name", form.name_of("name"), form.was["name"], max_chars=NAME_LENGTH, width=420)
    held.text("How to recognise it", form.name_of("description"), form.was["description"] or "", "text_area")
    save = partial(form.save, partial(_change if label else _add, workspace, form))
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Save", type="primary", on_click=save)
        _offer_undo(workspace, {"described", "renamed"}, "Undo the last change")
        st.caption("Giving a label the name of another makes one of the two.")
    with st.container():
        show_message()
        if not agrees:
            what = "renamed or taken back" if label in gone else "changed"
            form.show_clash(f"“{label}” was {what} after you opened it.", now, save)
    if book.codebook:
        rows = [(name, f"{given.get(name, 0):,}", words) for name, words in book.codebook.items()]
        show.sentences(pd.DataFrame(rows, columns=["Label", "Sessions", "How to recognise it"]), "codebook")


def _forms() -> dict[str, Form]:
    """Each label's form, and under "" that for a new one. A form that renames its label stays open."""
    forms: dict[str, Form] = state.keep("codebook forms", dict)
    for label, form in list(forms.items()):
        if label and (name := form.was["name"]) != label:
            if state.get("label") == label:
                state.put({"label": name})
            forms[name] = forms.pop(label)
    return forms


def _add(workspace: Workspace, form: Form, typed: Parts) -> tuple[Parts, str]:
    parts, seen = form.was | typed, {form.was["name"]: form.was["description"]}
    entry = steps.describe_label(workspace, parts["name"], parts["description"] or None, seen=seen)
    [(name, text)] = entry.payload["described"].items()
    return {"name": name, "description": text if parts["description"] else ""}, "Saved."


def _change(workspace: Workspace, form: Form, typed: Parts) -> tuple[Parts, str]:
    label, seen = form.was["name"], {form.was["name"]: form.was["description"]}
    entry = steps.describe_label(workspace, label, typed.get("description"), rename=typed.get("name"), seen=seen)
    [text] = entry.payload["described"].values()
    name = Spellings(load_book(workspace).codebook)[checked_label(typed.get("name") or label)]
    return {"name": name, "description": text if "description" in typed else form.was["description"]}, "Saved."


def show_files(workspace: Workspace, labeller: str) -> None:
    uploaded = st.file_uploader("A table with the columns session_id, label and labeller")
    random = held.tick("Its sessions were drawn at random, so they can measure accuracy", "random", link=False)
    if uploaded is not None:
        path = uploads.keep(workspace, uploaded)
        with questions.asking("labels", path) as answers:

            def load() -> str:
                done = steps.import_labels(workspace, path, labeller=labeller, random=random, answers=answers)
                return " ".join([steps.describe_import(done), *done["notes"]])

            table = read_table(path, answers=answers)
            st.caption(plain(f"{wording.count(len(table.frame), 'row')}. Any without a labeller go to {labeller}."))
            st.button("Import", type="primary", on_click=act, args=[load, (path, random)])
    show_message()
    with st.container(horizontal=True, vertical_alignment="center"):
        if load_book(workspace).votes:
            show.download(lambda: steps.labels_table(workspace), "labels", "Download all labels")
        _offer_undo(workspace, {"file"}, "Undo the last import")


def _offer_undo(workspace: Workspace, keys: set[str], text: str) -> None:
    deeds = load_book(workspace).in_force.items()
    # A label that brought a new persona with it is undone where it was given.
    entries = [entry for entry, deed in deeds if keys & set(deed) and ("votes" in deed) == ("file" in keys)]
    if entries:

        def undo() -> str:
            steps.undo_label(workspace, entries[-1])
            return "Undone."

        with st.popover(text, key=f"undo-{entries[-1]}", type="tertiary", icon=":material/undo:"):
            st.caption(plain(describe_deed(load_book(workspace).in_force[entries[-1]])))
            st.button("Take it back", f"back-{entries[-1]}", on_click=act, args=[undo, entries[-1]])
