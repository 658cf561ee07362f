"""The training run that a page shows, and the choices that several of its views share."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import streamlit as st

from egm_core.early.deciding import CONFIDENCES, DecisionRule
from egm_core.early.models import CONFIDENCE, SCOPES, STEADY, label
from egm_core.early.summary import Class, Details, Summary
from egm_core.results.classifiers import Classifiers, load_details
from egm_core.steps.classify import personae_of
from egm_core.store import kinds
from egm_core.store.workspace import Workspace
from egm_core.ui import held, widgets
from egm_core.ui.page import mark, note_if_outdated


@dataclass(frozen=True)
class Run:
    result: Classifiers
    personae: list[Class]

    @property
    def summary(self) -> Summary:
        return self.result.summary

    @property
    def names(self) -> list[str]:
        return [persona["name"] for persona in self.personae]

    @property
    def details(self) -> Details:
        return _details(self.result.files.path, self.result)

    def pick_model(self, names: Sequence[str]) -> str:
        return held.one("Model", "model", names, self.summary["recommended"], format_func=label, width=200)


def pick_run(workspace: Workspace) -> Run:
    """The latest run, with a choice of the earlier ones."""
    titles = {result.id: _title(result) for result in reversed(workspace.results(kinds.CLASSIFIERS))}
    result = workspace.get(kinds.CLASSIFIERS, widgets.result_picker(workspace, "Training run", "run", titles))
    personae, current = personae_of(workspace, result)
    note_if_outdated(workspace, result)
    if not current:
        st.warning("This run's personae are not the current ones. Train again to use those.", icon=":material/history:")
    mark(result)
    return Run(result, personae)


def pick_scope(default: str, name: str = "sessions") -> str:
    explanation = "Sessions that were over before the count are easy to name, and flatter a model meant for play time."
    return held.one("Test sessions", name, SCOPES, default, "segmented_control", help=explanation)


def pick_rule(run: Run, model: str, trained: DecisionRule) -> DecisionRule:
    """Each model starts at the rule that was chosen for it."""
    about = run.result.id, model
    confidence = held.number(
        CONFIDENCE.label, "confidence", trained.confidence, CONFIDENCES[0], CONFIDENCES[-1], 0.01, "slider",
        help=CONFIDENCE.help, about=about, width=200,
    )  # fmt: skip
    steady = widgets.parameter_input(STEADY, value=trained.steady, about=about, width=140)
    return DecisionRule(round(confidence, 2), steady)


def _title(result: Classifiers) -> str:
    weeks = result.params["latest_weeks"]
    models = ", ".join(map(label, result.params["models"]))
    return f"Run {result.id}: {models}" + (f"; tested on the latest {7 * weeks} days" if weeks else "")


@st.cache_data(max_entries=8, show_spinner=False)
def _details(folder: Path, _result: Classifiers) -> Details:
    return load_details(_result)
