"""Stands in for OpenAI and Anthropic on loopback, so that the example apps need no key. Prints its address."""

import argparse
import json
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from apis import ChatCompletions, Messages, Responses

# Any prefix is accepted, since clients differ on whether they add /v1.
APIS = {"/chat/completions": ChatCompletions, "/responses": Responses, "/messages": Messages}


class ModelServer(ThreadingHTTPServer):
    # The default of 5 makes clients wait when many connect at once.
    request_queue_size = 256
    delay = 0.0


class ModelHandler(BaseHTTPRequestHandler):
    server: ModelServer
    protocol_version = "HTTP/1.1"
    # Otherwise each body waits 40 ms for the client to acknowledge the headers.
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        api = next((api for path, api in APIS.items() if urlsplit(self.path).path.endswith(path)), None)
        if not api:
            return self.refuse(404, f"The path must end in one of {', '.join(APIS)}.")
        try:
            exchange = api(json.loads(content))
            streamed = exchange.request.get("stream")
            answer = "".join(exchange.stream()) if streamed else json.dumps(exchange.body())
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            return self.refuse(400, f"The request could not be read: {error!r}")
        time.sleep(self.server.delay)
        return self.answer(200, answer, "text/event-stream" if streamed else "application/json")

    def refuse(self, status: int, message: str) -> None:
        error = {"type": "error", "error": {"type": "invalid_request_error", "message": message}}
        self.answer(status, json.dumps(error), "application/json")

    def answer(self, status: int, text: str, content_type: str) -> None:
        body = text.encode()
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """Requests are not logged."""


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("port", nargs="?", type=int, default=0, help="default: any free port")
    parser.add_argument("--delay", type=float, default=0.0, metavar="SECONDS", help="wait before each answer")
    options = parser.parse_args()
    with ModelServer(("127.0.0.1", options.port), ModelHandler) as server, suppress(KeyboardInterrupt):
        server.delay = options.delay
        print(f"http://127.0.0.1:{server.server_port}", flush=True)
        server.serve_forever()
