"""Every theorem that a certificate can name, as a function of ln(1/δ) and the stored numbers.

The names of the theorems and of their arguments are the certificate format: add, never change.
The first line of each docstring is printed on the certificate.
"""

import math
from collections.abc import Callable, Mapping
from typing import Any

from scipy.special import ndtr

from .._numerics.domains import Numbers, round_up
from .._numerics.general_moment import Ray
from .._numerics.joint_dual import solve_joint
from .._numerics.tails import chernoff, invert_binomial
from .._numerics.transduction import most_errors, transductive_bound
from .._theorems.gibbs import INEQUALITIES, mirrored
from .._theorems.localised import boltzmann_kl, expectation_kl, lever_bound
from .._theorems.vote import cantelli, panel_error

THEOREMS: dict[str, Callable[..., Numbers]] = {}


def evaluate(name: str, inputs: Mapping[str, Any], nats: float) -> float:
    numbers = dict(inputs)
    if "prior" in numbers:  # the prior is unknown, and bounding its KL term takes half of δ
        nats += math.log(2)
        prior, scale, n = numbers.pop("prior"), numbers.pop("prior_scale"), numbers.pop("prior_n")
        if prior == "boltzmann":
            numbers["kl"] = boltzmann_kl(scale, n, nats)
        else:
            numbers["kl"] = expectation_kl(numbers.pop("distance"), scale, n, nats)
    return float(min(THEOREMS[name](nats, **numbers), 1.0))


def _theorem(function: Callable[..., Numbers]) -> Callable[..., Numbers]:
    THEOREMS[function.__name__.lstrip("_")] = function
    return function


def _add_inequality(name: str, title: str) -> None:
    def bound(nats: float, risk: float, kl: float, n: int, **constants: float) -> Numbers:
        return INEQUALITIES[name](risk, kl + nats, n, **constants)

    bound.__doc__ = title
    THEOREMS[name] = bound


_add_inequality("seeger", "The PAC-Bayes-kl bound of Langford, Seeger and Maurer.")
_add_inequality("mcallester", "McAllester's PAC-Bayes bound.")
_add_inequality("catoni", "Catoni's PAC-Bayes bound.")
_add_inequality("catoni_linear", "The linear form of Catoni's PAC-Bayes bound.")
_add_inequality("catoni_lambda", "The lambda form of Catoni's PAC-Bayes bound.")
_add_inequality("catoni_mixture", "Catoni's PAC-Bayes bound, averaged over its constant.")
_add_inequality("alquier", "Alquier's PAC-Bayes bound.")


@_theorem
def _trivial(nats: float) -> Numbers:
    """No loss exceeds the largest one; no other theorem applies here."""
    return 1.0


@_theorem
def _aligned(nats: float, risk: float, n: int) -> Numbers:
    """The PAC-Bayes-kl bound for aligned posteriors, which pay no KL term."""
    return INEQUALITIES["seeger"](risk, nats, n)


@_theorem
def _lever(nats: float, risk: float, inverse_temperature: float, n: int) -> Numbers:
    """The bound of Lever et al. for a Boltzmann prior."""
    return lever_bound(risk, inverse_temperature, n, nats)


@_theorem
def _general(
    nats: float, risk: float, kl: float, n: int, log_moment: float, **ray: float
) -> Numbers:
    """The general PAC-Bayes theorem, with a convex divergence supplied by the user."""
    return max(Ray(**ray).crossing((kl + nats + log_moment) / n), risk)


@_theorem
def _shared_draws(
    nats: float,
    inequality: str,
    excess: float,
    excess_norm: float,
    collision: float,
    **numbers: Any,
) -> Numbers:
    """A bound on the Gibbs risk, widened by what repeated rows can cost by sharing a draw."""
    quarter = nats + math.log(4)
    distance = (1 + math.sqrt(quarter)) / math.sqrt(numbers["n"])
    cost = min(excess + excess_norm * distance, (collision + distance) * math.sqrt(quarter / 2))
    return round_up(THEOREMS[inequality](nats + math.log(2), **numbers) + cost)


@_theorem
def _factor2(nats: float, inequality: str, **numbers: Any) -> Numbers:
    """A vote errs at most twice as often as a voter drawn at random."""
    return 2 * THEOREMS[inequality](nats, **numbers)


@_theorem
def _tandem(nats: float, inequality: str, joint_error: float, kl: float, n: int) -> Numbers:
    """A vote errs at most four times as often as two random voters err together."""
    return 4 * INEQUALITIES[inequality](joint_error, 2 * kl + nats, n)


