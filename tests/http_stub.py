"""A loopback HTTP server whose answers a test scripts."""

import json
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Stub:
    url: str = ""
    seen: list = field(default_factory=list)


@contextmanager
def serving(respond):
    """`respond(body)` gives text, a JSON value, or (status, headers, one of those)."""
    stub = Stub()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            stub.seen.append({"path": self.path, "headers": self.headers, "body": body})
            answer = respond(body)
            status, headers, content = answer if isinstance(answer, tuple) else (200, {}, answer)
            data = (content if isinstance(content, str) else json.dumps(content)).encode()
            kind = "text/plain" if isinstance(content, str) else "application/json"
            with suppress(ConnectionError):
                self.send_response(status)
                for name, value in {"Content-Type": kind, "Content-Length": len(data), **headers}.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(data)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        stub.url = f"http://127.0.0.1:{server.server_port}"
        try:
            yield stub
        finally:
            server.shutdown()
