"""Weight maps on disk: exact, plain, versioned, and refused clearly when damaged."""

import json
import random
import shutil
import zipfile

import numpy as np
import pytest
import yaml

import weights
from parity_tests.helpers import edit_description, edit_npz, python
from porting.sources.speechbrain import vocabularies
from porting.sources.speechbrain.hyperparams import read_hyperparams
from weights import Description, PortError, WeightMap

AWKWARD = ["no", "1e3", ": #", "é\n\"'\\", "\x85\u2028", "😀", ""]


def awkward_map():
    bits = np.random.default_rng(0).integers(2**32, size=(3, 4, 5), dtype=np.uint32)
    tensors = {
        "file": bits.view(np.float32).T,
        "a/é: b": np.float32([-0.0, np.inf]),
        "scalar": np.array(3, np.int64),
        "empty": np.zeros((0, 2), np.float32),
    }
    return WeightMap(tensors, Description(vocabulary=AWKWARD))


@pytest.mark.parametrize("suffix", [".npz", ".yaml"])
def test_round_trip_is_bit_exact(suffix, tmp_path):
    before = awkward_map()
    weights.save(before, tmp_path / f"w{suffix}")
    after = weights.load(tmp_path / f"w{suffix}")
    assert after.description == before.description and list(after) == list(before)
    for name, array in before.items():
        assert (after[name].shape, after[name].tobytes()) == (array.shape, array.tobytes())
    assert [file.name for file in tmp_path.iterdir()] == [f"w{suffix}"]


def test_plain_numpy_and_yaml_open_them(source, command, tmp_path):
    for name in ("w.npz", "w.yaml"):
        assert command("dump", source("demo"), "-o", tmp_path / name)[0] == 0
    arrays, document = (
        np.load(tmp_path / "w.npz"),
        yaml.safe_load((tmp_path / "w.yaml").read_bytes()),
    )
    header, entry = (
        json.loads(arrays["__description__"].item()),
        document["tensors"]["encoder/conv1d/kernel"],
    )
    assert header["source_keys"]["encoder/conv1d/kernel"] == "encoder.conv1d.weight"
    assert header["sample_rate"] == document["sample_rate"] == 8000
    assert entry["shape"] == [16, 1, 64]
    assert entry["data"] == arrays["encoder/conv1d/kernel"].tobytes()


def test_a_later_entry_or_an_absent_one_does_no_harm(port, tmp_path):
    def change(header):
        header["remark"] = "from a later release"
        del header["scoring"], header["caveats"]

    edited = edit_description(port("ctc") / "weights.npz", tmp_path / "w.npz", change)
    assert weights.load(edited).description == weights.load(port("ctc") / "weights.npz").description


@pytest.mark.parametrize(
    ("path", "value"),
    [("encoder.heads", 5), ("encoder.layers", 101), ("encoder.ffn", "44"), ("encoder.colour", 1), ("encoder.activation", "mish"), ("outputs", 12), ("head", [{"kind": "lstm"}]), ("convs", [])],
)  # fmt: skip
def test_damaged_setting_is_named(path, value, port, tmp_path):
    def change(header):
        *outer, name = path.split(".")
        (header["config"][outer[0]] if outer else header["config"])[name] = value

    with pytest.raises(PortError, match=path.rpartition(".")[2]):
        weights.load(edit_description(port("ctc") / "weights.npz", tmp_path / "w.npz", change))


MEMORY_LIMITED = """
import resource, sys, tf_models, porting.sources
from weights import PortError
size = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (size + 2**29, size + 2**29))
for file in sys.argv[1:]:
    try:
        porting.sources.read(file) if file.endswith(".bin") else tf_models.load(file)
    except PortError as error:
        print(str(error).replace("\\n", " ")[:400])
"""


