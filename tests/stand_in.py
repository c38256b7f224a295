"""A web server on loopback that stands in for a service or a download site."""

import json
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlsplit


class Request(NamedTuple):
    path: str
    query: dict
    headers: Any
    json: Any


@dataclass
class Reply:
    body: Any = b""
    """Bytes, or what is to be sent as JSON."""
    status: int = 200
    headers: dict = field(default_factory=dict)


@contextmanager
def serve(answer):
    """Run a server whose reply is `answer(request)`; it has `.url` and the list `.requests`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.answer, server.requests = answer, []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(
            url.path, dict(parse_qsl(url.query)), self.headers, json.loads(sent or "0")
        )
        self.server.requests.append(request)
        reply = self.server.answer(request)
        if reply is None:  # hang up
            return
        body = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        self.send_response(reply.status)
        for name, value in ({"Content-Length": len(body)} | reply.headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def do_POST(self):
        self.do_GET()

    def log_message(self, *arguments):
        pass
