"""Decodes Protobuf by a registry's descriptors. Confluent's deserialiser needs generated code."""

from base64 import b64decode
from collections.abc import Callable, Mapping
from io import BytesIO
from typing import Any

# Imported for the files that it adds to the default pool: a registry takes those as given.
import confluent_kafka.schema_registry.protobuf  # noqa: F401
from confluent_kafka.schema_registry.serde import SchemaId
from google.protobuf import descriptor_pool, json_format, message_factory
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from google.protobuf.message import DecodeError

_ROOT = "record.proto#root"  # no import can have this name


def protobuf_decoder(schema: str, references: Mapping[str, str]) -> Callable[[bytes], Any]:
    """Each schema is a file descriptor in base64. Raises KeyError, TypeError or ValueError."""
    pool, files = descriptor_pool.DescriptorPool(), {_ROOT: schema, **references}
    added: dict[str, FileDescriptorProto] = {}

    def add(name: str) -> None:
        if name not in added:
            added[name] = file = _file(name, files)
            for imported in file.dependency:
                add(imported)
            pool.Add(file)

    add(_ROOT)

    def decode(framed: bytes) -> Any:
        frame = SchemaId("PROTOBUF")
        payload = frame.from_bytes(BytesIO(framed)).read()
        names, messages = [added[_ROOT].package], added[_ROOT].message_type
        for index in frame.message_indexes:
            names.append(messages[index].name)
            messages = messages[index].nested_type
        descriptor = pool.FindMessageTypeByName(".".join(filter(None, names)))
        return json_format.MessageToDict(
            message_factory.GetMessageClass(descriptor).FromString(payload),
            always_print_fields_with_no_presence=True,  # or an empty text would be a missing one
            preserving_proto_field_name=True,
            descriptor_pool=pool,
        )

    return decode


def _file(name: str, files: Mapping[str, str]) -> FileDescriptorProto:
    if name in files:
        serialised = b64decode(files[name], validate=True)
    else:
        serialised = descriptor_pool.Default().FindFileByName(name).serialized_pb
    try:
        file = FileDescriptorProto.FromString(serialised)
    except DecodeError:
        raise ValueError("it is not a file descriptor") from None
    file.name = name
    return file
