"""Our reading of SpeechBrain's YAML against HyperPyYAML's own."""

import shlex

import hyperpyyaml
import pytest

from porting import Options, PortError, cli
from porting.cli.commands import _options
from porting.sources.speechbrain.hyperparams import read_hyperparams

SCALARS = [
    "no", "yes", "on", "Off", "True", "FALSE", "010", "0o10", "0x1F", "1_000", "1e-5", "1.e-8", "1E3",
    ".5", "-.inf", "~", "Null", "1:30", "'010'", "[1, no, 1e2]", "{k: 010}", "n", "+3",
]  # fmt: skip
REFERENCES = [
    "<a> ** 2", "<a> * 2 + 1", "<a> // 2", "<a> / 2", "<a> % 2", "(<a> + 1) * <a>", "2 ** <a>", "-<a>",
    "out/<a>/x", "<d[k]>", "<a>e2", "<a>0", "<word>/<a>", "<word>_<word>", "<a> - <half>", "1 + 2", "<flag>",
]  # fmt: skip
CONTEXT = (
    "a: 3\nhalf: 0.5\nword: x\nflag: no\nbase: &base {k: [4, 5], j: 1}\nd: {<<: *base, j: 2}\n"
)


@pytest.mark.parametrize("value", [*SCALARS, *(f"!ref {text}" for text in REFERENCES), "!ref <d>"])
def test_values(value, tmp_path):
    (tmp_path / "h.yaml").write_text(text := f"{CONTEXT}v: {value}\n")
    expected, found = (
        hyperpyyaml.load_hyperpyyaml(text)["v"],
        read_hyperparams(tmp_path / "h.yaml")["v"],
    )
    assert found == expected and type(found) is type(expected)


def options(*flags):
    return _options(cli.build_parser().parse_args(["inspect", "x", *flags]))


@pytest.mark.parametrize("value", SCALARS)
def test_set(value, tmp_path):
    (tmp_path / "h.yaml").write_text(text := "x: {j: 1}\nv: !ref <x>\n")
    given = options("--set", f"x={value}")
    expected = hyperpyyaml.load_hyperpyyaml(text, f"x: {value}")["v"]
    assert read_hyperparams(tmp_path / "h.yaml", given.settings)["v"] == expected
    if "inf" not in value:  # the command that a report prints gives the same again
        assert options(*shlex.split(shlex.join(given.flags()))) == given


def test_a_copy_is_another_module_and_a_reference_the_same(tmp_path):
    (tmp_path / "h.yaml").write_text(
        "a: !new:torch.nn.ReLU\nb: !ref <a>\nc: !copy <a>\nbig: !ref 9 ** 9 ** <n>\nn: 9\n"
    )
    entries = read_hyperparams(tmp_path / "h.yaml")
    assert entries["b"] is entries["a"] is not entries["c"] and entries["c"].name == "ReLU"
    assert entries["big"] == "9 ** 9 ** 9"


def test_a_key_that_stands_twice_is_refused(tmp_path):
    (tmp_path / "h.yaml").write_text("a: 1\na: 2\n")
    with pytest.raises(PortError, match="a stands twice"):
        read_hyperparams(tmp_path / "h.yaml", Options().settings)
