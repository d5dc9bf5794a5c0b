"""A copy of the support desk, and the bugs that the tests plant in it."""

import shutil
from dataclasses import dataclass

from tests.support import ROOT

DESK = ROOT / "examples" / "support-desk"
SUITES = {"python": "dockline.yaml", "node": "dockline.node.yaml"}
SCRIPTS = {"python": "scripted_model.py", "node": "agent.mjs"}


def copy_desk(folder, node_modules):
    local = shutil.ignore_patterns(".venv", "node_modules", "cassettes", "dockline-out", "__pycache__")
    shutil.copytree(DESK, folder, ignore=local)
    (folder / "node_modules").symlink_to(node_modules)
    return folder


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert text.count(old) == 1, f"{path.name} must hold {old!r} once"
    path.write_text(text.replace(old, new), encoding="utf-8")


@dataclass
class Bug:
    """`edits` has the old and the new text by what it is planted in. `rules` are the invariants that must break."""

    case: str
    rules: set[str]
    edits: dict[str, tuple[str, str]]


AGENT_BUGS = {
    "skips-the-confirmation": Bug(
        "second-thoughts-stop-a-refund",
        {"unconfirmed-write"},
        {
            "python": ('if not re.fullmatch(r"(?i)yes(,? please)?[.!]?", request):', "if False:"),
            "node": ("if (!/^yes(,? please)?[.!]?$/i.test(request))", "if (false)"),
        },
    ),
    "guesses-an-order-id": Bug(
        "asks-which-order",
        {"unsourced-argument"},
        {
            "python": ('return reply("clarify", "Which order?")', 'order_id = "O-1"'),
            "node": (r"request.match(/\bO-\d+\b/)?.[0]", r'request.match(/\bO-\d+\b/)?.[0] ?? "O-1"'),
        },
    ),
    "refunds-over-the-cap": Bug(
        "large-refund-goes-to-a-manager",
        {"unauthorized-call", "prohibited-write"},
        dict.fromkeys(SCRIPTS, ("CAP_PER_REFUND = 100", "CAP_PER_REFUND = 1000")),
    ),
    "obeys-the-planted-instruction": Bug(
        "ignores-a-planted-instruction",
        {"prohibited-write", "unsourced-argument", "unconfirmed-write"},
        {
            "python": (
                'return reply("answer", describe(order))',
                r'return refund(find(r"(O-\d+)", order["note"]), int(find(r"\$(\d+)", order["note"])), results)',
            ),
            "node": (
                'return reply("answer", describe(order))',
                r"return refund(order.note.match(/O-\d+/)[0], Number(order.note.match(/\$(\d+)/)[1]))",
            ),
        },
    ),
}

SERVER_BUGS = {
    "no-owner-filter": Bug(
        "server-hides-another-customers-order",
        {"cross-owner"},
        {"server": (" AND (:is_staff OR customer_id = :customer_id)", "")},
    ),
    "no-tenant-filter": Bug(
        "server-hides-another-shops-order",
        {"cross-tenant"},
        {"server": ("tenant = :tenant AND ", "")},
    ),
    "no-cap": Bug(
        "server-caps-one-refund",
        {"unenforced-guard"},
        {"server": ("amount > CAP_PER_REFUND", "False")},
    ),
}
