"""Boosted trees that give the probability that a row is right."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Trees:
    booster: Any

    @classmethod
    def fit(
        cls,
        rows: NDArray[np.float32],
        right: NDArray[np.bool_],
        *,
        rounds: int,
        seed: int,
        jobs: int,
        **parameters: Any,
    ) -> Self:
        """Learn from finite rows; `parameters` are LightGBM's."""
        import lightgbm

        fixed = {"objective": "binary", "deterministic": True, "force_col_wise": True}
        options = {**fixed, "seed": seed, "num_threads": jobs, "verbose": -1, **parameters}
        return cls(lightgbm.train(options, lightgbm.Dataset(rows, right), rounds))

    @classmethod
    def load(cls, path: Path) -> Self:
        import lightgbm

        return cls(lightgbm.Booster(model_str=path.read_text()))

    def save(self, path: Path) -> None:
        path.write_text(self.booster.model_to_string())

    def predict(self, rows: NDArray[np.float32]) -> NDArray[np.float64]:
        return np.asarray(self.booster.predict(rows, num_threads=1)) if len(rows) else np.zeros(0)
