"""Checkpoints as users have them, broken ones, and hostile ones."""

import json
import os
import shutil

import numpy as np
import pytest
import safetensors.torch
import torch
import transformers
from speechbrain.lobes.models.dual_path import SepformerWrapper

import porting
import weights
from parity_tests import checkpoints
from parity_tests.helpers import python
from porting import Options, sources


@pytest.fixture
def copy(source, tmp_path):
    return lambda kind: shutil.copytree(source(kind), tmp_path / "my modèle (2)")


@pytest.fixture
def dump_error(refused, tmp_path):
    return lambda folder, *flags: refused("dump", folder, "-o", tmp_path / "w.npz", *flags)


def same(a, b, **options):
    a, b = sources.read(a, Options(**options)).dump(), sources.read(b).dump()
    assert a.keys() == b.keys() and a.description.config == b.description.config
    assert a.description.spellings == b.description.spellings
    return all(np.array_equal(a[name], b[name]) for name in a)


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def test_missing_extra_and_misshaped_tensors_are_listed_together(copy, dump_error):
    folder = copy("sepformer")
    state = torch.load(folder / "masknet.ckpt")
    state["stray"] = state.pop("prelu.weight")
    state["conv2d.bias"] = torch.zeros(5)
    torch.save(state, folder / "masknet.ckpt")
    message = dump_error(folder)
    for line in (
        "missing: masknet.prelu.weight",
        "extra: masknet.stray",
        "shape: masknet.conv2d.bias",
    ):
        assert line in message


def test_config_that_does_not_match_its_tensors(copy, dump_error):
    folder = copy("ctc")
    edit(folder / "config.json", '"intermediate_size": 44', '"intermediate_size": 4000000000')
    assert "config.json" in (message := dump_error(folder)) and "intermediate_dense" in message


class Payload:
    def __reduce__(self):
        return os.mkdir, ("ran",)


DAMAGE = {
    "truncated": lambda f: f.write_bytes(f.read_bytes()[:1500]),
    "empty": lambda f: f.write_bytes(b""),
    "Git LFS": lambda f: f.write_text("version https://git-lfs.github.com/spec/v1\noid sha256:0\n"),
    "dangling symlink": lambda f: (f.unlink(), f.symlink_to("../../blobs/0123")),
    "symlink saved as text": lambda f: f.write_text("/cache/hub/models--x/snapshots/1/a.ckpt"),
    "missing": lambda f: f.unlink(),
    "not a checkpoint": lambda f: f.write_text("<html>Please log in</html>"),
}


@pytest.mark.parametrize("cause", DAMAGE)
@pytest.mark.parametrize(
    ("kind", "name"), [("sepformer", "masknet.ckpt"), ("ctc", "model.safetensors")]
)
def test_damaged_file_is_named_with_its_cause(cause, kind, name, copy, dump_error):
    folder = copy(kind)
    DAMAGE[cause](folder / name)
    assert name in (message := dump_error(folder)) and cause in message


