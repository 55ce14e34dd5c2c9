"""Tensors as people's own training loops save them, and files that no reader takes."""

import argparse
import json
from dataclasses import dataclass

import numpy as np
import pytest
import torch
import torchaudio
import transformers
from speechbrain.lobes.models.dual_path import SepformerWrapper
from torch import nn

import porting
import weights
from parity_tests.checkpoints import small_model, wav2vec2
from parity_tests.helpers import clip, reference
from porting import Options, sources
from porting.generate.sources import read_module
from porting.sources.files import read_tensors
from tf_models.metrics import relative_error

AUDIO = clip(9000)


def assert_same(path, model, output=0, **options):
    source = sources.read(path, Options(**options))
    with torch.no_grad():
        expected = model.eval()(torch.tensor(AUDIO[None]))[output][0].numpy()
    assert relative_error(reference(source, AUDIO), expected) < 1e-6
    return source


def describe(model, folder):
    model.config.save_pretrained(folder)
    transformers.Wav2Vec2FeatureExtractor(do_normalize=False).save_pretrained(folder)


def under(**parts):
    return nn.ModuleDict(parts).state_dict()


@dataclass
class Hyperparameters:
    rate: float = 1e-3


SAVED = {
    "parallel": lambda m: nn.DataParallel(m).state_dict(),
    "compiled": lambda m: under(_orig_mod=m),
    "compiled and parallel": lambda m: under(_orig_mod=nn.DataParallel(m)),
    "compiled in part": lambda m: {k.replace("encoder.", "encoder._orig_mod."): t for k, t in m.state_dict().items()},
    "attribute": lambda m: under(model=m),
    "peft's wrapper": lambda m: under(base_model=nn.ModuleDict({"model": m})),
    "nested": lambda m: {"state_dict": under(net=m), "epoch": 3, "best": np.float64(0.2)},
    "with its optimizer": lambda m: {
        "model_state_dict": m.state_dict(),
        "optimizer": torch.optim.SGD(m.parameters()).state_dict(),
        "args": argparse.Namespace(arch="mine"),
        "settings": Hyperparameters(),
    },
}  # fmt: skip


@pytest.mark.parametrize("how", SAVED)
def test_a_state_dict_beside_its_config(how, tmp_path):
    describe(model := small_model("HubertForCTC"), folder := tmp_path / "run")
    torch.save(SAVED[how](model), folder / "best.pt")
    assert_same(folder / "best.pt", model)
    weights.save(assert_same(folder, model).dump(), tmp_path / "w.npz")
    porting.restore(tmp_path / "w.npz", folder, tmp_path / "back")
    before, after = (
        torch.load(f / "best.pt", weights_only=False) for f in (folder, tmp_path / "back")
    )
    assert repr(before) == repr(after)
    torch.testing.assert_close(
        read_tensors(folder / "best.pt"), read_tensors(tmp_path / "back/best.pt"), rtol=0, atol=0
    )


def test_a_bare_model_under_its_familys_name(tmp_path):
    describe(model := small_model("WavLMModel"), tmp_path)
    torch.save(under(wavlm=model), tmp_path / "pytorch_model.bin")
    assert "'wavlm.'" in assert_same(tmp_path, model).description.notes[0]


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("Wav2Vec2ForCTC", {"vocab_size": 7}),
        ("Wav2Vec2ForSequenceClassification", {"num_labels": 5, "use_weighted_layer_sum": True, "classifier_proj_size": 4}),
    ],
)  # fmt: skip
def test_backbone_gives_the_config_and_the_tensors_give_the_head(kind, settings, refused, tmp_path):
    base = wav2vec2(tmp_path / "base", "Wav2Vec2ForPreTraining", normalize=False)
    model, file = small_model(kind, 1, **settings), tmp_path / "tuned.pt"
    torch.save(model.state_dict(), file)
    assert "--backbone" in refused("inspect", file)
    source = assert_same(file, model, backbone=base)
    assert len(source.description.caveats) == 1  # for the vocabulary or the labels
    weights.save(source.dump(), tmp_path / "w.npz")
    porting.restore(tmp_path / "w.npz", file, tmp_path / "back", Options(backbone=base))
    assert_same(tmp_path / "back", model)


