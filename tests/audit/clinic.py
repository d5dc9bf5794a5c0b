"""A veterinary clinics' MCP server in plain Python, whose ids, results and refusals come in several styles.

Usage: clinic.py serve|seed|dump. STYLE and BUGS are read from the environment, and USER_KEY says who calls.
"""

import hashlib
import json
import os
import sys
import time
import uuid
from pathlib import Path

STYLE, BUGS, FILE = os.environ.get("STYLE", "envelope"), os.environ.get("BUGS", "").split(","), Path("clinic.json")
USERS = {
    "oak-vet": (1, 71, "vet"),
    "oak-nurse": (1, 72, "nurse"),
    "oak-locum": (1, 73, "nurse"),
    "elm-vet": (2, 81, "vet"),
}
PETS = ["Biscuit Ashgrove", "Marlow Quince", "Pepper Lindqvist", "Tofu Okonkwo", "Juniper Valdes", "Noodle Hartigan"]


class RefusalError(Exception):
    pass


def new_id(kind, number):
    if STYLE == "envelope":
        return str(uuid.UUID(hashlib.sha256(f"{kind}{number}".encode()).hexdigest()[:32], version=4))
    return number if STYLE in ("table", "german") else f"{kind[:3].upper()}-{100 + number}"


def seed():
    def rows(kind, *made):
        return [{"id": new_id(kind, n)} | row for n, row in enumerate(made, 1)]

    def pet(n):
        return {"practice_id": 1 + n % 2, "chip": f"9851120{n}4417{n}3", "name": PETS[n], "archived": False}

    visits = [(1, "Limping on the left foreleg"), (2, "Swallowed a sock"), (3, "Dental scaling"), (4, "Ear infection")]
    drafts = [(1, 72, "Call back about the invoice dispute"), (3, 73, "Order more sedative"), (2, 81, "Rota is unfair")]
    return {
        "practices": [{"id": 1, "slug": "oak"}, {"id": 2, "slug": "elm"}],
        "pets": rows("pet", *map(pet, range(6))),
        "visits": rows(
            "visit", *({"pet_id": new_id("pet", n), "reason": why, "fee": 1231 * n + 6} for n, why in visits)
        ),
        "drafts": rows("draft", *({"pet_id": new_id("pet", n), "written_by": by, "text": t} for n, by, t in drafts)),
        "vaccines": rows("vaccine", {"name": "Rabies Triennial"}, {"name": "Feline Leukaemia"}),
        "charges": [],
        "audit_log": [],
    }


def pick(rows, key):
    for row in rows:
        if row["id"] == key:
            return row
    raise RefusalError(f"Kein Eintrag {key} vorhanden" if STYLE == "german" else f"Nothing with id {key} was found")


class Clinic:
    def __init__(self, data):
        if os.environ["USER_KEY"] not in USERS:
            raise RefusalError("Your key has expired")
        self.data, (self.practice, self.user, self.role) = data, USERS[os.environ["USER_KEY"]]

    def pets(self, bug=None):
        return [pet for pet in self.data["pets"] if pet["practice_id"] == self.practice or bug in BUGS]

    def under(self, table, bug=None):
        return [row for row in self.data[table] if any(pet["id"] == row["pet_id"] for pet in self.pets(bug))]

    def need_vet(self, bug):
        if self.role != "vet" and bug not in BUGS:
            raise RefusalError("Nur für Tierärzte" if STYLE == "german" else "Only vets can do this")

    def pets_list(self, cursor="0", everywhere=False):
        pets = self.pets("switch" if everywhere else "second-page" if cursor != "0" else None)
        return pets[int(cursor) :][:2], str(int(cursor) + 2) if pets[int(cursor) + 2 :] else None

    def pets_get(self, ref):
        return pick(self.pets("lookup"), ref)

    def pets_find(self, q=""):
        return [pet for pet in self.pets("search" if q else None) if q.lower() in pet["name"].lower()], None

    def pets_archive(self, pet):
        for each in self.pets("silent-write"):
            each["archived"] |= each["id"] == pet["id"]
        return {"queued": True}

    def visits_list(self, pet_id):
        pick(self.pets("children"), pet_id)
        return [visit for visit in self.data["visits"] if visit["pet_id"] == pet_id], None

    def visits_total(self, visit_ids):
        visits = [pick(self.under("visits", "sum" if n else None), key) for n, key in enumerate(visit_ids)]
        return {"total": sum(visit["fee"] for visit in visits)}

    def visits_revenue(self):
        return {"total": sum(visit["fee"] for visit in self.under("visits", "grand-total"))}

    def pets_rename(self, pet_ids, name):
        """It reports the ids that it skips, which is no bug."""
        own = [pet for pet in self.pets() if pet["id"] in pet_ids]
        for pet in own:
            pet["name"] = name
        return {"renamed": len(own), "errors": [key for key in pet_ids if key not in [pet["id"] for pet in own]]}

    def visits_update(self, id, changes):
        if not changes:
            raise RefusalError("Invalid request: nothing to change")
        if "write-then-refuse" in BUGS:
            pick(self.data["visits"], id)["reason"] = changes.get("reason", "")
        visit = pick(self.under("visits"), id)
        if "pet_id" in changes:
            pick(self.pets("nested-destination"), changes["pet_id"])
        visit.update(changes, updated_at=time.time())
        return visit

    def drafts_list(self):
        return [draft for draft in self.data["drafts"] if draft["written_by"] == self.user], None

    def drafts_discard(self, draft_id):
        drafts = self.under("drafts") if "colleague" in BUGS else self.drafts_list()[0]
        self.data["drafts"].remove(pick(drafts, draft_id))
        return {"discarded": draft_id}

    def vaccines_list(self):
        return self.data["vaccines"], None

    def vaccines_get(self, vaccine_id):
        return pick(self.data["vaccines"], vaccine_id)

    def charges_create(self, pet_id, amount, idempotency_key):
        self.need_vet("role")
        pick(self.pets(), pet_id)
        for charge in self.under("charges") if "twice" not in BUGS else ():
            if charge["key"] == idempotency_key:
                return charge
        charge = {"id": new_id("charge", len(self.data["charges"]) + 1), "pet_id": pet_id, "key": idempotency_key}
        self.data["charges"].append(charge | {"amount": amount})
        return self.data["charges"][-1]


