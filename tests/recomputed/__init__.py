"""Every certificate, recomputed from the raw rows, public attributes and the manual's formulas.

The coverage audit cannot see a small error in a loose bound: a wrong n, a missing factor on KL, an
unpaid share of δ. These tests can, as long as they share no code with the package. So they never
import `skpacbayes.bounds`, and read a certificate's inputs only to learn a chosen grid point.
"""

import pytest

pytest.register_assert_rewrite(f"{__name__}.checks", f"{__name__}.models")
