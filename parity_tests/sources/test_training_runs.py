"""SpeechBrain's training runs: which checkpoint, which chain, which task and which text."""

import textwrap

import hyperpyyaml
import numpy as np
import pytest
import torch
from speechbrain.dataio.encoder import CTCTextEncoder

import porting
from parity_tests import checkpoints
from parity_tests.checkpoints import entry, randomize, wrapper_entry
from porting import Options, PortError, sources

CHECKPOINTER = "speechbrain.utils.checkpoints.Checkpointer"
CTC = "cost: !name:speechbrain.nnet.losses.ctc_loss\n    blank_index: 0\n"
POOL = entry("pool", "speechbrain.nnet.pooling.StatisticsPooling", return_std=False)
RELU = "relu: !new:torch.nn.ReLU\n"


def linear(name, inputs, outputs):
    return entry(name, "speechbrain.nnet.linear.Linear", input_size=inputs, n_neurons=outputs)


def save_run(folder, text, modules, metrics=({},), forward=None):
    table = "{" + ", ".join(f"{name}: !ref <{name}>" for name in modules) + "}"
    text += f"modules: {table}\n" + entry(
        "checkpointer", CHECKPOINTER, checkpoints_dir=folder / "save", recoverables=table
    )
    (folder / "hyperparams.yaml").write_text(hyperpyyaml.resolve_references(text).getvalue())
    hparams = hyperpyyaml.load_hyperpyyaml(text)
    for i, meta in enumerate(metrics):
        for module in hparams["modules"].values():
            randomize(module, i)
        hparams["checkpointer"].save_checkpoint(meta, name=str(i))
    if forward:
        body = textwrap.indent(textwrap.dedent(forward), " " * 8)
        (folder / "train.py").write_text(
            f"raise SystemExit\nclass A(Brain):\n    def compute_forward(self, batch, stage):\n{body}\n"
        )
    return folder


@pytest.fixture
def encoder_run(tmp_path):
    def make(text, modules, forward=None, labels=" abc"):
        forward = (
            forward
            and f"x, lens = batch.sig\nx = self.modules.wav2vec2(x, lens)\n{textwrap.dedent(forward)}"
        )
        save_run(
            tmp_path,
            wrapper_entry(tmp_path, output_norm=True) + text,
            ["wav2vec2", *modules],
            forward=forward,
        )
        encoder = CTCTextEncoder()
        encoder.update_from_iterable(labels, sequence_input=False)
        encoder.insert_blank(index=0)
        encoder.save(tmp_path / "save/labelencoder.txt")
        return tmp_path

    return make


@pytest.fixture
def separator_run(source, tmp_path):
    text = (source("sepformer") / "hyperparams.yaml").read_text().partition("modules:")[0]
    text += "encoder: !ref <Encoder>\nmasknet: !ref <MaskNet>\ndecoder: !ref <Decoder>\n"
    return lambda more="", **rest: save_run(
        tmp_path, text + more, ["encoder", "masknet", "decoder"], **rest
    )


def described(folder, **options):
    return sources.read(folder, Options(**options)).description


def chain(folder, **options):
    (note,) = (note for note in described(folder, **options).notes if "chain" in note)
    return note.split()[3].strip(":.")


@pytest.mark.parametrize(
    ("metrics", "best"),
    [
        ([{"si-snr": -9}, {"si-snr": -11}, {"si-snr": -10}], 1),
        ([{"ACC": 0.9, "loss": 2}, {"ACC": 0.8, "loss": 1}, {}], 0),
        ([{"WER": 20}, {"WER": float("nan")}], 0),
        ([{"WER": torch.tensor([30.0, 9.0])[1]}, {"WER": torch.tensor(20.0)}, {}], 0),
        ([{"error": np.float32(0.2)}, {"error": np.float64(0.1)}, {"error": np.array(0.3)}], 1),
        ([{"mystery": 1}], 0),
    ],
)
def test_best_checkpoint_is_picked_and_named(metrics, best, separator_run):
    folder = separator_run(metrics=metrics)
    expected = sources.read(folder / f"save/CKPT+{best}").dump()
    for start in (folder, folder / "save"):
        found = sources.read(start).dump()
        assert (
            f"CKPT+{best}" in found.description.notes[0] and found.model_id() == expected.model_id()
        )


@pytest.mark.parametrize(
    ("name", "values"),
    [("si-snri", [3, 15, 9]), ("si-snr", [3, 15, 9]), ("neg_loss", [1, 2]), ("accumulated", [1, 2]), ("WER", [torch.ones(2), 1]), ("epoch", [1, 2])],
)  # fmt: skip
def test_a_metric_of_unknown_direction_is_not_guessed(name, values, separator_run):
    folder = separator_run(metrics=[{name: value} for value in values])
    with pytest.raises(PortError, match="Name one of the CKPT folders"):
        sources.read(folder)
    if len(values) == 3:
        (folder / "train.py").write_text(f"checkpointer.save_and_keep_only(max_keys=[{name!r}])")
        assert "CKPT+1" in described(folder).notes[0]


