"""Ways to run a port's signatures: in Keras, in the C++ runtime, and over REST or gRPC."""

from typing import Any, Protocol


class Runner(Protocol):
    def run(self, signature: str = "serving_default", /, **feeds: Any) -> dict[str, Any]: ...
