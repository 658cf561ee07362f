"""The evidence for each specification, as sentences, tables and charts; and the model card that holds it all."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from egm_core import wording
from egm_core.charts import document
from egm_core.charts import risk as charts
from egm_core.currency import localised
from egm_core.risk.evaluation import BANDS, Part
from egm_core.risk.measures import MEASURES, Estimate, with_interval
from egm_core.risk.model import KINDS
from egm_core.risk.report import FATES, Difference, Report
from egm_core.risk.settings import MARKER_SETTINGS, MODEL_SETTINGS
from egm_core.risk.specifications import MET, verdicts
from egm_core.risk.summary import Figures

Blocks = Iterator[str | pd.DataFrame | go.Figure]


def _share(value: float) -> str:
    return wording.MISSING if pd.isna(value) else f"{value:.0%}"


def _accuracy(report: Report) -> Blocks:
    evaluation = report.evaluation
    held, training = (part.estimates(evaluation.flagged_from) for part in (evaluation.holdout, evaluation.training))
    meanings = MEASURES | {"auc": ("AUC", "How often a positive player outscores a negative one.")}
    yield pd.DataFrame(
        {
            "Measure": label,
            "Holdout (95% interval)": with_interval(held[name], name == "auc"),
            "Training": with_interval(training[name], name == "auc").split(" ")[0],
            "Meaning": meaning,
        }
        for name, (label, meaning) in meanings.items()
    )
    cells = evaluation.holdout.matrix(evaluation.flagged_from).cells()
    matrix = pd.DataFrame([*cells, cells.sum(axis=0)], columns=["Flagged", "Not flagged"])
    matrix = matrix.assign(Total=matrix.sum(axis=1)).round().astype(int)
    matrix.insert(0, "Holdout players", ["Screen positive", "Screen negative", "Total"])
    weighted = "" if report.settings["prevalence"] is None else ", weighted to the stated prevalence"
    yield f"The classification matrix{weighted}:"
    yield matrix
    if len(evaluation.curve):
        yield charts.trade_off(evaluation)


def _bands(report: Report) -> Blocks:
    evaluation = report.evaluation
    held = evaluation.bands(evaluation.holdout)
    yield (
        "A band says how sure the play lets us be, not how severe a problem is. No band is safe: "
        f"{_share(1 - held[0].of_positives)} of the holdout's positive players are outside the top band, and "
        f"{_share(held[-1].of_positives)} are in the lowest. Never aim marketing at any band."
    )
    yield pd.DataFrame(
        {
            "Score": f"{100 * BANDS[band.name][0]:.0f}–{100 * BANDS[band.name][1] - (band is not held[0]):.0f}%",
            "Band": band.name,
            "Share of players": _share(band.of_players),
            "Who screen positive": with_interval(band.positive),
            "Share of all positives": _share(band.of_positives),
            "Mean score": _share(band.mean_score),
            "Positive in training": _share(trained.positive.value),
        }
        for band, trained in zip(held, evaluation.bands(evaluation.training), strict=True)
    )


def _holdout(report: Report) -> Blocks:
    evaluation = report.evaluation
    parts = {
        "Holdout": evaluation.holdout,
        "Training, cross-validated": evaluation.training,
        "Training, as fitted": evaluation.fitted,
    }
    yield pd.DataFrame(
        {"Players": name} | _headline(part.figures(evaluation.flagged_from)) for name, part in parts.items()
    )
    yield (
        "Markers, tuning, calibration and the threshold are all chosen on the training players. A player's id fixes "
        "their place, so the holdout cannot be drawn again."
    )
    if report.facts["looks"] > 1:
        yield f"This holdout has judged {report.facts['looks']} models. Picking the best by its figures flatters it."
    yield pd.DataFrame(
        {
            "Model tried": KINDS[row["kind"]] + (" (chosen)" if row["chosen"] else ""),
            "Best settings": row["settings"],
            "Training log loss": f"{row['log_loss']:.4f}",
            "Training AUC": f"{row['auc']:.2f}",
        }
        for row in report.facts["candidates"]
    )


def _sampling(report: Report) -> Blocks:
    everyone = Part(pd.concat([report.evaluation.training.rows, report.evaluation.holdout.rows]), 1)
    positive = f"a PGSI of {report.settings['cutoff']} or more" if report.facts["pgsi_bands"] else "as labelled"
    yield f"Unweighted, {with_interval(everyone.prevalence)} of the players used screen positive ({positive})."
    yield pd.DataFrame(
        {"Where the screens went": FATES[name], "Screens": count} for name, count in report.facts["counts"].items()
    )
    if bands := report.facts["pgsi_bands"]:
        yield pd.DataFrame({"PGSI total": list(bands), "Complete screens": list(bands.values())})


def _representative(report: Report) -> Blocks:
    if venues := report.facts["venues"]:
        more = f" and {len(venues) - 30} more" if len(venues) > 30 else ""
        yield f"Trained on play at: {', '.join(venues[:30])}{more}. Players at other venues carry a caution."
    if report.scoring and report.scoring["sample"]:
        yield _comparison(report, report.scoring["sample"], "Median, screened", "Median, scored")


def _data(report: Report) -> Blocks:
    if report.facts["coverage"]:
        yield charts.coverage(report.facts["coverage"], report.settings["min_sessions"])
    yield f"Markers used: {', '.join(report.marker(name).label for name in report.facts['used']) or 'none'}."
    if left_out := report.facts["left_out"]:
        yield pd.DataFrame({"Left out": report.marker(name).label, "Because": why} for name, why in left_out.items())
    if shared := report.facts["shared"]:
        fate = "left out" if report.settings["exclude_shared"] else "kept"
        yield f"Possibly shared cards among the screened players: {shared:,}, {fate}."


def _responsive(report: Report) -> Blocks:
    if report.scoring and len(report.scoring["months"]) > 1:
        yield "Each month's scores rest only on the play up to then. A score holds while its player is away."
        yield charts.flagged_by_month(report.scoring["months"])


def _spending(report: Report) -> Blocks:
    if not (segments := report.evaluation.segments()):
        return
    yield "The rival flags as many players as the model does, from the top spender down."
    yield charts.segments(segments)
    yield pd.DataFrame(
        {
            "Segment": segment.name,
            f"From ({localised(report.facts['spend_title'] or '')})": wording.figure(segment.lowest)
            if number % 4
            else wording.MISSING,
            "Positive": f"{segment.part.positives:,} of {len(segment.part.rows):,}",
            "Sensitivity": with_interval(segment.model["sensitivity"]),
            "Confidence": with_interval(segment.model["confidence"]),
            "Rival's sensitivity": _share(segment.top_spenders["sensitivity"].value),
            "Rival's confidence": _share(segment.top_spenders["confidence"].value),
        }
        for number, segment in enumerate(segments)
    )


def _shelf_life(report: Report) -> Blocks:
    screens = "that have no dates" if report.age_months is None else f"up to {report.facts['screened_until']}"
    yield f"Trained on {report.trained_on}, with screens {screens}."
    if report.validations:
        yield pd.DataFrame(
            {"Revalidated to": check["screened_until"] or "no date"}
            | {"Outcome": "Holds" if check["holds"] else "Not confirmed"}
            | _headline(check["figures"])
            | {"Sample": check["sampling"] or "not stated"}
            for check in report.validations
        )
    if report.scoring and report.scoring["drift"]:
        yield f"Regular players at the time of the screens, against those scored on {report.scoring['date']}:"
        yield _comparison(report, report.scoring["drift"], "Median then", "Median now")


def _headline(figures: Figures) -> dict[str, str]:
    def shown(name: str, value: float | None) -> str:
        return with_interval(Estimate(*np.array([value, *figures["intervals"][name]], float)), name == "auc")

    return {
        "Positive": f"{figures['positive']:,} of {figures['players']:,}",
        "AUC": shown("auc", figures["auc"]),
        "Sensitivity": shown("sensitivity", figures["sensitivity"]),
        "Confidence": shown("confidence", figures["confidence"]),
    }


def _comparison(report: Report, rows: list[Difference], before: str, after: str) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Marker": report.marker(row["marker"]).label,
            before: report.marker(row["marker"]).show(row["reference"]),
            after: report.marker(row["marker"]).show(row["current"]),
            "Stability index": f"{row['index']:.2f}",
            f"Differs (above {row['limit']:.2f})": "Yes" if row["differs"] else "No",
        }
        for row in rows
    )


EVIDENCE: dict[int, Callable[[Report], Blocks]] = dict(
    enumerate((_accuracy, _bands, _holdout, _sampling, _representative, _data, _responsive, _spending, _shelf_life), 1)
)


def card(report: Report) -> str:
    declared = MODEL_SETTINGS if report.settings["source"] == "table" else (*MODEL_SETTINGS, *MARKER_SETTINGS)
    values = {**report.settings} | {"confidence": report.evaluation.confidence}
    settings = pd.DataFrame(
        {
            "Setting": localised(setting.label),
            "Value": "not stated" if values[setting.name] is None else str(values[setting.name]),
        }
        for setting in declared
    )
    found = verdicts(report)
    return document.render(
        "risk_card.html",
        title=f"Model card: risk model {report.number}",
        origins=report.origins,
        report=report,
        kind=KINDS[report.facts["kind"]],
        verdicts=found,
        met=sum(verdict.status == MET for verdict in found),
        evidence={number: list(blocks(report)) for number, blocks in EVIDENCE.items()},
        settings=settings,
    )
