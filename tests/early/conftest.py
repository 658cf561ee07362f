import pandas as pd
import pytest

from egm_core.steps.clustering import cluster
from egm_core.steps.sessions import current_sessions, load_sessions, session_rows
from tests.sharing import built_once, copy_of
from tests.support import SAMPLE_LOG, egm


@built_once
def clustered_template(sample_template, tmp_path_factory):
    template = copy_of(sample_template, tmp_path_factory.mktemp("early") / "clustered")
    cluster(template, algorithm="kmeans", k=3, resamples=0)
    return template


@pytest.fixture
def clustered(clustered_template, tmp_path):
    return copy_of(clustered_template, tmp_path / "clustered")


@built_once
def trained(clustered_template, tmp_path_factory):
    """The sample log with a forest and a network, both stored. Do not write to it."""
    template = copy_of(clustered_template, tmp_path_factory.mktemp("early") / "trained")
    options = ["--transactions", 10, "--transactions", 40]
    egm(template, "train", "--model", "mclstm-plus", "--epochs", 20, *options)
    egm(template, "train", "--model", "forest", *options)
    return template


@built_once
def sample_rows(sample_template):
    """The first 60 rows of 80 sessions."""
    sessions = current_sessions(sample_template)
    return session_rows(sample_template, sessions, load_sessions(sessions, [])["session_id"][:80], first=60, cents=True)


@pytest.fixture(scope="session")
def small_log():
    """The sample log's first rows, as text."""
    return pd.read_csv(SAMPLE_LOG, dtype=str, nrows=5_000)
