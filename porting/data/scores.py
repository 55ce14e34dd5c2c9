"""Each task's measure, for one example and for a whole data set."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import jiwer
import numpy as np

from porting.data.examples import Example, tidy

Counts = Mapping[str, Any]  # they add up over the examples
Scored = tuple[dict[str, Any], Counts]
NORMALIZE = jiwer.Compose([jiwer.ToLowerCase(), jiwer.RemovePunctuation()])
RATES = ("wer", "cer", "normalized_wer", "normalized_cer")


class Scorer(NamedTuple):
    of_one: Callable[[Example, np.ndarray, Mapping[str, Any]], Scored]
    of_all: Callable[[Counts], dict[str, float]]


def _edits(*texts: str) -> Counts:
    """From a reference to a transcript. The normalized ones ignore case and punctuation."""
    counts = {}
    for prefix, pair in (("", texts), ("normalized_", [tidy(NORMALIZE(t)) for t in texts])):
        for name, align in (("wer", jiwer.process_words), ("cer", jiwer.process_characters)):
            found: Any = align(pair[0], pair[1])
            counts[prefix + name] = found.substitutions + found.deletions + found.insertions
            counts[f"{prefix}{name} of"] = found.substitutions + found.deletions + found.hits
    return counts


def word_errors(reference: str, transcript: str) -> int:
    return _edits(reference, transcript)["normalized_wer"]


def _transcript(example: Example, _: np.ndarray, answer: Mapping[str, Any]) -> Scored:
    counts = _edits(example.text, tidy(answer["text"]))
    return {"reference": example.text, "text": answer["text"], **_error_rates(counts)}, counts


def _error_rates(counts: Counts) -> dict[str, float]:
    return {name: counts[name] / max(counts[f"{name} of"], 1) for name in RATES}


def _label(example: Example, _: np.ndarray, answer: Mapping[str, Any]) -> Scored:
    correct = tidy(answer["label"]) == example.text
    result = {"reference": example.text, "label": answer["label"], "correct": correct}
    return result, {"accuracy": int(correct), "examples": 1}


def _sources(_: Example, signals: np.ndarray, answer: Mapping[str, Any]) -> Scored:
    """The gain over the mixture, under the best order of speakers."""
    from scipy.optimize import linear_sum_assignment

    from tf_models.metrics import si_snr

    mixture, *sources = signals.T
    pairs = np.array([[si_snr(track, s) for track in answer["sources"].T] for s in sources])
    best = float(pairs[linear_sum_assignment(pairs, maximize=True)].mean())
    scores = {"si_snri": best - float(np.mean([si_snr(mixture, s) for s in sources]))}
    scores["si_snr"] = best
    return scores, scores | {"examples": 1}


def _means(counts: Counts) -> dict[str, float]:
    return {name: x / counts["examples"] for name, x in counts.items() if name != "examples"}


SCORERS = {
    "transcribe": Scorer(_transcript, _error_rates),
    "classify": Scorer(_label, _means),
    "separate": Scorer(_sources, _means),
}
