import random
from math import comb
from statistics import fmean

import pytest

from a2e_eval.statistics.methods import cohens_kappa, mean_interval, pass_at_k, pass_hat_k, percentile


def test_pass_fail_intervals_are_clopper_pearson():
    # With no passes in n, the upper end has the closed form 1 - 0.025 ** (1 / n).
    assert mean_interval([0] * 20, "pass_fail") == pytest.approx((0, 1 - 0.025 ** (1 / 20)))
    low, high = mean_interval([1] * 5 + [0] * 15, "pass_fail")
    assert sum(comb(20, x) * low**x * (1 - low) ** (20 - x) for x in range(5, 21)) == pytest.approx(0.025)
    assert sum(comb(20, x) * high**x * (1 - high) ** (20 - x) for x in range(6)) == pytest.approx(0.025)


@pytest.mark.parametrize("n", [20, 40, 200])
def test_pass_fail_intervals_cover_at_every_rate(n):
    intervals = [mean_interval([1] * x + [0] * (n - x), "pass_fail") for x in range(n + 1)]
    for p in (step / 200 for step in range(1, 200)):
        covering = (x for x, (low, high) in enumerate(intervals) if low <= p <= high)
        assert sum(comb(n, x) * p**x * (1 - p) ** (n - x) for x in covering) >= 0.95


def repeats(difficulty):
    return lambda draw: fmean([draw.random() < p for p in [difficulty(draw)] * 4])


POPULATIONS = {
    "repeats that always agree": ("pass_fail", 0.3, repeats(lambda draw: draw.random() < 0.3)),
    "repeats of easy and hard samples": ("pass_fail", 0.8, repeats(lambda draw: draw.betavariate(0.8, 0.2))),
    "independent repeats": ("pass_fail", 0.5, repeats(lambda draw: 0.5)),
    "a ratio with rare zeros": ("ratio", 0.855, lambda draw: 0.9 * (draw.random() < 0.95)),
    "skewed tokens": ("tokens", 1000 * 2.718281828**0.5, lambda draw: 1000 * draw.lognormvariate(0, 1)),
    "rare calls": ("count", 0.1, lambda draw: draw.random() < 0.1),
    "a signed number": ("number", -3, lambda draw: draw.gauss(-3, 2)),
}


@pytest.mark.slow
@pytest.mark.parametrize("n", [20, 40, 200])
@pytest.mark.parametrize("population", POPULATIONS)
def test_intervals_cover_and_are_not_needlessly_wide(population, n):
    scale, truth, one = POPULATIONS[population]
    draw, runs = random.Random(7), 600
    samples = [[float(one(draw)) for _ in range(n)] for _ in range(runs)]
    intervals = [mean_interval(values, scale) for values in samples]
    # Two standard errors of the simulation below 95%.
    assert fmean(low <= truth <= high for low, high in intervals) >= 0.932
    means = [fmean(values) for values in samples]
    ideal = percentile(means, 0.975) - percentile(means, 0.025)
    assert fmean(high - low for low, high in intervals) < 2 * ideal


@pytest.mark.parametrize(("value", "scale"), [(1, "pass_fail"), (0.5, "ratio"), (0, "count"), (3, "count"), (9, "usd")])
def test_a_few_equal_values_give_no_certainty(value, scale):
    few, many = mean_interval([value] * 3, scale), mean_interval([value] * 300, scale)
    assert few[0] <= many[0] <= value <= many[1] <= few[1]
    assert few[1] - few[0] > 10 * (many[1] - many[0]) > 0


def test_one_unbounded_value_gives_no_interval():
    assert mean_interval([1200], "tokens") is None
    assert mean_interval([1], "pass_fail") == pytest.approx((0.025, 1))


def test_pass_k():
    counts = [(4, 4), (2, 4), (0, 4)]
    assert [pass_hat_k(counts, k) for k in (1, 2, 4)] == pytest.approx([1 / 2, (1 + 1 / 6) / 3, 1 / 3])
    assert [pass_at_k(counts, k) for k in (1, 2, 4)] == pytest.approx([1 / 2, (1 + 5 / 6) / 3, 2 / 3])
    assert pass_hat_k([(2, 2), (0, 1)], 2) == 1
    for k in (1, 40, 700, 701, 834):
        assert pass_hat_k([(700, 834)], k) == comb(700, k) / comb(834, k)


def test_kappa():
    # They agree on 0.7, and would on 0.5 × 0.6 + 0.5 × 0.4 = 0.5 by chance.
    assert cohens_kappa([(1, 1)] * 20 + [(1, 0)] * 5 + [(0, 1)] * 10 + [(0, 0)] * 15) == pytest.approx(0.4)
    assert cohens_kappa([(1, 1)] * 9) is None


def test_percentile():
    assert [percentile([4, 1, 3, 2], share) for share in (0, 0.5, 0.95, 1)] == pytest.approx([1, 2.5, 3.85, 4])
