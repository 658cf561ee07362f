"""Session boundaries against the simulated floor's truth: `python -m benchmarks.sessions_truth`."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from egm_core.results.ledger import current_ledger, layers_of
from egm_core.sessions.checking import Visits
from egm_core.sessions.outline import outline, session_of_stretch
from egm_core.sessions.rule import SessionRule
from egm_core.simulation.truth import read_truth
from egm_core.steps import tuning
from egm_core.steps.ingest import ingest
from egm_core.steps.simulate import simulate
from egm_core.store.workspace import Workspace


def main(folder: Path) -> None:
    made = simulate(folder / "log.parquet", machines=200, days=14, seed=7)
    log = pd.read_parquet(made.logs[0])
    truth = read_truth(made.truth).sort_values(["machine_id", "start"], kind="stable")
    # A machine's rows are its true sessions one after another. As cards, they cut the stretches there too.
    by_machine = log.sort_values("machine_id", kind="stable", key=lambda ids: ids.astype(str))
    true_visits = by_machine.assign(player_id=np.repeat(np.arange(len(truth)), truth["rows"]).astype(str))
    spaces = {}
    for name, rows in {"cards": log, "gaps": log.drop(columns="player_id"), "truth": true_visits}.items():
        rows.to_parquet(folder / f"{name}.parquet", index=False)
        spaces[name] = Workspace(folder / name)
        ingest(spaces[name], [folder / f"{name}.parquet"])

    stretches = layers_of(current_ledger(spaces["truth"]), "stretches").columns()
    visits, carded = Visits(stretches, stretches["player_id"], absence=np.inf), tuning.survey(spaces["cards"])
    by_cards = carded.grid.set_index(["idle_seconds", "min_credit"])
    pairs = {"Defaults": (180.0, 1.0)}
    for name, best in {"cards": carded.suggestion, "gaps": tuning.survey(spaces["gaps"]).suggestion}.items():
        pairs[f"Suggested from the {name}"] = (best.idle_seconds, best.min_credit)
    print(f"{len(truth):,} true sessions")
    for name, (idle, credit) in pairs.items():
        sessions = outline(stretches, SessionRule.for_log(True, idle_seconds=idle, min_credit=credit))
        score = visits.score(session_of_stretch(sessions, len(stretches["lane"])))
        seen = by_cards.loc[(idle, credit)]
        print(
            f"| {name} | {idle:g} s, {credit:.2f} | {score['precision']:.3f} | {score['recall']:.3f} "
            f"| {score['merged']:,} | {score['split']:,} | {seen['precision']:.3f}, {seen['recall']:.3f} |"
        )


if __name__ == "__main__":
    with TemporaryDirectory() as temporary:
        main(Path(temporary))
