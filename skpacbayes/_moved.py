"""Pickles name the module of each class and function. This keeps the old names importable."""

import sys
from importlib import import_module

_MOVED = {
    "_claims.claim": "_shares",
    **{
        f"_certify.{name}": f"_posthoc.{name}"
        for name in ("batch", "forest", "holdout", "loss_table")
    },
    **{
        f"bounds._{name}": "bounds"
        for name in [
            "general",
            "gibbs",
            "joint",
            "kl",
            "localised",
            "occam",
            "transductive",
            "vote",
            "xi",
        ]
    },
}


def keep_old_names() -> None:
    for old, new in _MOVED.items():
        sys.modules[f"skpacbayes.{old}"] = import_module(f"skpacbayes.{new}")
