"""Profiles and the partners' figures on a million sessions of 5,435 machines, beside plain pandas and SciPy."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import mannwhitneyu

from benchmarks.measure import best_of
from egm_core.personae.cluster_figures import ClusterFigures
from egm_core.personae.impact import impact
from egm_core.personae.narrowing import Narrowing
from egm_core.personae.overview import overview
from egm_core.personae.privacy import people
from egm_core.personae.profiles import profile
from egm_core.personae.subtraction import Floor, released
from egm_core.results.personae import load_persona_model, published_personae
from egm_core.sessions.features import FEATURES
from egm_core.steps.clustering import cluster
from egm_core.steps.ingest import ingest
from egm_core.steps.personae_publishing import publish
from egm_core.steps.sessions import load_sessions, sessionize
from egm_core.steps.simulate import simulate
from egm_core.store.workspace import Workspace


def jurisdiction(sessions: pd.DataFrame, count: int) -> pd.DataFrame:
    """Simulated sessions drawn again with a little noise, and spread over a jurisdiction's machines and cards."""
    random = np.random.default_rng(0)
    many = sessions.sample(count, replace=True, random_state=0, ignore_index=True)
    for name in many[list(FEATURES)].select_dtypes(float):
        many[name] *= random.normal(1, 0.01, count)
    machine, card = pd.Series(random.integers(5_435, size=count)), pd.Series(random.integers(count // 30, size=count))
    return many.assign(
        start=many["start"] + pd.to_timedelta(42 * random.integers(9, size=count), "D"),
        session_id=np.arange(1, count + 1),
        machine_id="SIM-M" + machine.astype(str),
        venue_id="SIM-V" + (machine // 20).astype(str),
        player_id=("SIM-P" + card.astype(str)).where(many["player_id"].notna()),
    )


def run(folder: Path, scale: float) -> list[dict]:
    workspace = Workspace(folder / "workspace")
    ingest(workspace, simulate(folder / "log.parquet", machines=60, days=42).logs)
    sessions = jurisdiction(load_sessions(sessionize(workspace)), int(1_000_000 * scale))
    cluster(workspace, k=7, resamples=0)
    published = publish(workspace)
    model, personae = load_persona_model(published), published_personae(published)
    clusters = model.clusters.assign(sessions)
    groups = {number: number for number in np.unique(clusters)}
    digest = ClusterFigures.of(sessions, clusters, list(FEATURES))

    def plain_profile() -> None:
        member = clusters == 0
        for name in FEATURES:
            own, others = sessions[name][member], sessions[name][~member]
            own.quantile([0.25, 0.5, 0.75]), others.median(), mannwhitneyu(own, others)

    def floor() -> Floor:
        return Floor(sessions.assign(cluster=clusters, released=True), personae, "UTC")

    read, region = floor(), frozenset(f"SIM-V{number}" for number in range(50))
    read.overview(venue := Narrowing(None, "SIM-V1", frozenset(["SIM-V1"])))
    amounts = sessions.assign(
        persona=clusters.astype(str), person=people(sessions["player_id"]), sessions=1,
        hours=sessions["duration"] / 3600, night=0.0, refills=sessions["cash_ins"],
    )  # fmt: skip
    note = f"{len(sessions):,} simulated sessions"
    timings = {
        "Digest, once for each clustering": lambda: ClusterFigures.of(sessions, clusters, list(FEATURES)),
        "Assign to published personae": lambda: model.assign(sessions),
        "Partners' figures, small groups hidden": lambda: overview(sessions, clusters, personae, "UTC"),
        "Blocks for narrowed pages, all at once": lambda: released(sessions, np.ones(len(sessions), bool), "UTC"),
        "The first narrowed page, a month": lambda: floor().overview(Narrowing("2025-03")),
        "Another, a venue": lambda: read.overview(venue),
        "Another, 50 venues": lambda: read.overview(Narrowing(None, "Region", region)),
        "Another, 50 venues in a month": lambda: read.overview(Narrowing("2025-03", "Region", region)),
        "Which personae matter": lambda: impact(amounts, pd.Series(dtype=bool)),
    }
    return [
        {
            "work": "Profiles of all personae from the digest",
            "ours": best_of(3, lambda: profile(digest, groups)),
            "peer": "pandas and SciPy, one persona",
            "peer_seconds": best_of(1, plain_profile),
            "note": note,
        },
        *({"work": work, "ours": best_of(1, function), "note": note} for work, function in timings.items()),
    ]
