"""What a .tflite file is checked on, beyond what a serving version is. Needs no torch."""

import numpy as np

from porting.parity.trials import Trial
from porting.voices import spoken_lines
from tf_models import SpeechModel

FULL_LENGTH = "full length"


def longest_clip(model: SpeechModel) -> np.ndarray:
    lines = [audio for audio, _ in spoken_lines("check", model.description.sample_rate)]
    one, other = (np.resize(np.concatenate(x), model.single_pass) for x in (lines, lines[:0:-1]))
    return model.task.typical_input(one, other)


def longest_trial(model: SpeechModel) -> Trial:
    return Trial(FULL_LENGTH, longest_clip(model))
