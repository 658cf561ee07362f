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
        first = list(names).index(self.summary["recommended"] or "")
        return st.selectbox("Model", names, first, label, key="model", bind="query-params", width=200)


def pick_run(workspace: Workspace) -> Run:
    """The latest run, with a choice of the earlier ones."""
    results = {_title(result): result for result in reversed(workspace.results(kinds.CLASSIFIERS))}
    latest = next(iter(results))
    if st.session_state.setdefault("latest-run", latest) != latest:  # a new run has just finished
        st.session_state["latest-run"] = st.session_state["run"] = latest
    chosen = st.selectbox("Training run", list(results), key="run", bind="query-params") if len(results) > 1 else latest
    result = results[chosen]
    personae, current = personae_of(workspace, result)
    note_if_outdated(workspace, result)
    if not current:
        st.warning("This run's personae are not the current ones. Train again to use those.", icon=":material/history:")
    mark(result)
    return Run(result, personae)


def pick_scope(default: str, key: str = "sessions") -> str:
    explanation = "Sessions that were over before the count are easy to name, and flatter a model meant for play time."
    scope = st.segmented_control(
        "Test sessions", list(SCOPES), format_func=SCOPES.__getitem__, default=default, required=True, key=key,
        bind="query-params", help=explanation,
    )  # fmt: skip
    return scope or default


def pick_rule(trained: DecisionRule) -> DecisionRule:
    confidence = st.slider(
        CONFIDENCE.label, CONFIDENCES[0], CONFIDENCES[-1], trained.confidence, 0.01, help=CONFIDENCE.help,
        key="confidence", bind="query-params", width=200,
    )  # fmt: skip
    steady = st.number_input(
        STEADY.label, 1, int(STEADY.maximum or 1), trained.steady, help=STEADY.help, key="steady", bind="query-params",
        width=140,
    )  # fmt: skip
    return DecisionRule(round(confidence, 2), steady)


def _title(result: Classifiers) -> str:
    weeks = result.params["latest_weeks"]
    models = ", ".join(map(label, result.params["models"]))
    return f"Run {result.id}: {models}" + (f"; tested on the latest {7 * weeks} days" if weeks else "")


@st.cache_data(max_entries=8, show_spinner=False)
def _details(folder: Path, _result: Classifiers) -> Details:
    return load_details(_result)
