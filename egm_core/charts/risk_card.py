"""A risk model's card."""

import pandas as pd

from egm_core.charts import document
from egm_core.charts.risk_evidence import EVIDENCE
from egm_core.risk.model import KINDS
from egm_core.risk.report import Report
from egm_core.risk.settings import MARKER_SETTINGS, MODEL_SETTINGS
from egm_core.risk.specifications import MET, verdicts


def card(report: Report) -> str:
    declared = MODEL_SETTINGS if report.settings["source"] == "table" else (*MODEL_SETTINGS, *MARKER_SETTINGS)
    values = report.settings | {"confidence": report.evaluation.confidence}
    settings = pd.DataFrame(
        {"Setting": setting.label, "Value": "not stated" if values[setting.name] is None else str(values[setting.name])}
        for setting in declared
    )
    found = verdicts(report)
    return document.render(
        "risk_card.html",
        title=f"Model card: risk model {report.number}",
        origins=frozenset(["simulated"] * report.simulated),
        report=report,
        kind=KINDS[report.facts["kind"]],
        verdicts=found,
        met=sum(verdict.status == MET for verdict in found),
        evidence={number: list(blocks(report)) for number, blocks in EVIDENCE.items()},
        settings=settings,
    )
