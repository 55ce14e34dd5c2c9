"""A Keras model behind the export's `serving_default`."""

from typing import Any

import numpy as np

from tf_models import SpeechModel


class KerasRunner:
    def __init__(self, model: SpeechModel) -> None:
        self.model = model

    def run(self, signature: str = "serving_default", /, **feeds: Any) -> dict[str, Any]:
        return {
            self.model.description.output: self.model(feeds).numpy(),
            "lengths": np.asarray(self.model.output_lengths(feeds["lengths"])),
        }
