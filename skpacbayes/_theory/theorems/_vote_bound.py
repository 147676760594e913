"""Bounds on a majority vote: the public base class, and the claims of all that apply."""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, NamedTuple

from skpacbayes._data.parameters import Upgradable
from skpacbayes._theory.moments import Moments
from ._inequality import USUAL_INEQUALITY, inequality_named
from ._theorem import THEOREMS, Claim, Theorem
from .user_defined import UserDefined, remember

_STEP = 1e-6
_LISTED_FIRST = ("factor2", "tandem", "c_bound", "c_bound_joint")


class Slopes(NamedTuple):
    """A vote bound's `value`, and its partial derivatives in the `Moments` and the KL term."""

    value: float
    risk: float = 0.0
    joint_error: float = 0.0
    disagreement: float = 0.0
    kl: float = 0.0


class VoteBound(Upgradable):
    """Base class for your own bound on the error of a majority vote: implement `value`.

    An instance goes wherever `objective` or `bound` takes a name, and its certificate appears in
    ``certificates_`` under `name`. The certificate says that the theorem is yours, and is true only
    if your theorem is.

    As in scikit-learn, ``__init__`` stores its arguments unchanged. They go into the certificate,
    so they must be numbers, text, None or lists of these.

    Attributes
    ----------
    name : str
        By default, the name of the class.
    uses_unlabeled : bool, default=False
        Whether the rows of ``X_unlabeled`` may add to those that measure the disagreement.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.datasets import load_iris
    >>> from skpacbayes import MajorityVoteClassifier, bounds
    >>> class TextbookTandem(VoteBound):
    ...     def value(self, moments, kl, nats):
    ...         n = moments.n_pairs
    ...         radius = (2 * kl + nats + np.log(2 * np.sqrt(n))) / n
    ...         return 4 * bounds.kl_upper(moments.joint_error, radius)
    >>> vote = MajorityVoteClassifier(objective=TextbookTandem(), bound=TextbookTandem())
    >>> vote.fit(*load_iris(return_X_y=True)).certificate_.theorem
    'user_defined'
    """

    name: str
    uses_unlabeled: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "name" not in vars(cls):
            cls.name = cls.__name__
        remember(cls)

    def value(self, moments: Moments, kl: float, nats: float) -> float:
        """An upper bound on the vote's error rate, for all posteriors at once.

        Parameters
        ----------
        moments : Moments
            The posterior's empirical moments, and the rows behind them.
        kl : float
            KL(posterior‖prior) of one voter. A pair of voters pays twice that.
        nats : float
            ln(1/δ), where δ is the probability with which the bound may fail. Any choice that the
            bound makes by the moments, such as a constant from a grid, must be paid from it.

        Returns
        -------
        float
            Leave it uncapped: above 1, it still shows the optimiser which way is down.
        """
        raise NotImplementedError(f"{type(self).__name__} must implement value.")

    def slopes(self, moments: Moments, kl: float, nats: float) -> Slopes:
        """What the optimiser follows. By default, `value` and its finite differences.

        An override only makes fitting faster. A mistake in it cannot make a certificate false.
        """
        value, per_moment = self.value(moments, kl, nats), []
        for name in ("risk", "joint_error", "disagreement"):
            step = _STEP if getattr(moments, name) < 0.5 else -_STEP
            moved = moments._replace(**{name: getattr(moments, name) + step})
            per_moment.append((self.value(moved, kl, nats) - value) / step)
        step = 100 * _STEP * (1 + kl)
        per_kl = (self.value(moments, kl + step, nats) - value) / step
        return Slopes(value, *per_moment, per_kl)  # type: ignore[call-arg]

    def for_upper_bounds(self) -> "VoteBound | None":
        """The form of this bound that holds if the moments are those of an upper bound on W.

        That is all that a Gaussian posterior gives with more than two classes. Return ``self`` if
        the bound can only rise when any row's W does. None, the default, refuses such models.
        """
        return None

    def _claim(self, moments: Moments, kl_term: Mapping[str, Any]) -> Claim:
        """`kl_term` is {"kl": number}, or the inputs that bound it for an unknown prior."""
        return UserDefined.claim_for(self, moments, kl_term)


class VoteTheorem(Theorem, VoteBound):
    """A vote bound of our own. Estimators take its name, and certificates name it too."""

    def value(self, moments: Moments, kl: float, nats: float) -> float:
        claim = self._claim(moments, {"kl": kl})
        return claim.record.bound(nats, **claim.inputs)

    def _claim(self, moments: Moments, kl_term: Mapping[str, Any]) -> Claim:
        raise NotImplementedError


def vote_bounds() -> dict[str, VoteBound]:
    """List the package's own vote bounds by name."""
    ordered = {name: THEOREMS[name] for name in (*_LISTED_FIRST, *THEOREMS)}
    return {name: each for name, each in ordered.items() if isinstance(each, VoteTheorem)}


def vote_claims(
    moments: Moments,
    kl_term: Mapping[str, Any],
    users_bounds: Iterable[VoteBound] = (),
    *,
    pooled: Moments | None = None,
    is_exact: bool = True,
) -> dict[str, Claim]:
    """The claim "gibbs", and the claim of each vote bound that applies.

    `pooled` is `moments` with unlabelled rows behind the disagreement too. `is_exact` is False
    where the moments are those of an upper bound on W.
    """
    gibbs = inequality_named(USUAL_INEQUALITY).claim(risk=moments.risk, n=moments.n, **kl_term)
    claims = {"gibbs": gibbs.with_estimate(moments.risk if is_exact and moments.n else None)}
    for bound in (*vote_bounds().values(), *users_bounds):
        if form := bound if is_exact else bound.for_upper_bounds():
            claims[bound.name] = form._claim((form.uses_unlabeled and pooled) or moments, kl_term)
    return claims
