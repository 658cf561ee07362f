"""The job that builds the demo, which a page and `egm demo` both start."""

from egm_core.jobs import job as jobs
from egm_core.steps.demo import TOPIC, build_demo
from egm_core.store.workspace import Workspace


def start_building(demo: Workspace) -> jobs.Job:
    """Start it, unless another visitor has."""
    with demo.exclusive("demo-job"):
        job = jobs.latest(demo, TOPIC)
        return job if job and job.status == "running" else jobs.start(demo, TOPIC, "Building the demo", build_demo, {})
