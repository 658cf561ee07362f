"""One run: its clusters, and how far they can be trusted."""

import re

import pandas as pd
import streamlit as st

from egm_core import wording
from egm_core.charts import clustering as charts
from egm_core.clustering.algorithms import ALGORITHM, ALGORITHMS, SETTINGS
from egm_core.clustering.check_sentences import sentences
from egm_core.clustering.stability import verdict
from egm_core.clustering.summary import method_of, numbered, points_of
from egm_core.results.stability import summary_with_stability
from egm_core.sessions.features import FEATURES
from egm_core.steps.checks import check_run
from egm_core.steps.clustering import Run, split_cluster
from egm_core.steps.stability import measure_stability, why_no_test
from egm_core.store.workspace import Workspace
from egm_core.tables.scaling import SCALERS
from egm_core.ui import held, show, widgets
from egm_core.ui.clustering.runs import being_tested, groups_of, looks, start
from egm_core.ui.page import link
from egm_core.ui.text import plain
from egm_core.ui.widgets import parameter_input

COMPARABLE = " Compare it only between runs with the same features and scaler."
INDICES = {
    "Silhouette": "From −1 to 1: how much nearer a session or player is to its own cluster than to the next.",
    "Davies-Bouldin": "Clusters' spread over the distance between them. Lower is better.",
    "Calinski-Harabasz": "Spread between clusters over spread within. Higher is better.",
}


def indices_of(run: Run) -> dict[str, float | None]:
    return dict(
        zip(
            INDICES,
            (run.summary["silhouette"], run.summary["davies_bouldin"], run.summary["calinski_harabasz"]),
            strict=True,
        )
    )


def show_clusters(workspace: Workspace, run: Run, busy: bool) -> None:
    summary, named = summary_with_stability(workspace, run), looks(workspace, run)
    points, noun = points_of(summary)
    figures = {"Clusters": f"{summary['clusters']:,}", f"{noun.title()}s": f"{points:,}"}
    figures |= {"Noise": wording.percent(summary["noise"] / points)} if summary["noise"] else {}
    figures |= {label: wording.figure(value, 2) for label, value in indices_of(run).items()}
    show.figures(figures, {label: explanation + COMPARABLE for label, explanation in INDICES.items()})
    st.caption(plain(_recipe(run)))
    show_checks(workspace, run)
    if summary["notes"]:
        st.info("\n".join(f"- {plain(_with_names(note, named))}" for note in summary["notes"]))
    with st.container(horizontal=True, vertical_alignment="center"):
        link("personae", "Next: see what each cluster is, and name it", run=str(run.id))
        _split(workspace, run, named, busy)

    flat = pd.read_parquet(run.files["map.parquet"])
    show.chart(charts.flat_view(flat, summary["axes"], named), "flat-view")
    drawn = f"Every {noun}" if len(flat) == points else f"A sample of {len(flat):,}, rare clusters enlarged,"
    st.caption(
        f"{drawn} along the two directions of most spread, which hold "
        f"{wording.percent(sum(axis['share'] for axis in summary['axes']))} of it. Clusters that overlap here may "
        "differ in other directions."
        + (f" Only the {charts.MOST_DRAWN} largest are drawn." if len(named) > charts.MOST_DRAWN else "")
    )
    groups = groups_of(workspace, run)
    table = pd.DataFrame(
        {
            "Cluster": [named[cluster].name for cluster in groups["cluster"]],
            f"{noun.title()}s": groups[f"{noun}s"],
            "Share, %": (100 * groups["share"]).round(2),
            "Sessions": groups["sessions"],
            "Silhouette": groups["silhouette"].round(2),
            "Stability": groups["stability"].round(2),
            "Under resampling": "Being tested" if being_tested(workspace, run) else groups["stability"].map(verdict),
        }
    )
    columns = {
        **dict.fromkeys(["Players", "Sessions"], st.column_config.NumberColumn(format="localized")),
        "Share, %": st.column_config.NumberColumn(format="%.1f"),
        "Silhouette": st.column_config.NumberColumn(format="%.2f", help=INDICES["Silhouette"]),
        "Stability": st.column_config.NumberColumn(format="%.2f", help="From 0 to 1: how fully it is found again."),
    }
    show.table(table, "clusters", column_config=columns)
    _offer_test(workspace, run, busy)


