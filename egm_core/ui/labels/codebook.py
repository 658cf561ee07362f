"""What each label means, and labels in and out of files."""

import pandas as pd
import streamlit as st

from egm_core import wording
from egm_core.labelling.book import describe_deed
from egm_core.personae.persona import NAME_LENGTH
from egm_core.results.labels import label_table, load_book
from egm_core.steps import labels as steps
from egm_core.store.workspace import Workspace
from egm_core.tables.reading import read_table
from egm_core.ui import held, questions, show, state, uploads
from egm_core.ui.personae.actions import act, show_message
from egm_core.ui.text import plain


def show_codebook(workspace: Workspace) -> None:
    book, given = load_book(workspace), label_table(workspace).groupby("label")["session_id"].nunique()
    label = held.maybe("Label to change", "label", list(book.codebook), none="A new label", width=420)
    text = book.codebook.get(label or "", "")
    held.text("Name", "name", label or "", about=label, max_chars=NAME_LENGTH, width=420)
    held.text("How to recognise it", "description", text, "text_area", about=(label, text))

    def save() -> str:
        name, words = state.get("name"), state.get("description")
        renamed = name if label and name is not None and name != label else None
        steps.describe_label(workspace, label or name or "", words, rename=renamed)
        state.put({"label": None, "name": None, "description": None})
        return "Saved."

    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Save", type="primary", on_click=act, args=[save, ("save", label)])
        _offer_undo(workspace, {"described", "renamed"}, "Undo the last change")
        st.caption("Giving a label the name of another makes one of the two.")
    show_message()
    if book.codebook:
        rows = [(name, f"{given.get(name, 0):,}", words) for name, words in book.codebook.items()]
        show.sentences(pd.DataFrame(rows, columns=["Label", "Sessions", "How to recognise it"]), "codebook")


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
