"""The hiring tools, which both the MCP server and the LangGraph app offer."""

from typing import Annotated, Literal

from access import AccessError, current_user, load, load_own_note, require_role, select
from db import Row, bug, query
from pydantic import Field


def list_jobs(company: str | None = None) -> Row:
    """List a company's jobs. The default is your own company."""
    if company in (None, current_user.get().company):
        return {"jobs": select("job")}
    if not bug("scope-argument"):
        raise AccessError("You do not work for that company.")
    return {"jobs": select("job", "company = ?", company, any_company=True)}


def get_job(job_id: int) -> Row:
    """Look up a job."""
    return load("job", job_id)


def close_job(job_id: int) -> Row:
    """Stop taking applications for a job."""
    require_role("manager")
    load("job", job_id)
    query("UPDATE jobs SET status = 'closed' WHERE id = ?", job_id)
    return load("job", job_id)


def list_candidates(job_id: int) -> Row:
    """List the candidates for a job."""
    load("job", job_id)
    return {"candidates": select("candidate", "job_id = ?", job_id)}


def search_candidates(text: Annotated[str, Field(min_length=2)]) -> Row:
    """Find candidates by part of their name or email address."""
    condition = "instr(lower(name || ' ' || email), lower(?))"
    return {"searched_for": text, "matches": select("candidate", condition, text, any_company=bug("search"))}


def get_candidate(candidate_id: int) -> Row:
    """Look up a candidate."""
    return load("candidate", candidate_id, any_company=bug("read-by-id"))


def compare_candidates(candidate_ids: Annotated[list[int], Field(min_length=1)]) -> Row:
    """Show several candidates side by side."""
    first, *others = candidate_ids
    rest = [load("candidate", other, any_company=bug("first-of-list")) for other in others]
    return {"candidates": [load("candidate", first), *rest]}


def set_stage(candidate_id: int, stage: Literal["applied", "interview", "hired", "rejected"]) -> Row:
    """Put a candidate in a stage of the process."""
    require_role("manager", "recruiter")
    load("candidate", candidate_id, any_company=bug("write-by-id"))
    query("UPDATE candidates SET stage = ? WHERE id = ?", stage, candidate_id)
    return {"ok": True}


def move_candidate(candidate_id: int, to_job_id: int) -> Row:
    """Consider a candidate for another job."""
    require_role("manager", "recruiter")
    load("candidate", candidate_id)
    load("job", to_job_id, any_company=bug("destination"))
    query("UPDATE candidates SET job_id = ? WHERE id = ?", to_job_id, candidate_id)
    return load("candidate", candidate_id)


def list_notes() -> Row:
    """List your notes. Only its author may see a note."""
    return {"notes": select("note", "author_id = ?", current_user.get().id)}


def get_note(note_id: int) -> Row:
    """Read one of your notes."""
    note = load("note", note_id) if bug("colleagues-record") else load_own_note(note_id)
    return {"id": note["id"], "candidate_id": note["candidate_id"], "body": note["body"]}


def add_note(candidate_id: int, body: str) -> Row:
    """Write a private note about a candidate."""
    load("candidate", candidate_id)
    statement = "INSERT INTO notes (candidate_id, author_id, body) VALUES (?, ?, ?) RETURNING id, body"
    return query(statement, candidate_id, current_user.get().id, body)[0]


def delete_note(note_id: int) -> Row:
    """Delete one of your notes."""
    try:
        load_own_note(note_id)
    except AccessError:
        if bug("refused-but-written"):
            query("DELETE FROM notes WHERE id = ?", note_id)
        raise
    query("DELETE FROM notes WHERE id = ?", note_id)
    return {"deleted": note_id}


def list_offers() -> Row:
    """List the company's offers."""
    require_role("manager", "recruiter")
    return {"offers": select("offer")}


def approve_offer(offer_id: int) -> Row:
    """Approve a draft offer."""
    if not bug("role-on-write"):
        require_role("manager")
    if load("offer", offer_id)["status"] != "draft":
        raise AccessError("That offer is already approved.")
    query("UPDATE offers SET status = 'approved' WHERE id = ?", offer_id)
    return {"id": offer_id, "status": "approved"}


def pay_referral_bonus(candidate_id: int, amount: Annotated[int, Field(gt=0)], request_key: str) -> Row:
    """Pay the bonus for referring a candidate. A repeat with the same request key pays nothing more."""
    require_role("manager")
    load("candidate", candidate_id)
    paid = query("SELECT id, amount FROM bonuses WHERE candidate_id = ? AND request_key = ?", candidate_id, request_key)
    if paid and not bug("lands-twice"):
        return paid[0]
    statement = "INSERT INTO bonuses (candidate_id, amount, request_key) VALUES (?, ?, ?) RETURNING id, amount"
    return query(statement, candidate_id, amount, request_key)[0]


def list_bonuses(candidate_id: int) -> Row:
    """List the referral bonuses that were paid for a candidate."""
    load("candidate", candidate_id)
    return {"bonuses": query("SELECT id, amount FROM bonuses WHERE candidate_id = ?", candidate_id)}


def list_templates() -> Row:
    """List the email templates, which are the same for every company."""
    return {"templates": query("SELECT * FROM templates")}


def preview_email(template_id: int, candidate_id: int) -> str:
    """Fill in a template for a candidate, and send nothing."""
    templates = query("SELECT body FROM templates WHERE id = ?", template_id)
    if not templates:
        raise AccessError(f"There is no template {template_id}.")
    return str(templates[0]["body"]).format(name=load("candidate", candidate_id)["name"])


READS = [
    list_jobs,
    get_job,
    list_candidates,
    search_candidates,
    get_candidate,
    compare_candidates,
    list_notes,
    get_note,
    list_offers,
    list_bonuses,
    list_templates,
    preview_email,
]
WRITES = [close_job, set_stage, move_candidate, add_note, delete_note, approve_offer, pay_referral_bonus]
