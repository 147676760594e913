"""The examples in the README and the manual."""

import doctest
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [
    page for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")] if b">>>" in page.read_bytes()
]
NUMBER = re.compile(r"\d[\d.]*\d|\d")


class Checker(doctest.OutputChecker):
    """The words must agree. Figures may move a little with the processor and with scikit-learn."""

    def check_output(self, want, got, flags):
        if want.endswith("\n...\n"):  # only the first lines are shown
            want = want.removesuffix("...\n")
            got = "".join(got.splitlines(keepends=True)[: want.count("\n")])
        if not super().check_output(NUMBER.sub("#", want), NUMBER.sub("#", got), flags):
            return False
        shown, printed = (list(map(float, NUMBER.findall(text))) for text in (want, got))
        return shown == pytest.approx(printed, 0.15)


@pytest.mark.parametrize("page", sorted(PAGES), ids=lambda page: page.name)
def test_examples_print_what_the_page_shows(page):
    blocks = re.findall(r"```pycon\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
    examples = doctest.DocTestParser().get_doctest("\n".join(blocks), {}, page.name, None, None)
    result = doctest.DocTestRunner(Checker(), optionflags=doctest.NORMALIZE_WHITESPACE).run(
        examples
    )
    assert result.attempted and not result.failed
