import pytest

from egm_core.errors import UserError
from egm_core.personae.review import UNTESTED
from egm_core.results.stability import summary_with_stability
from egm_core.steps.clustering import cluster, split_cluster
from egm_core.steps.housekeeping import delete_results
from egm_core.steps.personae_edits import name_persona
from egm_core.steps.personae_publishing import publish, review
from egm_core.steps.stability import cluster_then_test, measure_stability
from egm_core.store import kinds

SLICES = {"algorithm": "kmeans", "k": 14, "resamples": 2}  # so many that some are unstable


def stabilities(workspace, run):
    return {group["cluster"]: group["stability"] for group in summary_with_stability(workspace, run)["groups"]}


@pytest.mark.parametrize(
    "options",
    [
        {"resamples": 2, "seed": 3},
        SLICES,
        {"algorithm": "dbscan", "where": "bets > 10", "sample": 300},
        {"features": "people", "k": 2, "resamples": 2},
    ],
)
def test_stability_that_follows_is_what_the_run_would_have_held(sessionized, options):
    inside, followed = cluster(sessionized, **options), cluster_then_test(sessionized, **options)
    assert followed.summary["resamples"] == 0
    assert summary_with_stability(sessionized, inside) == inside.summary
    later = summary_with_stability(sessionized, followed)
    assert later["resamples"] == inside.summary["resamples"] > 0
    assert later["groups"] == inside.summary["groups"]
    assert sorted(later["notes"]) == sorted(inside.summary["notes"])


def test_a_run_can_be_named_split_and_published_before_its_stability_comes(sessionized):
    splits = []

    def meanwhile(fraction, message, ready=None):
        if ready:
            name_persona(sessionized, cluster=1, name="Early bird")
            splits.append(split_cluster(sessionized, cluster=0, algorithm="kmeans", k=2, resamples=0))
            assert UNTESTED in review(sessionized, run=ready).warnings
            publish(sessionized, run=ready)

    run = cluster_then_test(sessionized, **SLICES, progress=meanwhile)
    own, warnings = stabilities(sessionized, run), review(sessionized, run=run).warnings
    assert UNTESTED not in warnings
    assert sum("has a stability of" in warning for warning in warnings) == sum(v < 0.75 for v in own.values()) > 0
    assert stabilities(sessionized, splits[0]) == {n: own[n] for n in range(1, 14)} | {14: None, 15: None}


def test_an_untested_run_is_tested_once_and_the_test_goes_with_it(sessionized):
    run = cluster_then_test(sessionized, algorithm="kmeans", k=2, resamples=0)
    assert stabilities(sessionized, run) == {0: None, 1: None}
    test = measure_stability(sessionized, resamples=1)
    assert test.description.startswith(f"Run {run.id} over 1 resample: the lowest is")
    with pytest.raises(UserError, match="known already"):
        measure_stability(sessionized)
    assert set(delete_results(sessionized, run)) == {run, test}


def test_one_cluster_has_no_stability_to_test(sessionized):
    cluster_then_test(sessionized, algorithm="kmeans", k=1)
    assert sessionized.latest(kinds.STABILITY) is None
    with pytest.raises(UserError, match="at least two groups"):
        measure_stability(sessionized)