def test_no_code_from_a_checkpoint_runs(copy, dump_error, tmp_path, monkeypatch, source):
    monkeypatch.chdir(tmp_path)
    folder = copy("sepformer")
    with (folder / "hyperparams.yaml").open("a") as file:
        file.write("a: !apply:os.mkdir [ran]\nb: !new:pathlib.Path [x]\nc: !PLACEHOLDER\n")
        file.write(
            "d: !ref <c>/x\ne: !include:other.yaml\nf: !!python/object/apply:os.mkdir [ran]\n"
        )
    assert same(folder, source("sepformer"))
    edit(folder / "hyperparams.yaml", "K: 70", "K: !apply:os.mkdir [ran]")
    assert "os.mkdir" in dump_error(folder)
    torch.save({"x": Payload()}, tmp_path / "bad.ckpt")
    assert "runs no code" in dump_error(tmp_path / "bad.ckpt")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("K: 70", "K: !PLACEHOLDER", "PLACEHOLDER"),
        ("K: 70", "K: !ref <nowhere>", "nowhere"),
        ("K: 70", "K: 70\n    colour: red", "colour"),
        ("K: 70", "K: 70\n    norm: bn", "other than ln"),
        ("K: 70", "K: 70\n    use_global_pos_enc: True", "use_global_pos_enc"),
        ("dropout: 0", "attention_type: RelPosMHAXL", "RelPosMHAXL"),
        ("dual_path.SBTransformerBlock", "dual_path.SBRNNBlock", "own-model.md"),
        ("num_layers: 2", "num_layers: 100000", "limit"),
        ("num_spks: !ref <num_spks>", "num_spks: 3", "num_spks"),
        ("sample_rate: 8000", "", "--set sample_rate"),
        ("sample_rate: 8000", "a: [", "not a YAML"),
        ("sample_rate: 8000", "#" * 300_000, "limit"),
        ("sample_rate: 8000", "a0: &a0 [x]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(40)), "limit"),
        ("K: 70", "K: !ref <b40>", "limit"),
    ],
    ids=range(14),
)  # fmt: skip
def test_yaml_that_cannot_be_ported(old, new, cause, copy, dump_error):
    file = copy("sepformer") / "hyperparams.yaml"
    edit(file, old, new)
    with file.open("a") as text:
        text.write(
            "\nb0: [1]\n" + "".join(f"b{i + 1}: [!ref <b{i}>, !ref <b{i}>]\n" for i in range(40))
        )
    assert cause in dump_error(file.parent)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("kind", ["sepformer", "ctc"])
def test_text_as_windows_saves_it(kind, encoding, copy, source):
    folder = copy(kind)
    for file in [*folder.glob("*.json"), *folder.glob("*.yaml")]:
        comment = "# modèle d'été\n" * (file.suffix == ".yaml")
        file.write_text(comment + file.read_text(), encoding, newline="\r\n")
    assert same(folder, source(kind))


def test_hparams_elsewhere(copy, source, tmp_path, dump_error):
    folder = copy("sepformer")
    assert same(folder / "masknet.ckpt", folder)
    (folder / "hyperparams.yaml").replace(tmp_path / "train.yaml")
    assert "--hparams" in dump_error(folder)
    assert same(folder, source("sepformer"), hparams=tmp_path / "train.yaml")


@pytest.mark.long
def test_bare_wrapper_needs_the_settings_that_shapes_hide(tmp_path, dump_error, command):
    hidden = {"masknet_chunksize": 30, "masknet_norm": "cln", "intra_nhead": 2, "inter_nhead": 3}
    hidden |= {
        "intra_norm_before": False,
        "inter_norm_before": True,
        "masknet_extraskipconnection": True,
    }
    wrapper = SepformerWrapper(
        encoder_out_nchannels=12,
        intra_numlayers=1,
        inter_numlayers=2,
        intra_dffn=9,
        inter_dffn=7,
        masknet_numlayers=1,
        **hidden,
    )
    torch.save(checkpoints.randomize(wrapper).state_dict(), tmp_path / "best.pt")
    assert "--set intra_nhead=8" in dump_error(tmp_path / "best.pt")
    flags = [f"--set={name}={value}" for name, value in (hidden | {"sample_rate": 8000}).items()]
    assert command("convert", tmp_path / "best.pt", "-o", tmp_path / "port", *flags)[0] == 0
    audio = torch.randn(1, 900)
    found = porting.Served(tmp_path / "port/serving/1").run(
        audio=audio.numpy(), lengths=np.array([900])
    )
    np.testing.assert_allclose(found["sources"], wrapper(audio).detach(), atol=1e-5)


