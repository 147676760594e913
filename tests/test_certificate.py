import dataclasses
import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from sklearn.dummy import DummyClassifier

from skpacbayes import Certificate, bounds, certify
from skpacbayes._accounting.theorems import THEOREMS
from skpacbayes._accounting.vote import SHARES_OUT_OF_BAG, reported_claim, vote_claims
from skpacbayes._statistics.moments import Moments

from .samples import CLASSIFIERS, blobs, make

STORED = json.loads((Path(__file__).parent / "stored" / "certificates_v1.json").read_text())


@pytest.fixture(scope="module")
def certificate():
    return make("vote").fit(*blobs()).certificate_


@pytest.mark.parametrize("document", STORED, ids=lambda document: document["theorem"])
def test_certificates_of_format_1_always_open_and_verify(document):
    certificate = Certificate.from_json(json.dumps(document))
    assert certificate.verify()
    assert (certificate.value, dict(certificate.inputs)) == (document["value"], document["inputs"])
    assert certificate.theorem in str(certificate)


def test_every_theorem_has_a_stored_certificate():
    assert {document["theorem"] for document in STORED} == set(THEOREMS) - {"shared_draws"}


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_every_certificate_verifies_after_a_round_trip(name):
    model = make(name, per_class=True).fit(*blobs())
    assert model.bound_ == model.certificate_.value
    assert type(model.bound_) is float
    assert {"gibbs", "factor2", "c_bound"} <= set(model.certificates_)
    for each in [
        model.certificate_,
        *model.certificates_.values(),
        *model.class_certificates_.values(),
    ]:
        assert Certificate.from_json(each.to_json()) == each == pickle.loads(pickle.dumps(each))
        assert each.verify()
        assert each.at(1e-300).value >= each.at(0.01).value >= each.value >= each.at(0.5).value


def test_at_is_the_theorem_at_that_level():
    certificate = make("gibbs").fit(*blobs()).certificate_
    numbers = dict(certificate.inputs)
    expected = bounds.seeger(numbers.pop("risk"), delta=0.001, **numbers)
    assert (certificate.at(0.001).value, certificate.at(0.001).delta) == (
        pytest.approx(expected),
        0.001,
    )
    with pytest.raises(ValueError, match="delta"):
        certificate.at(95)


def test_the_ledger_is_what_the_theorem_got():
    model = make("vote", bound="auto").fit(*blobs())
    (line,) = model.certificate_.ledger
    alone = model.certificates_[model.certificate_.theorem]
    assert model.bound_ == pytest.approx(alone.at(0.05 * line.fraction).value)
    assert model.bound_ > alone.value


def test_shares_never_exceed_delta():
    from skpacbayes._accounting.gaussian import SCALES, SHARP, scale_share
    from skpacbayes._estimators import aligned, boost, vote
    from skpacbayes._estimators import base_gaussian as gaussian
    from skpacbayes._posterior.held_out import subvote_ledger

    tables = [SHARES_OUT_OF_BAG, vote._SHARES_OCCAM, vote._SHARES_WEIGHTED, aligned._SHARES]
    subsets = [(mask >> np.arange(5)) & 1 for mask in range(1, 32)]
    for fractions in [
        *(table.values() for table in [*tables, gaussian._SHARES_MOVED, gaussian._SHARES_OCCAM]),
        [scale_share(scale).fraction for scale in (*SCALES, SHARP)],
        [boost._prefix_share(stage, 7).fraction for stage in range(1, 8)],
        [subvote_ledger(subset, np.ones(5)).fraction for subset in subsets],
    ]:
        assert sum(fractions) == pytest.approx(1)


def test_the_c_bound_shares_exactly_the_event_of_factor2():
    claims = vote_claims(Moments(0.35, 0.14, 0.42, 20_000, 20_000, 20_000), {"kl": 1.0})
    reported = reported_claim(claims, "auto", {"factor2": 0.6, "c_bound": 0.1}, 0.05)
    r = bounds.catoni_mixture(0.35, kl=1, n=20_000, delta=0.03)
    d = 1 - bounds.catoni_mixture(0.58, kl=2, n=20_000, delta=0.005)
    assert reported.value(0.05) == pytest.approx(1 - (1 - 2 * r) ** 2 / (1 - 2 * d))


def test_it_is_immutable(certificate):
    with pytest.raises(dataclasses.FrozenInstanceError):
        certificate.value = 0
    with pytest.raises(TypeError):
        certificate.inputs["n"] = 10**6
    assert certificate in {certificate}


def edited(certificate, **changes):
    return json.dumps(json.loads(certificate.to_json()) | changes)


def test_verify_sees_an_edited_number(certificate):
    inputs = dict(certificate.inputs)
    for changes in [
        {"value": 0.01},
        {"delta": 0.01},
        {"ledger": []},
        {"inputs": inputs | {"n": 9}},
    ]:
        assert not Certificate.from_json(edited(certificate, **changes)).verify()
    assert not dataclasses.replace(certificate, inputs=inputs | {"kl": -5.0}).at(0.05).verify()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"version": 2}, "upgrade skpacbayes"),
        ({"theorem": "magic"}, "upgrade skpacbayes"),
        ({"format": "other"}, "not a certificate"),
        ({"version": "one"}, "damaged: its version"),
        ({"value": "0.1"}, "damaged: 'value'"),
        ({"value": float("nan")}, "damaged: value"),
        ({"delta": 2}, "damaged: delta"),
        ({"inputs": {}}, "damaged: its inputs"),
        ({"inputs": {"kl": -1}}, "damaged: kl"),
        ({"inputs": {"n": [1, 2]}}, "damaged: n"),
        ({"ledger": [{"reason": "a refund", "nats": -3}]}, "damaged: nats"),
        ({"ledger": [1]}, "damaged: each line"),
        ({"assumptions": [1]}, "damaged: its assumptions"),
    ],
)
def test_a_damaged_or_newer_file_is_explained(certificate, changes, message):
    with pytest.raises(ValueError, match=message):
        Certificate.from_json(edited(certificate, **changes))


def test_a_truncated_file_is_explained(certificate):
    with pytest.raises(ValueError, match="not valid JSON"):
        Certificate.from_json(certificate.to_json()[:50])


def test_the_printed_bound_is_rounded_up_and_labels_stay_text():
    y = np.array(["<b>x</b>"] * 100 + ["y"])
    found = certify(DummyClassifier().fit(y[:, None], y), y[:, None], y, per_class=True, delta=0.1)
    # 1 − 0.05^(1/100) is 0.029513.
    assert "at least 90%, the error rate on class '<b>x</b>' is at most 0.02952." in str(
        found["<b>x</b>"]
    )
    assert "<b>" not in found["<b>x</b>"]._repr_html_()
    assert "&lt;b&gt;x" in found["<b>x</b>"]._repr_html_()
    assert "vacuous" in str(found["y"])
