import json
import os
import sys
import threading
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil

from dockline.formats.loaders.documents import load
from dockline.formats.suite import Suite
from dockline.host.processes import Program
from dockline.privacy.secrets import Secrets
from dockline.run.service import open_service
from tests.servers.scripted_server import Server
from tests.support import write

HERE = Path(__file__).parent
SCRIPTED = [sys.executable, "-S", str(HERE / "scripted_server.py")]
IDENTITIES = {
    "ann": {"tenant": "north", "roles": ["ops", "read"], "attributes": {"desk": 7}},
    "bob": {"tenant": "south", "roles": ["read"]},
}


def python(code):
    return [sys.executable, "-S", "-c", code]


def program(command, folder=HERE):
    return Program(command, folder, os.environ)


def is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def suite_of(tools, identities=IDENTITIES):
    return {"version": 1, "policy": "policy.json", "cases": "cases.json", "identities": identities, "tools": tools}


class Opened:
    def __init__(self, path):
        self.suite, source = load(path, Suite)
        self.secrets = Secrets()
        self.service = open_service(self.suite, source, self.secrets)

    def session(self, name="ann"):
        return self.service.session(name, self.suite.identities.get(name))

    def list_tools(self, name="ann"):
        return self.service.list_tools(name, self.suite.identities.get(name))

    def call(self, tool, arguments=None, name="ann"):
        """In a case of its own."""
        with self.session(name) as session:
            return session.call(tool, arguments or {})


@contextmanager
def opened(folder, tools, identities=IDENTITIES):
    it = Opened(write(folder / "dockline.yaml", suite_of(tools, identities)))
    with closing(it.service):
        yield it


@contextmanager
def over_http(interrupt=lambda request: None, quirks=()):
    """Gives the url and each request's headers. `interrupt` may answer with (status, type, body), or hang up."""
    server, seen = Server(quirks), []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["content-length"])))
            seen.append({name.lower(): value for name, value in self.headers.items()})
            answer = interrupt(request)
            if answer == "hang up":
                return
            if answer is None and "id" in request:
                answer = 200, "application/json", json.dumps(server.respond(request))
            status, kind, body = answer or (202, "text/plain", "")
            self.send_response(status)
            self.send_header("content-type", kind)
            self.send_header("location", "https://elsewhere.invalid/mcp")
            self.end_headers()
            self.wfile.write(body.encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http:
        http.handle_error = lambda *_: None
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{http.server_port}/mcp", seen
        finally:
            http.shutdown()
