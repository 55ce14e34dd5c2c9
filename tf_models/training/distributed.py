"""Lets `fit` and `evaluate` run under a multi-worker strategy, where Keras 3.16's own fail."""

from typing import Any

import keras
import tensorflow as tf


class DistributedModel(keras.Model):
    def _maybe_symbolic_build(self, iterator: Any = None, data_batch: Any = None) -> None:
        # Keras would average the workers' batches to learn their shapes, which differ.
        strategy = self.distribute_strategy
        if iterator is not None and self._distribute_strategy is not None:
            batch = next(next(iter(iterator))[-1])
            iterator, data_batch = None, strategy.experimental_local_results(batch)[0]
        super()._maybe_symbolic_build(iterator, data_batch)

    def _for_workers(self, logs: dict[str, Any]) -> dict[str, Any]:
        """Across workers, Keras averages each metric along an axis that scalars do not have."""
        if isinstance(self.distribute_strategy, tf.distribute.MultiWorkerMirroredStrategy):
            return tf.nest.map_structure(lambda value: value[None], logs)
        return logs

    def train_step(self, data: Any) -> dict[str, Any]:
        return self._for_workers(super().train_step(data))

    def test_step(self, data: Any) -> dict[str, Any]:
        return self._for_workers(super().test_step(data))
