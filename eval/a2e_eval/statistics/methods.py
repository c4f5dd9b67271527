"""The statistics behind every summary. Each is small, and says why it is that method."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from functools import lru_cache
from math import dist, fsum, hypot, sqrt
from statistics import fmean

from a2e.records.scores import Scale
from a2e.records.search import Mean

CONFIDENCE = 0.95


def mean_interval(
    values: Sequence[float], scale: Scale, *, weights: Sequence[float] | None = None, confidence: float = CONFIDENCE
) -> tuple[float, float] | None:
    """An interval for the mean of independent values: one a sample, so average a sample's repeats first.

    `None` when the values give no idea of their range, as one lone token count does.
    """
    if (limits := value_limits(values, scale)) is None:
        return None
    if weights is not None:
        return bounded_interval(values, *limits, weights=weights, confidence=confidence)
    # The interval depends only on the mean and the spread, so two points can stand for any number of values.
    (least, most), size, mean = limits, len(values), fmean(values)
    spread = dist(values, [mean] * size) / sqrt(size)
    points = [((mean + sign * spread - least) / (most - least), size / 2) for sign in (-1, 1)]
    return _ends(points, 1.0, least, most, confidence)


def bounded_interval(
    values: Sequence[float],
    least: float,
    most: float,
    *,
    weights: Sequence[float] | None = None,
    confidence: float = CONFIDENCE,
) -> tuple[float, float]:
    """An interval for the mean of values that lie between `least` and `most`.

    Each end is a quantile of the Bayesian bootstrap's mean after one worst case has joined the data (Gaffke's bound),
    taken from the beta distribution with the same two moments. For values of 0 and 1 that is exactly the
    Clopper-Pearson interval. Unlike Student's it allows for the rare value that a small sample missed, so it covers
    on skewed data, and equal values never give it zero width.
    """
    width = most - least
    # Equal values pool their weights, and most metrics take only a few values.
    pooled: dict[float, float] = defaultdict(float, Counter(values) if weights is None else {})
    heaviest = 1.0
    if weights is not None:
        # Scaled to add up to Kish's effective number of values.
        factor = fsum(weights) / fsum(weight * weight for weight in weights)
        heaviest = max(weights) * factor
        for value, weight in zip(values, weights, strict=True):
            pooled[value] += weight * factor
    points = [(min(1.0, max(0.0, (value - least) / width)), weight) for value, weight in pooled.items()]
    return _ends(points, heaviest, least, most, confidence)


def interval_of_moments(
    mean: float, variance: float, size: float, heaviest: float, least: float, most: float
) -> tuple[float, float]:
    """`bounded_interval` of values whose weights add up to `size`. It depends only on their mean and variance."""
    points = [((mean + sign * sqrt(variance) - least) / (most - least), size / 2) for sign in (-1, 1)]
    return _ends(points, heaviest, least, most, CONFIDENCE)


def difference_interval(base: Mean, candidate: Mean) -> tuple[float, float] | None:
    """An interval for the candidate's mean less the base's, where the two are independent.

    It combines the two means' own intervals (Newcombe's square-and-add, also called MOVER). So it keeps their allowance
    for sessions and for skew, and a rate of zero still leaves doubt.
    """
    if base.mean is None or base.low is None or base.high is None:
        return None
    if candidate.mean is None or candidate.low is None or candidate.high is None:
        return None
    difference = candidate.mean - base.mean
    return (
        difference - hypot(candidate.mean - candidate.low, base.high - base.mean),
        difference + hypot(candidate.high - candidate.mean, base.mean - base.low),
    )


def _ends(
    points: Sequence[tuple[float, float]], heaviest: float, least: float, most: float, confidence: float
) -> tuple[float, float]:
    width, tail = most - least, (1 - confidence) / 2
    low = _lower_end([*points, (0.0, heaviest)], tail)
    high = 1 - _lower_end([*((1 - share, weight) for share, weight in points), (0.0, heaviest)], tail)
    return least + low * width, least + high * width


def _lower_end(points: Sequence[tuple[float, float]], tail: float) -> float:
    from scipy.special import betaincinv

    shape = _beta_shape(points)
    return float(betaincinv(*shape, tail)) if shape else 0.0


def tail_below(values: Sequence[float], least: float, most: float, limit: float) -> float:
    """The inverse of `bounded_interval`: the tail at which its lower end is `limit`."""
    from scipy.special import betainc

    width = most - least
    shape = _beta_shape([*(((value - least) / width, count) for value, count in Counter(values).items()), (0.0, 1)])
    return float(betainc(*shape, min(1.0, (limit - least) / width))) if shape else 1.0


def _beta_shape(points: Sequence[tuple[float, float]]) -> tuple[float, float] | None:
    total = fsum(weight for _, weight in points)
    mean = fsum(share * weight for share, weight in points) / total
    variance = fsum(weight * (share - mean) ** 2 for share, weight in points) / total / (total + 1)
    if variance <= 0 or mean <= 0:
        return None
    size = mean * (1 - mean) / variance - 1
    return mean * size, (1 - mean) * size


def value_limits(values: Sequence[float], scale: Scale) -> tuple[float, float] | None:
    """A scale's own limits; where it has none, the range seen, widened by half its width on each side."""
    if not values:
        return None
    least, most = min(values), max(values)
    if scale in ("pass_fail", "ratio"):
        return min(least, 0.0), max(most, 1.0)
    reach = (most - least) / 2 or abs(most) or float(scale == "count")
    if len(values) < 2 or not 0 < reach < 1e300:
        return None
    return (least - reach if scale == "number" or least < 0 else max(0.0, least - reach)), most + reach


def pass_hat_k(counts: Sequence[tuple[int, int]], k: int) -> float:
    """The chance that k tries of a sample all pass, from each sample's (passes, tries), without bias.

    A sample with fewer than k tries cannot say, and is left out.
    """
    return fmean([_all_pass(passes, tries)[k] for passes, tries in counts if tries >= k])


@lru_cache(maxsize=4096)
def _all_pass(passes: int, tries: int) -> Sequence[float]:
    """`comb(passes, k) / comb(tries, k)` for each k from 0. Each follows from the last, which is far quicker."""
    chances, passing, every = array("d"), 1, 1
    for k in range(tries + 1):
        chances.append(passing / every)
        passing, every = passing * (passes - k) // (k + 1), every * (tries - k) // (k + 1)
    return chances


def pass_at_k(counts: Sequence[tuple[int, int]], k: int) -> float:
    """The chance that at least one of k tries passes: that is, that they do not all fail."""
    return 1 - pass_hat_k([(tries - passes, tries) for passes, tries in counts], k)


def percentile(values: Sequence[float], share: float) -> float:
    """Linear between the two nearest values, as NumPy and pandas have it."""
    ordered = sorted(values)
    position = share * (len(ordered) - 1)
    below = int(position)
    above = min(below + 1, len(ordered) - 1)
    return ordered[below] + (ordered[above] - ordered[below]) * (position - below)


def cohens_kappa(pairs: Sequence[tuple[Hashable, Hashable]]) -> float | None:
    """Agreement beyond chance: 1 is perfect, 0 is chance. `None` when chance alone would agree on every pair."""
    first, second = Counter(a for a, _ in pairs), Counter(b for _, b in pairs)
    by_chance = sum(count * second[verdict] for verdict, count in first.items())
    square = len(pairs) ** 2
    if by_chance == square:
        return None
    return (sum(a == b for a, b in pairs) * len(pairs) - by_chance) / (square - by_chance)
