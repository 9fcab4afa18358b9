"""The affine map on which most feature matches agree, by locally optimized RANSAC without the randomness.

One match fixes a position, a scale and an angle (Philbin et al., 2007). So each of the strongest matches is
tried as a hypothesis, and refitted to its inliers. The same matches always give the same map.
"""

import math

import numpy as np

from resight.vision.arrays import Bools, Floats, Ints
from resight.vision.compiled import kernel
from resight.vision.verify.geometry import Matrix

# How far a match may lie from its predicted place, as a share of the smaller picture, in each refit.
TOLERANCES = (0.02, 0.05, 0.03, 0.025)
# A hypothesis knows nothing of perspective, so it may also err by this share of the distance from its match.
DRIFT = 0.3
TURN_COSINE = math.cos(math.radians(30))  # how far a keypoint's angle may differ from the prediction
SCALE_RATIO = 1.7  # and its diameter
STRETCH = 3.0  # the most that a map may stretch one direction more than another
LEAST_WEIGHT = 0.02  # Lighter matches, as of one letter with all its repeats, only cost time.
PLACES = 128  # a side of the grid in which each place counts once


@kernel
def discount_bursts(weights: Floats, ours: Ints, theirs: Ints) -> Floats:
    """Matches on a repeated pattern share one vote (burstiness)."""
    if len(weights) == 0:
        return weights
    bursts = np.bincount(ours, weights)[ours] * np.bincount(theirs, weights)[theirs]
    discounted: Floats = (weights * weights / np.sqrt(bursts)).astype(np.float32)
    return discounted


@kernel
def ransac(
    ours: Floats, theirs: Floats, weights: Floats, groups: Ints, hypotheses: int
) -> tuple[Floats, Floats, Bools]:
    """The support and (2, 3) map of each group of matches, and which matches are inliers.

    `ours` and `theirs` are (m, 4) keypoints. Each of the (k, 2) `groups` is the start and end of one pair of
    pictures' matches, heaviest first. Support is the inliers' weight.
    """
    supports, maps = np.zeros(len(groups), np.float32), np.zeros((len(groups), 2, 3), np.float32)
    inliers = np.zeros(len(weights), np.bool_)
    taken = np.zeros((2, PLACES, PLACES), np.int32)
    affine, trial = np.empty((2, 3)), 0
    for group in range(len(groups)):
        start, end = groups[group]
        here, there, weight = _arrows(ours[start:end]), _arrows(theirs[start:end]), weights[start:end]
        best, chosen = inliers[start:end], np.empty(end - start, np.bool_)
        for seed in range(min(end - start, hypotheses)):
            if best[seed]:
                continue
            chosen[:] = False
            chosen[seed] = True
            support = 0.0
            for refit, tolerance in enumerate(TOLERANCES):
                if not _fit(here, there, weight, chosen, affine):
                    support = 0.0
                    break
                trial += 1
                drift = DRIFT if refit == 0 else 0.0
                support = _choose(here, there, weight, affine, tolerance, drift, seed, taken, trial, chosen)
                if refit == 0 and support <= max(supports[group], weight[seed]):
                    break
            if support > supports[group]:
                supports[group], maps[group], best[:] = support, affine, chosen
    return supports, maps, inliers


@kernel
def _arrows(keypoints: Floats) -> Floats:
    """(m, 4) x, y, and the two components of an arrow with the keypoint's diameter and angle."""
    arrows = keypoints.copy()
    for n in range(len(arrows)):
        diameter, angle = keypoints[n, 2], keypoints[n, 3]
        arrows[n, 2], arrows[n, 3] = diameter * math.cos(angle), diameter * math.sin(angle)
    return arrows


@kernel
def _fit(here: Floats, there: Floats, weights: Floats, chosen: Bools, affine: Matrix) -> bool:
    """Least squares on places and arrows: with its arrow, one match is enough. False if implausible."""
    total = x0 = y0 = u0 = v0 = 0.0
    for n in range(len(chosen)):
        if chosen[n]:
            w = weights[n]
            total, x0, y0 = total + w, x0 + w * here[n, 0], y0 + w * here[n, 1]
            u0, v0 = u0 + w * there[n, 0], v0 + w * there[n, 1]
    if total == 0:
        return False
    x0, y0, u0, v0 = x0 / total, y0 / total, u0 / total, v0 / total
    xx = xy = yy = ux = uy = vx = vy = 0.0
    for n in range(len(chosen)):
        if chosen[n]:
            w = weights[n]
            x, y, u, v = here[n, 0] - x0, here[n, 1] - y0, there[n, 0] - u0, there[n, 1] - v0
            length = here[n, 2] ** 2 + here[n, 3] ** 2
            along = here[n, 2] * there[n, 2] + here[n, 3] * there[n, 3]
            turned = here[n, 2] * there[n, 3] - here[n, 3] * there[n, 2]
            xx, xy, yy = xx + w * (x * x + length), xy + w * x * y, yy + w * (y * y + length)
            ux, uy = ux + w * (u * x + along), uy + w * (u * y - turned)
            vx, vy = vx + w * (v * x + turned), vy + w * (v * y + along)
    spread = xx * yy - xy * xy
    if spread <= 0:
        return False
    a, b = (ux * yy - uy * xy) / spread, (uy * xx - ux * xy) / spread
    c, d = (vx * yy - vy * xy) / spread, (vy * xx - vx * xy) / spread
    affine[0, 0], affine[0, 1], affine[0, 2] = a, b, u0 - a * x0 - b * y0
    affine[1, 0], affine[1, 1], affine[1, 2] = c, d, v0 - c * x0 - d * y0
    return a * a + b * b + c * c + d * d < (STRETCH + 1 / STRETCH) * (a * d - b * c)


@kernel
def _choose(
    here: Floats,
    there: Floats,
    weights: Floats,
    affine: Matrix,
    tolerance: float,
    drift: float,
    seed: int,
    taken: Ints,
    trial: int,
    chosen: Bools,
) -> float:
    """Marks the matches that a map explains, one to a place in either picture, and returns their weight."""
    a, b, c, d = affine[0, 0], affine[0, 1], affine[1, 0], affine[1, 1]
    reach = tolerance**2 * min(1.0, a * d - b * c)
    support = 0.0
    for n in range(len(chosen)):
        chosen[n] = False
        x, y, u, v = here[n, 0], here[n, 1], there[n, 0], there[n, 1]
        error = (a * x + b * y + affine[0, 2] - u) ** 2 + (c * x + d * y + affine[1, 2] - v) ** 2
        if error > reach + drift**2 * ((u - there[seed, 0]) ** 2 + (v - there[seed, 1]) ** 2):
            continue
        # An angle is a gradient's, so it turns with the map's cofactors.
        du, dv = d * here[n, 2] - c * here[n, 3], a * here[n, 3] - b * here[n, 2]
        predicted, actual = math.sqrt(du * du + dv * dv), math.sqrt(there[n, 2] ** 2 + there[n, 3] ** 2)
        if du * there[n, 2] + dv * there[n, 3] < TURN_COSINE * predicted * actual:
            continue
        if max(predicted, actual) > SCALE_RATIO * min(predicted, actual):
            continue
        ours = 0, int(x * PLACES) % PLACES, int(y * PLACES) % PLACES
        theirs = 1, int(u * PLACES) % PLACES, int(v * PLACES) % PLACES
        if taken[ours] != trial and taken[theirs] != trial:
            taken[ours] = taken[theirs] = trial
            chosen[n] = True
            support += weights[n]
    return support
