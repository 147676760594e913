"""The claims about a vote, and the valid way to report the smallest."""

from collections.abc import Mapping
from typing import Any

from .._statistics.moments import Moments
from .claim import TRIVIAL, Claim, best_of, claim, share

INEQUALITY = "catoni_mixture"
VOTE_BOUNDS = ("factor2", "tandem", "c_bound", "c_bound_joint")
# How bound="auto" shares δ out of bag, where factor2 has at least twice the rows of the others.
SHARES_OUT_OF_BAG = {"factor2": 0.55, "tandem": 0.25, "c_bound": 0.02, "c_bound_joint": 0.18}


def vote_claims(
    moments: Moments, divergence: Mapping[str, Any], *, exact: bool = True
) -> dict[str, Claim]:
    """`divergence` is the KL term, or what bounds it; `exact` is False for upper bounds on W."""
    gibbs = claim(INEQUALITY, risk=moments.risk, n=moments.n, **divergence)
    pairs = {"joint_error": moments.joint_error, "n": moments.n_pairs, **divergence}
    joint = claim("c_bound_joint", disagreement=moments.disagreement, monotone=not exact, **pairs)
    return {
        "gibbs": gibbs,
        "factor2": doubled(gibbs),
        "tandem": claim("tandem", inequality=INEQUALITY, **pairs),
        "c_bound": c_bound_claim(moments, divergence) if exact else joint,
        "c_bound_joint": joint,
    }


def c_bound_claim(
    moments: Moments, divergence: Mapping[str, Any], inequality: str = INEQUALITY
) -> Claim:
    return claim(
        "c_bound",
        inequality=inequality,
        risk=moments.risk,
        disagreement=moments.disagreement,
        n=moments.n,
        n_disagreement=moments.n_disagreement,
        risk_share=0.5,
        **divergence,
    )


def doubled(gibbs: Claim) -> Claim:
    if gibbs.theorem == TRIVIAL.theorem:
        return TRIVIAL
    return Claim("factor2", {"inequality": gibbs.theorem, **gibbs.inputs}, gibbs.ledger)


def reported_claim(
    claims: Mapping[str, Claim], bound: str, shares: Mapping[str, float], delta: float
) -> Claim:
    """The claim called `bound`, or for "auto" the smallest, each at its fixed share of δ."""
    if bound != "auto":
        return claims.get(bound, TRIVIAL)
    candidates = []
    for name, fraction in shares.items():
        candidate = claims.get(name, TRIVIAL)
        if candidate.theorem == "c_bound":  # its bound on the risk is factor2's own event
            fraction += shares["factor2"]
            candidate = candidate.with_inputs(risk_share=shares["factor2"] / fraction)
        candidates.append(candidate.paying(share(fraction, "the smallest of several theorems")))
    return best_of(candidates, delta)
