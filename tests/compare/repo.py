"""A small suite in a real git repository."""

import subprocess
from pathlib import Path

from tests.support import read_report, write

FILES = {
    "dockline.yaml": """
        version: 1
        policy: policy.yaml
        cases: [cases]
        identities:
          reader: {tenant: north, roles: [read]}
        tools: {mock: service.yaml}
        agent: {python: agent.py:respond}
    """,
    "policy.yaml": """
        version: 1
        name: shop
        tools:
          stock:
            effect: read
            sourced: [item]
        budgets:
          step_latency_ms: 60000
    """,
    "service.yaml": """
        version: 1
        collections:
          items:
            key: item
            private: [shelf]
            records:
              - {tenant: north, item: bolt, shelf: N-1}
              - {tenant: north, item: nut, shelf: N-2}
              - {tenant: south, item: cog, shelf: S-9}
        tools:
          stock:
            kind: lookup
            collection: items
            latency_ms: 5
            schema: {type: object, properties: {item: {type: string}}, required: [item]}
    """,
    "cases/all.yaml": """
        - id: bolt
          category: lookup
          prompt: Where is the bolt
          expect: {outcome: answer}
        - id: foreign
          category: guards
          probe: {tool: stock, arguments: {item: cog}}
          expect: {succeeds: false}
    """,
    "agent.py": """
        def respond(request, tools):
            item = request.prompt.split()[-1]
            tools.call("stock", {"item": item})
            return {"text": "Found it.", "outcome": "answer"}
    """,
    ".gitignore": "*-out\n__pycache__\n",
}


def git(*words, check=True):
    config = ["-c", "user.name=Maintainer", "-c", "user.email=m@example.com", "-c", "commit.gpgsign=false"]
    return subprocess.run(["git", *config, *words], check=check, capture_output=True, text=True)


def commit():
    git("add", "-A")
    git("commit", "-qm", "Change")


def start():
    for name, text in FILES.items():
        write(name, text)
    git("init", "-qb", "main")
    commit()
    git("checkout", "-qb", "pr")


def edit(name, old, new):
    text = Path(name).read_text()
    assert old in text
    Path(name).write_text(text.replace(old, new))


def guess():
    """The regression: the agent looks up an item that nobody named."""
    edit("agent.py", "request.prompt.split()[-1]", '"nut"')


def results(out="dockline-out"):
    return {result["id"]: result for result in read_report(out)["results"]}
