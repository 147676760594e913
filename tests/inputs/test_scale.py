"""Memory, limits, parallel work and interrupts. Times belong to the benchmarks."""

import os
import sys
import tracemalloc
import weakref

import joblib
import numpy as np
import pytest
from distributed import Client, LocalCluster
from distributed.comm.tcp import TCP
from scipy import sparse
from sklearn import config_context
from sklearn.base import clone
from sklearn.naive_bayes import GaussianNB

from skpacbayes import (
    AlignedVoteClassifier,
    BoundSearchCV,
    CatoniSVC,
    GibbsClassifier,
    MajorityVoteClassifier,
    compare,
)
from skpacbayes.voters import Bagged, Precomputed, Stumps

from ..samples import blobs, make, vote_table

X, Y = blobs(2000)


def peak_megabytes(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1] / 2**20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("name", ["gibbs", "vote", "vote-held-out", "aligned"])
def test_n_jobs_changes_nothing(name):
    one, two = (make(name, n_jobs=n_jobs).fit(X, Y) for n_jobs in (None, 2))
    assert one.certificates_ == two.certificates_
    assert np.array_equal(one.predict(X), two.predict(X))


@pytest.mark.parametrize("name", ["gibbs", "vote-held-out", "vote-stumps", "svc-zero", "boost"])
def test_working_memory_changes_nothing(name):
    whole = make(name).fit(X[:500], Y[:500])
    with config_context(working_memory=0.01):
        blocked = make(name).fit(X[:500], Y[:500])
        assert np.array_equal(blocked.predict(X), whole.predict(X))
    assert blocked.bound_ == pytest.approx(whole.bound_, rel=1e-5)


def test_a_read_only_mapped_table_is_not_copied(tmp_path):
    votes, y = vote_table(100_000, [0.7] * 400)
    np.save(tmp_path / "votes.npy", votes)
    mapped, model = (
        np.load(tmp_path / "votes.npy", mmap_mode="r"),
        MajorityVoteClassifier(Precomputed()),
    )
    with config_context(working_memory=2):
        assert peak_megabytes(lambda: model.fit(mapped, y).predict(mapped)) < votes.nbytes / 2**20


@pytest.mark.parametrize("name", ["vote", "svc", "boost", "boost-stumps"])
def test_predictions_keep_to_working_memory(name):
    model, (many, _) = make(name).fit(*blobs(width=100)), blobs(40_000, width=100)
    with config_context(working_memory=1):
        assert peak_megabytes(lambda: model.predict(many)) < many.nbytes / 2**20 / 5


def test_sparse_features_stay_sparse_and_kernels_need_no_square():
    wide = sparse.random(2000, 20_000, 0.001, "csr", random_state=np.random.default_rng(0))
    assert peak_megabytes(lambda: CatoniSVC().fit(wide, Y)) < 30
    assert peak_megabytes(lambda: CatoniSVC(kernel="rbf", n_components=30).fit(*blobs(20_000))) < 60


@pytest.mark.parametrize("kind", [GibbsClassifier, MajorityVoteClassifier, AlignedVoteClassifier])
def test_many_voters_need_no_table_of_pairs(kind):
    model = kind(Stumps(), random_state=0)
    assert peak_megabytes(lambda: model.fit(*blobs(200, width=600))) < 40
    assert len(model.voters_) == 12_000 and model.certificate_.verify()


def test_a_search_keeps_only_its_best_model(monkeypatch):
    alive, counts, fit = weakref.WeakSet(), [], CatoniSVC._fit

    def counted(model, *arguments):
        alive.add(model)
        counts.append(len(alive))
        return fit(model, *arguments)

    monkeypatch.setattr(CatoniSVC, "_fit", counted)
    search = BoundSearchCV(CatoniSVC(), {"random_state": range(6)}).fit(X, Y)
    assert max(counts) == 2
    assert search.best_estimator_.random_state == search.cv_results_["bound"].argmin()


