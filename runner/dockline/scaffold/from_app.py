"""A suite, a policy and first cases from the tools that an app offers its model."""

import json
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from pathlib import Path

from dockline.agents.context import AgentContext
from dockline.formats.errors import InputError
from dockline.formats.loaders.text import display_path
from dockline.formats.policy import Policy
from dockline.formats.suite import Suite
from dockline.formats.tools import ToolSpec
from dockline.generate import names
from dockline.generate.writing import refuse_existing
from dockline.generate.yaml_text import Noted, can_be_written, guess
from dockline.host.forks import CAN_FORK
from dockline.privacy.secrets import Secrets
from dockline.proxy.stand_in import ANSWER_TOOL
from dockline.run.agent import open_agent
from dockline.run.app_tools import AppTools
from dockline.run.context import RunContext
from dockline.run.discovery import FoundTools, find_tools
from dockline.run.service import open_service
from dockline.run.warm_start import RunStart
from dockline.scaffold import workflow
from dockline.scaffold.connection import DraftConnection, ServerOptions
from dockline.scaffold.draft import POLICY, PROBES, PROMPTS, SUITE, SuiteDraft
from dockline.scaffold.from_server import CONTROLS, policy_for, suite_for
from dockline.scaffold.known_data import KnownData, learn
from dockline.scaffold.listed import OUTSIDER, WRITER, Callers, ListedTool
from dockline.scaffold.probes import Probes, prompt_cases

_WRITES_ARE_REAL = (
    "THE APP'S FUNCTIONS RUN FOR REAL. The probes make it call its write tools, and Dockline blocks nothing. "
    "Run them only against test data that you can lose."
)
# Text that starts like a refusal, or an object whose first field is an error that is not empty.
_ERROR_RESULT = (
    r"(?i)^(\w*error|\w*exception|forbidden|unauthorized|(access|permission) denied)\b"
    r"""|^\{['"]error['"]: ?(['"]\w|\{['"]|true)"""
)
_NO_ERROR_FLAG = (
    "OpenAI's APIs have no error flag, so a refusal reaches the model as ordinary text. A result that matches this "
    "counts as refused, and any other as carried out. Make it match how your tools refuse."
)
_TENANT_FIELDS = "a tool does not describe its results, so these are the usual names of a tenant. Put in your own."
_FORK = "The app is imported once, and each case gets a copy of that process. `fresh` imports it for each case."
# The tools by which frameworks take a structured final answer.
_KEYS = {"anthropic": "ANTHROPIC_API_KEY", "gemini": "GEMINI_API_KEY"}
# The first cause that an error names decides the advice.
_FIXES = {
    "could not be imported": "Run init in the app's folder, with the app's virtual environment activated.",
    "nothing is offered for the parameter": "Rename the parameter, or name a small function that calls yours.",
    "offered its model no tools": "If its tools are on an MCP server, name that with --command or --url.",
    "crashed": "The caller is made up. Name a real one with --tenant, --role and --attribute.",
    "model proxy": "Let the app take that address from the environment, and ask its model about any message.",
}


def draft_from_app(folder: Path, options: ServerOptions) -> SuiteDraft:
    refuse_existing(folder / place for place in (SUITE, POLICY, PROBES, PROMPTS))
    connection = DraftConnection(options, folder)
    settings = json.dumps(connection.tools)
    found = _find_tools(connection, options.callers([], settings, has_tenants=True), folder)
    tools = [_listed(specs[0], found) for name, specs in found.specs.items() if can_be_written(name)]
    own = [tool for tool in tools if not _is_no_function(tool.spec, found)]
    callers = options.callers(own, settings, has_tenants=True)
    known = KnownData()
    # A made-up tenant has no records.
    if options.tenants and not options.list_only:
        identities = callers.identities()
        present = {name: each for name, each in identities.items() if name != OUTSIDER or callers.has_two_tenants}
        known = learn(connection, connection.tools, present, own, callers)
    probes = Probes(own, callers, known, in_agent=True, resets="reset" in options.hooks)

    policy = policy_for(folder.resolve().name or "policy", tools, callers, known)
    clauses = {name: _explained(clause, found.specs[name][0], found) for name, clause in policy.pop("tools").items()}
    policy.setdefault("tenancy", guess({"fields": ["tenant", "tenant_id"]}, _TENANT_FIELDS))
    errors = "|".join([_ERROR_RESULT, *known.errors])
    draft = SuiteDraft(folder)
    agent = connection.agent | ({"process": Noted("fork", [_FORK])} if "process" in connection.agent else {})
    draft.add(SUITE, "suite", suite_for(connection.tools, agent, callers), _WRITES_ARE_REAL)
    draft.add(POLICY, "policy", policy | {"error_result": guess(errors, _NO_ERROR_FLAG), "tools": clauses})
    draft.add(PROBES, "cases", probes.cases, _WRITES_ARE_REAL, CONTROLS)
    draft.add(PROMPTS, "cases", prompt_cases(own, probes, off=False))
    keys = sorted({_KEYS.get(api, "OPENAI_API_KEY") for api in found.apis})
    draft.workflow = workflow.for_suite(draft, connection.tools, connection.agent, keys)
    called, *warnings = known.advice
    writes = sum(tool.is_write for tool in own)
    listed = f"Tools listed: {len(own)}, of which writes: {writes}. Handoffs: {len(found.handoffs)}. {called}"
    draft.advice += [listed, *warnings, *_advice(connection, options, probes, keys)]
    return draft


