"""Small checkpoints of every kind, saved by upstream's own code. Every parameter is random."""

import json
import shutil
from pathlib import Path

import hyperpyyaml
import torch
import transformers
from easydict import EasyDict
from speechbrain.dataio.encoder import CategoricalEncoder

from porting.sources.lightning.reference import Network

VOCABULARY = ["<pad>", "<s>", "</s>", "<unk>", "|", "E", "T", "A", "É", "'", "O"]
LOBES = "speechbrain.lobes.models"


def randomize(module, seed=0):
    """Fresh norms all look alike and SpeechBrain deep-copies its blocks, which would hide bugs."""
    generator = torch.Generator().manual_seed(seed)
    for key, tensor in module.state_dict().items():
        if not tensor.is_floating_point() or key.endswith(("pe", "max_ent")):
            continue
        noise = torch.randn(tensor.shape, generator=generator)
        scale_like = tensor.squeeze().ndim <= 1 and key.endswith(("weight", "var", "original0"))
        if scale_like:
            tensor.copy_(0.8 + 0.2 * noise.clamp(-2, 2))
        else:
            tensor.copy_(noise * (0.2 if tensor.squeeze().ndim <= 1 else tensor[0].numel() ** -0.5))
    return module.eval()


def entry(name, target, **settings):
    lines = [f"    {key}: {value}" for key, value in settings.items()]
    return "\n".join([f"{name}: !new:{target}", *lines, ""])


def pretrainer(modules, **loadables):
    def table(names, indent):
        return "".join(f"{indent}{key}: !ref <{name}>\n" for key, name in names.items())

    return (
        f"modules:\n{table(modules, '    ')}"
        "pretrainer: !new:speechbrain.utils.parameter_transfer.Pretrainer\n"
        f"    loadables:\n{table(loadables, '        ')}"
    )


def speechbrain(folder, text, seed=0):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "hyperparams.yaml").write_text(text)
    for i, (name, module) in enumerate(
        hyperpyyaml.load_hyperpyyaml(text)["pretrainer"].loadables.items()
    ):
        if isinstance(module, torch.nn.Module):
            torch.save(randomize(module, 10 * seed + i).state_dict(), folder / f"{name}.ckpt")
    return folder


