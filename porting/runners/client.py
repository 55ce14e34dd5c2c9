"""A client for TensorFlow Serving, over REST or gRPC."""

import base64
import json
import re
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

import numpy as np

from porting.runners.batches import padded, trimmed
from porting.runners.served import readable
from weights import PortError

PORTS = {"http": 8501, "https": 443, "grpc": 8500, "grpcs": 443}


class Client:
    """`Client("http://localhost:8501")` or `Client("grpc://localhost:8500")`.

    A path names a model that is not called "model": `http://localhost:8501/v1/models/asr`.
    """

    def __init__(self, url: str, timeout: float = 3600) -> None:
        parts = urlsplit(url)
        name = re.fullmatch(r"(?:/v1/models)?(?:/([\w.-]+))?(?::predict)?/?", parts.path)
        if parts.scheme not in PORTS or not parts.hostname or parts.username or not name:
            raise PortError("A server's URL looks like http://HOST:8501 or grpc://HOST:8500/MODEL.")
        self.scheme, self.name, self.timeout = parts.scheme, name[1] or "model", timeout
        self.address = parts.netloc if parts.port else f"{parts.netloc}:{PORTS[parts.scheme]}"
        self._connection: Any = None

    def predict(
        self, clips: Sequence[np.ndarray], signature: str = "serving_default"
    ) -> list[dict]:
        """One result for each mono clip at the model's rate. Lengths may differ."""
        if not len(clips) or any(np.ndim(clip) != 1 for clip in clips):
            raise PortError("predict takes a list of mono clips, each a one-dimensional array.")
        return trimmed(self.run(signature, **padded(clips)))

    def run(self, signature: str = "serving_default", /, **feeds: Any) -> dict[str, np.ndarray]:
        """One request as it is, like `Served.run`."""
        return (self._grpc if self.scheme.startswith("grpc") else self._rest)(signature, feeds)

    def _failure(self, reason: object) -> PortError:
        return PortError(f"The server at {self.address} gave no result: {readable(str(reason))}")

    def _rest(self, signature: str, feeds: dict[str, Any]) -> dict[str, np.ndarray]:
        import requests

        def encode(value: Any) -> Any:
            return (
                {"b64": base64.b64encode(value).decode()}
                if isinstance(value, bytes)
                else value.tolist()
            )

        self._connection = self._connection or requests.Session()
        url = f"{self.scheme}://{self.address}/v1/models/{self.name}:predict"
        body = json.dumps({"signature_name": signature, "inputs": feeds}, default=encode)
        try:
            reply = self._connection.post(url, body, timeout=self.timeout).json(
                object_hook=lambda item: base64.b64decode(item["b64"]) if "b64" in item else item
            )
        except requests.RequestException as error:
            raise self._failure(
                f"{type(error).__name__}. Is its REST port at that address?"
            ) from error
        if "outputs" not in reply:
            raise self._failure(reply.get("error", reply))
        # A lone output loses its name, and only the transcript stands alone.
        outputs = (
            reply["outputs"] if isinstance(reply["outputs"], dict) else {"text": reply["outputs"]}
        )
        return {name: _from_json(name, value) for name, value in outputs.items()}

    def _grpc(self, signature: str, feeds: dict[str, Any]) -> dict[str, np.ndarray]:
        import grpc
        import tensorflow as tf
        from tensorflow_serving.apis import predict_pb2, prediction_service_pb2_grpc

        if self._connection is None:
            options = [("grpc.max_receive_message_length", -1)]  # the default is 4 MiB
            self._connection = (
                grpc.secure_channel(self.address, grpc.ssl_channel_credentials(), options)
                if self.scheme == "grpcs"
                else grpc.insecure_channel(self.address, options)
            )
        request = predict_pb2.PredictRequest()
        request.model_spec.name, request.model_spec.signature_name = self.name, signature
        for name, value in feeds.items():
            request.inputs[name].CopyFrom(tf.make_tensor_proto(value))
        stub = prediction_service_pb2_grpc.PredictionServiceStub(self._connection)
        try:
            reply = stub.Predict(request, self.timeout)
        except grpc.RpcError as error:
            raise self._failure(error.details()) from error
        return {name: tf.make_ndarray(value) for name, value in reply.outputs.items()}


def _from_json(name: str, value: list) -> np.ndarray:
    if name in ("text", "label"):
        return np.array([text.encode() for text in value], object)
    return np.array(
        value,
        {"lengths": np.int32, "samples": np.int64, "sources_bytes": object}.get(name, np.float32),
    )
