"""Stands in for tensorflow_model_server on loopback: its Predict protocols over the C++ loader.

Where the real binary is on PATH, that is started instead.
"""

import base64
import json
import shutil
import socket
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import grpc
import numpy as np
import requests
import tensorflow as tf
from tensorflow_serving.apis import predict_pb2, prediction_service_pb2_grpc

from porting import PortError, Served


def predict(model, name, signature, feeds):
    if name != "model":
        raise PortError(f"Servable not found for request: Latest({name})")
    return model.run(signature or "serving_default", **feeds)


def from_json(item):
    return base64.b64decode(item["b64"], validate=True) if "b64" in item else item


def to_json(name, value):
    def text(data):
        return (
            {"b64": base64.b64encode(data).decode()} if name.endswith("_bytes") else data.decode()
        )

    return (np.frompyfunc(text, 1, 1)(value) if value.dtype == object else value).tolist()


def rest_server(model):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(
                self.rfile.read(int(self.headers["Content-Length"])), object_hook=from_json
            )
            feeds = {k: v if k == "wav" else np.array(v) for k, v in body["inputs"].items()}
            name = self.path.removeprefix("/v1/models/").removesuffix(":predict")
            try:
                outputs = {
                    k: to_json(k, v)
                    for k, v in predict(model, name, body.get("signature_name"), feeds).items()
                }
                status, reply = (
                    200,
                    {"outputs": outputs if len(outputs) > 1 else outputs.popitem()[1]},
                )
            except PortError as error:
                status, reply = 400, {"error": str(error)}
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

        def log_message(self, *_):
            pass

    return ThreadingHTTPServer(("127.0.0.1", 0), Handler)


def grpc_server(model):
    class Service(prediction_service_pb2_grpc.PredictionServiceServicer):
        def Predict(self, request, context):
            feeds = {name: tf.make_ndarray(value) for name, value in request.inputs.items()}
            try:
                outputs = predict(
                    model, request.model_spec.name, request.model_spec.signature_name, feeds
                )
            except PortError as error:
                context.abort(grpc.StatusCode.INVALID_ARGUMENT, str(error))
            return predict_pb2.PredictResponse(
                outputs={k: tf.make_tensor_proto(v) for k, v in outputs.items()}
            )

    server = grpc.server(ThreadPoolExecutor(2), options=[("grpc.max_receive_message_length", -1)])
    prediction_service_pb2_grpc.add_PredictionServiceServicer_to_server(Service(), server)
    return server, server.add_insecure_port("127.0.0.1:0")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def real_server(binary, base):
    ports = {"http": free_port(), "grpc": free_port()}
    flags = [f"--port={ports['grpc']}", f"--rest_api_port={ports['http']}", "--model_name=model"]
    flags += [
        f"--model_base_path={base}",
        "--enable_batching",
        "--enable_per_model_batching_parameters",
    ]
    with subprocess.Popen([binary, *flags]) as process:
        try:
            for _ in range(120):
                with suppress(requests.ConnectionError):
                    if (
                        "AVAILABLE"
                        in requests.get(f"http://127.0.0.1:{ports['http']}/v1/models/model").text
                    ):
                        break
                time.sleep(0.5)
            yield ports
        finally:
            process.kill()


@contextmanager
def double(base):
    model = Served(base / "1")
    rest, (rpc, rpc_port) = rest_server(model), grpc_server(model)
    threading.Thread(target=rest.serve_forever, daemon=True).start()
    rpc.start()
    try:
        yield {"http": rest.server_port, "grpc": rpc_port}
    finally:
        rest.shutdown()
        rest.server_close()
        rpc.stop(None)


@contextmanager
def serve(base):
    """Gives the URL for each protocol."""
    binary = shutil.which("tensorflow_model_server")
    with real_server(binary, base) if binary else double(base) as ports:
        yield {scheme: f"{scheme}://127.0.0.1:{port}" for scheme, port in ports.items()}
