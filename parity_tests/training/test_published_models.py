"""wav2vec2-base-960h adapted with the defaults, and SpeechBrain's separation recipe resumed."""

import json
import shutil

import hyperpyyaml
import pytest
import speechbrain as sb
import torch
import transformers
import yaml
from speechbrain.inference.separation import SepformerSeparation

import porting
import weights
from parity_tests.training import data_sets
from porting.audio import read_audio

BASE = "facebook/wav2vec2-base-960h"


@pytest.fixture(scope="module")
def base(shared, once):
    def convert(out):
        assert porting.convert(BASE, out).passed
        return out

    return once("base-to-train", convert)


@pytest.mark.full
def test_a_lower_case_alphabet(base, shared, command, tmp_path):
    (data := tmp_path / "data").mkdir()
    for line in (shared / "speech/transcripts.txt").read_text().splitlines():
        stem, text = line.split(" ", 1)
        shutil.copy(shared / f"speech/{stem}.flac", data)
        (data / f"{stem}.txt").write_text(text.lower())
    assert command("train", base, data, "-o", tmp_path / "tuned")[0] == 0
    before, after = (porting.evaluate(port, data) for port in (base, tmp_path / "tuned"))
    print(before, after)
    assert after.cer < min(0.1, before.normalized_cer)

    porting.restore(tmp_path / "tuned", BASE, tmp_path / "back")
    pipeline = transformers.pipeline("automatic-speech-recognition", str(tmp_path / "back"))
    for row in after.files:
        assert pipeline(read_audio(row["file"], 16000))["text"] == row["text"]


@pytest.mark.full
def test_a_classifier_of_voices(base, command, tmp_path):
    """Which of the three bundled voices speaks this second? The test's sentences are others."""
    data = tmp_path / "data"
    for name, line in yaml.safe_load((weights.DEMO / "lines.yaml").read_text()).items():
        audio, split = (
            read_audio(weights.DEMO / name, 16000),
            "test" if "check" in name else "train",
        )
        for i in range(len(audio) // 16000):
            file = data / split / line["voice"].split("-")[1] / f"{name}.{i}.wav"
            data_sets.write(file, audio[16000 * i :][:16000])
    assert command("train", base, data, "-o", tmp_path / "tuned")[0] == 0
    found = porting.evaluate(tmp_path / "tuned", data)
    print(found, len(found.files))
    assert found.accuracy >= 0.9

    porting.restore(tmp_path / "tuned", BASE, tmp_path / "back")
    pipeline = transformers.pipeline("audio-classification", str(tmp_path / "back"))
    for row in found.files:
        assert pipeline(read_audio(row["file"], 16000))[0]["label"] == row["label"]


class Separation(sb.Brain):
    """The recipe's use of its YAML, with upstream's own forward pass."""

    def compute_forward(self, batch, stage):
        return SepformerSeparation.separate_batch(self, batch[0])

    def compute_objectives(self, predictions, batch, stage):
        return self.hparams.loss(batch[1], predictions).mean()

    def on_stage_end(self, stage, loss, epoch):
        if stage == sb.Stage.VALID:
            self.losses[epoch] = loss
            self.checkpointer.save_and_keep_only(meta={"si-snr": loss}, min_keys=["si-snr"])


def run_recipe(recipe, data, out, **overrides):
    """Gives each epoch's validation loss. The recipe's sizes are cut down to the demo's."""
    sizes = {"num_layers": 2, "nhead": 4, "d_ffn": 256}
    overrides |= {
        "data_folder": str(data), "output_folder": str(out), "precision": "fp32",
        "N_encoder_out": 64, "out_channels": 64, "SBtfintra": sizes, "SBtfinter": sizes,
        "MaskNet": {"K": 100},
    }  # fmt: skip
    hparams = hyperpyyaml.load_hyperpyyaml(recipe.read_text(), overrides)
    out.mkdir(exist_ok=True)
    resolved = hyperpyyaml.resolve_references(recipe.read_text(), overrides)
    (out / "hyperparams.yaml").write_text(resolved.getvalue())
    brain = Separation(hparams["modules"], hparams["optimizer"], hparams, {"device": "cpu"}, hparams["checkpointer"])  # fmt: skip
    brain.mods, brain.losses, batches = brain.modules, {}, []
    for file in sorted((data / "mix").iterdir()):
        mix, *parts = (torch.tensor(read_audio(data / f / file.name, 8000)) for f in ("mix", "s1", "s2"))  # fmt: skip
        batches.append((mix, torch.stack(parts, 1)))
    loader = sb.dataio.dataloader.SaveableDataLoader(batches)
    brain.fit(hparams["epoch_counter"], loader, loader, progressbar=False)
    return brain.losses


@pytest.mark.full
def test_the_separation_recipe_resumes_at_the_tuned_loss(shared, command, tmp_path):
    recipe, data = shared / "configs/recipes/sepformer-wsj0mix.yaml", data_sets.mixtures(tmp_path / "data", 4)  # fmt: skip
    first = run_recipe(recipe, data, tmp_path / "run", N_epochs=1)
    assert command("dump", tmp_path / "run", "-o", tmp_path / "w.npz")[0] == 0
    assert (
        command("train", tmp_path / "w.npz", data, "-o", tmp_path / "tuned", "--steps", 20)[0] == 0
    )
    tuned = -json.loads(command("evaluate", tmp_path / "tuned", data, "--json")[1])["si_snr"]
    assert (
        command("restore", tmp_path / "tuned", "--like", tmp_path / "run", "-o", tmp_path / "back")[
            0
        ]
        == 0
    )

    # The optimizer's saved rate is set to nothing, so that the next epoch ends where it began.
    (file,) = (tmp_path / "back").glob("save/CKPT*/optimizer.ckpt")
    state = torch.load(file)
    state["param_groups"][0]["lr"] = 0.0
    torch.save(state, file)
    resumed = run_recipe(recipe, data, tmp_path / "back", N_epochs=2)
    print(first, tuned, resumed)
    assert tuned < first[1] - 1 and resumed == {2: pytest.approx(tuned, abs=0.01)}
