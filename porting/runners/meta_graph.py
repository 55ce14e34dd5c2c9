"""A MetaGraphDef's signatures. TensorFlow's own message classes would import all of it."""

from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, text_format

# The few fields that are read. A map is stored as a list of keys and values.
SCHEMA = """
name: "meta_graph.proto"
message_type { name: "Tensor"
  field { name: "name" number: 1 type: TYPE_STRING }
  field { name: "dtype" number: 2 type: TYPE_INT32 } }
message_type { name: "NamedTensor"
  field { name: "key" number: 1 type: TYPE_STRING }
  field { name: "value" number: 2 type_name: "Tensor" } }
message_type { name: "Signature"
  field { name: "inputs" number: 1 label: LABEL_REPEATED type_name: "NamedTensor" }
  field { name: "outputs" number: 2 label: LABEL_REPEATED type_name: "NamedTensor" } }
message_type { name: "NamedSignature"
  field { name: "key" number: 1 type: TYPE_STRING }
  field { name: "value" number: 2 type_name: "Signature" } }
message_type { name: "MetaGraph"
  field { name: "signatures" number: 5 label: LABEL_REPEATED type_name: "NamedSignature" } }
"""
Tensors = dict[str, Any]  # by key, each with its `name` in the graph and its `dtype`


def read_signatures(meta_graph: bytes) -> dict[str, tuple[Tensors, Tensors]]:
    """Each signature's inputs and outputs."""
    pool = descriptor_pool.DescriptorPool()
    pool.Add(text_format.Parse(SCHEMA, descriptor_pb2.FileDescriptorProto()))
    message: Any = message_factory.GetMessageClass(pool.FindMessageTypeByName("MetaGraph"))

    def by_key(entries: Any) -> Tensors:
        return {entry.key: entry.value for entry in entries}

    return {
        name: (by_key(signature.inputs), by_key(signature.outputs))
        for name, signature in by_key(message.FromString(meta_graph).signatures).items()
        if not name.startswith("__")  # the loader's own
    }
