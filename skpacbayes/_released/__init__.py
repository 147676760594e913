"""All that exists only so that what earlier releases stored still opens."""

from skpacbayes._data.upgrades import UPGRADES
from . import estimators, files, modules, sentences


def install() -> None:
    modules.keep_old_names()
    UPGRADES.update(
        {
            "comparison": sentences.comparison_state,
            "estimator": estimators.upgraded,
            "facts": sentences.facts_from_words,
            "report": files.report_state,
            "skpacbayes.certificate": files.certificate,
            "skpacbayes.report": files.report,
            "skpacbayes.monitor": files.monitor,
        }
    )