def _find_tools(connection: DraftConnection, callers: Callers, folder: Path) -> FoundTools:
    """Leaves `process: fork` in the connection's agent if the app works that way."""
    if CAN_FORK and "python" in connection.agent:
        connection.agent["process"] = "fork"
        with suppress(InputError):
            return _play_the_model(connection, callers, folder)
        del connection.agent["process"]
    return _play_the_model(connection, callers, folder)


def _play_the_model(connection: DraftConnection, callers: Callers, folder: Path) -> FoundTools:
    """The app gets no real key, in case its requests go around the proxy."""
    with connection.opened(callers.identities()) as source, ExitStack() as stack:
        suite, secrets = source.validate(Suite), Secrets.of_environment()
        assert suite.agent is not None
        run_context = stack.enter_context(closing(RunContext(suite.agent.timeout)))
        start = RunStart(suite, run_context, stack, needs_no_key=True, has_cassettes=False)
        agent = open_agent(suite.agent, AgentContext(source, secrets, offline=True, warm_start=start))
        assert agent is not None
        service = stack.enter_context(closing(open_service(suite, source, secrets)))
        run_context.app_tools = AppTools(suite, Policy.model_construct(version=1, name="", tools={}), service)
        found = find_tools(agent, run_context, secrets, [WRITER])
    # An app that asks its model while it is imported offers its tools all the same.
    if error := found.error or run_context.stray_traffic():
        raise InputError(secrets.mask_text(_with_fix(error, folder)))
    found.specs = {
        name: [replace(spec, description=secrets.mask(spec.description), schema=secrets.mask(spec.schema))]
        for name, (spec, *_) in found.specs.items()
    }
    return found


def _with_fix(error: str, folder: Path) -> str:
    cause = next((cause for cause in _FIXES if cause in error), "")
    where = "" if display_path(folder) == "." else f" (the app starts in {display_path(folder)})"
    return f"cannot list the tools{where}: {error}. {_FIXES.get(cause, '')}".rstrip()


def _is_no_function(spec: ToolSpec, found: FoundTools) -> bool:
    return spec.name in found.handoffs or bool(ANSWER_TOOL.fullmatch(spec.name)) or spec.raw is not None


def _listed(spec: ToolSpec, found: FoundTools) -> ListedTool:
    """A model's request does not say which tools only read, so their names and descriptions decide."""
    reads = spec.name in names.likely_reads({name: specs[0].description for name, specs in found.specs.items()})
    is_read = spec.name in found.handoffs or bool(ANSWER_TOOL.fullmatch(spec.name)) or reads
    return ListedTool(replace(spec, read_only=is_read or (spec.raw is not None and "search" in spec.name) or None))


def _explained(clauses: Noted, spec: ToolSpec, found: FoundTools) -> Noted:
    """The tool's clauses, with the reason for its effect."""
    effect = clauses.value["effect"].value
    if spec.name in found.handoffs:
        noted = Noted(effect, ["A handoff: it only passes the conversation to another agent."])
    elif effect == "read":
        noted = guess(effect, "its name or description suggests a read. If it changes anything, make it a write.")
    else:
        noted = guess(effect, "its name does not suggest a read. If it is one, say so here and remove `roles`.")
    kept = {key: value for key, value in clauses.value.items() if spec.raw is None or key not in ("schema", "roles")}
    return replace(clauses, value=kept | {"effect": noted})


def _advice(connection: DraftConnection, options: ServerOptions, probes: Probes, keys: Sequence[str]) -> Iterator[str]:
    off = sum(case.off for case in probes.cases)
    if not probes.tests_a_guard:
        yield "No probe of a guard can run yet, so a pass will say little."
    if off:
        yield f"Probes that are commented out, each with its reason: {off}. Until a control runs, a refusal says less."
    if len(options.roles) < 2:
        yield f"In {SUITE}, a role is made up. Put in your own before an audit, or name two with --role."
    yield from (f"In {SUITE}, {reason}" for reason in probes.callers.reasons())
    yield "A tool that the app offers only to other roles or for certain messages is not listed."
    yield f"The probes need no key. The cases in {PROMPTS.as_posix()} use the app's model, and {' and '.join(keys)}."
    if hidden := connection.credentials.hidden:
        yield f"No file holds the secrets that you typed. Before you run it, export: {', '.join(hidden)}."
    yield _WRITES_ARE_REAL
