"""A methods paragraph with citations, written from a study file."""

from collections.abc import Iterator

from egm_core import wording
from egm_core.clustering.algorithms import ALGORITHMS, SETTINGS
from egm_core.clustering.summary import LEARNED
from egm_core.labelling.summary import LEFT_OUT
from egm_core.sessions.curves import FEWEST_BETS, curves_in
from egm_core.sessions.features import partial_features
from egm_core.sessions.players import of_people
from egm_core.sessions.settings import SETTINGS as SESSION_SETTINGS
from egm_core.studies.record import PRODUCT, Lesson, Run, Study
from egm_core.tables.scaling import SCALERS

# fmt: off
REFERENCES = {
    "Ankerst et al., 1999": "Ankerst, M., Breunig, M. M., Kriegel, H.-P. and Sander, J. (1999). OPTICS: ordering "
        "points to identify the clustering structure. ACM SIGMOD Record, 28(2), 49–60.",
    "Arthur and Vassilvitskii, 2006": "Arthur, D. and Vassilvitskii, S. (2006). k-means++: the advantages of careful "
        "seeding. Technical report, Stanford.",
    "Bhaskara et al., 2019": "Bhaskara, A., Vadgama, S. and Xu, H. (2019). Greedy sampling for approximate clustering "
        "in the presence of outliers. Advances in Neural Information Processing Systems, 32.",
    "Dempster et al., 1977": "Dempster, A. P., Laird, N. M. and Rubin, D. B. (1977). Maximum likelihood from "
        "incomplete data via the EM algorithm. Journal of the Royal Statistical Society B, 39(1), 1–38.",
    "Ester et al., 1996": "Ester, M., Kriegel, H.-P., Sander, J. and Xu, X. (1996). A density-based algorithm for "
        "discovering clusters in large spatial databases with noise. KDD-96, 226–231.",
    "Geurts et al., 2006": "Geurts, P., Ernst, D. and Wehenkel, L. (2006). Extremely randomized trees. Machine "
        "Learning, 63(1), 3–42.",
    "Guha et al., 1998": "Guha, S., Rastogi, R. and Shim, K. (1998). CURE: an efficient clustering algorithm for "
        "large databases. ACM SIGMOD Record, 27(2), 73–84.",
    "Hennig, 2007": "Hennig, C. (2007). Cluster-wise assessment of cluster stability. Computational Statistics and "
        "Data Analysis, 52(1), 258–271.",
    "Krippendorff, 2004": "Krippendorff, K. (2004). Content Analysis: An Introduction to Its Methodology, "
        "2nd ed. Sage.",
    "Latifi, 2021": "Latifi, S. (2021). Electronic gaming machine playstyle detection and rapid playstyle "
        "classification using multivariate convolutional LSTM neural network architecture. Master's thesis, "
        "Dalhousie University.",
    "Pedregosa et al., 2011": "Pedregosa, F. et al. (2011). Scikit-learn: machine learning in Python. Journal of "
        "Machine Learning Research, 12, 2825–2830.",
    "Rousseeuw, 1987": "Rousseeuw, P. J. (1987). Silhouettes: a graphical aid to the interpretation and validation of "
        "cluster analysis. Journal of Computational and Applied Mathematics, 20, 53–65.",
    "Sakoe and Chiba, 1978": "Sakoe, H. and Chiba, S. (1978). Dynamic programming algorithm optimization for spoken "
        "word recognition. IEEE Transactions on Acoustics, Speech, and Signal Processing, 26(1), 43–49.",
    "Schikuta and Erhart, 1997": "Schikuta, E. and Erhart, M. (1997). The BANG-clustering system: grid-based data "
        "analysis. International Symposium on Intelligent Data Analysis, 513–524.",
    "Williams and Seeger, 2001": "Williams, C. K. I. and Seeger, M. (2001). Using the Nyström method to speed up "
        "kernel machines. Advances in Neural Information Processing Systems, 13.",
    "Zhang et al., 1996": "Zhang, T., Ramakrishnan, R. and Livny, M. (1996). BIRCH: an efficient data clustering "
        "method for very large databases. ACM SIGMOD Record, 25(2), 103–114.",
}
SOURCES = {
    "kmeans": "Arthur and Vassilvitskii, 2006", "tkmeans": "Bhaskara et al., 2019", "gmm": "Dempster et al., 1977",
    "dbscan": "Ester et al., 1996", "dbscan-kmeans": "Ester et al., 1996; Latifi, 2021", "cure": "Guha et al., 1998",
    "optics": "Ankerst et al., 1999", "birch": "Zhang et al., 1996", "bang": "Schikuta and Erhart, 1997",
    "dtw": "Sakoe and Chiba, 1978",
}
# fmt: on


def methods_text(study: Study) -> str:
    """The paragraph, and then the references that it cites."""
    text = " ".join(_sentences(study))
    return "\n\n".join([text, "References", *(entry for key, entry in REFERENCES.items() if key in text)]) + "\n"


