"""One Predict request on the wire: REST or gRPC. Each imports its library when it is chosen.

Both raise Busy if the request may be sent again, TimeoutError at the caller's own deadline, and
NoResult otherwise.
"""

import base64
import json
from typing import Any

import numpy as np

Arrays = dict[str, np.ndarray]
# JSON has no types, and over gRPC the server converts none. Any other tensor is float32.
TYPES = {
    "lengths": np.int32, "since": np.int64, "samples": np.int64,
    "wav": object, "text": object, "label": object, "sources_bytes": object,
    "words": object, "starts": np.float64, "ends": np.float64, "counts": np.int32,
    "state": object, "state_bytes": object, "last": np.bool_, "with_logits": np.bool_,
    "wanted": np.int32, "settled": np.float64,
}  # fmt: skip
# Over REST a lone output loses its name. By the first word of the signature:
LONE_OUTPUTS = {"transcribe": "text", "progress": "samples"}


class NoResult(Exception):
    pass


class Busy(NoResult):
    def __init__(self, reason: str, cure: str = "Send fewer requests at once.") -> None:
        super().__init__(reason)
        self.cure = cure


class Rest:
    def __init__(self, address: str, model: str, secure: bool) -> None:
        import requests

        self.url = f"{'https' if secure else 'http'}://{address}/v1/models/{model}:predict"
        self.session = requests.Session()

    def predict(self, signature: str, feeds: dict[str, Any], timeout: float) -> Arrays:
        import requests

        body = json.dumps({"signature_name": signature, "inputs": feeds}, default=_to_json)
        try:
            response = self.session.post(self.url, body, timeout=timeout)
        except requests.ReadTimeout as error:
            raise TimeoutError from error
        except requests.RequestException as error:
            raise NoResult(f"{type(error).__name__}. Is its REST port at that address?") from error
        try:
            reply = dict(json.loads(response.content, object_hook=_from_base64))
        except ValueError, TypeError:  # a proxy's page, or another kind of server
            reply = {}
        status = response.status_code
        if status in (429, 503):
            raise Busy(reply.get("error") or f"HTTP {status}")
        if status == 504:
            raise NoResult(
                "it ends a REST request after 30 s, unless told otherwise. Use gRPC "
                "(grpc://HOST:8500), or start it with a larger --rest_api_timeout_in_ms. "
                "`run --window SECONDS` makes each request shorter."
            )
        if "outputs" not in reply:
            raise NoResult(reply.get("error", f"HTTP {status}. Is its REST port at that address?"))
        outputs = reply["outputs"]
        if not isinstance(outputs, dict):
            outputs = {LONE_OUTPUTS.get(signature.partition("_")[0], "output"): outputs}
        return {name: _from_json(name, value) for name, value in outputs.items()}


def _to_json(value: Any) -> Any:
    return {"b64": base64.b64encode(value).decode()} if isinstance(value, bytes) else value.tolist()


def _from_base64(item: dict) -> Any:
    return base64.b64decode(item["b64"]) if "b64" in item else item


def _from_json(name: str, value: list) -> np.ndarray:
    array: np.ndarray = np.array(value, TYPES.get(name, np.float32))
    if name in ("text", "label", "words"):
        return np.asarray(np.frompyfunc(str.encode, 1, 1)(array), object)
    return array


class Grpc:
    def __init__(self, address: str, model: str, secure: bool) -> None:
        import grpc

        options = [("grpc.max_receive_message_length", -1)]  # the default is 4 MiB
        self.model = model
        self.channel = (
            grpc.secure_channel(address, grpc.ssl_channel_credentials(), options)
            if secure
            else grpc.insecure_channel(address, options)
        )

    def predict(self, signature: str, feeds: dict[str, Any], timeout: float) -> Arrays:
        import grpc
        import tensorflow as tf
        from tensorflow_serving.apis import predict_pb2, prediction_service_pb2_grpc

        request = predict_pb2.PredictRequest()
        request.model_spec.name, request.model_spec.signature_name = self.model, signature
        for name, value in feeds.items():
            array: np.ndarray = np.asarray(value, TYPES.get(name, np.float32))
            request.inputs[name].CopyFrom(tf.make_tensor_proto(array))
        stub = prediction_service_pb2_grpc.PredictionServiceStub(self.channel)
        try:
            reply = stub.Predict(request, timeout)
        except grpc.RpcError as error:
            code, reason = error.code(), error.details() or error.code().name
            if code == grpc.StatusCode.DEADLINE_EXCEEDED:
                raise TimeoutError from error
            # The same code stands for a message or a tensor that is too large, which will stay so.
            if code == grpc.StatusCode.RESOURCE_EXHAUSTED and "threadpool" in reason.lower():
                cure = "Send fewer requests at once, or start it with a larger --grpc_max_threads."
                raise Busy(reason, cure) from error
            raise NoResult(reason) from error
        return {name: tf.make_ndarray(value) for name, value in reply.outputs.items()}
