"""Records that Confluent's own serialisers wrote, read through a stand-in for the registry."""

import json
from base64 import b64encode
from datetime import UTC, datetime

import pytest
from confluent_kafka.schema_registry import (
    Schema,
    SchemaReference,
    SchemaRegistryClient,
    header_schema_id_serializer,
)
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufSerializer
from confluent_kafka.serialization import SerializationContext
from google.protobuf import descriptor_pool, message_factory, text_format, timestamp_pb2
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from hypothesis import given
from hypothesis import strategies as st

from consumer.records import registry as registry_module
from consumer.records.dead_letter import DeadLetter
from consumer.records.protobuf import protobuf_decoder
from consumer.records.reader import RecordReader
from consumer.records.record import Record
from consumer.records.wire_format import RegistryUnavailableError
from consumer.settings import ServiceSettings
from telescope import Post, UserError
from telescope.events.reader import PassedOver
from tests.support.http_stub import json_server
from tests.support.kafka_broker import write_lax_ca
from tests.support.schema_registry import StandInRegistry

AT = datetime(2025, 3, 1, 10, tzinfo=UTC)
FIELDS = {"text_field": "post_text", "author_field": "author.name", "time_field": "at"}
AVRO_AUTHOR = {"type": "record", "name": "Author", "fields": [{"name": "name", "type": "string"}]}
AVRO_POST = {
    "type": "record",
    "name": "Post",
    "fields": [
        {"name": "id", "type": "long"},
        {"name": "post_text", "type": ["null", "string"]},
        {"name": "author", "type": "Author"},
        {"name": "at", "type": {"type": "long", "logicalType": "timestamp-millis"}},
        {"name": "thumbnail", "type": "bytes"},
    ],
}
PROTO_AUTHOR = """
name: "author.proto" package: "forum" syntax: "proto3"
message_type { name: "Author" field { name: "name" number: 1 type: TYPE_STRING } }
"""
PROTO_POST = """
name: "post.proto" package: "forum" syntax: "proto3"
dependency: ["author.proto", "google/protobuf/timestamp.proto"]
message_type { name: "Like" }
message_type { name: "Event" nested_type { name: "Post"
  field { name: "id" number: 1 type: TYPE_INT64 }
  field { name: "post_text" number: 2 type: TYPE_STRING }
  field { name: "author" number: 3 type: TYPE_MESSAGE type_name: ".forum.Author" }
  field { name: "at" number: 4 type: TYPE_MESSAGE type_name: ".google.protobuf.Timestamp" }
} }
"""
PROTO_TEXTS = {
    "author.proto": 'syntax = "proto3"; package forum; message Author { string name = 1; }',
    "posts-value": """
syntax = "proto3";
package forum;
import "author.proto";
// import "absent.proto";
import "confluent/meta.proto";
import "confluent/type/decimal.proto";
import "google/protobuf/timestamp.proto";
message Like { confluent.type.Decimal tip = 1 [(confluent.field_meta) = { doc: "In euros" }]; }
message Event {
  message Post {
    int64 id = 1;
    string post_text = 2;
    Author author = 3;
    google.protobuf.Timestamp at = 4;
  }
}
""",
}


def write_avro(client, context, text, conf):
    client.register_schema("author", Schema(json.dumps(AVRO_AUTHOR), "AVRO"))
    schema = Schema(json.dumps(AVRO_POST), "AVRO", [SchemaReference("Author", "author", 1)])
    post = {"id": 17, "post_text": text, "author": {"name": "u-5"}, "at": AT, "thumbnail": b"\xff"}
    return AvroSerializer(client, schema, conf=conf)(post, context)


def write_json(client, context, text, conf):
    post = {"id": 17, "post_text": text, "author": {"name": "u-5"}, "at": AT.isoformat()}
    return JSONSerializer('{"title": "Post", "type": "object"}', client, conf=conf)(post, context)


def write_protobuf(client, context, text, conf):
    pool = descriptor_pool.DescriptorPool()
    pool.AddSerializedFile(timestamp_pb2.DESCRIPTOR.serialized_pb)
    for file in (PROTO_AUTHOR, PROTO_POST):
        pool.Add(text_format.Parse(file, FileDescriptorProto()))
    kind = message_factory.GetMessageClass(pool.FindMessageTypeByName("forum.Event.Post"))
    post = kind(id=17, post_text=text, author={"name": "u-5"}, at={"seconds": int(AT.timestamp())})
    return ProtobufSerializer(kind, client, conf)(post, context)


