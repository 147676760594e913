"""What the classifiers with a Gaussian posterior share."""

from .._data.reproduction import sample_of
from .._data.split import Split
from .._data.tables import Array, Table, take_rows
from .._solvers.gaussian import GaussianRows, GaussianSolution
from .._statistics.margins import rival_margins, winners, wrong_weight
from .base import CertifiedClassifier, Fit


class GaussianClassifier(CertifiedClassifier):
    def decision_function(self, X: Table) -> Array:
        """Each class's score for each row of X; with two classes, the second's lead."""
        scores = self._scores_and_norms(self._check_X(X))[0]
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict(self, X: Table) -> Array:
        """The class with the highest score under the posterior's mean, for each row of X."""
        codes = winners(self._scores_and_norms(self._check_X(X))[0])
        return self.classes_[codes]

    def _scores_and_norms(self, X: Table) -> tuple[Array, Array]:
        """The first two fields of `GaussianRows`, for a checked X."""
        raise NotImplementedError

    def _wrong_weight(self, X: Table, labels: Array) -> Array:
        return wrong_weight(rival_margins(*self._scores_and_norms(X), labels))

    def _score_bound_rows(self, X: Table, labels: Array, split: Split) -> GaussianRows:
        scores, norms = self._scores_and_norms(take_rows(X, split.bound))
        return GaussianRows(scores, norms, labels[split.bound], split.bound_units)

    def _as_fit(self, solution: GaussianSolution, rows: GaussianRows) -> Fit:
        self.kl_ = solution.kl
        return Fit(solution, rows, self.classes_[winners(rows.scores[sample_of(len(rows.labels))])])

    def _predictor(self, claim_name: str) -> str:
        if claim_name == "gibbs":
            return "the Gibbs classifier, which draws new weights from the posterior for each row"
        return f"the fitted {type(self).__name__}, which predicts with the posterior's mean"