def test_the_only_chain_that_fits_needs_no_script(encoder_run, command, tmp_path):
    folder = encoder_run(CTC + linear("out", 7, 5) + linear("enc", 24, 7), ["out", "enc"])
    status, out, _ = command("dump", folder, "-o", tmp_path / "w.npz")
    assert (
        status == 0 and "chain wav2vec2,enc,out" in out and described(folder).task == "transcribe"
    )


@pytest.mark.parametrize(
    ("text", "modules", "candidates"),
    [
        (linear("a", 24, 24) + linear("b", 24, 24), "ab", ["a,b", "b,a"]),
        (linear("a", 24, 5) + RELU, "a", ["a,relu", "relu,a"]),
        (linear("a", 24, 5) + "relu: !name:torch.nn.functional.relu\n", "a", ["a,relu", "relu,a"]),
        (linear("a", 24, 5) + linear("b", 24, 6), "ab", []),
    ],
)
def test_an_open_order_is_asked_for(text, modules, candidates, encoder_run, refused):
    folder = encoder_run(CTC + text, modules)
    message = refused("inspect", folder)
    assert "--chain" in message and all(
        f"--chain wav2vec2,{names}\n" in message for names in candidates
    )
    for names in candidates or ["b"]:
        assert (
            chain(folder, chain=f"wav2vec2,{names}")
            == chain(folder, chain=names.split(","))
            == f"wav2vec2,{names}"
        )
    assert "the YAML's layers are" in refused("inspect", folder, "--chain", "wav2vec2,typo")


LAYERS = (
    CTC + linear("a", 24, 24) + linear("b", 24, 24) + linear("out", 24, 5) + RELU + "deep: False\n"
)


@pytest.mark.parametrize(
    ("forward", "expected"),
    [
        (
            "return self.modules.out(self.modules.a(self.hparams.relu(self.modules.b(x))))",
            "b,relu,a,out",
        ),
        (
            "y = self.modules.out(x)\nreturn {'features': x, 'logits': y, 'ids': y.argmax(-1)}",
            "out",
        ),
        (
            "if self.hparams.deep:\n    x = self.modules.a(x)\nreturn self.modules['out'](x), lens",
            "out",
        ),
        (
            "if stage == Stage.TRAIN:\n    return x + 1\nwith torch.no_grad():\n    x = F.gelu(x)\nreturn self.modules.out(x)",
            "gelu,out",
        ),
        (
            "if hasattr(self.modules, 'a'):\n    x = self.modules.a(x)\nx.relu_()\nreturn self.modules.out(x)",
            "a,relu,out",
        ),
        (
            "p = self.modules.out(x).log_softmax(-1)\nreturn p, ctc_greedy_decode(p, lens, 0)",
            "out,log_softmax",
        ),
        ("return self.modules.out(x + self.modules.a(x))", None),
        ("return self.modules.out(x[:, ::2])", None),
        ("x[:, 0] = 0\nreturn self.modules.out(x)", None),
        ("x *= 2\nreturn self.modules.out(x)", None),
        ("for _ in range(2):\n    x = self.modules.a(x)\nreturn self.modules.out(x)", None),
        ("if self.flag:\n    x = self.modules.a(x)\nreturn self.modules.out(x)", None),
        ("return self.modules.out(x), self.modules.a(x)", None),
        ("return self.modules.out(self.modules.wav2vec2(batch.sig[0] / 2))", None),
        ("return self.modules.out(normalise(x))", None),
        ("return self.modules.out(F.leaky_relu(x, slope))", None),
    ],
)
def test_the_script_settles_the_chain_or_it_is_asked_for(forward, expected, encoder_run):
    folder = encoder_run(LAYERS, ["a", "b", "out"], forward)
    if expected:
        assert chain(folder) == f"wav2vec2,{expected}"
        return
    with pytest.raises(PortError, match="train.py does not settle it.*--chain"):
        sources.read(folder)
    assert "script's may differ" in described(folder, chain="wav2vec2,out").caveats[0]


def test_a_restored_run_keeps_its_chain(encoder_run, tmp_path):
    folder = encoder_run(
        LAYERS, ["a", "b", "out"], "return self.modules.out(self.hparams.relu(self.modules.b(x)))"
    )
    report = porting.convert(folder, tmp_path / "port")
    assert report.passed and "chain wav2vec2,b,relu,out: as train.py" in str(report)
    porting.restore(tmp_path / "port", folder, tmp_path / "back")
    assert (
        sources.read(tmp_path / "back").dump().model_id() == sources.read(folder).dump().model_id()
    )