def test_one_linear_layer_may_be_anything(refused, tmp_path):
    describe(model := small_model("WavLMForAudioFrameClassification"), tmp_path)
    torch.save(model.state_dict(), tmp_path / "model.pt")
    assert "--set architecture=WavLMForAudioFrameClassification" in refused("inspect", tmp_path)
    assert_same(tmp_path, model, settings={"architecture": type(model).__name__})


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda m: under(model=m, head=nn.Linear(2, 2)), "extra: head.weight"),
        (lambda m: under(model=nn.ModuleDict({"wav2vec2": m.wav2vec2}), lm_head=m.lm_head), "extra: lm_head.weight"),
        (lambda m: under(student=m, teacher=m), "several models"),
        (lambda m: {"student": m.state_dict(), "teacher": m.state_dict()}, "several state dicts"),
        (lambda m: small_model(num_hidden_layers=9).state_dict(), "9 layers where the settings give 2"),
        (lambda m: small_model(hidden_size=36).state_dict(), "a size is 36 where the settings give 24"),
        (lambda m: {k.replace(".encoder.", ".context."): t for k, t in m.state_dict().items()}, "prefix 'wav2vec2.context.'"),
        (lambda m: m.state_dict() | {"wav2vec2.encoder.q.lora_A.weight": torch.ones(1)}, "LoRA"),
    ],
)  # fmt: skip
def test_keys_that_do_not_fit_exactly(content, cause, refused, tmp_path):
    describe(model := small_model(), tmp_path)
    torch.save(content(model), tmp_path / "model.pt")
    lines = refused("inspect", tmp_path).splitlines()
    assert len(lines) <= 20 and cause in ("".join(lines) if "extra:" in cause else lines[0])


def test_a_choice_is_asked_for_or_told(refused, tmp_path):
    describe(model := small_model(), tmp_path)
    torch.save(
        {"ema": small_model(seed=1).state_dict(), "model": model.state_dict()}, tmp_path / "a.pt"
    )
    assert "not ema" in assert_same(tmp_path, model).description.notes[0]
    torch.save(model.state_dict(), tmp_path / "b.pt")
    assert "a.pt, b.pt" in refused("inspect", tmp_path)


def test_separators_under_a_prefix(source, refused, tmp_path):
    sizes = {"intra_numlayers": 1, "inter_numlayers": 1, "intra_dffn": 9, "inter_dffn": 9}
    wrapper = SepformerWrapper(encoder_out_nchannels=16, masknet_numlayers=1, **sizes)
    torch.save({"state_dict": under(model=nn.DataParallel(wrapper))}, file := tmp_path / "best.pt")
    flags = refused("inspect", file).partition("usual ones are: ")[2].split()[1::2]
    settings = {
        k: json.loads(v.lower().replace("ln", '"ln"')) for k, v in (f.split("=") for f in flags)
    }
    found = sources.read(file, Options(settings=settings)).module.state_dict()
    torch.testing.assert_close(found, wrapper.state_dict())

    (folder := tmp_path / "folder").mkdir()
    (folder / "hyperparams.yaml").write_text((source("sepformer") / "hyperparams.yaml").read_text())
    for part in source("sepformer").glob("*.ckpt"):
        torch.save({f"module.{k}": t for k, t in torch.load(part).items()}, folder / part.name)
    assert (
        sources.read(folder).dump().model_id()
        == sources.read(source("sepformer")).dump().model_id()
    )


@pytest.mark.long
def test_a_checkpoint_that_lightning_wrote(command, tmp_path):
    import pytorch_lightning as lightning

    class Tuner(lightning.LightningModule):
        def __init__(self, config, args):
            super().__init__()
            self.save_hyperparameters(logger=False)
            self.model = transformers.WavLMForCTC(config)

        def training_step(self, audio):
            return self.model(audio).logits.square().mean()

        def configure_optimizers(self):
            return torch.optim.Adam(self.parameters(), 1e-2)

    base = wav2vec2(tmp_path / "base", "WavLMForCTC", normalize=False)
    tuner = Tuner(transformers.AutoConfig.from_pretrained(base), argparse.Namespace(data=tmp_path))
    trainer = lightning.Trainer(
        max_steps=1, default_root_dir=tmp_path, logger=False, accelerator="cpu"
    )
    trainer.fit(tuner, torch.utils.data.DataLoader([torch.tensor(AUDIO)]))
    (file,) = tmp_path.glob("checkpoints/*.ckpt")
    assert assert_same(file, tuner.model, backbone=base).description.spellings
    assert command("convert", file, "--backbone", base, "-o", tmp_path / "port")[0] == 0
    porting.restore(tmp_path / "port", file, tmp_path / "back", Options(backbone=base))
    again = Tuner.load_from_checkpoint(tmp_path / "back" / file.name, weights_only=False)
    torch.testing.assert_close(again.state_dict(), tuner.state_dict())
    assert again.hparams.args.data == tmp_path


