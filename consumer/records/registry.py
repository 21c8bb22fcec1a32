"""Decodes records in Confluent's wire format, with schemas from a Schema Registry."""

import time
from collections.abc import Callable
from http import HTTPStatus
from io import BytesIO
from typing import Any

from cachetools import LRUCache, TTLCache
from confluent_kafka.schema_registry import Schema, SchemaRegistryClient, SchemaRegistryError
from confluent_kafka.schema_registry.avro import AvroDeserializer
from confluent_kafka.schema_registry.serde import SchemaId
from pydantic_core import to_json

from consumer.records.protobuf import protobuf_decoder
from consumer.records.registry_client import registry_client, registry_problem
from consumer.records.wire_format import RegistryUnavailableError, schema_prefix
from consumer.settings import ServiceSettings
from telescope.errors import BadRecordError
from telescope.events.decoding import decode_json, decode_text

RETRY_SECONDS = 2
_MOST_SCHEMAS = 1000
_UNKNOWN_FOR_SECONDS = 10  # so that a run of records with one unknown id costs one request
_NOT_FOUND = {40401, 40402, 40403}  # the registry's codes for a subject, a version and a schema

Decoder = Callable[[bytes], bytes]  # from a framed record to JSON


class Registry:
    """Asks for each schema once. Not safe to call from two threads at once."""

    def __init__(self, settings: ServiceSettings) -> None:
        self._client = registry_client(settings)
        # A client remembers a schema in the form that it first asked for, so each form has one.
        self._descriptor_client = registry_client(settings)
        self._avro = AvroDeserializer(self._client)
        self._decoders: LRUCache[bytes, Decoder] = LRUCache(_MOST_SCHEMAS)
        self._unknown: TTLCache[bytes, str] = TTLCache(_MOST_SCHEMAS, _UNKNOWN_FOR_SECONDS)
        self._outage, self._retry_at = "", 0.0

    def decode(self, framed: bytes) -> Any:
        """As JSON would give it. Raises BadRecordError, RegistryUnavailableError and UserError."""
        prefix = schema_prefix(framed)
        if prefix not in self._decoders and prefix not in self._unknown:
            self._look_up(prefix)
        if (decoder := self._decoders.get(prefix)) is None:
            raise BadRecordError("unknown_schema", self._unknown.get(prefix, "it is unknown"))
        try:
            as_json = decoder(framed)
        except Exception as error:  # the decoders raise many kinds, whose text may quote the record
            detail = f"the record does not follow {_name(prefix)} ({type(error).__name__})"
            raise BadRecordError("schema_mismatch", detail) from None
        return decode_json(decode_text(as_json))

    def _look_up(self, prefix: bytes) -> None:
        if time.monotonic() < self._retry_at:
            raise RegistryUnavailableError(self._outage)
        try:
            self._decoders[prefix] = self._decoder(prefix)
        except SchemaRegistryError as error:
            if error.error_code not in _NOT_FOUND and not self._predates_guids(prefix, error):
                raise self._unavailable(error) from None
            self._unknown[prefix] = f"the Schema Registry does not know {_name(prefix)}"
        except _UnusableSchemaError as error:
            self._unknown[prefix] = f"{_name(prefix)} cannot be used ({error})"
        except Exception as error:  # of the network, of a login, or from a page that is not JSON
            raise self._unavailable(error) from None

    def _predates_guids(self, prefix: bytes, error: SchemaRegistryError) -> bool:
        """Such a registry answers a GUID with a plain 404. So does a proxy, but for an id too."""
        if not _schema_id(prefix).guid or error.http_status_code != HTTPStatus.NOT_FOUND:
            return False
        try:
            self._client.get_schema(0)
        except Exception as answer:
            return isinstance(answer, SchemaRegistryError) and answer.error_code in _NOT_FOUND
        return True

    def _unavailable(self, error: Exception) -> RegistryUnavailableError:
        self._outage, self._retry_at = registry_problem(error), time.monotonic() + RETRY_SECONDS
        return RegistryUnavailableError(self._outage)

    def _decoder(self, prefix: bytes) -> Decoder:
        """It makes no request: the schema and those that it refers to are fetched here."""
        schema = _fetch(self._client, prefix)
        if schema.schema_type == "JSON":
            return lambda framed: framed[len(prefix) :]
        if schema.schema_type == "PROTOBUF":
            schema = _fetch(self._descriptor_client, prefix, "serialized")
            references = _references(self._descriptor_client, schema, "serialized")
            try:
                decode = protobuf_decoder(schema.schema_str, references)
            except (ImportError, KeyError, TypeError, ValueError) as error:
                raise _UnusableSchemaError(error) from None
        else:
            _references(self._client, schema, None)
            decode = self._avro
        return lambda framed: to_json(decode(framed), bytes_mode="base64", inf_nan_mode="null")


class _UnusableSchemaError(Exception):
    """The registry answered, so waiting would not help."""


def _schema_id(prefix: bytes) -> SchemaId:
    found = SchemaId("AVRO")  # the type only says whether message indexes follow
    found.from_bytes(BytesIO(prefix))
    return found


def _name(prefix: bytes) -> str:
    found = _schema_id(prefix)
    return f"schema {found.guid or found.id}"


def _fetch(client: SchemaRegistryClient, prefix: bytes, form: str | None = None) -> Schema:
    found = _schema_id(prefix)
    if found.guid:
        return client.get_schema_by_guid(str(found.guid), form)
    return client.get_schema(found.id, fmt=form)


def _references(client: SchemaRegistryClient, schema: Schema, form: str | None) -> dict[str, str]:
    """The schemas that `schema` refers to, at any depth, by name."""
    found: dict[str, str] = {}
    waiting = list(schema.references or ())
    while waiting:
        if (reference := waiting.pop()).name not in found:
            other = client.get_version(reference.subject, reference.version, True, form).schema
            found[reference.name] = other.schema_str
            waiting += other.references or ()
    return found