@_theorem
def _c_bound(
    nats: float,
    inequality: str,
    risk: float,
    disagreement: float,
    kl: float,
    n: int,
    n_disagreement: int,
    risk_share: float,
) -> Numbers:
    """The C-bound: a vote gains from its voters' disagreement."""
    upper = INEQUALITIES[inequality]
    pair_complexity = 2 * kl + nats - math.log1p(-risk_share)
    return cantelli(
        upper(risk, kl + nats - math.log(risk_share), n),
        mirrored(upper, disagreement, pair_complexity, n_disagreement),
    )


@_theorem
def _c_bound_joint(
    nats: float, joint_error: float, disagreement: float, kl: float, n: int, monotone: bool
) -> Numbers:
    """The C-bound, with joint error and disagreement in one confidence region."""
    return solve_joint(joint_error, disagreement, 2 * kl + nats, n, monotone).value


@_theorem
def _margin(
    nats: float, inequality: str, risk: float, kl: float, n: int, draws: int, quorum: int
) -> Numbers:
    """The margin bound: where a vote errs, a random panel of its voters tends to err too."""
    bound = INEQUALITIES[inequality](risk, draws * kl + nats, n)
    return bound / panel_error(0.5, draws, quorum) * (1 + 1e-11)


@_theorem
def _gaussian_margin(nats: float, inequality: str, margin: float, **numbers: Any) -> Numbers:
    """The margin bound: where a classifier errs, a noisy copy of it is rarely safely right."""
    return round_up(THEOREMS[inequality](nats, **numbers) / ndtr(margin))


def noise_discount(noise: Numbers, power: int) -> Numbers:
    """The least part of a clipped loss that is left on average after adding Gaussian noise."""
    return max(1 - power * noise / math.sqrt(2 * math.pi), 0.5)


@_theorem
def _gaussian_regression(
    nats: float, inequality: str, noise: float, power: int, **numbers: Any
) -> Numbers:
    """A regressor's clipped loss is barely above that of a noisy copy of it."""
    return round_up(THEOREMS[inequality](nats, **numbers) / noise_discount(noise, power))


@_theorem
def _binomial_tail(nats: float, errors: int, n: int) -> Numbers:
    """The exact binomial tail (Clopper-Pearson) for a predictor fixed without these rows."""
    return invert_binomial(errors, n, nats)


@_theorem
def _chernoff(nats: float, risk: float, n: int) -> Numbers:
    """Chernoff's test-set bound for a predictor fixed without these rows."""
    return chernoff(risk, n, nats)


@_theorem
def _hypergeometric_tail(nats: float, errors: int, n: int, n_new: int) -> Numbers:
    """The exact hypergeometric tail for a predictor fixed without these rows."""
    return most_errors(errors, n, n + n_new, nats) / n_new


def _overall_risk(nats: float, risk: float, kl: float, n: int, n_new: int) -> Numbers:
    divergence = "d_star" if n >= 2 * n_new / 3 else "kl"
    return transductive_bound(risk, kl + nats, n, n + n_new, divergence)


def _in_batch(overall: Numbers, errors: float, n: int, n_new: int) -> Numbers:
    """From a bound on the labelled and new rows together to one on the new rows."""
    return max(math.floor((n + n_new) * overall - errors + 1e-6), 0) / n_new


@_theorem
def _transductive_gibbs(
    nats: float, risk: float, kl: float, n: int, n_new: int, repeats: int
) -> Numbers:
    """The transductive bound of Begin et al., then Chernoff's over the draws of voters."""
    nats += math.log(2)
    overall = _overall_risk(nats, risk, kl, n, n_new)
    expected = min(max(((n + n_new) * overall - n * risk) / n_new, 0.0), 1.0)
    return _in_batch(chernoff(expected, n_new / repeats, nats), 0, 0, n_new)


@_theorem
def _transductive_margin(
    nats: float, risk: float, kl: float, n: int, n_new: int, errors: int, margin: float
) -> Numbers:
    """The transductive bound of Begin et al., carried to the vote by its margin (0: factor 2)."""
    return _in_batch(_overall_risk(nats, risk, kl, n, n_new) / ndtr(margin), errors, n, n_new)


@_theorem
def _transductive_c_bound(
    nats: float, risk: float, disagreement: float, kl: float, n: int, n_new: int, errors: int
) -> Numbers:
    """The transductive C-bound of Begin et al., with the exact disagreement on these rows."""
    overall = cantelli(_overall_risk(nats, risk, kl, n, n_new), disagreement)
    return _in_batch(overall, errors, n, n_new)
