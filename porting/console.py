"""Results go to stdout and progress to stderr; libraries' chatter goes nowhere unless asked for."""

import logging
import os
import re
import sys
import warnings
from contextlib import suppress


def printable(text: str) -> str:
    """Names and labels come from users' files, and must not steer the terminal or break XML."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]", "\ufffd", text)


def say(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def result(text: str) -> None:
    print(printable(text), flush=True)


class _Progress(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


def take_over(verbose: bool) -> None:
    os.environ["KERAS_BACKEND"] = "tensorflow"
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    log = logging.getLogger("porting")
    log.addHandler(_Progress())
    log.setLevel(logging.INFO)
    log.propagate = False
    if verbose:
        return
    warnings.simplefilter("ignore")
    os.environ |= {"TF_CPP_MIN_LOG_LEVEL": "3", "TRANSFORMERS_VERBOSITY": "critical"}
    if not sys.stderr.isatty():
        os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"
    # Libraries' loggers all make records; only ours may be shown.
    handle = logging.Logger.handle
    logging.Logger.handle = lambda self, record: handle(self, record) if self is log else None  # type: ignore[method-assign]
    # TensorFlow's C++ code writes straight to descriptor 2, whatever its log level.
    sys.stderr = os.fdopen(os.dup(2), "w", errors="backslashreplace")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)


def flush() -> None:
    with suppress(OSError):
        sys.stdout.flush()
        sys.stderr.flush()
