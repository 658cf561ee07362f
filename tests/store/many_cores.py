"""A waiting worker as on a computer with eight cores, where a library prints as it loads. And a step for it."""

import os

import numpy as np
import scipy.linalg
from threadpoolctl import threadpool_info, threadpool_limits

from egm_core.jobs import worker


def factorise(workspace, *, progress):
    scipy.linalg.lu_factor(np.eye(200) + 1)
    threads = {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}
    progress(1, "Done", drawn=np.random.random(), threads=sorted(threads), parent=os.getppid())


if __name__ == "__main__":
    threadpool_limits(8, "blas")
    print("Loaded\n7", end="", flush=True)
    worker.serve()
