"""A loopback stand-in for GitHub's API that refuses what GitHub's documentation says it refuses."""

import json
import re
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs

TOKEN, BOT, HEAD, MERGE = "a-token-for-the-stand-in", "github-actions[bot]", "a" * 40, "b" * 40
EVENT = {"pull_request": {"number": 7, "head": {"sha": HEAD}}}
CONCLUSIONS = ("action_required", "cancelled", "failure", "neutral", "success", "skipped", "timed_out")


class Invalid(Exception):
    pass


def require(holds, field_name):
    if not holds:
        raise Invalid(field_name)


@dataclass
class GitHub:
    url: str = ""
    login: str = BOT
    head: str = HEAD
    may_write: tuple = ("checks", "comments")
    comments: list = field(default_factory=list)
    checks: list = field(default_factory=list)
    requests: list = field(default_factory=list)
    # For a pattern of "METHOD path", the answers to give first. None gives the usual one.
    scripted: dict = field(default_factory=dict)

    @property
    def variables(self):
        names = {"API_URL": self.url, "REPOSITORY": "o/r", "SHA": MERGE, "WORKFLOW": "Gate", "JOB": "dockline"}
        names |= {"SERVER_URL": self.url, "RUN_ID": "11"}
        return {f"GITHUB_{name}": value for name, value in names.items()}

    def add_comment(self, body, login):
        self.comments.append({"id": len(self.comments) + 1, "user": {"login": login}, "body": body})
        return self.comments[-1]

    def answer(self, method, target, headers, body):
        self.requests.append(request := f"{method} {target}")
        for pattern, answers in self.scripted.items():
            if re.search(pattern, request) and answers and (answer := answers.pop(0)):
                return answer() if callable(answer) else answer
        if headers["Authorization"] != f"Bearer {TOKEN}":
            return 401, {}, {"message": "Bad credentials"}
        path, _, query = target.partition("?")
        route = path.replace("/api/v3", "").removeprefix("/repos/o/r").split("/")[1:]
        needs = "checks" if "check-runs" in route else "comments"
        if method != "GET" and "graphql" not in route and needs not in self.may_write:
            return 403, {"x-ratelimit-remaining": "900"}, {"message": "Resource not accessible by integration"}
        try:
            return self._route(method, route, parse_qs(query), body)
        except (Invalid, KeyError, UnicodeError) as error:
            return 422, {}, {"message": f"Validation Failed: {error!r}"}

    def _route(self, method, route, query, body):
        if "comments" in route and body:
            require(0 < len(body["body"]) <= 65_536, "body")
        match method, *route:
            case ("POST", "graphql") | ("POST", "api", "graphql"):
                return 200, {}, {"data": {"viewer": {"login": self.login}}}
            case "GET", "pulls", "7":
                return 200, {}, {"head": {"sha": self.head}}
            case "GET", "issues", "7", "comments":
                size, page = min(int(query.get("per_page", [30])[0]), 100), int(query.get("page", [1])[0])
                return 200, {}, self.comments[(page - 1) * size : page * size]
            case "POST", "issues", "7", "comments":
                return 201, {}, self.add_comment(body["body"], self.login)
            case "PATCH", "issues", "comments", number:
                self.comments[int(number) - 1]["body"] = body["body"]
                return 200, {}, self.comments[int(number) - 1]
            case "POST", "check-runs":
                require(body["name"] and body["head_sha"] in (HEAD, MERGE), "head_sha")
                require(body["status"] != "completed" or body["conclusion"] in CONCLUSIONS, "conclusion")
                self.checks.append(body | {"annotations": self._annotations(body["output"])})
                return 201, {}, {"id": len(self.checks)}
            case "PATCH", "check-runs", number:
                self.checks[int(number) - 1]["annotations"] += self._annotations(body["output"])
                return 200, {}, {"id": int(number)}
        return 404, {}, {"message": "Not Found"}

    def _annotations(self, output):
        require(output["title"] and 0 < len(output["summary"].encode()) <= 65_535, "summary")
        require(len(annotations := output.get("annotations", [])) <= 50, "annotations")
        for each in annotations:
            require(each["path"] and not each["path"].startswith("/"), "path")
            require(1 <= each["start_line"] <= each["end_line"], "start_line")
            require(each["annotation_level"] in ("notice", "warning", "failure"), "annotation_level")
            require(0 < len(each["message"].encode()) <= 64_000, "message")
            require(len(each["title"]) <= 255, "title")
        return list(annotations)


@contextmanager
def listening(handler):
    handler.log_message = lambda *_: None
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@contextmanager
def serving_github():
    github = GitHub()

    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            sent = self.rfile.read(int(self.headers["Content-Length"] or 0))
            status, headers, content = github.answer(self.command, self.path, self.headers, sent and json.loads(sent))
            data = (content if isinstance(content, str) else json.dumps(content)).encode()
            with suppress(ConnectionError):
                self.send_response(status)
                for name, value in {"Content-Length": len(data), **headers}.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(data)

        do_GET = do_POST = do_PATCH = respond

    with listening(Handler) as github.url:
        yield github