def separator(folder, masknet, speakers, filters, kernel=8, rate=8000, seed=0, **decoder):
    parts = {"encoder": "Encoder", "masknet": "MaskNet", "decoder": "Decoder"}
    decoder = {"kernel_size": kernel, "stride": kernel // 2, "bias": False} | decoder
    text = (
        f"sample_rate: {rate}\nnum_spks: {speakers}\n"
        + entry("Encoder", f"{LOBES}.dual_path.Encoder", kernel_size=kernel, out_channels=filters)
        + masknet
        + entry(
            "Decoder", f"{LOBES}.dual_path.Decoder", in_channels=filters, out_channels=1, **decoder
        )
        + pretrainer(parts, **parts)
    )
    return speechbrain(folder, text, seed)


def sepformer(folder, speakers=2, filters=20, width=12, block=None, masknet=None, **more):
    block = {
        "num_layers": 2, "d_model": width, "nhead": 3, "d_ffn": 28, "dropout": 0,
        "use_positional_encoding": True, "norm_before": True,
    } | (block or {})  # fmt: skip
    masknet = {"num_layers": 1, "K": 70, "linear_layer_after_inter_intra": False} | (masknet or {})
    text = (
        entry("Intra", f"{LOBES}.dual_path.SBTransformerBlock", **block)
        + entry("Inter", f"{LOBES}.dual_path.SBTransformerBlock", **block | {"num_layers": 1, "nhead": 2})
        + entry(
            "MaskNet", f"{LOBES}.dual_path.Dual_Path_Model", num_spks="!ref <num_spks>",
            in_channels=filters, out_channels=width, intra_model="!ref <Intra>",
            inter_model="!ref <Inter>", **masknet,
        )
    )  # fmt: skip
    return separator(folder, text, speakers, filters, **more)


def unusual_sepformer(folder):
    block = {
        "num_layers": 1,
        "activation": "gelu",
        "use_positional_encoding": False,
        "norm_before": False,
    }
    masknet = {
        "K": 51,
        "norm": "gln",
        "num_layers": 2,
        "linear_layer_after_inter_intra": True,
        "skip_around_intra": False,
    }
    return sepformer(folder, 3, block=block, masknet=masknet, kernel=11, rate=16000, bias=True)


def resepformer(folder, seed=0, chunk=50, kernel=8, **block):
    block = {
        "num_layers": 1, "d_model": 12, "nhead": 3, "d_ffn": 28, "use_positional_encoding": True,
        "norm_before": True,
    } | block  # fmt: skip
    text = entry("Block", f"{LOBES}.resepformer.SBTransformerBlock_wnormandskip", **block) + entry(
        "MaskNet", f"{LOBES}.resepformer.ResourceEfficientSeparator", input_dim=block["d_model"], num_spk=2,
        causal=False, segment_size=chunk, layer=2, mem_type="av", seg_model="!ref <Block>",
        mem_model="!ref <Block>",
    )  # fmt: skip
    return separator(folder, text, 2, block["d_model"], kernel, seed=seed)


SMALL = {
    "hidden_size": 24, "num_hidden_layers": 2, "num_attention_heads": 3, "intermediate_size": 44,
    "conv_dim": [10, 14, 18], "conv_kernel": [10, 16, 12], "conv_stride": [5, 8, 8],
    "num_conv_pos_embeddings": 6, "num_conv_pos_embedding_groups": 2,
    "vocab_size": len(VOCABULARY), "classifier_proj_size": 7, "codevector_dim": 16,
    "proj_codevector_dim": 13, "num_codevectors_per_group": 9, "num_negatives": 5,
}  # fmt: skip
# Short clips reach the last bucket, and several distances lie on a bucket's very edge.
BUCKETS = {"num_buckets": 16, "max_bucket_distance": 20}
X_VECTOR = {"tdnn_dim": [9, 11, 13], "tdnn_kernel": [3, 2, 1], "tdnn_dilation": [1, 3, 1], "xvector_output_dim": 6}  # fmt: skip
FAIRSEQ = Path(__file__).parent / "sources" / "fairseq_files"
LARGE_STYLE = {"feat_extract_norm": "layer", "do_stable_layer_norm": True, "conv_bias": True}


def small_model(kind="Wav2Vec2ForCTC", seed=0, **settings):
    """Any class of transformers' wav2vec2, HuBERT or WavLM."""
    own = (BUCKETS if "WavLM" in kind else {}) | (X_VECTOR if "XVector" in kind else {})
    architecture = getattr(transformers, kind)
    return randomize(architecture(architecture.config_class(**SMALL | own | settings)), seed)


def wav2vec2(folder, kind="Wav2Vec2ForCTC", seed=0, normalize=True, **settings):
    small_model(kind, seed, **settings).save_pretrained(folder)
    transformers.Wav2Vec2FeatureExtractor(do_normalize=normalize).save_pretrained(folder)
    if kind.endswith("ForCTC"):
        (folder / "vocab.json").write_text(json.dumps({t: i for i, t in enumerate(VOCABULARY)}))
    return folder


def wrapper_entry(folder, kind="Wav2Vec2", style=None, **settings):
    family = {"HuBERT": "Hubert", "WavLM": "WavLM"}.get(kind, "Wav2Vec2")
    backbone = wav2vec2(folder / "backbone", f"{family}Model", **style or {})
    target = f"speechbrain.integrations.huggingface.{family.lower()}.{kind}"
    return entry("wav2vec2", target, source=backbone, save_path=folder / "cache", **settings)


def label_encoder(path, labels):
    encoder = CategoricalEncoder()
    encoder.update_from_iterable(labels)
    encoder.save(path)


def speechbrain_ctc(folder, kind="Wav2Vec2"):
    text = wrapper_entry(folder, kind, output_norm=True) + """\
sample_rate: 16000
blank_index: 0
shared: !new:torch.nn.LeakyReLU
enc: !new:speechbrain.nnet.containers.Sequential
    input_shape: [null, null, 24]
    linear1: !name:speechbrain.nnet.linear.Linear
        n_neurons: 15
    bn1: !name:speechbrain.nnet.normalization.BatchNorm1d
    activation: !ref <shared>
    drop: !new:torch.nn.Dropout
        p: 0.15
    linear2: !name:speechbrain.nnet.linear.Linear
        n_neurons: 17
    bn2: !name:speechbrain.nnet.normalization.LayerNorm
    activation2: !ref <shared>
ctc_lin: !new:speechbrain.nnet.linear.Linear
    input_size: 17
    n_neurons: 6
asr: !new:torch.nn.ModuleList
    - [!ref <enc>, !ref <ctc_lin>]
tokenizer: !new:speechbrain.dataio.encoder.CTCTextEncoder
encoder: !new:speechbrain.nnet.containers.LengthsCapableSequential
    wav2vec2: !ref <wav2vec2>
    enc: !ref <enc>
    ctc_lin: !ref <ctc_lin>
decoding_function: !name:speechbrain.decoders.ctc_greedy_decode
    blank_id: 0
"""  # fmt: skip
    label_encoder(folder / "tokenizer.ckpt", ["<blank>", " ", "a", "'", "é", "=>"])
    files = {name: name for name in ("wav2vec2", "asr", "tokenizer")}
    return speechbrain(folder, text + pretrainer({"encoder": "encoder"}, **files))


def speechbrain_classifier(folder):
    text = (
        wrapper_entry(folder, output_norm=True)
        + entry("avg_pool", "speechbrain.nnet.pooling.StatisticsPooling", return_std=False)
        + entry(
            "output_mlp", "speechbrain.nnet.linear.Linear", input_size=24, n_neurons=4, bias=False
        )
        + "model: !new:torch.nn.ModuleList\n    - [!ref <output_mlp>]\n"
    )
    label_encoder(folder / "label_encoder.txt", ["calm", "<b>angry</b>", "happy", "sad"])
    modules = {name: name for name in ("wav2vec2", "output_mlp", "avg_pool")}
    return speechbrain(folder, text + pretrainer(modules, wav2vec2="wav2vec2", model="model"))


def speechbrain_pretraining(folder):
    text = wrapper_entry(folder, "Wav2Vec2Pretrain", mask_length=4)
    return speechbrain(folder, text + pretrainer({"wav2vec2": "wav2vec2"}, wav2vec2="wav2vec2"))


def speechbrain_all_hiddens(folder):
    text = wrapper_entry(folder, "WavLM", LARGE_STYLE, output_all_hiddens=True, output_norm=True)
    return speechbrain(folder, text + pretrainer({"encoder": "wav2vec2"}, wav2vec2="wav2vec2"))


def speechbrain_weighted(folder):
    backbone = wav2vec2(folder / "backbone", "HubertModel", **LARGE_STYLE)
    target = "speechbrain.integrations.huggingface.weighted_ssl.WeightedSSLModel"
    text = entry("ssl", target, hub=backbone, save_path=folder / "cache", layernorm=True)
    return speechbrain(folder, text + pretrainer({"encoder": "ssl"}, ssl="ssl"))


def fairseq(folder, name):
    """Real fairseq wrote these: see write.py beside them."""
    folder.mkdir(parents=True, exist_ok=True)
    return Path(shutil.copy(FAIRSEQ / f"{name}.pt", folder))


def native_wav2vec2(folder):
    text = (
        "num_negatives: 5\nmask_length: 4\n"
        + entry(
            "latent_extractor", f"{LOBES}.wav2vec.W2VLatentExtractor", out_channels=[10, 14, 18],
            kernel_sizes=[11, 15, 13], strides=[5, 8, 8],
        )
        + entry(
            "stack", f"{LOBES}.transformer.Transformer.TransformerEncoder", d_model=24, num_layers=2,
            nhead=3, d_ffn=44, normalize_before=True, activation="!name:torch.nn.GELU",
        )
        + entry(
            "latent_encoder", f"{LOBES}.wav2vec.EncoderWrapper", in_dim=18, embedding_dim=24,
            latent_encoder="!ref <stack>",
        )
        + entry("target_quantiser", f"{LOBES}.wav2vec.W2VTargetQuantiser", in_dim=18, out_dim=16, num_vars=9)
        + entry("feat_proj", "torch.nn.Linear", in_features=24, out_features=16)
    )  # fmt: skip
    parts = {n: n for n in ("latent_extractor", "latent_encoder", "feat_proj", "target_quantiser")}
    return speechbrain(folder, text + pretrainer(parts, **parts))


def lightning(folder):
    layer = {
        "d_model": 24,
        "num_heads": 3,
        "layer_norm_first": False,
        "feed_forward_dim": 44,
        "dropout": 0.1,
    }
    settings = {
        "feature_extractor": EasyDict(num_channels=[10, 14, 18], kernel_sizes=(10, 16, 12), strides=(5, 8, 8)),
        "context_encoder": EasyDict(
            feature_projection={"in_features": 18, "out_features": 24, "dropout": 0.1},
            encoder={
                "d_model": 24, "num_layers": 2, "layer_drop": 0.05, "layer": layer,
                "pos_embedding": {"d_model": 24, "kernel_size": 3, "groups": 2, "dropout": 0.1},
            },
        ),
        "quantizer": EasyDict(in_features=18, num_codebooks=2, num_codewords=9, d_model=24),
        "mask_prob": 0.65, "mask_length": 4, "min_masks": 2, "num_negatives": 5,
        "contrastive_logits_temperature": 0.1, "diversity_loss_weight": 0.2,
    }  # fmt: skip
    state = randomize(Network(settings)).state_dict()
    for part in ("weight", "bias"):
        state[f"context_encoder.feature_projection.layernorm.{part}"] = torch.rand(18)
    folder.mkdir(parents=True, exist_ok=True)
    torch.save(
        {"epoch": 3, "state_dict": state, "hyper_parameters": settings}, folder / "last.ckpt"
    )
    return folder / "last.ckpt"


# One row for each kind of model. The contract tests run on all of them.
KINDS = {
    "sepformer": sepformer,
    "unusual-sepformer": unusual_sepformer,
    "resepformer": resepformer,
    "ctc": wav2vec2,
    "large-bare": lambda folder: wav2vec2(folder, "Wav2Vec2Model", normalize=False, **LARGE_STYLE),
    "mms-classifier": lambda folder: wav2vec2(
        folder, "Wav2Vec2ForSequenceClassification", adapter_attn_dim=5, num_labels=4,
        use_weighted_layer_sum=True, **LARGE_STYLE,
    ),
    "pretraining": lambda folder: wav2vec2(folder, "Wav2Vec2ForPreTraining"),
    "speechbrain-ctc": speechbrain_ctc,
    "speechbrain-classifier": speechbrain_classifier,
    "speechbrain-pretraining": speechbrain_pretraining,
    "native": native_wav2vec2,
    "lightning": lightning,
    "wavlm-ctc": lambda folder: wav2vec2(folder, "WavLMForCTC"),
    "hubert-classifier": lambda folder: wav2vec2(
        folder, "HubertForSequenceClassification", feat_proj_layer_norm=False,
        conv_pos_batch_norm=True, num_labels=4,
    ),
    "wavlm-x-vector": lambda folder: wav2vec2(
        folder, "WavLMForXVector", use_weighted_layer_sum=True, **LARGE_STYLE,
    ),
    "frames": lambda folder: wav2vec2(folder, "Wav2Vec2ForAudioFrameClassification", num_labels=4),
    "speechbrain-hubert-ctc": lambda folder: speechbrain_ctc(folder, "HuBERT"),
    "speechbrain-all-hiddens": speechbrain_all_hiddens,
    "speechbrain-weighted": speechbrain_weighted,
    "fairseq-ctc": lambda folder: fairseq(folder, "ctc"),
    "fairseq-pretrained": lambda folder: fairseq(folder, "pretrained"),
}  # fmt: skip
# Their contract tests are long ones.
LONG_KINDS = list(KINDS)[list(KINDS).index("native") :]
