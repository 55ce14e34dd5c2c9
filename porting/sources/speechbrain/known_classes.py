"""The only classes that a hyperparams file can make us build."""

from functools import partial
from importlib import import_module
from typing import Any

import torch

from porting.sources.source import refuse
from porting.sources.speechbrain.hyperparams import Call, Unavailable
from weights import PortError
from weights.errors import explained
from weights.limits import MAX_LAYERS, MAX_SIZE

try:
    import speechbrain  # noqa: F401
except (OSError, ImportError, RuntimeError) as error:
    if isinstance(error, ModuleNotFoundError):
        raise
    raise PortError(
        f"SpeechBrain does not import, because torchaudio does not match torch {torch.__version__} "
        f"({error}). Install both from one index: pip install --force-reinstall torch torchaudio"
    ) from error

LOBES = "speechbrain.lobes.models"
KNOWN = {
    f"{LOBES}.dual_path": {"Encoder", "Decoder", "SBTransformerBlock", "Dual_Path_Model"},
    f"{LOBES}.resepformer": {"ResourceEfficientSeparator", "SBTransformerBlock_wnormandskip"},
    f"{LOBES}.wav2vec": {"W2VLatentExtractor", "EncoderWrapper", "W2VTargetQuantiser"},
    f"{LOBES}.transformer.Transformer": {"TransformerEncoder"},
    f"{LOBES}.transformer.TransformerASR": {"TransformerASR"},
    f"{LOBES}.VanillaNN": {"VanillaNN"},
    "speechbrain.nnet.activations": {"Softmax"},
    "speechbrain.nnet.containers": {"LengthsCapableSequential", "Sequential"},
    "speechbrain.nnet.linear": {"Linear"},
    "speechbrain.nnet.normalization": {"BatchNorm1d", "LayerNorm"},
    "speechbrain.nnet.pooling": {"StatisticsPooling"},
    "speechbrain.processing.features": {"InputNormalization"},
    "torch.nn": {
        "Dropout", "GELU", "Identity", "LeakyReLU", "Linear", "LogSoftmax", "ReLU", "Sequential",
        "SiLU", "Sigmoid", "Softmax", "Tanh",
    },
}  # fmt: skip
MAX_VALUES = 2_000
DEPTHS = {"num_layers", "layer", "dnn_blocks", "num_encoder_layers", "num_decoder_layers"}


def build(call: Call) -> Any:
    """Build an entry on the meta device: shapes only, with no memory and no random values."""
    budget = iter(range(MAX_VALUES))

    def make(value: Any, key: str = "") -> Any:
        if next(budget, None) is None:
            raise ValueError(f"it expands past the limit of {MAX_VALUES:,} values")
        if isinstance(value, Unavailable):
            raise ValueError(f"{key}: {value.reason}")
        if isinstance(value, list):
            return [make(item, key) for item in value]
        if isinstance(value, dict):
            return {name: make(item, name) for name, item in value.items()}
        limit = MAX_LAYERS if key in DEPTHS else MAX_SIZE
        if isinstance(value, int) and value > limit:
            raise ValueError(f"{key} is past the limit of {limit:,}")
        if not isinstance(value, Call):
            return value
        home = value.target.rpartition(".")[0]
        if value.kind not in ("new", "name") or value.name not in KNOWN.get(home, ()):
            refuse(f"{value.name} ({value!r})")
        kind = getattr(import_module(home), value.name)
        args, kwargs = make(value.args), make(value.kwargs)
        if value.kind == "new":
            return kind(*args, **kwargs)
        return partial(kind, *args, **kwargs) if args or kwargs else kind

    problem = f"The YAML's {call.name} entry cannot be built"
    with (
        explained(problem, "Mend it, or give a value with --set NAME=VALUE."),
        torch.device("meta"),
    ):
        return make(call)
