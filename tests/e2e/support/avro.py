"""Avro through fastavro, and a stand-in for Confluent's schema registry."""

import base64
import io
import json
import ssl
import threading
from collections.abc import Mapping
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

import fastavro

from devtools.certificates import Certificates

from .lake import Lake


def record_of(name: str = "Row", /, **fields: object) -> dict[str, Any]:
    described = [{"name": field, "type": kind} for field, kind in fields.items()]
    return {"type": "record", "name": name, "fields": described}


def logical(kind: str, name: str, **more: object) -> dict[str, object]:
    return {"type": kind, "logicalType": name, **more}


def encode(schema: Any, datum: object, schema_id: int | None = None) -> bytes:
    """A bare message, or with an id one of Confluent's format."""
    out = io.BytesIO()
    if schema_id is not None:
        out.write(schema_id.to_bytes(5, "big"))
    fastavro.schemaless_writer(out, schema, datum)
    return out.getvalue()


def avro_files(lake: Lake) -> list[Any]:
    return [fastavro.reader(io.BytesIO(lake.stored(name))) for name in lake.files()]


def avro_records(lake: Lake) -> list[Any]:
    return [record for file in avro_files(lake) for record in file]


class Registry:
    """Answers the two requests for schemas. While `status` is set, it answers with that."""

    def __init__(self, login: str = "", certificates: Certificates | None = None) -> None:
        self.answers: dict[str, Mapping[str, object]] = {}
        self.requests: list[str] = []
        self.status: int | None = None
        self._authorization = login and "Basic " + base64.b64encode(login.encode()).decode()
        registry = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                status, body = registry._answer(self.path, self.headers.get("Authorization", ""))
                self.send_response(status)
                self.end_headers()
                self.wfile.write(json.dumps(body).encode())

            def log_message(self, *_: object) -> None:
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        if certificates:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificates.certificate, certificates.key)
            self._server.socket = context.wrap_socket(self._server.socket, server_side=True)
        self.port = self._server.server_port
        self.url = f"http{'s' if certificates else ''}://127.0.0.1:{self.port}"

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()

    def add(self, schema_id: int, schema: object, **more: object) -> None:
        self.answers[f"/schemas/ids/{schema_id}"] = {"schema": json.dumps(schema), **more}

    def _answer(self, path: str, authorization: str) -> tuple[int, object]:
        self.requests.append(path)
        if self.status or authorization != self._authorization:
            return self.status or 401, {"error_code": self.status or 401}
        if path in self.answers:
            return 200, self.answers[path]
        is_served = path.startswith(("/schemas/ids/", "/subjects/"))
        return 404, {"error_code": 40403 if is_served else 404}
