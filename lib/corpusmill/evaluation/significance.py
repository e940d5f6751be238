"""Whether two systems differ by more than the choice of topics explains."""

from collections.abc import Sequence

import numpy as np


def paired_t_test(ours: Sequence[float | None], theirs: Sequence[float | None]) -> float | None:
    """The two-sided p-value. None for a single topic, or a measure that has no value."""
    from scipy.stats import ttest_1samp

    differences = np.array(ours, dtype=float) - np.array(theirs, dtype=float)
    if len(differences) < 2 or np.isnan(differences).any():
        return None
    if np.ptp(differences) < 1e-12:  # t is 0 / 0, or infinite
        return float(abs(differences[0]) < 1e-12)
    return float(ttest_1samp(differences, 0).pvalue)
