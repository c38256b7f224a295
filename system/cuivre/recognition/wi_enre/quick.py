"""A rough, quick CRF trainer for the feature search, which needs over a thousand trainings.

It minimises the engines' objective, but stops early and hands no rows over as strings.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from cuivre.arrays import Floats
from cuivre.recognition.crf.chain import Crf, Lattice, Steps, one_hot
from cuivre.recognition.crf.engines import Problem

_CURVATURE = 0.01
"""About what each occurrence of an attribute adds to the objective's second derivative."""


@dataclass(frozen=True)
class QuickTrainer:
    cost: float
    iterations: int = 15

    def train(self, problem: Problem) -> Crf:
        steps, tags = Steps(problem.bounds), 2 * problem.labels + 1
        rows = one_hot(problem.table[steps.rows], problem.attributes)
        used = np.flatnonzero(np.bincount(problem.table.ravel()))
        rows = rows[:, used]
        gold = np.eye(tags, dtype=np.float32)[problem.tags[steps.rows]]
        linked = steps.following >= 0
        seen = np.vstack([rows.T @ gold, gold[linked].T @ gold[steps.following[linked]]])
        # L-BFGS needs far fewer steps once frequent and rare attributes are on one scale.
        scale = (1 / self.cost + _CURVATURE * seen.sum(axis=1, keepdims=True)) ** -0.5

        def weights_at(point: Floats) -> Floats:
            return point.reshape(-1, tags).astype(np.float32) * scale

        def objective(point: Floats) -> tuple[float, Floats]:
            weights = weights_at(point)
            lattice = Lattice(rows @ weights[:-tags], weights[-tags:], steps)
            expected = np.vstack([rows.T @ lattice.marginals, lattice.expected_transitions()])
            loss = lattice.log_partition() + np.vdot(weights, weights / (2 * self.cost) - seen)
            return loss, ((expected - seen + weights / self.cost) * scale).ravel()

        options = {"maxiter": self.iterations, "maxcor": 5}
        best = minimize(
            objective, np.zeros(seen.size), jac=True, method="L-BFGS-B", options=options
        )
        weights, crf = weights_at(best.x), problem.blank()
        crf.states[used] += weights[:-tags]
        crf.transitions[:] = weights[-tags:]
        return crf
