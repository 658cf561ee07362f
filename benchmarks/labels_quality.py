"""The table of docs/accuracy.md: `python -m benchmarks.labels_quality`. The labels are scripted.

The method was chosen on floors with the seeds 101 to 103, which are not used here.
"""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import pandas as pd
from sklearn.metrics import adjusted_rand_score as ari

import egm_core as egm
from benchmarks.clustering_quality import SEEDS, spread
from benchmarks.labels_scripted import label_by_script, styles_of

OVERLAPS, WRONG = (1.0, 0.6, 0.3), 0.1


def scores(folder: Path, overlap: float, seed: int, count: int) -> dict[str, float]:
    """Against the true styles of the sessions that the script did not label."""
    simulated = egm.simulate(folder / "log.parquet", machines=150, overlap=overlap, seed=seed)
    egm.ingest(clustered := egm.Workspace(folder / "clustered"), simulated.logs)
    egm.sessionize(clustered)
    clusters, styles = egm.load_labels(egm.cluster(clustered, resamples=0)), styles_of(clustered, simulated.truth)
    found = {"Clustering": ari(styles.fillna(""), clusters["cluster"])}
    for name, wrong in (("Learned", 0), ("Learned, 10% wrong", WRONG)):
        workspace = egm.Workspace(shutil.copytree(clustered.path, folder / f"wrong-{wrong}"))
        label_by_script(workspace, styles, count, wrong, seed)
        lesson, unseen = egm.lesson_of(egm.learn_personae(workspace)), styles.dropna()
        unseen = unseen.drop(egm.labels_table(workspace)["session_id"], errors="ignore")
        personae = egm.session_personae(workspace).labels.set_index("session_id")["persona"][unseen.index]
        found[name] = ari(unseen, personae)
        if not wrong:
            found |= {
                "Accuracy shown": lesson.summary["accuracy"]["value"],
                "True accuracy": (personae == unseen).mean(),
            }
    return found


@click.command()
@click.option("--count", default=300, help="How many sessions the script labels.")
def main(count: int) -> None:
    for overlap in OVERLAPS:
        rows = []
        for seed in SEEDS:
            with TemporaryDirectory() as folder:
                rows.append(scores(Path(folder), overlap, seed, count))
        table = pd.DataFrame(rows)
        if overlap == OVERLAPS[0]:
            click.echo(f"| Overlap | {' | '.join(table.columns)} |\n{'| --- ' * (table.shape[1] + 1)}|")
        click.echo(f"| {overlap:g} | {' | '.join(spread(table[name].tolist()) for name in table)} |")


if __name__ == "__main__":
    main()
