"""Decodes Protobuf by a registry's schemas. Confluent's deserialiser needs generated code."""

import re
import subprocess
import sys
from base64 import b64decode
from collections.abc import Callable, Iterable, Mapping
from importlib import import_module
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

# Imported for the files that it adds to the default pool: a registry takes those as given.
import confluent_kafka.schema_registry.protobuf  # noqa: F401
from confluent_kafka.schema_registry.serde import SchemaId
from google.protobuf import descriptor_pool, json_format, message_factory
from google.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet
from google.protobuf.message import DecodeError

_ROOT = "telescope-record.proto"
_BASE64 = re.compile(r"[A-Za-z0-9+/]*=*")
_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_IMPORT = re.compile(r"""\bimport\s+(?:public\s+|weak\s+)?["']([^"']+)["']\s*;""")


def protobuf_decoder(schema: str, references: Mapping[str, str]) -> Callable[[bytes], Any]:
    """Each schema is a file descriptor in base64 or, from an older registry, a `.proto` file.

    Raises ImportError, KeyError, TypeError or ValueError if the schema cannot be used.
    """
    pool, schemas = descriptor_pool.DescriptorPool(), {**references, _ROOT: schema}
    files: dict[str, FileDescriptorProto] = {}

    def add(name: str) -> None:
        if name in files:
            return
        if name not in schemas:
            file = _built_in(name)
        elif _BASE64.fullmatch(schemas[name]):
            file = _descriptor(b64decode(schemas[name]))
        else:
            for imported in _IMPORT.findall(_COMMENT.sub("", schemas[name])):
                add(imported)
            file = _compiled(schemas[name], files.values())
        file.name, files[name] = name, file
        for imported in file.dependency:
            add(imported)
        pool.Add(file)

    add(_ROOT)

    def decode(framed: bytes) -> Any:
        frame = SchemaId("PROTOBUF")
        payload = frame.from_bytes(BytesIO(framed)).read()
        names, messages = [files[_ROOT].package], files[_ROOT].message_type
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


def _built_in(name: str) -> FileDescriptorProto:
    """A file that a registry knows, and so gives no reference for."""
    known = descriptor_pool.Default()
    if name == "confluent/type/decimal.proto":  # confluent-kafka 2.12 has it under another name
        return _descriptor(known.FindMessageTypeByName("confluent.type.Decimal").file.serialized_pb)
    if google := re.fullmatch(r"google/(protobuf|type)/(\w+)\.proto", name):
        import_module(f"google.{google[1]}.{google[2]}_pb2")
    return _descriptor(known.FindFileByName(name).serialized_pb)


def _descriptor(serialised: bytes) -> FileDescriptorProto:
    try:
        return FileDescriptorProto.FromString(serialised)
    except DecodeError:
        raise ValueError("it is not a file descriptor") from None


def _compiled(source: str, imports: Iterable[FileDescriptorProto]) -> FileDescriptorProto:
    """The compiler has a process of its own, because it writes its errors into our log."""
    with TemporaryDirectory() as folder:
        Path(folder, _ROOT).write_text(source, "utf-8")
        Path(folder, "in").write_bytes(FileDescriptorSet(file=imports).SerializeToString())
        options = ["--proto_path=.", "--descriptor_set_in=in", "--descriptor_set_out=out", _ROOT]
        done = subprocess.run(
            [sys.executable, "-m", "grpc_tools.protoc", *options],
            cwd=folder,
            capture_output=True,
            text=True,
        )
        if done.returncode:
            raise ValueError(done.stderr.strip().rpartition("\n")[2])
        return FileDescriptorSet.FromString(Path(folder, "out").read_bytes()).file[0]