def test_both_weight_norm_spellings_and_a_missing_half(copy, source, dump_error):
    folder = copy("ctc")
    state = safetensors.torch.load_file(folder / "model.safetensors")
    (folder / "model.safetensors").unlink()
    for g, v in (
        ("weight_g", "weight_v"),
        ("parametrizations.weight.original0", "parametrizations.weight.original1"),
    ):
        at = "wav2vec2.encoder.pos_conv_embed.conv."
        halves = sorted(key for key in state if key.startswith(at) and "bias" not in key)
        state[at + g], state[at + v] = (state.pop(key) for key in halves)
        torch.save(state, folder / "pytorch_model.bin")
        assert same(folder, source("ctc"))
    del state[at + g]
    torch.save(state, folder / "pytorch_model.bin")
    assert "original0 (or weight_g)" in dump_error(folder)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_sharded_half_precision(dtype, source, tmp_path):
    model = transformers.Wav2Vec2ForCTC.from_pretrained(source("ctc")).to(dtype)
    model.save_pretrained(tmp_path / "a", max_shard_size="10KB")
    assert len(shards := sorted(tmp_path.glob("a/*.safetensors"))) > 1
    model.float().save_pretrained(tmp_path / "b")
    assert same(tmp_path / "a", tmp_path / "b")

    weights.save(sources.read(tmp_path / "a").dump(), tmp_path / "w.npz")
    porting.restore(tmp_path / "w.npz", tmp_path / "a", tmp_path / "back")
    assert all(f.read_bytes() == (tmp_path / "back" / f.name).read_bytes() for f in shards)


def test_mms_language_adapter(tmp_path):
    folder = checkpoints.wav2vec2(tmp_path, adapter_attn_dim=5, **checkpoints.LARGE_STYLE)
    state = safetensors.torch.load_file(folder / "model.safetensors")
    adapter = {
        k: -t[:3] if "lm_head" in k else -t
        for k, t in state.items()
        if "adapter" in k or "lm_head" in k
    }
    safetensors.torch.save_file(adapter, folder / "adapter.fra.safetensors")
    (folder / "vocab.json").write_text(
        json.dumps({"eng": {"<pad>": 0, "a": 1}, "fra": {"<pad>": 0, "|": 1, "ç": 2}})
    )
    ours = sources.read(folder, Options(settings={"target_lang": "fra"}))
    theirs = transformers.Wav2Vec2ForCTC.from_pretrained(
        folder, target_lang="fra", ignore_mismatched_sizes=True
    )
    assert ours.description.spellings == ["", " ", "ç"]
    torch.testing.assert_close(ours.module.state_dict(), theirs.state_dict())


@pytest.mark.parametrize(
    ("setting", "name"),
    [
        ({"model_type": "data2vec-audio"}, "data2vec"),
        ({"model_type": "hubert", "architectures": ["HubertForEmotion"]}, "HubertForEmotion"),
        ({"model_type": "wav2vec2-conformer"}, "conformer"),
        ({"add_adapter": True}, "add_adapter"),
        ({"architectures": ["Wav2Vec2ForSpeechClassification"]}, "SpeechClassification"),
        ({"hidden_act": "mish"}, "mish"),
    ],
)
def test_other_models_are_refused_by_name(setting, name, copy, dump_error):
    file = copy("ctc") / "config.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | setting))
    assert name in (message := dump_error(file.parent)) and "port-weights generate" in message


def test_a_pickle_protocol_that_torch_cannot_read_safely_is_named(copy, dump_error):
    file = copy("sepformer") / "masknet.ckpt"
    torch.save(torch.load(file), file, pickle_protocol=4)
    assert "pickle_protocol" in dump_error(file.parent)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [({"speakers": 9}, "speakers"), ({"kernel": 1, "stride": 1}, "kernel"), ({"masknet": {"K": 2600}}, "positions"), ({"masknet": {"num_layers": 100}, "block": {"num_layers": 4}}, "in all")],
)  # fmt: skip
def test_inspect_refuses_what_convert_refuses(settings, cause, refused, tmp_path):
    folder = checkpoints.sepformer(tmp_path / "source", **settings)
    message = refused("inspect", folder)
    assert cause in message and message == refused("convert", folder, "-o", tmp_path / "port")


def test_mismatched_torchaudio_is_explained(source, tmp_path):
    (tmp_path / "torchaudio.py").write_text(
        "raise OSError('libc10_cuda.so: cannot open shared object file')"
    )
    code = "import sys; from porting import cli; sys.stderr = sys.stdout; print(cli.main(sys.argv[1:]))"
    out = python(code, "inspect", source("demo"), cwd=tmp_path)
    assert "torchaudio does not match torch" in out and out.endswith("2\n")
