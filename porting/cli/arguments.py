"""The command line's arguments."""

import argparse

from porting.cli import commands, exporting, running, training
from porting.cli.declaring import (
    VERBOSE,
    add_audio,
    add_command,
    add_onednn,
    add_out,
    add_precision,
    add_server,
    add_weights,
)
from weights.version import VERSION

OVERVIEW = """\
SOURCE is a hub id, a model folder, a training folder or a checkpoint file.
PORT is a folder that convert wrote, a weight map or a .keras file. For a port with code of its
own, it is that Python file, which runs only if you name it.
Exit status: 0 done, 1 parity failed or a transcript does not fit, 2 could not run.

examples:
  port-weights demo -o demo
  port-weights convert facebook/wav2vec2-base-960h -o asr
  port-weights run asr interview.flac
  port-weights train asr my-recordings -o tuned
  port-weights generate microsoft/resnet-50 -o resnet"""


def build_parser() -> argparse.ArgumentParser:
    raw = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(
        "port-weights",
        description="Port PyTorch speech models to Keras and TensorFlow Serving, with proof.",
        epilog=OVERVIEW,
        formatter_class=raw,
        suggest_on_error=True,
    )
    parser.add_argument("--version", action="version", version=f"port-weights {VERSION}")
    parser.add_argument("-v", "--verbose", action="store_true", help=VERBOSE)
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    demo = add_command(
        subparsers,
        commands.demo,
        "port the bundled SepFormer, check it and separate two voices",
        "-o demo",
    )
    add_out(demo, "folder for the port, the report and the audio")

    convert = add_command(
        subparsers,
        commands.convert,
        "dump, load into Keras, check parity and export",
        "results/sepformer/1234 -o port",
        "source",
    )
    add_out(convert, "folder for the port")
    convert.add_argument(
        "--format", choices=["npz", "yaml"], default="npz", help="of the weight map"
    )
    add_precision(convert)
    add_onednn(convert)
    add_audio(convert)

    generate = add_command(
        subparsers,
        commands.generate,
        "write a Keras model's source for any torch module, load it, check it and export it",
        "my_model.py:example -o port",
    )
    generate.add_argument(
        "source",
        metavar="SOURCE",
        help="a transformers hub id or folder, or file.py:function for a function that returns a "
        "module and its example inputs",
    )
    add_out(generate, "folder for model.py and the port")
    generate.add_argument(
        "--fixed",
        choices=["batch", "length"],
        action="append",
        default=[],
        help="keep the example's size here, for a model that loops over it in Python",
    )
    generate.add_argument("--revision", metavar="REV", help="a hub model's branch, tag or commit")

    dump = add_command(
        subparsers,
        commands.dump,
        "write a weight map",
        "speechbrain/sepformer-wham -o weights.npz",
        "source",
    )
    add_out(dump, "a file that ends in .npz or .yaml", "MAP")

    parity = add_command(
        subparsers,
        commands.parity,
        "compare a port with its source",
        "my-model port --audio call.wav -o report",
        "source",
        "port",
    )
    add_out(parity, "folder for parity.html and parity.json", required=False)
    parity.add_argument(
        "--gradients", action="store_true", help="compare the training loss and gradients too"
    )
    parity.add_argument("--junit", metavar="FILE", help="also write a JUnit XML report")
    add_precision(parity, "of the model behind --server")
    add_audio(parity)
    add_weights(parity)
    add_server(parity)

    exporting.declare(subparsers)
    running.declare(subparsers)
    training.declare(subparsers)

    restore = add_command(
        subparsers,
        commands.restore,
        "write the weights back as a PyTorch checkpoint",
        "tuned.keras --like my-model -o my-model-tuned",
        "port",
    )
    restore.add_argument(
        "--like", metavar="SOURCE", required=True, help="the source whose layout to use"
    )
    add_out(restore, "folder for the checkpoint")
    add_weights(restore)

    inspect = add_command(
        subparsers,
        commands.inspect,
        "show a model's kind, settings and tensors",
        "results/sepformer/1234",
    )
    inspect.add_argument("source", metavar="SOURCE|PORT", help="what to look at")

    for sub in (convert, dump, parity, restore, inspect):
        group = sub.add_argument_group("what a checkpoint may not say about itself")
        group.add_argument(
            "--hparams", metavar="YAML", help="a SpeechBrain YAML that lies elsewhere"
        )
        group.add_argument(
            "--backbone", metavar="DIR|ID", help="the model that training began with"
        )
        group.add_argument(
            "--vocabulary", metavar="FILE", help="a tokenizer or label file that lies elsewhere"
        )
        group.add_argument(
            "--chain", metavar="A,B,C", default=(), help="a SpeechBrain model's layers, in order"
        )
        group.add_argument("--revision", metavar="REV", help="a hub model's branch, tag or commit")
        group.add_argument(
            "--set",
            metavar="NAME=VALUE",
            action="append",
            default=[],
            help="give or replace a setting",
        )
    return parser
