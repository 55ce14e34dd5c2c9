"""Go on pretraining a ported wav2vec2 on a folder of recordings, on one machine or several.

    python tools/pretrain.py PORT AUDIO_DIR OUT.keras --steps 1000

For several machines, start the same command on each, with TF_CONFIG naming the cluster:

    TF_CONFIG='{"cluster": {"worker": ["a:2222", "b:2222"]},
                "task": {"type": "worker", "index": 0}}'
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

import tf_models
from porting.audio import read_audio
from porting.recordings import find_recordings

MAX_SECONDS = 15


def batches(files: list[Path], rate: int, size: int) -> tf.data.Dataset:
    """Clips of unequal length, shuffled anew on each pass and padded within each batch."""

    def clips() -> Iterator[dict]:
        for i in np.random.permutation(len(files)):
            audio = read_audio(files[i], rate, MAX_SECONDS)
            yield {"audio": audio, "lengths": len(audio)}

    spec = {"audio": tf.TensorSpec([None]), "lengths": tf.TensorSpec([], tf.int32)}
    dataset = tf.data.Dataset.from_generator(clips, output_signature=spec)
    return dataset.repeat().padded_batch(size).prefetch(2)


def pretrain(port: Path, audio: Path, out: Path, steps: int, batch: int, rate: float) -> None:
    if out.exists():
        raise SystemExit(f"{out} exists. Choose another name.")
    strategy = tf.distribute.MultiWorkerMirroredStrategy()
    with strategy.scope():
        model = tf_models.load(port)
        trainer = tf_models.Pretraining(model)
        trainer.compile(keras.optimizers.AdamW(rate, weight_decay=0.01))

    def shard(context: tf.distribute.InputContext) -> tf.data.Dataset:
        files = list(find_recordings([audio]).stems)
        mine = files[context.input_pipeline_id :: context.num_input_pipelines]
        size = context.get_per_replica_batch_size(batch)
        return batches(mine, model.description.sample_rate, size)

    trainer.fit(strategy.distribute_datasets_from_function(shard), steps_per_epoch=steps)
    # Saving reads variables that all workers hold, so each must take part.
    with tempfile.TemporaryDirectory() as scratch:
        model.save(Path(scratch, out.name) if strategy.cluster_resolver.task_id else out)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Go on pretraining a ported wav2vec2.")
    parser.add_argument("port", type=Path)
    parser.add_argument("audio", type=Path, help="folder of recordings")
    parser.add_argument("out", type=Path, help=".keras file to write")
    parser.add_argument("--steps", type=int, default=1000)
    parser.add_argument("--batch", type=int, default=8, help="clips in a step, over all workers")
    parser.add_argument("--rate", type=float, default=1e-4, help="learning rate")
    pretrain(**vars(parser.parse_args()))
