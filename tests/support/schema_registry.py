"""The REST routes of a Schema Registry that Confluent's serialisers and the service use."""

import json
import uuid
from base64 import b64encode
from urllib.parse import parse_qs, unquote, urlsplit


class StandInRegistry:
    """Give its `answer` to `json_server`. `status`, if set, is the answer to every request."""

    def __init__(self, login=None):
        self.schemas, self.requests, self.status = [], [], None
        self.proto_texts = None  # by subject. If set, it is an older registry, which gives these
        self._authorization = login and f"Basic {b64encode(login.encode()).decode()}"

    def answer(self, path, headers, body):
        self.requests.append(path)
        if self.status:
            return self.status, {"error_code": self.status, "message": "Not now"}
        if headers["Authorization"] != self._authorization:
            return 401, {"error_code": 401, "message": "Unauthorized"}
        url = urlsplit(path)
        match [unquote(part) for part in url.path.split("/")[1:]]:
            case ["subjects", subject] | ["subjects", subject, "versions"] if body:
                return 200, self._register(subject, json.loads(body))
            case ["subjects", subject, "versions", version]:
                found = self._find(subject=subject, version=int(version))
            case ["schemas", "ids", number]:
                found = self._find(id=int(number))
            case ["schemas", "guids", guid] if self.proto_texts is None:
                found = self._find(guid=guid)
            case _:
                return 404, {"error_code": 404, "message": "HTTP 404 Not Found"}
        if found is None:
            return 404, {"error_code": 40403, "message": "Schema not found"}
        if found["subject"] in (self.proto_texts or {}):
            return 200, found | {"schema": self.proto_texts[found["subject"]]}
        if found.get("schemaType") == "PROTOBUF" and "format" not in parse_qs(url.query):
            return 200, found | {"schema": 'syntax = "proto3";'}  # text, unless asked otherwise
        return 200, found

    def _find(self, **wanted):
        return next((each for each in self.schemas if wanted.items() <= each.items()), None)

    def _register(self, subject, schema):
        if known := self._find(subject=subject, schema=schema["schema"]):
            return known
        if schema.get("schemaType") == "AVRO":
            del schema["schemaType"]  # a registry leaves out the default
        version = 1 + sum(each["subject"] == subject for each in self.schemas)
        names = {"id": len(self.schemas) + 1, "guid": str(uuid.uuid4())}
        self.schemas.append(schema | names | {"subject": subject, "version": version})
        return self.schemas[-1]
