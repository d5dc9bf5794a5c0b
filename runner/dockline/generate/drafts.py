"""Drafts: cases without an id, or their turns, as they are written in a case file."""

from typing import Any

from dockline.formats.case import Case

Draft = dict[str, Any]


def draft(who: str | None, *turns: Draft, **more: Any) -> Draft:
    return ({"as": who} if who else {}) | more | (turns[0] if len(turns) == 1 else {"turns": list(turns)})


def probe(tool: str, arguments: dict[str, Any], **expect: Any) -> Draft:
    return {"probe": {"tool": tool, "arguments": arguments}} | ({"expect": expect} if expect else {})


def say(prompt: str, **expect: Any) -> Draft:
    return {"prompt": prompt} | ({"expect": expect} if expect else {})


def as_case(case_id: str, written: Draft) -> Case:
    return Case.model_validate({"id": case_id} | written)
