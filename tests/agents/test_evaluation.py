import numpy as np
import pytest
from scipy.stats import binomtest

from uwsim.agents.evaluation import Evaluation


@pytest.mark.parametrize(("successes", "episodes"), [(0, 1), (0, 20), (7, 10), (93, 100), (50, 50)])
def test_the_interval_is_wilsons(successes, episodes):
    result = Evaluation(0, np.arange(episodes) < successes, *np.zeros((2, episodes)))
    expected = binomtest(successes, episodes).proportion_ci(method="wilson")
    assert result.interval == pytest.approx(tuple(expected), abs=1e-6)
