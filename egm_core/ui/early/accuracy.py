"""How well each model does: overall, by persona, and at what cost."""

from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from egm_core import wording
from egm_core.charts.early import confusion_figure, f1_bars, f1_lines
from egm_core.early import findings
from egm_core.early.metrics import persona_scores
from egm_core.early.models import label, reference_count
from egm_core.early.summary import Figures
from egm_core.early.summary import headline as headline_row
from egm_core.ui import held, show
from egm_core.ui.early.run import Run, pick_scope
from egm_core.ui.text import plain

_TWO_PLACES = st.column_config.NumberColumn(format="%.2f")


def overall(run: Run) -> None:
    summary = run.summary
    with st.container(horizontal=True, gap="large"):
        scope = _scope(run)
        kind = held.one("Chart", "chart", ["Lines", "Bars"], kind="segmented_control")
    rows = [
        (label(r["model"]), r["transactions"], Figures.of(r, scope)) for r in summary["results"] + summary["baseline"]
    ]
    scores = pd.DataFrame(
        [(model, count, found.macro_f1, *(found.interval or (None, None))) for model, count, found in rows],
        columns=["model", "transactions", "f1", "low", "high"],
    ).astype(dict.fromkeys(["f1", "low", "high"], float))
    if scores["f1"].notna().any():
        enough = summary["enough"]
        marked = enough["transactions"] if enough["transactions"] in enough.get("counts", [])[:-1] else None
        show.chart(f1_bars(scores) if kind == "Bars" else f1_lines(scores, marked), "macro-f1")
        st.caption(
            "Macro F1 is 1 when every answer is right, and counts rare personae in full. Whiskers are 95% intervals."
            + (" Each point is scored on the sessions still in play by then." if scope == "in_play" else "")
        )
    for reason in dict.fromkeys(filter(None, (found.reason for _, _, found in rows))):
        st.info(f"Cannot be computed: {reason}")
    for note in findings.unsteady(summary) if scope == "in_play" else ():
        st.markdown(note)
    st.markdown(findings.enough(summary))
    table: dict[str, dict[str, str]] = {}
    for model, count, found in rows:
        heading = f"After {count} ({wording.count(found.test_sessions or 0, 'session')})"
        table.setdefault(model, {})[heading] = findings.score(found.macro_f1, found.interval)
    show.table(pd.DataFrame(table).T.reset_index(names="Model"), "macro F1")


def by_persona(run: Run) -> None:
    confusion, counts = run.details["confusion"], run.result.params["transactions"]
    with st.container(horizontal=True, gap="large"):
        model = run.pick_model(list(confusion))
        count = held.one("Transactions", "count", counts, reference_count(counts), width=140)
        scope = _scope(run)
    if scope in confusion[model][str(count)]:
        matrix = np.array(confusion[model][str(count)][scope])
        scores = persona_scores(matrix).set_axis(["Test sessions", "Precision", "Recall", "F1"], axis=1)
        scores.insert(0, "Persona", run.names)
        show.table(scores, "precision and recall", column_config=dict.fromkeys(scores.columns[2:], _TWO_PLACES))
        st.caption(
            "Precision: how often that answer is right. Recall: how many of the persona's sessions are found. "
            "A persona with no test session here is left out of macro F1."
        )
        show.chart(confusion_figure(matrix, run.names), "confusion")
    else:
        row = next(row for row in run.summary["results"] if row["transactions"] == count)
        st.info(f"Cannot be computed: {Figures.of(row, scope).reason}")
    _all_models(run, scope)


def cost(run: Run) -> None:
    rows = [
        {
            "Model": label(row["model"]),
            "Transactions": row["transactions"],
            "Macro F1, in play": Figures.of(row, "in_play").macro_f1,
            "Training sessions": row["training_sessions"],
            "Training time, s": round(row["training_seconds"], 1),
            "Time per prediction, µs": round(row["prediction_seconds"] * 1e6, 1),
            "Settings": _settings(row["settings"]),
        }
        for row in run.summary["results"]
    ]
    show.table(pd.DataFrame(rows), "cost", column_config={"Macro F1, in play": _TWO_PLACES}, height="content")
    st.caption(
        "Training time includes tuning. A network is trained once for all counts. Predictions are timed in a batch, "
        "with their inputs ready. To train this run again:"
    )
    st.code(run.summary["recipe"], "sh", wrap_lines=True)


def headline(run: Run) -> None:
    summary, best = run.summary, headline_row(run.result.params, run.summary)
    count, playing = best["transactions"], Figures.of(best, "in_play")
    in_play, everyone = (f"Macro F1 after {count} transactions, {which}" for which in ("still in play", "all sessions"))
    show.figures(
        {
            "Recommended": label(best["model"]),
            in_play: findings.score(playing.macro_f1),
            everyone: findings.score(Figures.of(best, "all").macro_f1),
        },
        {
            "Recommended": findings.recommendation(summary),
            in_play: "From 0 to 1, where 1 means that every answer is right. Each persona counts alike.",
            everyone: "This includes sessions that were over by then, which are easier to recognise.",
        },
    )
    for warning in findings.mostly_over(summary):
        st.warning(f"{warning} {playing.reason or ''}")
    for sentence in findings.scarce(summary) + findings.against_forest(summary):
        st.markdown(plain(sentence))


def _scope(run: Run) -> str:
    mostly_known = np.mean([Figures.of(row, "in_play").macro_f1 is not None for row in run.summary["results"]]) >= 0.5
    return pick_scope("in_play" if mostly_known else "all")


def _all_models(run: Run, scope: str) -> None:
    """Thesis Table 4.4."""
    st.subheader("Every model and count", anchor=False)
    measure = held.one("Measure", "measure", ["Recall", "Precision"], kind="segmented_control")
    rows = []
    for row in sorted(run.summary["results"], key=lambda row: row["transactions"]):
        if matrix := run.details["confusion"][row["model"]][str(row["transactions"])].get(scope):
            scores = persona_scores(np.array(matrix))[measure.lower()]
            rows.append([row["transactions"], label(row["model"]), Figures.of(row, scope).macro_f1, *scores])
    columns = ["Transactions", "Model", "Macro F1", *(f"{name}: {measure.lower()}" for name in run.names)]
    config: dict[str, Any] = dict.fromkeys(columns[2:], _TWO_PLACES)
    config |= {
        c: st.column_config.NumberColumn(name, format="%.2f") for c, name in zip(columns[3:], run.names, strict=True)
    }
    show.table(pd.DataFrame(rows, columns=columns), f"{measure} by model", column_config=config, height="content")


def _settings(settings: dict[str, Any]) -> str:
    return ", ".join(f"{name.removeprefix('n_').replace('_', ' ')} {value}" for name, value in settings.items())
