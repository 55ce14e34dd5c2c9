"""`port-weights run` on the files that people have."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr

from parity_tests.helpers import clip, port_weights
from porting.audio import read_audio
from porting.voices import voices
from tf_models.metrics import relative_error, si_snr


def write(path, audio, rate, **kwargs):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, audio, rate, **kwargs)
    return path


@pytest.mark.long
def test_any_format_rate_and_channel_count(port, command, tmp_path):
    first, second = (voice[:44100] for voice in voices(44100))
    stereo = 2 * np.stack([first, second], 1)
    write(tmp_path / "in/stereo é.WAV", stereo, 44100, subtype="PCM_24")
    write(tmp_path / "in/deep/mono.flac", first + second, 44100)
    write(tmp_path / "in/lossy.mp3", stereo, 44100)
    (tmp_path / "in/notes.txt").write_text("not audio")
    (tmp_path / "in/._lossy.mp3").write_text("not audio")
    status, _, errors = command("run", port("demo"), tmp_path / "in", "-o", tmp_path / "out")
    assert status == 0 and "notes.txt: not a recording" in errors and "Skipped 1 other" in errors
    tracks = {
        str(f.relative_to(tmp_path / "out")): soundfile.read(f)
        for f in tmp_path.glob("out/**/*.wav")
    }
    assert len(tracks) == 6
    assert all(len(audio) == rate for audio, rate in tracks.values())
    assert (
        relative_error(tracks["stereo é.speaker1.wav"][0], tracks["deep/mono.speaker1.wav"][0])
        < 1e-2
    )


def test_same_names_stay_apart_and_a_bad_file_costs_only_itself(port, command, tmp_path):
    files = [
        write(tmp_path / name, clip(n), 8000)
        for name, n in (("a/x.wav", 900), ("b/x.wav", 1000), ("b/X.flac", 1100))
    ]
    bad = [
        write(tmp_path / "short.wav", clip(3), 8000),
        tmp_path / "absent.wav",
        tmp_path / "text.wav",
    ]
    bad[2].write_text("not audio")
    status, out, errors = command(
        "run", port("sepformer"), *bad, *files, "-o", tmp_path / "out", "--json"
    )
    lines = [json.loads(line) for line in out.splitlines()]
    assert status == 2 and all(file.name in errors for file in bad)
    assert "too short" in lines[0]["error"]
    assert [soundfile.info(line["outputs"][0]).frames for line in lines[3:]] == [900, 1000, 1100]


def test_inputs_and_foreign_files_are_never_overwritten(port, command, tmp_path):
    write(tmp_path / "x.wav", clip(900), 8000)
    for _ in range(2):  # its own results are replaced, and are not taken for inputs
        assert command("run", port("sepformer"), tmp_path, "-o", tmp_path)[0] == 0
        assert len(list(tmp_path.glob("*.wav"))) == 3
    ours = write(tmp_path / "x.speaker1.wav", clip(50), 8000)
    before = ours.read_bytes()
    status, out, _ = command("run", port("sepformer"), tmp_path / "x.wav", "-o", tmp_path)
    assert status == 0 and "x-2.speaker1.wav" in out and ours.read_bytes() == before


def test_another_recording_of_the_same_name_gets_its_own_results(port, command, tmp_path):
    files = [
        write(tmp_path / day / "call.flac", clip(900, start=start), 8000)
        for day, start in (("mon", 3000), ("tue", 9000))
    ]
    for file, stem in [*zip(files, ("call", "call-2"), strict=True)] * 2:
        status, out, _ = command("run", port("sepformer"), file, "-o", tmp_path / "out")
        assert status == 0 and out.split() == [
            str(tmp_path / f"out/{stem}.speaker{n}.wav") for n in (1, 2)
        ]
    assert len({file.read_bytes() for file in tmp_path.glob("out/*.wav")}) == 4


def test_separated_tracks_are_recordings_to_another_model(port, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert (
        command("run", port("sepformer"), write(tmp_path / "meeting.flac", clip(4000), 8000))[0]
        == 0
    )
    status, out, _ = command("run", port("ctc"), ".")
    assert status == 0 and [line.split("\t")[0] for line in out.splitlines()] == [
        "meeting.flac",
        "meeting.speaker1.wav",
        "meeting.speaker2.wav",
    ]


def test_a_full_disk_and_a_wrong_library_folder_are_named(port, refused, tmp_path, monkeypatch):
    file, real = write(tmp_path / "a.wav", clip(900), 8000), Path.write_bytes
    words = port_weights("run", port("sepformer"), file, "-o", tmp_path)
    done = subprocess.run(
        words, capture_output=True, text=True, env=os.environ | {"TF_LIB_DIR": str(tmp_path)}
    )
    assert done.returncode == 2 and "TF_LIB_DIR" in done.stderr
    monkeypatch.setattr(Path, "write_bytes", lambda _, data: real(Path("/dev/full"), data))
    assert "disk is full" in refused(*words[3:])


def test_every_form_of_a_port_gives_the_same_transcript(port, command, tmp_path):
    file = write(tmp_path / "a.wav", clip(9000), 16000)
    forms = ["", "weights.npz", "model.keras", "serving", "serving/1"]
    answers = {command("run", port("ctc") / form, file)[:2] for form in forms}
    assert len(answers) == 1
    status, text = answers.pop()
    assert status == 0 and text.strip()


def test_features_are_written(port, command, tmp_path):
    file = write(tmp_path / "a.wav", clip(9000), 16000)
    assert command("run", port("large-bare"), file, "-o", tmp_path)[0] == 0
    assert np.load(tmp_path / "a.features.npy").shape == (27, 24)


@pytest.mark.full
def test_ten_minutes_of_two_voices(shared, port, command, tmp_path):
    def looped(speaker):
        files = sorted(shared.glob(f"speech/{speaker}-*.flac"))
        return np.resize(np.concatenate([read_audio(file, 8000) for file in files]), 600 * 8000)

    speakers = [looped(1089), looped(1998)]
    file = write(tmp_path / "talk.wav", soxr.resample(np.stack(speakers, 1), 8000, 44100), 44100)
    assert command("run", port("demo"), file, "-o", tmp_path)[0] == 0
    tracks = [soundfile.read(tmp_path / f"talk.speaker{n}.wav")[0] for n in (1, 2)]
    score = max(
        np.mean(list(map(si_snr, order, speakers, strict=True))) for order in (tracks, tracks[::-1])
    )
    print(f"SI-SNR {score:.1f} dB")
    assert score >= 8


@pytest.mark.parametrize("url", ["localhost:8501", "ftp://127.0.0.1", "http://127.0.0.1/a/b/c"])
def test_bad_server_url(url, port, refused, tmp_path):
    assert "looks like" in refused("run", port("ctc"), tmp_path / "a.wav", "--server", url)