WRITERS = [write_avro, write_json, write_protobuf]


def written(url, write, text="Año 🙂", in_header=False, **options):
    context = SerializationContext("posts", "value", [])
    conf = {"schema.id.serializer": header_schema_id_serializer} if in_header else {}
    value = write(SchemaRegistryClient({"url": url, **options}), context, text, conf)
    return Record("posts", 0, 7, 0, None, value, context.headers)


def reader_of(url, strict=None, **options):
    given = {"schema_registry_url": url, "schema_registry": options, "strict_certificates": strict}
    return RecordReader(ServiceSettings(input_format="registry", **given, **FIELDS))


@pytest.fixture
def registry():
    stand_in = StandInRegistry()
    with json_server(stand_in.answer) as stand_in.url:
        yield stand_in


@pytest.mark.parametrize("in_header", [False, True])
@pytest.mark.parametrize("write", WRITERS)
def test_each_kind_of_schema_gives_the_post_and_is_fetched_once(registry, write, in_header):
    records = [written(registry.url, write, text, in_header) for text in ("Año 🙂", "")]
    reader = reader_of(registry.url)
    registry.requests.clear()
    post = reader.read(records[0])
    assert len(set(registry.requests)) == len(registry.requests)
    assert (post.id, post.text, post.author, post.time) == ("17", "Año 🙂", "u-5", AT)
    registry.status = 503
    assert reader.read(records[1]) == PassedOver()


@pytest.mark.parametrize("as_text", [["author.proto"], ["author.proto", "posts-value"]])
def test_an_older_registry_gives_proto_files_and_they_are_compiled(registry, as_text):
    record = written(registry.url, write_protobuf)
    registry.proto_texts = {subject: PROTO_TEXTS[subject] for subject in as_text}
    post = reader_of(registry.url).read(record)
    assert (post.id, post.text, post.author, post.time) == ("17", "Año 🙂", "u-5", AT)


def test_a_proto_file_that_does_not_compile_makes_a_bad_record(registry):
    record = written(registry.url, write_protobuf)
    registry.proto_texts = {"posts-value": 'syntax = "proto3"; message Post { Absent a = 1; }'}
    letter = reader_of(registry.url).read(record)
    assert (letter.cause, "Absent" in letter.detail) == ("unknown_schema", True)


@pytest.mark.parametrize("package", ["confluent", "google"])
def test_a_schema_may_import_what_a_registry_has_built_in(package):
    file = f"""
    syntax: "proto3" dependency: "{package}/type/decimal.proto"
    message_type {{ name: "Post"
      field {{ name: "text" number: 1 type: TYPE_STRING }}
      field {{ name: "tip" number: 2 type: TYPE_MESSAGE type_name: ".{package}.type.Decimal" }} }}
    """
    schema = b64encode(text_format.Parse(file, FileDescriptorProto()).SerializeToString()).decode()
    decoded = protobuf_decoder(schema, {})(b"\0\0\0\0\1\0" + b"\x0a\x02Hi" + b"\x12\x00")
    assert (decoded["text"], decoded["tip"]["value"]) == ("Hi", "")


def test_a_guid_is_unknown_to_an_older_registry_but_waits_behind_a_proxys_404(registry):
    record = Record("posts", 0, 7, 0, None, b"\1" + b"x" * 20, [])
    registry.proto_texts = {}
    assert reader_of(registry.url).read(record).cause == "unknown_schema"
    registry.status = 404
    with pytest.raises(RegistryUnavailableError):
        reader_of(registry.url).read(record)


def test_a_record_with_no_usable_schema_is_a_bad_one(registry):
    good, reader = written(registry.url, write_avro, "secret"), reader_of(registry.url)
    values = {
        "not_framed": b'{"post_text": "secret"}',
        "unknown_schema": b"\0\0\0\0\x63secret",
        "schema_mismatch": good.value[:-20],
    }
    registry.requests.clear()
    letters = [reader.read(good._replace(value=value)) for value in list(values.values()) * 2]
    assert [letter.cause for letter in letters] == list(values) * 2
    assert not any("secret" in letter.detail for letter in letters)
    assert sum("/ids/99" in path for path in registry.requests) == 1


