"""An HTTP server on 127.0.0.1 that records requests and hands each to a function."""

import json
import select
import socket
import threading
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    headers: dict  # Names are in lower case.
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Connection(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(self.command, self.path, headers, body)
        self.server.owner.requests.append(request)
        with suppress(OSError):
            self.server.owner.answer(request, self)

    do_POST = do_HEAD = do_DELETE = do_GET

    def begin(self, status, headers=()):
        self.send_response(status)
        for name, value in dict(headers).items():
            self.send_header(name, str(value))
        self.end_headers()

    def whole(self, status, body=b"", headers=()):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.begin(status, {"content-length": len(body), **dict(headers)})
        if self.command != "HEAD":
            self.wfile.write(body)

    def stall(self):
        """Say nothing until the client hangs up."""
        owner = self.server.owner
        owner.stalled.set()
        while not owner.closed:
            if select.select([self.connection], [], [], 0.02)[0]:
                owner.hung_up.set()
                return

    def log_message(self, *_):
        pass


class LoopbackServer:
    """Listens from construction; use it in a `with` block or call `close`."""

    def __init__(self):
        self.requests = []
        self.stalled = threading.Event()
        self.hung_up = threading.Event()
        self.closed = False
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Connection)
        self._server.owner = self
        self._server.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.origin = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def answer(self, request, connection):
        raise NotImplementedError

    def cancel_when_stalled(self, cancel):
        threading.Thread(target=lambda: self.stalled.wait(30) and cancel.cancel(), daemon=True).start()

    def close(self):
        """From now on its address refuses connections, as when there is no network."""
        self.closed = True
        self._server.shutdown()
        self._server.server_close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()
