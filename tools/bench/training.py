"""One fine-tuning step with AdamW, in Keras and in PyTorch, on the same batch."""

from collections.abc import Iterator

import numpy as np

from tools.bench.workspace import TITLES, Row, Workspace, race, speech

ROWS, SECONDS = 2, {"demo": 3.0, "sepformer": 0.8, "base": 4.0}


def step(workspace: Workspace, model: str) -> Iterator[Row]:
    port = workspace.port(model)
    import keras
    import torch
    from speechbrain.nnet.losses import get_si_snr_with_pitwrapper

    import tf_models
    from porting import sources

    source, ported = sources.read(workspace.source(model)), tf_models.load(port)
    audio = np.stack([speech(SECONDS[model], ported.description.sample_rate)] * ROWS)
    separating = ported.description.task == "separate"
    targets = (
        np.stack([audio, audio[:, ::-1]], 2) if separating else np.tile(np.arange(5, 25), (ROWS, 1))
    )
    if not separating:
        ported.freeze_feature_encoder()
        source.module.freeze_feature_encoder()
    ported.compile(
        keras.optimizers.AdamW(1e-6), tf_models.PitSiSnr() if separating else tf_models.Ctc(0)
    )
    optimizer = torch.optim.AdamW(source.module.train().parameters(), 1e-6)

    def pytorch() -> None:
        optimizer.zero_grad()
        x, y = torch.tensor(audio), torch.tensor(targets)
        loss = (
            get_si_snr_with_pitwrapper(y, source.run(x))
            if separating
            else source.module(x, labels=y).loss
        )
        loss.mean().backward()
        optimizer.step()

    runners = {"PyTorch": pytorch, "Keras": lambda: ported.train_on_batch(audio, targets)}
    for run in runners.values():
        run()
    times = race(runners, 20)
    yield {
        "Model": f"{TITLES[model]}, {ROWS} x {SECONDS[model]} s",
        **{name: f"{seconds:.2f} s" for name, seconds in times.items()},
        "Speed": f"{times['PyTorch'] / times['Keras']:.1f}x",
    }