def test_any_bytes_after_a_frame_are_a_post_or_a_dead_letter_that_keeps_them(registry):
    records, reader = [written(registry.url, write) for write in WRITERS], reader_of(registry.url)

    @given(st.sampled_from(records), st.integers(5, 30), st.binary())
    def check(record, kept, rest):
        damaged = record._replace(value=record.value[:kept] + rest)
        content = reader.read(damaged)
        if isinstance(content, DeadLetter):
            assert content.value == damaged.value
        else:
            assert content == PassedOver() or content.text

    check()


@pytest.mark.parametrize("status", [404, 429, 500, 503])
def test_a_registry_that_fails_makes_no_bad_record(registry, monkeypatch, status):
    """A 404 that is not the registry's own word for an unknown schema may be a proxy's."""
    monkeypatch.setattr(registry_module, "RETRY_SECONDS", 0)
    record, reader = written(registry.url, write_avro), reader_of(registry.url)
    registry.status = status
    with pytest.raises(RegistryUnavailableError, match=f"HTTP {status}"):
        reader.read(record)
    registry.status = None
    assert isinstance(reader.read(record), Post)


def test_login_and_tls_work_and_each_mistake_is_named(tmp_path):
    authority, certificate, key = write_lax_ca(tmp_path)
    with json_server(StandInRegistry("reader:secret").answer, (certificate, key)) as url:
        writer = {"basic.auth.user.info": "reader:secret", "ssl.ca.location": False}
        record, tls = written(url, write_avro, **writer), {"ssl_ca_location": str(authority)}
        login = {"basic_auth_user_info": "reader:secret"}
        assert isinstance(reader_of(url, False, **tls, **login).read(record), Post)
        with pytest.raises(UserError, match="denied the login"):
            reader_of(url, False, **tls, basic_auth_user_info="reader:wrong").read(record)
        with pytest.raises(RegistryUnavailableError, match="SCHEMA_REGISTRY__SSL_"):
            reader_of(url, False, **login).read(record)
        with pytest.raises(RegistryUnavailableError, match="STRICT_CERTIFICATES=false"):
            reader_of(url, True, **tls, **login).read(record)


@pytest.mark.parametrize(
    ("url", "options", "advice"),
    [
        (None, {}, "Set TELESCOPE_SCHEMA_REGISTRY_URL"),
        ("127.0.0.1:8081", {}, "Set TELESCOPE_SCHEMA_REGISTRY_URL"),
        ("http://127.0.0.1", {"basic_auth": "secret"}, "Did you mean .*BASIC_AUTH_USER_INFO"),
        ("http://127.0.0.1", {"basic_auth_user_info": "secret"}, "must be in the form"),
        ("http://127.0.0.1", {"ssl_ca_location": "absent.pem"}, "in PEM"),
        ("http://127.0.0.1", {"timeout": "soon"}, "number of seconds"),
    ],
)
def test_a_wrong_setting_is_refused_before_any_request(url, options, advice):
    with pytest.raises(UserError, match=advice) as refused:
        reader_of(url, **options)
    assert "secret" not in str(refused.value)


def test_the_service_waits_for_a_registry_that_is_down(registry, stream, start):
    values = [written(registry.url, write).value for write in WRITERS]
    stream.send([*values, b"\0\0\0\0\x63unknown"], partition=0)
    registry.status = 503
    instance = start(stream, input_format="registry", schema_registry_url=registry.url, **FIELDS)
    assert "HTTP 503" in instance.wait_for_event("registry_unreachable")["advice"]
    assert instance.get("/readyz") == (503, "the Schema Registry is not reached\n")
    assert (instance.get("/healthz")[0], instance.metric("telescope_registry_up")) == (200, 0)
    assert (stream.committed(), stream.dead_letters()) == ({}, [])

    registry.status = None
    stream.wait_until_committed()
    assert stream.verdict_ids() == ["17"] * 3
    assert [letter["cause"] for letter in stream.dead_letters()] == ["unknown_schema"]
    assert instance.get("/readyz")[0] == 200
