import pandas as pd
import pytest

from egm_core.steps.clustering import cluster
from egm_core.steps.simulate import simulate
from tests.sharing import built_once, copy_of


@built_once
def clustered_template(sample_template, tmp_path_factory):
    template = copy_of(sample_template, tmp_path_factory.mktemp("clustered") / "workspace")
    cluster(template, algorithm="kmeans", k=4, resamples=0)
    return template


@pytest.fixture
def clustered(clustered_template, tmp_path):
    """The sample log in four clusters, with nothing named."""
    return copy_of(clustered_template, tmp_path / "clustered")


@built_once
def next_month(tmp_path_factory):
    """Other play on the sample's floor, five weeks later."""
    log = pd.read_parquet(
        simulate(tmp_path_factory.mktemp("later") / "log.parquet", machines=9, days=7, seed=7).logs[0]
    )
    money = {name: log[name].astype(float) for name in ("amount", "win", "credit")}
    return log.assign(timestamp=log["timestamp"] + pd.Timedelta(days=35), **money)