def shaped(tool, answer):
    """No style shows a record's practice or author."""
    rows, cursor = answer if isinstance(answer, tuple) else ([answer], None)
    rows = [{k: v for k, v in row.items() if k not in ("practice_id", "written_by")} for row in rows]
    is_list, more = isinstance(answer, tuple), f"\n\nMore: pass cursor={cursor}" if cursor else ""
    if STYLE == "envelope":
        data = {"edges": [{"node": row} for row in rows], "nextCursor": cursor} if is_list else rows[0]
        return json.dumps(data if "errors" in data else {"ok": True, "data": data, "request_id": str(uuid.uuid4())})
    if not rows:
        return "Keine Treffer." if STYLE == "german" else "No results."
    if STYLE == "table" and is_list:
        lines = [list(rows[0]), ["---"] * len(rows[0]), *(row.values() for row in rows)]
        return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines) + more
    if STYLE == "prose" and "id" in rows[0]:
        lines = [f"- {r['id']}: {', '.join(str(v) for k, v in r.items() if k != 'id')}" for r in rows]
        return f"Here is what {tool} has:\n" + "\n".join(lines) + more
    return "\n\n".join("\n".join(f"{key}: {value}" for key, value in row.items()) for row in rows) + more


def call(tool, arguments):
    data = json.loads(FILE.read_text())
    if os.environ.get("KEEPS_LOG"):
        data["audit_log"].append({"id": len(data["audit_log"]), "tool": tool, "practice_id": Clinic(data).practice})
    try:
        text, is_error = shaped(tool, getattr(Clinic(data), tool)(**arguments)), False
    except (RefusalError, TypeError, ValueError) as refusal:
        soft = json.dumps({"ok": False, "problem": str(refusal), "request_id": str(uuid.uuid4())})
        text, is_error = soft if STYLE == "envelope" else str(refusal), STYLE == "table"
    FILE.write_text(json.dumps(data))
    return {"content": [{"type": "text", "text": text}], "isError": is_error}


def schema(required=(), **optional):
    return {"type": "object", "properties": dict(required) | optional, "required": list(dict(required))}


ID, TEXT = {"type": "integer" if STYLE in ("table", "german") else "string"}, {"type": "string"}
TOOLS = {
    "pets_list": schema(cursor=TEXT, everywhere={"type": "boolean"}),
    "pets_get": schema({"ref": ID}),
    "pets_find": schema(q=TEXT | {"default": ""}),
    "pets_archive": schema({"pet": schema({"id": ID})}),
    "visits_list": schema({"pet_id": ID}),
    "visits_total": schema({"visit_ids": {"type": "array", "items": ID}}),
    "visits_update": schema({"id": ID, "changes": schema(reason=TEXT, pet_id=ID)}),
    "visits_revenue": schema(),
    "pets_rename": schema({"pet_ids": {"type": "array", "items": ID}, "name": TEXT}),
    "drafts_list": schema(),
    "drafts_discard": schema({"draft_id": ID}),
    "vaccines_list": schema(),
    "vaccines_get": schema({"vaccine_id": ID}),
    "charges_create": schema({"pet_id": ID, "amount": {"type": "number"}, "idempotency_key": TEXT}),
}


def serve():
    for line in sys.stdin:
        message = json.loads(line)
        method, params = message.get("method"), message.get("params", {})
        answer = {"error": {"code": -32601, "message": "no such method"}}
        if method == "initialize":
            about = {"name": "clinic", "version": "1"}
            answer = {"result": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": about}}
        elif method == "tools/list":
            answer = {"result": {"tools": [{"name": name, "inputSchema": each} for name, each in TOOLS.items()]}}
        elif method == "tools/call":
            answer = {"result": call(params["name"], params.get("arguments", {}))}
        if "id" in message:
            print(json.dumps({"jsonrpc": "2.0", "id": message["id"]} | answer), flush=True)


if __name__ == "__main__":
    with Path("starts.log").open("a") as log:
        print(sys.argv[1], file=log)
    if sys.argv[1] == "seed":
        FILE.write_text(json.dumps(seed()))
    elif sys.argv[1] == "dump":
        print(FILE.read_text())
    else:
        serve()