@pytest.mark.parametrize(
    ("voters", "width", "advice"),
    [
        (Bagged(n_estimators=10**9), 2, "5,000 voters.*n_estimators"),
        (Precomputed(), 10**6 + 1, "1,000,000.*columns"),
        (Stumps(), 2**20, "1,000,000.*n_thresholds"),
    ],
)
def test_too_many_voters_are_refused_before_allocating(voters, width, advice):
    X, y = np.zeros((4, width), np.int8), [0, 1, 0, 1]

    def fit():
        with pytest.raises(ValueError, match=f"limit is {advice}"):
            MajorityVoteClassifier(voters).fit(X, y)

    assert peak_megabytes(fit) < 10


@pytest.mark.parametrize(
    "model", [make("vote"), make("svc"), make("boost"), BoundSearchCV(make("svc"), {})]
)
def test_progress_is_shown_and_changes_nothing(model, capsys, monkeypatch):
    quiet = clone(model).fit(X, Y).bound_
    assert capsys.readouterr().err == ""
    assert model.set_params(verbose=1).fit(X, Y).bound_ == quiet
    assert "it" in capsys.readouterr().err
    monkeypatch.setitem(sys.modules, "tqdm.auto", None)
    with pytest.raises(ImportError, match="pip install tqdm"):
        model.fit(X, Y)


@pytest.mark.parametrize("model", [make("vote"), make("boost"), BoundSearchCV(make("svc"), {})])
def test_an_interrupt_leaves_no_certificate(model, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    model.fit(X, Y)
    monkeypatch.setattr("skpacbayes._estimators.base.CertifiedClassifier._publish", interrupt)
    with pytest.raises(KeyboardInterrupt):
        model.fit(X, Y)
    assert not hasattr(model, "bound_")
    assert not hasattr(model, "certificates_")


class Mortal(GaussianNB):
    """Notes which process fits it. The fifth fit of all ends its own worker, once."""

    def __init__(self, folder=None):
        super().__init__()
        self.folder = folder

    def fit(self, X, y):
        if self.folder is not None:
            with (self.folder / "pids").open("a") as log:
                log.write(f"{os.getpid()}\n")
            if len((self.folder / "pids").read_text().split()) >= 5:
                try:
                    (self.folder / "lost").touch(exist_ok=False)
                    os._exit(1)
                except FileExistsError:
                    pass
        return super().fit(X, y)


@pytest.fixture(scope="module")
def client():
    settings = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, processes=True, **settings) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.mark.xdist_group("dask")
class TestOnACluster:
    def test_results_are_identical_and_x_travels_once_a_worker(self, client, monkeypatch):
        X, y = blobs(4000, width=100)
        model = make("vote", voters__n_estimators=40, voters__estimator__max_depth=2)
        search = BoundSearchCV(make("gibbs-learned"), {"voters__n_thresholds": [1, 2, 3]})

        def work():
            runs = compare({"svc": CatoniSVC()}, X[:300], y[:300], random_state=0).runs
            return clone(search).fit(X, y).certificate_, [run[:5] for run in runs]

        sent, write = [], TCP.write

        async def counted(*args, **kwargs):
            sent.append(await write(*args, **kwargs))
            return sent[-1]

        with joblib.parallel_config(backend="dask"):
            remote_work = work()
            monkeypatch.setattr(TCP, "write", counted)
            remote = clone(model).fit(X, y)
        # The scheduler runs in this process, so each of the two copies is seen on both its legs.
        assert X.nbytes < sum(sent) < 5 * X.nbytes
        assert remote.certificates_ == model.fit(X, y).certificates_
        assert remote_work == work()

    def test_a_lost_worker_changes_nothing(self, client, tmp_path):
        serial = make("vote", voters__estimator=Mortal()).fit(X, Y)
        with joblib.parallel_config(backend="dask"):
            remote = make("vote", voters__estimator=Mortal(tmp_path)).fit(X, Y)
        assert (tmp_path / "lost").exists()
        assert str(os.getpid()) not in (tmp_path / "pids").read_text().split()
        assert remote.certificates_ == serial.certificates_