def show_checks(workspace: Workspace, run: Run) -> None:
    with st.container(border=True, gap="xsmall"):
        st.markdown("**Do these clusters describe people?**")
        with st.spinner("Checking"):
            returning, *others = sentences(check_run(workspace, run))
        st.markdown("\n".join(f"- {plain(line)}" for line in (returning, " ".join(others)) if line))


def show_quality(workspace: Workspace, run: Run, busy: bool) -> None:
    summary = summary_with_stability(workspace, run)
    named, groups = looks(workspace, run), groups_of(workspace, run)
    points, noun = points_of(summary)
    st.subheader("Which features decide the clusters?", anchor=False)
    weights = pd.DataFrame(summary["weights"])
    show.chart(charts.weight_bars(weights), "weights")
    st.caption(
        f"A feature's share of the distances is its say in the result. “Explained” is how much of the {noun}s' order "
        "in that feature follows from their cluster. One long bar alone means that the run only sorts by that feature."
    )
    labelled = weights.assign(feature=[FEATURES[name].label for name in weights["feature"]])
    headings = {"feature": "Feature"} | {column: label for column, (label, _) in charts.WEIGHTS.items()}
    show.download(lambda: labelled.rename(columns=headings), "feature weights")

    st.subheader("Do the clusters come back?", anchor=False)
    if groups["stability"].isna().all():
        st.caption(
            "Stability is being tested." if being_tested(workspace, run) else "Stability was not tested for this run."
        )
        _offer_test(workspace, run, busy)
    else:
        show.chart(charts.stability_bars(groups, named), "stability")
        st.caption(
            f"Each cluster's mean overlap (Jaccard) with its closest match after fitting again on resampled {noun}s "
            f"({wording.count(summary['resamples'], 'time')}). Do not name an unstable cluster as a persona."
        )

    st.subheader(f"How well does each {noun} fit its cluster?", anchor=False)
    if summary["silhouette"] is None:
        st.caption("A silhouette needs at least two clusters, and one of more than one session.")
    else:
        silhouettes = pd.read_parquet(run.files["silhouettes.parquet"])
        show.chart(charts.silhouette_plot(silhouettes, summary["silhouette"], named), "silhouettes")
        st.caption(
            f"Silhouettes of {len(silhouettes):,} of {points:,} {noun}s, from best to worst within each "
            f"cluster. A {noun} left of 0 is, on average, nearer to another cluster's {noun}s than to its own."
        )


def _offer_test(workspace: Workspace, run: Run, busy: bool) -> None:
    possible = why_no_test(workspace, run) is None and not being_tested(workspace, run)
    if possible and held.button("Test stability", disabled=busy):
        start(workspace, "Stability", measure_stability, {"run": run.id}, opens="")


def _with_names(note: str, named: charts.Looks) -> str:
    """A note is stored with clusters' numbers, before they have the names that the legend shows."""

    def name(number: re.Match[str]) -> str:
        look = named.get(int(number[0]))
        return number[0] if look is None or look.name == numbered(int(number[0])) else f"{number[0]} ({look.name})"

    return re.sub(r"\b[Cc]lusters? \d+((, | and )\d+)*", lambda listed: re.sub(r"\d+", name, listed[0]), note)


def _recipe(run: Run) -> str:
    labels = {parameter.name: parameter.label for parameter in SETTINGS}
    chosen = [f"{labels[name].lower()} = {value:g}" for name, value in run.summary["chosen"].items()]
    clipped = f", winsorized at {run.params['winsorize']:g}%" if run.params["winsorize"] else ""
    return (
        f"{method_of(run.params)}, on {wording.count(len(run.params['features']), 'feature')}. "
        f"Scaler: {SCALERS[run.params['scaler']].label.lower()}{clipped}."
        + (f" Taken from the data: {', '.join(chosen)}." if chosen else "")
    )


def _split(workspace: Workspace, run: Run, named: charts.Looks, busy: bool) -> None:
    with widgets.popover("Split a cluster", busy, icon=":material/call_split:"):
        names = {cluster: look.name for cluster, look in named.items()}
        cluster = held.one("Cluster to split", "split", names, link=False, about=run.id)
        algorithm = parameter_input(ALGORITHM, "split", "kmeans", link=False)
        swept = ALGORITHMS[algorithm].swept
        value = parameter_input(swept, "split", 2 if swept.name == "k" else None, link=False)
        st.caption("This makes a new run. The other clusters stay as they are.")
        arguments = {"clustering": run.id, "cluster": cluster, "algorithm": algorithm, swept.name: value}
        if held.button("Split it", type="primary", disabled=busy):
            start(workspace, "Splitting", split_cluster, arguments)
