"""The tests run a process to a core, where a numeric library's own threads would only spin as they wait for one."""

import os

# Here, since each is read once, as its library is imported. The commands that tests start inherit them.
if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
