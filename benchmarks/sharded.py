"""A report on up to a hundred million stored predictions, from Parquet on a local cluster."""

import os
import signal
import time
from pathlib import Path
from resource import RUSAGE_SELF, getrusage
from tempfile import TemporaryDirectory
from threading import Timer

import dask.dataframe as dd
import numpy as np
import pandas as pd
from distributed import Client, LocalCluster

from skpacbayes import prediction_report
from .report import run_sections

ROWS_A_FILE = 1_000_000


def write_file(path, seed):
    rng = np.random.default_rng(seed)
    y = rng.random(ROWS_A_FILE) < 0.1
    scores = (rng.normal(size=ROWS_A_FILE) + 2 * y).astype(np.float32)
    pd.DataFrame({"y": y, "predicted": scores > 1.5, "score": scores}).to_parquet(path)


def timed_report(files, kill_after=None):
    """On a new cluster: the report, its seconds, and a worker's peak MB (as Linux counts it)."""
    settings = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, **settings) as cluster, Client(cluster) as client:
        frame, start = dd.read_parquet(files), time.perf_counter()
        workers = set(client.run(os.getpid).values())
        if kill_after:
            Timer(kill_after, os.kill, (min(workers), signal.SIGKILL)).start()
        report = prediction_report(frame["y"], frame["predicted"], y_score=frame["score"])
        seconds = time.perf_counter() - start
        assert (set(client.run(os.getpid).values()) != workers) == bool(kill_after)
        peaks = client.run(lambda: getrusage(RUSAGE_SELF).ru_maxrss / 1000)
    return report, seconds, max(peaks.values())


def sharded():
    with TemporaryDirectory() as folder:
        files = [str(Path(folder, f"{i}.parquet")) for i in range(100)]
        for seed, path in enumerate(files):
            write_file(path, seed)
        runs = {"10 million": timed_report(files[:10]), "100 million": timed_report(files)}
        whole, seconds, _ = runs["100 million"]
        runs["those, with a worker killed"] = timed_report(files, kill_after=0.6 * seconds)
        assert runs["those, with a worker killed"][0].certificates == whole.certificates
        frame = pd.concat(map(pd.read_parquet, files[:10]))
    exact = prediction_report(frame["y"], frame["predicted"], y_score=frame["score"])
    rows = [
        [title, f"{seconds:.0f} s", f"{peak:.0f} MB", *shown(report)]
        for title, (report, seconds, peak) in runs.items()
    ]
    rows.insert(0, ["10 million, in memory", "", "", *shown(exact)])
    yield "sharded", ["rows", "time", "a worker's peak", "recall at least", "AUC at least"], rows


def shown(report):
    return [f"{report[name].value:.6f}" for name in ("recall", "roc_auc")]


if __name__ == "__main__":
    run_sections({"sharded": sharded}, __doc__)
