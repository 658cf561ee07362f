import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.metrics import f1_score

from egm_core.early import findings
from egm_core.early.evaluation import Examiner
from egm_core.early.fitting import Cost, finish_fit, fit_blend
from egm_core.early.models import CLASSIC, check_models
from egm_core.early.split import TEST, VALIDATION
from egm_core.results.classifiers import load_details, load_scorer, unseen_sessions
from egm_core.steps.classify import replay
from egm_core.steps.sessions import current_sessions, session_rows
from egm_core.store import kinds
from tests.early.test_live import assert_live_equals_batch
from tests.sharing import built_once, copy_of
from tests.support import ROOT, egm


@built_once
def blended(clustered_template, tmp_path_factory):
    workspace = copy_of(clustered_template, tmp_path_factory.mktemp("early") / "blended")
    egm(workspace, "train", "--model", "blend", "--epochs", 10, "--transactions", 17)
    return workspace


def test_a_blend_brings_its_members_and_is_no_default():
    assert check_models("blend") == ["forest", "mclstm-plus", "blend"]
    assert check_models(None) == list(CLASSIC) == ["knn", "tree", "forest", "perceptron"]


@pytest.mark.parametrize("weight", [0.0, 0.3, 1.0])
def test_the_planted_weight_is_found_on_validation_sessions_alone(weight):
    random = np.random.default_rng(0)
    classic, network = random.normal(0, 2, (2, 4_000, 3))
    noise = random.gumbel(size=classic.shape)
    labels = {
        part: (w * network + (1 - w) * classic + noise).argmax(1) for part, w in ((VALIDATION, weight), (TEST, 0.6))
    }
    data = SimpleNamespace(labels=labels, classes=3, lengths=lambda part: np.full(4_000, 99))
    fits = (finish_fit(data, 40, {}, {}, Cost(1, 1, 1), dict.fromkeys(labels, scores)) for scores in (classic, network))
    assert fit_blend(data, 40, *fits).settings == {"network_weight": weight}


def test_the_stored_blend_is_the_one_that_was_measured(blended):
    result = blended.get(kinds.CLASSIFIERS)
    scorer, test, details = load_scorer(result, "blend"), unseen_sessions(result), load_details(result)
    test = test[test["transactions"] > 17]
    rows = session_rows(blended, current_sessions(blended), test["session_id"], cents=True)
    assert scorer.checks == [5, 10, 15, 17]
    assert any(0 < scorer.arrays[f"{check}/network_weight"] < 1 for check in scorer.checks)
    right = scorer.probabilities(rows, scorer.checks).argmax(2) == test[["label"]].to_numpy()
    assert [point["accuracy"] for point in details["deciding"]["blend"]["in_play"]["fixed"]] == right.mean(0).tolist()
    assert replay(blended, result, scorer, test["session_id"].iloc[0]).probabilities.index.tolist() == scorer.checks
    assert [row["model"] for row in result.summary["against_forest"]] == ["mclstm-plus", "blend"]
    assert details["reliance"]["blend"]["members"]["MCLSTM+"] == scorer.arrays["17/network_weight"]


def test_a_blend_answers_live_as_in_batch(blended, small_log, tmp_path):
    small_log.to_csv(tmp_path / "log.csv", index=False)
    batch, _ = assert_live_equals_batch(blended, tmp_path / "log.csv", "machine_id", model="blend", confidence=0.6)
    assert batch.summary["model"] == "blend"


def test_scoring_with_a_blend_needs_no_tensorflow(blended):
    script = (
        "import sys; from egm_core.results import classifiers; from egm_core.steps.classify import replay\n"
        "from egm_core.store.workspace import Workspace\n"
        "workspace = Workspace(sys.argv[1]); run = workspace.get('classifiers')\n"
        "longest = classifiers.unseen_sessions(run).nlargest(1, 'transactions')['session_id'].item()\n"
        "assert len(replay(workspace, run, classifiers.load_scorer(run, 'blend'), longest).probabilities)\n"
        "assert not {'tensorflow', 'keras'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, blended.path], check=True, cwd=ROOT)


def test_a_persona_that_is_hardly_ever_in_play_is_pointed_out():
    truth = np.repeat([0, 1, 2, 2], [60, 20, 3, 50])
    answers = np.repeat([0, 1, 0, 2], [50, 30, 3, 50])
    examiner = Examiner.__new__(Examiner)
    examiner.truth, examiner.data = truth, SimpleNamespace(classes=3, in_play=lambda part, count: np.arange(133) < 83)
    found = examiner.scarce(SimpleNamespace(answers={TEST: answers}), 40)
    assert found["macro_f1"] == pytest.approx(f1_score(truth[:83], answers[:83], labels=[0, 1], average="macro"))
    assert findings.scarce({"scarce": found, "recommended": "blend"}) == [
        "One persona has only 3 test sessions in play after 40 transactions. Macro F1 counts every persona alike; "
        "over the other 2, Blend scores 0.84."
    ]
    assert findings.scarce({"recommended": "forest"}) == []
    examiner.data.in_play = lambda part, count: np.arange(133) < {20: 133, 40: 83, 60: 80, 80: 62, 100: 10}[count]
    assert (counts := examiner.scarce_counts([20, 40, 60, 80, 100])) == [40, 80]
    assert findings.unsteady({"scarce_counts": counts})[0].startswith("After 40 and 80 transactions, some persona")
