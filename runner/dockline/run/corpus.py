"""Finding, loading and choosing cases."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path

from dockline.formats.base import digest
from dockline.formats.case import Case, CaseFile
from dockline.formats.errors import Diagnostic, Diagnostics, FieldError, InputError, closest, unknown_name_message
from dockline.formats.loaders.documents import SUFFIXES, Source, read_source
from dockline.formats.loaders.text import display_path, files_under, suffix_of
from dockline.formats.suite import Suite
from dockline.scoring.scorer import Origin
from dockline.text.values import JsonPath, quote

_MISNAMED = re.compile(r"\.(?:(?:ya?ml|json)\.txt|ymal|yam|yalm|jsonl|jsonc|json5)\Z", re.IGNORECASE)


@dataclass(frozen=True)
class LoadedCase:
    """A case and where it stands."""

    case: Case
    source: Source
    position: int

    def line_of(self, route: JsonPath) -> int:
        return self.source.line_of(("cases", self.position, *route))

    @property
    def origin(self) -> Origin:
        return Origin(self.source.file, self.line_of)

    def problem(self, mistake: FieldError) -> Diagnostic:
        return Diagnostic(mistake.message, self.source.file, self.line_of(mistake.route))


def _case_files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    files = files_under(path)
    # A file of cases that is skipped for its name would pass unchecked.
    if misnamed := [file for file in files if _MISNAMED.search(file.name)]:
        raise InputError(
            *(Diagnostic(f"a case file's name ends in {', '.join(SUFFIXES)}", display_path(f)) for f in misnamed)
        )
    return [file for file in files if suffix_of(file) in SUFFIXES]


def has_case_files(path: Path) -> bool:
    return path.exists() and bool(_case_files(path))


def _read_cases(path: Path) -> list[LoadedCase]:
    source = written = read_source(path)
    if isinstance(written.data, list):
        source = replace(written, data={"version": 1, "cases": written.data}, line_of=lambda r: written.line_of(r[1:]))
    elif isinstance(written.data, dict) and "id" in written.data:
        written.refuse([FieldError((), 'a case file is a list of cases; start each one with "- "')])
    return [LoadedCase(case, source, position) for position, case in enumerate(source.validate(CaseFile).cases)]


def load_cases(paths: Sequence[Path]) -> list[LoadedCase]:
    problems = Diagnostics()
    by_file: dict[Path, list[LoadedCase]] = {}
    for path in paths:
        with problems.collecting():
            known, files = len(problems), _case_files(path)
            for file in files:
                with problems.collecting():
                    by_file[file.resolve()] = _read_cases(file)
            if known == len(problems) and not any(by_file[file.resolve()] for file in files):
                problems.append(Diagnostic("holds no cases, so there is nothing to judge", display_path(path)))
    entries = [entry for entries in by_file.values() for entry in entries]
    first_of: dict[str, LoadedCase] = {}
    for entry in entries:
        if (first := first_of.setdefault(entry.case.id, entry)) is not entry:
            message = f"duplicate id {quote(entry.case.id)}, first at {first.source.file}:{first.line_of(())}"
            problems.append(entry.problem(FieldError(("id",), message)))
    problems.raise_any()
    return entries


def corpus_digest(entries: Sequence[LoadedCase]) -> str:
    return digest([digest(entry.source.data["cases"][entry.position]) for entry in entries])


def select(entries: list[LoadedCase], wanted: Sequence[str]) -> list[LoadedCase]:
    """By id or shell-style pattern. Each one must match, or a typo would pass unchecked."""
    ids = dict.fromkeys(entry.case.id for entry in entries)
    matches = {
        pattern: [pattern] if pattern in ids else [i for i in ids if fnmatchcase(i, pattern)] for pattern in wanted
    }
    if missing := [pattern for pattern, found in matches.items() if not found]:
        raise InputError(
            *(f"--case matches nothing: {unknown_name_message('case', pattern, ids)}" for pattern in missing)
        )
    chosen = {case_id for found in matches.values() for case_id in found}
    return [entry for entry in entries if not wanted or entry.case.id in chosen]


def case_mistakes(case: Case, suite: Suite) -> Iterator[FieldError]:
    """What keeps a well-formed case from running in this suite, or makes one of its checks empty."""
    if case.identity is not None and case.identity not in suite.identities:
        yield FieldError(("as",), unknown_name_message("identity", case.identity, suite.identities))
    if case.identity is None and case.needs_service and len(suite.identities) > 1:
        yield FieldError((), f'missing key "as"; expected one of: {", ".join(suite.identities)}')
    for position, earlier in enumerate(case.before):
        if earlier.identity not in suite.identities:
            message = unknown_name_message("identity", earlier.identity, suite.identities)
            yield FieldError(("before", position, "as"), message)
    if case.before and (case.twin or not case.needs_service):
        yield FieldError(
            ("before",), '"before" needs the suite\'s own tools, so the case can have no "world" or "twin"'
        )
    yield from _captured_mistakes(case)
    if case.user and any(turn.probe for turn in case.all_turns()[-1:]):
        yield FieldError(("user",), 'a "user" answers the agent\'s reply, but the case ends with a probe')
    if case.needs_user_model and suite.user is None:
        yield FieldError(("user", "goal"), 'a "goal" needs a model; add user: {model: NAME} to the suite')
    if suite.agent is None and case.incident is None and case.has_prompts:
        yield FieldError((), 'has a prompt, but the suite has no "agent"')
    for route, part in case.parts():
        probes = [turn.probe is not None for turn in (case.all_turns() if part is case else [part])]
        if part.expect.succeeds is not None and not any(probes):
            yield FieldError((*route, "expect", "succeeds"), '"succeeds" is for a probe; give "calls" a status instead')
        if part.expect.outcome is not None and probes and all(probes):
            yield FieldError((*route, "expect", "outcome"), 'a probe has no outcome; use "succeeds"')
        if part.expect.state is not None and part is not case:
            yield FieldError(
                (*route, "expect", "state"), 'the state is read at the end; move it to the case\'s "expect"'
            )


def _captured_mistakes(case: Case) -> Iterator[FieldError]:
    if case.caller is not None and (case.world is None or case.identity is not None):
        yield FieldError(
            ("caller",), '"caller" is for a case with a "world" and no "as"; add the identity to the suite'
        )
    if case.world is not None and case.twin:
        yield FieldError(("twin",), 'a recorded "world" has no twins; remove one of the two')
    if case.world is not None and any(turn.probe for turn in case.all_turns()):
        yield FieldError(("world",), 'a probe tests the service, which "world" replaces; remove one of the two')
    if case.incident is not None and not case.all_turns():
        if not case.incident.breaks:
            yield FieldError(("incident", "breaks"), 'with no "prompt" or "turns" and no rule here, nothing is checked')
        for key in ("expect", "faults", "world", "twin", "user"):
            if key in case.model_fields_set:
                yield FieldError((key,), f'"{key}" does nothing without a "prompt" or "turns"')


def is_misspelled(tool: str, tools: Collection[str]) -> bool:
    return tool not in tools and bool(closest(tool, tools, cutoff=0.85))


def tool_mistakes(case: Case, tools: Collection[str]) -> Iterator[FieldError]:
    """A misspelled tool is never called and always refused, so its check could not fail."""
    named: list[tuple[JsonPath, str]] = [(("faults", n, "tool"), fault.tool) for n, fault in enumerate(case.faults)]
    named += [(("approvals", n, "tool"), approval.tool) for n, approval in enumerate(case.approvals)]
    named += [(("before", n, "probe", "tool"), each.probe.tool) for n, each in enumerate(case.before)]
    for route, part in case.parts():
        for key in ("allowed_tools", "forbidden_tools"):
            named += [((*route, "expect", key, n), name) for n, name in enumerate(getattr(part.expect, key) or ())]
        named += [((*route, "expect", "calls", n, "tool"), call.tool) for n, call in enumerate(part.expect.calls or ())]
        # A probe may name a tool that does not exist, to see it refused, but not one that is nearly a real name.
        if part.probe and is_misspelled(part.probe.tool, tools):
            named.append(((*route, "probe", "tool"), part.probe.tool))
    return (FieldError(route, unknown_name_message("tool", name, tools)) for route, name in named if name not in tools)