def _sentences(study: Study) -> Iterator[str]:
    sessions, versions, settings = study["sessions"], study["software"], study["sessions"]["settings"]
    ours, theirs = (f" {versions[name]}" if name in versions else "" for name in (PRODUCT, "scikit-learn"))
    yield (
        f"We analysed {sessions['transactions']:,} {'simulated ' * study['simulated']}transactions from "
        f"{wording.count(len(study['inputs']), 'log file')} with EGM Personae{ours} and scikit-learn{theirs} "
        "(Pedregosa et al., 2011)."
    )
    changed = [
        f"{one.label.lower()}: {settings[one.name]}"
        for one in SESSION_SETTINGS
        if one.name not in ("idle_seconds", "min_credit") and settings.get(one.name, one.default) != one.default
    ]
    credit = f" and a minimum credit of {settings['min_credit']:.2f}" if settings["cash"] else ""
    others = f" ({'; '.join(changed)})" if changed else ""
    yield (
        f"They were cut into {sessions['sessions']:,} sessions by a rule adapted from earlier work (Latifi, 2021), "
        f"with an idle threshold of {settings['idle_seconds']:g} s{credit}{others}; {sessions['kept']:,} remained "
        "once weak sessions were set aside."
    )
    first = study["runs"][0]
    yield from _features(first)
    if study["lesson"] is not None:
        yield from _labels(study["lesson"], first)
    for run in study["runs"]:
        if run["standing"] and run["params"]["algorithm"] != LEARNED:
            yield from _clustering(run)
    merged = sum(len(persona["clusters"]) - 1 for persona in study["personae"])
    total, shown = sum(p["sessions"] for p in study["personae"]), [p for p in study["personae"] if p["playstyle"]]
    listed = ", ".join(f"“{p['name']}” ({wording.percent(p['sessions'] / total)})" for p in shown)
    rest = total - sum(persona["sessions"] for persona in shown)
    yield (
        (f"After {wording.count(merged, 'merge')} by hand, this" if merged else "This")
        + f" gave {wording.count(len(shown), 'persona', 'personae')}, with these shares of sessions: {listed}."
        + f" Another {wording.count(rest, 'session')} belonged to no playstyle." * bool(rest)
    )


def _features(run: Run) -> Iterator[str]:
    params = run["params"]
    formulas = {name: f"{name} = {formula['text']}" for name, formula in params.get("formulas", {}).items()}
    if "where" in params:
        yield f"The analysis was limited by the condition {params['where']}, and covered {run['sessions']:,} of them."
    people = " pooled over each carded player's sessions, each player counting once" * of_people(params["features"])
    clipped = f", winsorized at {params['winsorize']:g}%" if params["winsorize"] else ""
    named = ", ".join(formulas.get(name, name.replace("_", " ")) for name in params["features"])
    if curves := curves_in(params["features"]):
        yield f"Only the {run['sessions']:,} sessions of {FEWEST_BETS} bets or more that had a shape were clustered."
        named = f"{' and '.join(curves)} in each tenth of the bets, over the session's own mean"
    yield (
        f"We used {wording.count(len(params['features']), 'feature')}{people} ({named}){clipped}, "
        f"with the scaling “{SCALERS[params['scaler']].label.lower()}”."
    )
    if partial_features(params["features"]):
        yield "Where a session was too short to show a feature, it counted as the median of the others."


def _labels(lesson: Lesson, run: Run) -> Iterator[str]:
    summary, votes = lesson["summary"], [one for one in lesson["labels"] if not one["settled"]]
    labellers, settled = sorted({one["labeller"] for one in votes}), len(lesson["labels"]) - len(votes)
    left = "; ".join(f"{count:,} {LEFT_OUT[reason]}" for reason, count in summary["left_out"].items())
    blind = ", blind to the clusters and to other labels" * all(one["blind"] for one in votes)
    yield (
        f"{wording.count(len(labellers), 'labeller')} ({', '.join(labellers)}) gave {len(votes):,} labels{blind}, "
        f"which left {summary['examples']:,} labelled sessions{f' (left out: {left})' if left else ''}."
    )
    if summary["alpha"] is not None:
        yield (
            f"On the {summary['shared']:,} sessions in common, Krippendorff's alpha was {summary['alpha']:.2f} "
            f"(Krippendorff, 2004). {f'{settled:,} were settled one by one, and the' if settled else 'The'} majority "
            f"decided{' the rest' * bool(settled)}."
        )
    yield (
        "The other sessions were labelled by logistic regression with a Gaussian kernel (Williams and Seeger, 2001), "
        "with features weighted by their importance in extra trees (Geurts et al., 2006) and the seed "
        f"{run['params']['seed']}."
    )
    if (accuracy := summary["accuracy"]) is None:
        yield "Its accuracy was not measured, since too few labelled sessions had been drawn at random."
    else:
        yield (
            f"In cross-validation on {summary['tested']:,} sessions drawn at random, it gave the labellers' label to "
            f"{accuracy['value']:.0%} (95% Wilson interval {accuracy['low']:.0%} to {accuracy['high']:.0%})."
        )
        if summary["untested"]:
            yield f"That leaves out {wording.count(summary['untested'], 'drawn session')} without a usable label."


def _clustering(run: Run) -> Iterator[str]:
    params, names = run["params"], {one.name: one.label.lower() for one in SETTINGS}
    given = {name: value for name, value in params["settings"].items() if value is not None and name != "sample"}
    values = [f"{names.get(name, name)} = {value}" for name, value in given.items()]
    values += [f"{names.get(name, name)} = {value:g}, chosen from the data" for name, value in run["chosen"].items()]
    values += [f"fitted on {run['fitted']:,}", f"seed {params['seed']}"]
    source = f" ({SOURCES[params['algorithm']]})" if params["algorithm"] in SOURCES else ""
    points = "players" if of_people(params["features"]) else "sessions"
    what = "One cluster was split" if "parent" in params else f"The {points} were clustered"
    yield f"{what} by {ALGORITHMS[params['algorithm']].label}{source}, with {'; '.join(values)}."
    if run["silhouette"] is not None:
        yield f"The {run['clusters']} clusters had a silhouette of {run['silhouette']:.2f} (Rousseeuw, 1987)."
    if run["least_stable"] is not None and run["resamples"]:
        yield (
            f"Over {wording.count(run['resamples'], 'resample')}, the least stable had a mean Jaccard similarity of "
            f"{run['least_stable']:.2f} (Hennig, 2007)."
        )
