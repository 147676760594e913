"""What the estimators share that put a threshold on another classifier's scores."""

from functools import partial
from typing import Any

import numpy as np

from skpacbayes._data.split import PriorNeed, Split, draw_seed
from skpacbayes._data.tables import Array, Table, bytes_per_row, row_blocks, take_rows
from skpacbayes._guards.reproduction import sample_of
from skpacbayes._metrics.answers import Scores, answers_of
from .base import WrappingClassifier
from .sweep import ScoredSample, wobble_of

_FOLDS = 5
_ENOUGH_OF_EACH_KIND = 2000
_LARGEST_SCORE = 1e300


class ScoringClassifier(WrappingClassifier):
    def _prior_need(self) -> PriorNeed:
        if self._is_frozen():
            return PriorNeed("to fix the thresholds to try", lambda n: -(-n // 4))
        return super()._prior_need()

    def _fit_estimator(self, X: Table, labels: Array, split: Split, seed: int) -> None:
        model = self._part("estimator")
        if not (hasattr(model, "predict_proba") or hasattr(model, "decision_function")):
            raise ValueError(
                f"estimator must be a classifier with predict_proba or decision_function; got "
                f"{model!r}."
            )
        super()._fit_estimator(X, labels, split, seed)

    def _scoring_model(self) -> Any:
        return self.estimator_

    def _score(self, model: Any, X: Table) -> Array:
        """The score that gets a threshold."""
        raise NotImplementedError

    def _should_pass(self, model: Any, X: Table, labels: Array) -> Array:
        """Whether each row is one that should reach the threshold."""
        raise NotImplementedError

    def _sample(self, model: Any, X: Table, labels: Array) -> tuple[Array, Array]:
        return self._score(model, X), self._should_pass(model, X, labels)

    def _wobble(self, X: Table, scores: Array, rows: Array) -> float:
        return wobble_of(partial(self._score, self.estimator_), X, rows, scores)

    def _bound_sample(self, X: Table, labels: Array, split: Split) -> ScoredSample:
        rows = take_rows(X, split.bound), labels[split.bound]
        return ScoredSample(*self._sample(self.estimator_, *rows), split.bound_units)

    def _prior_sample(
        self, X: Table, labels: Array, split: Split, rng: np.random.Generator
    ) -> ScoredSample:
        """The prior rows, each scored by a model that did not see it."""
        prior, seen, found = split.prior, [], []
        folds = split.folds_within_prior(_FOLDS, rng)
        few = take_rows(X, prior[sample_of(len(prior))])
        wobble = self._wobble(few, self._score(self.estimator_, few), sample_of(few.shape[0], 67))
        if self._is_frozen() or len(folds) < 2:
            scored = self._sample(self.estimator_, take_rows(X, prior), labels[prior])
            return ScoredSample(*scored, split.units.subset(prior), wobble)
        for fold in folds:
            model = self._fitted_on(X, labels, split.units, prior[fold.prior], draw_seed(rng))
            seen.append(prior[fold.bound])
            found.append(self._sample(model, take_rows(X, seen[-1]), labels[seen[-1]]))
            scores, is_positive = map(np.concatenate, zip(*found, strict=True))
            if np.bincount(is_positive, minlength=2).min() >= _ENOUGH_OF_EACH_KIND:
                break
        return ScoredSample(scores, is_positive, split.units.subset(np.concatenate(seen)), wobble)

    def _scores_of(self, model: Any, X: Table) -> tuple[Scores, bool]:
        """Its probabilities if it has them, and whether it has."""
        are_probabilities = hasattr(model, "predict_proba")
        blocks = (take_rows(X, rows) for rows in row_blocks(X.shape[0], 2 * bytes_per_row(X)))
        answers = (answers_of(model, rows) for rows in blocks)
        scores = [each.probabilities if are_probabilities else each.scores for each in answers]
        table = np.vstack([each.table for each in scores]).clip(-_LARGEST_SCORE, _LARGEST_SCORE)
        return scores[0]._replace(table=table), are_probabilities