def test_limits_are_checked_before_memory_is_spent(port, tmp_path):
    def enlarge(header):
        header["config"]["encoder"] |= {"ffn": 1_000_000, "layers": 100}

    files = [edit_description(port("ctc") / "weights.npz", tmp_path / "large.npz", enlarge)]
    with zipfile.ZipFile(port("ctc") / "model.keras") as old:
        files.append(tmp_path / "large.keras")
        with zipfile.ZipFile(files[-1], "w") as new:
            for name in old.namelist():
                new.writestr(name, old.read(name).replace(b'"ffn": 44', b'"ffn": 1000000'))
    with (
        zipfile.ZipFile(tmp_path / "bomb.npz", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as bomb,
        bomb.open("x.npy", "w") as entry,
    ):
        np.save(entry, np.zeros(2**27, np.uint8))
    files += [
        tmp_path / "bomb.npz",
        *(shutil.copy(tmp_path / "bomb.npz", tmp_path / f"bomb.{end}") for end in ("keras", "bin")),
    ]
    causes = ["does not fit", "more than it holds", *["expands to"] * 3]
    for cause, line in zip(causes, python(MEMORY_LIMITED, *files).splitlines(), strict=True):
        assert cause in line


def test_newer_format_is_refused(port, refused, tmp_path):
    def bump(arrays):
        arrays["__description__"] = json.dumps({"format_version": 3})

    edit_npz(port("ctc") / "weights.npz", tmp_path / "w.npz", bump)
    (tmp_path / "w.yaml").write_text("format_version: 3\n")
    with (
        zipfile.ZipFile(port("ctc") / "model.keras") as old,
        zipfile.ZipFile(tmp_path / "m.keras", "w") as new,
    ):
        for name in old.namelist():
            new.writestr(
                name, old.read(name).replace(b'"format_version": 2', b'"format_version": 3')
            )
    for name in ("w.npz", "w.yaml", "m.keras"):
        assert "Upgrade port-weights" in refused("export", tmp_path / name, "-o", tmp_path / "out")


def test_misfit_map_lists_everything(port, refused, tmp_path):
    def spoil(arrays):
        arrays["spare"] = arrays.pop("lm_head/bias")
        arrays["lm_head/kernel"] = arrays["lm_head/kernel"].T

    bad = edit_npz(port("ctc") / "weights.npz", tmp_path / "w.npz", spoil)
    message = refused("export", bad, "-o", tmp_path / "out")
    assert all(
        s in message for s in ("missing: lm_head/bias", "extra: spare", "shape: lm_head/kernel")
    )


def mutations(data, count, seed=0):
    generator = random.Random(seed)
    pieces = [
        b"!ref <",
        b"*a",
        b"&a ",
        b"[",
        b"{",
        b": ",
        b"\n",
        b"-1",
        b"null",
        b"\xff",
        b"!!binary ",
        b"=>",
        b"1e999",
    ]
    for _ in range(count):
        at, size = generator.randrange(len(data)), generator.choice([0, 1, 8, len(data)])
        yield (
            data[:at] + generator.choice([*pieces, b"", generator.randbytes(1)]) + data[at + size :]
        )


@pytest.mark.parametrize("name", ["w.npz", "w.yaml", "hyperparams.yaml", "labels.txt"])
def test_mutated_files_are_read_or_refused(name, source, tmp_path):
    file = tmp_path / name
    if name.startswith("w."):
        weights.save(awkward_map(), file)
        read, data = weights.load, file.read_bytes()
    elif name == "labels.txt":
        read, data = (
            vocabularies.load_vocabulary,
            (source("speechbrain-ctc") / "tokenizer.ckpt").read_bytes(),
        )
    else:
        read, data = read_hyperparams, (source("demo") / name).read_bytes()
    messages = []
    for mutated in mutations(data, 200):
        file.write_bytes(mutated)
        try:
            read(file)
        except PortError as error:
            messages.append(str(error))
    assert len(messages) > 10 and all(
        name in message or "version" in message for message in messages
    )
