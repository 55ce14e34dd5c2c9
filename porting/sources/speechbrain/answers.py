"""What SpeechBrain makes of a model's output, and the description that gives the same."""

from dataclasses import replace
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch

from porting.sources.source import Answer, Source, refuse
from porting.sources.speechbrain.chains import Chain
from porting.sources.speechbrain.recipe import Recipe
from porting.sources.speechbrain.stock_layers import is_log_softmax, is_softmax
from porting.sources.speechbrain.transcripts import add_transcript
from porting.sources.speechbrain.vocabularies import (
    MEND,
    find_vocabulary,
    load_vocabulary,
)
from weights import PortError


def add_answer(source: Source, recipe: Recipe, chain: Chain) -> None:
    task, outputs = source.description.task, source.description.config.outputs
    for softmax in filter(is_softmax, [*chain.layers, *filter(None, [chain.softmax])]):
        axes = (-1, 1) if task == "classify" or "speechbrain" in softmax.target else (-1, 2)
        first = softmax.args[0] if softmax.args and softmax.target.startswith("torch") else -1
        if softmax.kwargs.get("dim", first) not in axes:
            refuse("A softmax over another axis than the last")
    if task == "embed":
        if chain.softmax:
            recipe.caveats.append("the port's features are those before the last softmax")
        return
    tokenizer, tokens = None, dict[int, str]()
    if found := find_vocabulary(recipe, "label_encoder" if task == "classify" else "tokenizer"):
        source.companions[found[0]] = found[1]
        tokenizer, tokens = load_vocabulary(found[1])
        # A CTC head often has more outputs than tokens. Those stand for no text.
        if max(tokens) >= outputs or (task == "classify" and len(tokens) < outputs):
            raise PortError(
                f"{found[1]} has {len(tokens)} labels, but the model has {outputs} outputs. {MEND}"
            )
    if task == "classify":
        _add_labels(source, recipe, chain, tokens)
    else:
        add_transcript(source, recipe, chain, tokenizer, tokens)


def _add_labels(source: Source, recipe: Recipe, chain: Chain, tokens: dict[int, str]) -> None:
    from speechbrain.dataio.encoder import CategoricalEncoder
    from speechbrain.inference.classifiers import EncoderClassifier

    classes = range(source.description.config.outputs)
    if not tokens:
        recipe.caveats.append(
            "no labels were found, so classes are numbered (add --vocabulary FILE)"
        )
    encoder = CategoricalEncoder()
    encoder.ind2lab = tokens or {i: str(i) for i in classes}
    encoder.ignore_len()
    scoring = _scoring(recipe, chain, len(classes))
    last = {"softmax": torch.nn.Softmax(-1), "sigmoid": torch.sigmoid, "raw": torch.clone}[scoring]
    interface = SimpleNamespace(
        encode_batch=lambda logits, _: logits,
        mods=SimpleNamespace(classifier=last),
        hparams=SimpleNamespace(label_encoder=encoder),
    )

    def answer(logits: np.ndarray) -> Answer:
        scores, _, _, label = EncoderClassifier.classify_batch(
            interface, torch.tensor(logits)[None, None]
        )
        return {"label": label[0], "scores": scores[0].numpy()}

    labels = [encoder.ind2lab[i] for i in classes]
    source.description = replace(source.description, labels=labels, scoring=scoring)
    source.answer = answer


def _scoring(recipe: Recipe, chain: Chain, classes: int) -> Any:
    """EncoderClassifier gives its last layer's values. Otherwise the loss tells what they are."""
    if chain.softmax:
        return "softmax"
    if chain.interface or chain.layers[-1].name == "Sigmoid":
        return "raw"
    if is_log_softmax(chain.layers[-1]):
        return "softmax"
    if recipe.mentions("bce_loss|BCEWithLogitsLoss|binary_cross_entropy_with_logits"):
        return "sigmoid"
    regression = recipe.mentions("mse_loss|l1_loss|MSELoss|L1Loss|SmoothL1Loss|HuberLoss")
    return "raw" if regression or classes == 1 else "softmax"
