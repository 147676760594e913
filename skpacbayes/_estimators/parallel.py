"""Running many jobs that share large arguments, on threads, processes or a cluster."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from numbers import Integral
from typing import Any, TypeAlias

from joblib import effective_n_jobs
from sklearn.utils.parallel import Parallel, delayed

_ROUNDS_WITH_PROGRESS = 10

Prune: TypeAlias = Callable[[list[Any]], list[Any]]
"""The results so far, less the parts that are no longer needed. One still to come is None."""


def _keep_all(results: list[Any]) -> list[Any]:
    return results


class Workers:
    def __init__(self, n_jobs: int | None = None, verbose: int = 0) -> None:
        if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
            raise ValueError(
                f"n_jobs must be None, a number of workers, or -1 for all cores; got {n_jobs!r}."
            )
        self.n_jobs, self.verbose = n_jobs, verbose

    def map(
        self,
        job: Callable[[Any], Any],
        items: Sequence[Any],
        label: str,
        prefer: str | None = None,
        prune: Prune = _keep_all,
    ) -> list[Any]:
        """`job` of each item, in order. `job` carries the data, which travels once a batch."""
        n_workers = effective_n_jobs(self.n_jobs)
        n_batches = min(n_workers * (_ROUNDS_WITH_PROGRESS if self.verbose else 1), len(items))
        # Data bound into the task is part of Dask's graph and outlives a lost worker. As a plain
        # argument, joblib would scatter it, and it would be lost with the worker that held it.
        run = delayed(partial(_run_batch, job, prune))
        # Even prefer=None would override the user's parallel_config.
        parallel = Parallel(self.n_jobs, batch_size=1, **({"prefer": prefer} if prefer else {}))
        results: list[Any] = [None] * len(items)
        with progress(self.verbose, label, len(items)) as advance:
            for first in range(0, n_batches, n_workers):
                starts = range(first, min(first + n_workers, n_batches))
                batches = parallel(run(_Batch(items[i::n_batches])) for i in starts)
                for i, batch in zip(starts, batches, strict=True):
                    results[i::n_batches] = batch
                    advance(len(batch))
                results, batches, batch = prune(results), None, None
        return results


class _Batch:
    """Hides the size of the items from joblib's scattering."""

    def __init__(self, items: Sequence[Any]) -> None:
        self.items = items


def _run_batch(job: Callable[[Any], Any], prune: Prune, batch: _Batch) -> list[Any]:
    results: list[Any] = []
    for item in batch.items:
        results.append(job(item))
        results = prune(results)
    return results


@contextmanager
def progress(verbose: int, label: str, total: int | None) -> Iterator[Callable[[int], Any]]:
    if not verbose:
        yield lambda steps: None
        return
    try:
        from tqdm.auto import tqdm
    except ImportError as error:
        raise ImportError("verbose needs tqdm. Install it with: pip install tqdm") from error
    with tqdm(total=total, desc=label) as bar:
        yield bar.update