def test_the_advice_for_torchscript_works(refused, tmp_path):
    base = wav2vec2(tmp_path / "base", normalize=False)
    model, file = transformers.Wav2Vec2ForCTC.from_pretrained(base), tmp_path / "traced.pt"
    # Only these private copies of torch.jit.trace and torch.jit.load are left.
    traced = torch.jit._trace.trace(
        model, torch.tensor(AUDIO[None]), strict=False, check_trace=False
    )
    traced.save(file)
    assert "TorchScript" in (message := refused("inspect", file)) and "--backbone" in message
    torch.save(torch.jit._serialization.load(file).state_dict(), tmp_path / "model.pt")
    assert_same(tmp_path / "model.pt", model, backbone=base)


def torchaudio_model():
    return torchaudio.models.wav2vec2_model(
        "group_norm", [(4, 10, 5)], False, 8, 0.0, 4, 2, 1, 2, 0.0, 8, 0.0, 0.0, False, 0.0, None
    )


@pytest.mark.parametrize(
    ("name", "write", "kind", "step"),
    [
        ("a.pth", lambda f: torch.save(torchaudio_model().state_dict(), f), "torchaudio", "generate"),
        ("a.pt", lambda f: torch.save(nn.Linear(2, 3), f), "whole pickled Linear", "state_dict()"),
        ("a.pt", lambda f: torch.save(nn.Linear(2, 3).state_dict(), f), "no family", "generate"),
        ("a.pt2", lambda f: torch.export.save(torch.export.export(nn.ReLU(), (torch.ones(2),)), f), "torch.export", "generate"),
        ("a.onnx", lambda f: f.write_bytes(b"\x08\x07"), "ONNX", "PyTorch checkpoint"),
    ],
)  # fmt: skip
def test_other_files_are_named_for_what_they_are(name, write, kind, step, refused, tmp_path):
    write(tmp_path / name)
    message = refused("inspect", tmp_path / name)
    assert kind in message and step in message and "damaged" not in message


class Call:
    def __reduce__(self):
        return exec, ("open('ran', 'w')",)


@pytest.mark.parametrize("zipped", [True, False])
def test_a_call_beside_the_tensors_is_refused(zipped, refused, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    describe(model := small_model(), tmp_path)
    content = {"state_dict": model.state_dict(), "args": argparse.Namespace(hook=Call())}
    torch.save(content, "model.pt", _use_new_zipfile_serialization=zipped)
    assert "runs no code" in refused("inspect", tmp_path) and not (tmp_path / "ran").exists()


def test_a_file_from_before_pytorch_1_6_is_read_whole_or_refused(tmp_path):
    values, file = 9 * torch.rand(4, 6), tmp_path / "old.pt"
    kinds = (torch.float16, torch.bfloat16, torch.float64, torch.int64, torch.uint8, torch.bool)
    state = {str(kind): values.to(kind) for kind in kinds}
    state |= {"storage": values, "view": values[1:, ::2].T, "empty": torch.zeros(0)}
    state |= {f"w{i}": nn.Parameter(torch.rand(i)) for i in range(300)}  # past one-byte memos
    torch.save({"model": state, "step": None}, file, _use_new_zipfile_serialization=False)
    torch.testing.assert_close(read_tensors(file), state, rtol=0, atol=0)
    whole = file.read_bytes()
    for size in (len(whole) - 1, len(whole) - 3000, len(whole) // 2, 2000):
        file.write_bytes(whole[:size])
        with pytest.raises(porting.PortError, match="truncated"):
            read_tensors(file)


def test_a_folder_from_before_pytorch_1_6_is_read_by_convert_and_generate(tmp_path):
    folder = wav2vec2(tmp_path / "old", normalize=False)
    model = transformers.Wav2Vec2ForCTC.from_pretrained(folder)
    (folder / "model.safetensors").unlink()
    state = model.state_dict()
    torch.save(state, folder / "pytorch_model.bin", _use_new_zipfile_serialization=False)
    assert_same(folder, model)
    torch.testing.assert_close(read_module(folder).module.state_dict(), state, rtol=0, atol=0)
