"""Certificates and test errors on the reference suite, beside scikit-learn's baselines."""

import warnings
from functools import cache

import numpy as np
import pandas as pd
from scipy.stats import gmean
from sklearn.base import clone
from sklearn.ensemble import (
    AdaBoostClassifier,
    ExtraTreesClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils.parallel import Parallel, delayed

from skpacbayes import (
    AlignedVoteClassifier,
    CatoniSVC,
    GibbsClassifier,
    MajorityVoteClassifier,
    PBGreedyBoost,
    SetCoveringMachine,
    VacuousBoundWarning,
    certify,
)
from skpacbayes.voters import CrossFitted, HeldOut, Portfolio, Stumps
from .datasets import NAMES, REFERENCE, SEEDS, TWO_CLASS, split
from .report import run_sections

# The test error of the MinCq authors' code at seed 0, with 10 stumps a feature and μ = 0.01.
MINCQ = {"wdbc": 0.070, "australian": 0.109, "spambase": 0.133, "magic": 0.179}


def scaled(model):
    return make_pipeline(StandardScaler(), model)


COMMITTEE = [
    ("forest", RandomForestClassifier()),
    ("extra", ExtraTreesClassifier()),
    ("boosting", HistGradientBoostingClassifier()),
    ("svc", scaled(SVC(C=10))),
    ("logistic", scaled(LogisticRegression(max_iter=1000))),
    ("neighbours", scaled(KNeighborsClassifier(3))),
]
MODELS = {
    "forest": RandomForestClassifier(),
    "boosting": HistGradientBoostingClassifier(early_stopping=False),
    "logistic": scaled(LogisticRegression(max_iter=1000)),
    "SVC": scaled(SVC()),
    "Gibbs": GibbsClassifier(),
    "vote": MajorityVoteClassifier(),
    "tandem vote": MajorityVoteClassifier(objective="tandem", bound="tandem"),
    "learned vote": MajorityVoteClassifier(prior="learned"),
    "committee": MajorityVoteClassifier(HeldOut(COMMITTEE), voting="soft"),
    "portfolio": MajorityVoteClassifier(Portfolio(), prior="learned", voting="soft"),
    "cross-fitted": MajorityVoteClassifier(CrossFitted()),
    "AdaBoost": AdaBoostClassifier(n_estimators=100),
    "textbook": PBGreedyBoost("exponential", prior="zero", max_depth=1, C=0.1),
    "rounded": PBGreedyBoost("exponential", prior="zero", max_depth=1, C=0.1, objective="points"),
    "machine": SetCoveringMachine(),
    "aligned": AlignedVoteClassifier(),
    "boost": PBGreedyBoost(),
    "linear": CatoniSVC(),
    "linear margin": CatoniSVC(bound="margin"),
    "rbf": CatoniSVC(kernel="rbf"),
    "scorecard": PBGreedyBoost(prior="zero", max_depth=1),
    "MinCq": AlignedVoteClassifier(Stumps(10), mean_margin=0.01),
    "Gibbs learned": GibbsClassifier(prior="learned"),
    **{
        f"stumps {prior}": GibbsClassifier(Stumps(), prior=prior)
        for prior in ("uniform", "learned", "boltzmann")
    },
    **{f"linear {prior}": CatoniSVC(prior=prior) for prior in ("zero", "expectation")},
}
TWO_CLASS_MODELS = (
    "aligned",
    "scorecard",
    "MinCq",
    "linear expectation",
    "AdaBoost",
    "textbook",
    "rounded",
    "machine",
)


def fit_and_test(label, name, seed):
    warnings.simplefilter("ignore", VacuousBoundWarning)
    warnings.filterwarnings("ignore", "Many rows repeat")
    X, X_test, y, y_test = split(name, seed)
    model = clone(MODELS[label])
    model.set_params(**{key: seed for key in model.get_params() if key.endswith("random_state")})
    figures = {"error": 1 - model.fit(X, y).score(X_test, y_test)}
    if hasattr(model, "bound_"):
        gibbs = model.certificates_.get("gibbs", model.certificate_).value
        rounds = getattr(model, "n_rounds_", np.nan)
        return figures | {"bound": model.bound_, "gibbs": gibbs, "rounds": rounds}
    if label == "SVC":  # the one baseline whose hold-out bound is not among the reference figures
        X, X_held, y, y_held = train_test_split(X, y, test_size=0.3, random_state=seed)
        figures["bound"] = certify(model.fit(X, y), X_held, y_held).value
    return figures


@cache
def results(label, seeds=SEEDS):
    """A row for each data set, averaged over the seeds."""
    names = TWO_CLASS if label in TWO_CLASS_MODELS else NAMES
    jobs = [(name, seed) for name in names for seed in seeds]
    runs = Parallel(-1)(delayed(fit_and_test)(label, *job) for job in jobs)
    return pd.DataFrame(runs, [name for name, _ in jobs]).groupby(level=0, sort=False).mean()


def by_data_set(columns, names=NAMES):
    table = pd.DataFrame(columns).reindex(names)
    table.loc["**mean**"] = table.mean(skipna=False)
    return ["data set", *table], table.reset_index().to_numpy().tolist()


def summary(wanted):
    def row(title, label, reference, baseline):
        if not wanted(title):
            return None
        ours = results(label)
        peers = results("SVC")["bound"] if reference == "SVC" else REFERENCE[reference]
        ratio = gmean(ours["bound"] / peers[ours.index])
        theirs = results(baseline)["error"][ours.index].mean()
        against = f"**{ratio:.2f}** × {meanings[reference]}"
        return (
            title,
            ours["bound"].mean(),
            against,
            ours["error"].mean(),
            f"{theirs:.4f} {baseline}",
        )

    meanings = {
        "holdout_bound": "hold-out",
        "logistic_holdout_bound": "logistic hold-out",
        "SVC": "SVC hold-out",
        "peer_vote_bound": "peer's best",
        "peer_tandem_bound": "peer's tandem",
        "peer_gibbs_bound": "peer's Gibbs",
    }
    vote = "`MajorityVoteClassifier`"
    rows = [
        row(f"{vote}, portfolio", "portfolio", "holdout_bound", "forest"),
        row("`PBGreedyBoost`", "boost", "holdout_bound", "boosting"),
        row(f"{vote}, committee", "committee", "holdout_bound", "forest"),
        row(f"{vote}, learned prior", "learned vote", "holdout_bound", "forest"),
        row("`CatoniSVC`", "linear", "logistic_holdout_bound", "logistic"),
        row("`CatoniSVC`, margin bound", "linear margin", "logistic_holdout_bound", "logistic"),
        row("`CatoniSVC`, RBF", "rbf", "SVC", "SVC"),
        row(f"{vote}, cross-fitted", "cross-fitted", "peer_vote_bound", "forest"),
        row(vote, "vote", "peer_vote_bound", "forest"),
        row(f"{vote}, tandem", "tandem vote", "peer_tandem_bound", "forest"),
        row("`AlignedVoteClassifier`, two-class sets", "aligned", "peer_vote_bound", "forest"),
        row("`GibbsClassifier`", "Gibbs", "peer_gibbs_bound", "forest"),
        row("`PBGreedyBoost`, 100 stumps, two-class sets", "textbook", "holdout_bound", "AdaBoost"),
        row(
            "`PBGreedyBoost`, those rounded, two-class sets", "rounded", "holdout_bound", "AdaBoost"
        ),
        row("`PBGreedyBoost`, scorecard, two-class sets", "scorecard", "holdout_bound", "AdaBoost"),
        row("`SetCoveringMachine`, two-class sets", "machine", "holdout_bound", "AdaBoost"),
    ]
    header = ["model", "certificate", "ratio", "test error", "baseline's error"]
    yield "summary", header, list(filter(None, rows))


def data_sets():
    labels = "portfolio", "boost", "linear", "rbf", "cross-fitted", "vote", "Gibbs"
    certificates = {label: results(label)["bound"] for label in labels}
    yield "certificates", *by_data_set({"hold-out": REFERENCE["holdout_bound"]} | certificates)
    labels = "forest", "boosting", "logistic", "SVC", *labels
    yield "errors", *by_data_set({label: results(label)["error"] for label in labels})


def stumps():
    listed = results("scorecard")
    columns = {
        "default: rounds": results("boost")["rounds"].map("{:.1f}".format),
        "scorecard: rules": listed["rounds"].map("{:.1f}".format),
        "certificate": listed["bound"],
        "test error": listed["error"],
    }
    rows = pd.DataFrame(columns).reindex(NAMES).reset_index().to_numpy().tolist()
    means = ["**mean**", "", "", listed["bound"].mean(), listed["error"].mean()]
    yield "rounds", ["data set", *columns], [*rows, means]
    errors = {"`AlignedVoteClassifier`": results("MinCq", (0,))["error"], "MinCq": pd.Series(MINCQ)}
    yield "mincq", *by_data_set(errors, list(MINCQ))


def priors():
    labels = {"trees uniform": "Gibbs", "trees learned": "Gibbs learned"}
    labels |= {label: label for label in MODELS if label.startswith("stumps ")}
    labels |= {"linear zero": "linear zero", "linear expectation": "linear expectation"}
    labels |= {"linear learned": "linear"}
    yield (
        "priors",
        *by_data_set({title: results(label)["gibbs"] for title, label in labels.items()}),
    )


if __name__ == "__main__":
    run_sections(
        {"summary": summary, "data-sets": data_sets, "stumps": stumps, "priors": priors}, __doc__
    )