@pytest.mark.parametrize(
    ("loss", "forward", "scoring"),
    [
        ("nll_loss", None, "softmax"),
        ("bce_loss", None, "sigmoid"),
        ("mse_loss", "return self.modules.out(x.mean(dim=1))", "raw"),
        (
            "nll_loss",
            "x = self.hparams.pool(x, lens)\nreturn self.modules.out(x.view(x.shape[0], -1)).log_softmax(1)",
            "softmax",
        ),
    ],
)
def test_a_classifiers_scores_follow_its_loss(loss, forward, scoring, encoder_run):
    text = f"cost: !name:speechbrain.nnet.losses.{loss}\n" + POOL + linear("out", 24, 5)
    description = described(encoder_run(text, ["out"], forward))
    assert (description.task, description.scoring) == ("classify", scoring)
    assert [layer.kind for layer in description.config.head] == ["pooling", "dense"]


@pytest.mark.parametrize(
    ("labels", "settings", "text"),
    [
        (["t", "s", "ts", "aa"], {}, "aa t s ts"),  # as in TIMIT
        (["t", "_", "s", "a"], {}, "at s"),  # as in MEDIA
        (["t", " ", "ch", "_"], {}, "_t ch"),
        (["t", "s", "ts", "aa"], {"token_separator": "-"}, "aa-t-s-ts"),
        (["t", "_", "s", "a"], {"word_separator": None}, "at_s"),
    ],
)
def test_labels_are_joined_as_their_kind_needs(labels, settings, text, encoder_run):
    description = described(
        encoder_run(CTC + linear("output_lin", 24, 5), ["output_lin"], labels=labels),
        settings=settings,
    )
    ids = [description.vocabulary.index(labels[i]) for i in (3, 0, 1, 2)]
    assert "".join(description.spellings[i] for i in ids).strip(" -") == text
    assert bool(description.caveats) == ("_" not in text)


def test_a_blank_that_nothing_states_is_asked_for(encoder_run, tmp_path):
    folder = encoder_run(
        "cost: !name:speechbrain.nnet.losses.ctc_loss\n" + linear("out", 24, 5), ["out"]
    )
    checkpoints.label_encoder(tmp_path / "save/labelencoder.txt", "abcde")
    with pytest.raises(PortError, match="--set blank_index"):
        sources.read(folder)
    assert described(folder, settings={"blank_index": 3}).spellings == ["a", "b", "c", "", "e"]


def test_the_weights_that_training_began_with_are_not_taken(separator_run, source, tmp_path):
    start = entry(
        "pretrainer",
        "speechbrain.utils.parameter_transfer.Pretrainer",
        loadables="{masknet: !ref <MaskNet>}",
        paths=f"{{masknet: {source('sepformer')}/masknet.ckpt}}",
    )
    folder = separator_run(start)
    assert sources.read(folder).weights.files["masknet.ckpt"].parent == folder / "save/CKPT+0"


SEPARATION = """\
mix, mix_lens = batch
mix = mix.to(self.device)
if stage == sb.Stage.TRAIN:
    mix = self.augment(mix)
encoded = self.hparams.Encoder(mix)
masked = torch.stack([encoded] * self.hparams.num_spks) * self.hparams.MaskNet(encoded)
y = torch.cat([self.hparams.Decoder(masked[i]).unsqueeze(-1) for i in range(2)], dim=-1)
y = F.pad(y, (0, 0, 0, mix.size(1) - y.size(1))) if mix.size(1) > y.size(1) else y[:, : mix.size(1)]
return y, batch"""


@pytest.mark.parametrize(
    ("more", "forward", "doubt"),
    [
        ("", SEPARATION, None),
        (RELU, SEPARATION, None),
        (RELU, None, "relu"),
        ("", SEPARATION.replace("return y", "return torch.tanh(y)"), "tanh"),
        (
            "",
            SEPARATION.replace(") * self.hparams.MaskNet", ") + self.hparams.MaskNet"),
            "no masking",
        ),
        ("", SEPARATION.replace("mix.to(self.device)", "mix * 32768"), "by a number"),
    ],
)
def test_a_separators_script_must_be_the_usual_one(more, forward, doubt, separator_run):
    folder = separator_run(more, forward=forward)
    if doubt:
        with pytest.raises(PortError, match=f"{doubt}.*--chain encoder,masknet,decoder"):
            sources.read(folder)
        assert doubt in described(folder, chain="encoder,masknet,decoder").caveats[0]
    else:
        assert chain(folder) == "encoder,masknet,decoder" and not described(folder).caveats
