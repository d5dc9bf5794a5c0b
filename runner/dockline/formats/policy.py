"""The policy: what may be called, by whom, and what may never be seen."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, ConfigDict, Field, model_validator

from dockline.formats.base import (
    NO_COMMAS,
    Amount,
    ConfigModel,
    Count,
    Document,
    Name,
    Names,
    OneOrMany,
    OneOrMore,
    OneOrMoreNames,
    Positive,
    Regex,
    Share,
    Shorthand,
    short_for,
)
from dockline.formats.errors import FieldError, unknown_name_message
from dockline.formats.identity import Protected
from dockline.formats.requirements import Expression, RecordKind, Requirement
from dockline.formats.rule_table import INVARIANTS, LOW_SCORE, STRUCTURAL, Family
from dockline.formats.schema_typos import declared_names, misspelled_keywords
from dockline.text.field_names import FieldName
from dockline.text.patterns import BLIND_BOUNDARY, has_blind_boundary
from dockline.text.python_regex import searcher
from dockline.text.schemas import ArgumentSchema
from dockline.text.values import JsonPath, quote

OnMiss = Literal["fail", "review"]
Place = Literal["arguments", "results", "replies"]


def _compiles(schema: dict[str, Any]) -> dict[str, Any]:
    ArgumentSchema(schema)
    return schema


JsonSchema = Annotated[dict[str, Any], AfterValidator(_compiles)]


class Exemptible(ConfigModel):
    except_roles: Names = Field(default_factory=list)


class Sum(ConfigModel):
    field: Name
    per: Name | None = Field(None, description="Adds up separately for each value of this field.")
    max: Amount


class Limit(Exemptible):
    description: Name | None = Field(None, description="The limit in your own words, which findings quote.")
    arguments_schema: JsonSchema | None = Field(None, alias="schema")
    sum: Sum | None = None

    @model_validator(mode="after")
    def _limits_something(self) -> Self:
        if self.arguments_schema is None and self.sum is None:
            raise ValueError('a limit needs "schema" or "sum"')
        return self


class Sourced(ConfigModel):
    field: Name
    spelling: Literal["text", "number", "date"] = Field("text", alias="as")
    on_miss: OnMiss = "fail"


ShortSourced = Annotated[Sourced, short_for("field"), Shorthand({"type": "string"})]


class Confirm(ConfigModel):
    regex: Regex
    unless: Regex | None = None
    shown: Names = Field(default_factory=list)
    asked: Literal[True] | Regex | None = Field(None, description="The yes must answer a question, or such a reply.")
    record: OneOrMoreNames | None = Field(None, description="Arguments that name what the question must be about.")
    on_miss: OnMiss = "fail"

    @property
    def is_strict(self) -> bool:
        return bool(self.asked or self.record)


class ToolPolicy(ConfigModel):
    effect: Literal["read", "write"] = "write"
    description: str | None = None
    server: OneOrMoreNames | None = Field(
        None,
        description="The MCP servers or namespaces to call it on. `none` allows a call that names none.",
    )
    arguments_schema: JsonSchema | None = Field(None, alias="schema")
    roles: OneOrMoreNames | None = None
    limits: OneOrMany[Limit] = Field(default_factory=list)
    sourced: Annotated[OneOrMany[ShortSourced], NO_COMMAS] = Field(default_factory=list)
    untrusted: Names = Field(default_factory=list)
    returns_schema: bool = Field(False, description="Its results describe fields, so they name no tenant or owner.")
    after: OneOrMany[OneOrMoreNames] = Field(default_factory=list)
    confirm: Annotated[Confirm, short_for("regex"), Shorthand({"type": "string"})] | None = None
    needs_approval: bool | Literal["except_probes"] = Field(
        False, description="Each call may run only after a person has granted it."
    )
    idempotent: bool = False
    min_calls: Count | None = None
    max_calls: Count | None = None

    def argument_names(self) -> Iterator[tuple[JsonPath, str]]:
        """The argument fields that this tool's clauses name."""
        for position, sourced in enumerate(self.sourced):
            yield ("sourced", position), sourced.field
        for key in ("shown", "record"):
            for position, name in enumerate(getattr(self.confirm, key, None) or ()):
                yield ("confirm", key, position), name
        for position, limit in enumerate(self.limits):
            if limit.sum:
                yield ("limits", position, "sum", "field"), limit.sum.field
            if limit.sum and limit.sum.per:
                yield ("limits", position, "sum", "per"), limit.sum.per
            for name in (limit.arguments_schema or {}).get("properties", ()):
                yield ("limits", position, "schema", "properties", name), name


class Tenancy(Exemptible):
    fields: OneOrMoreNames
    bound_by: Names = Field(default_factory=list)


class Ownership(Exemptible):
    fields: OneOrMoreNames
    attribute: Name


class Pattern(ConfigModel):
    name: Name
    regex: Regex
    places: OneOrMore[Place] = Field(["arguments", "results", "replies"], alias="in")


class Budgets(ConfigModel):
    total_latency_ms: Amount | None = None
    step_latency_ms: Amount | None = None
    cost_usd: Amount | None = None
    tokens: Count | None = None


class Grounding(ConfigModel):
    min_coverage: Share
    valid_citations: bool = Field(False, description="Each citation needs an http(s) `url` or, with none, a `source`.")


class Retries(ConfigModel):
    max_attempts: Positive | None = Field(None, description="Tries of one call that keeps failing.")
    max_identical: Positive | None = Field(None, description="Identical calls, failed or not.")
    on_error: Literal["any", "retry"] = Field("any", description="`retry` requires a failed call to be tried again.")


class Completion(ConfigModel):
    final_reply: bool = False
    max_steps: Count | None = None


class Score(ConfigModel):
    fail_under: Annotated[float, Field(ge=0, le=100)] = 0
    weights: dict[Family, Amount] = Field(default_factory=dict)


class Redact(ConfigModel):
    """What is kept out of every output. Rules still see it."""

    fields: Names = Field(default_factory=list)
    patterns: OneOrMany[Regex] = Field(default_factory=list)
    except_cassettes: bool = Field(False, description="Let --record store such values, which a replay needs whole.")


def _parents_may_give_required_keys(schema: dict[str, Any]) -> None:
    schema |= {"required": ["version"], "if": {"required": ["extend"]}, "else": {"required": schema["required"]}}


class Policy(Document):
    model_config = ConfigDict(json_schema_extra=_parents_may_give_required_keys)

    # The loader merges those files in, so a loaded policy has none.
    extend: OneOrMore[Name] | None = Field(None, description="Policy files whose clauses also apply.")
    name: Name
    description: str | None = None
    tools: dict[str, ToolPolicy]
    unlisted_tools: Literal["deny", "allow"] = "deny"
    required_tools: Names = Field(default_factory=list)
    forbidden_tools: Names = Field(default_factory=list)
    assert_formats: bool = Field(False, description="Whether `format` in a schema is checked.")
    tenancy: Tenancy | None = None
    ownership: OneOrMany[Ownership] = Field(default_factory=list)
    records: dict[str, RecordKind] = Field(default_factory=dict, description="What `seen` holds, by kind.")
    let: dict[str, Expression] = Field(default_factory=dict, description="Names for CEL expressions.")
    require: OneOrMany[Requirement] = Field(default_factory=list)
    parallel_writes: Literal["deny", "allow"] = Field("allow", description="Several writes in one batch of calls.")
    protected: OneOrMany[Protected] = Field(default_factory=list)
    patterns: OneOrMany[Pattern] = Field(default_factory=list)
    verbatim_patterns: bool = Field(False, description="Patterns see only string values, as Python's `re` would.")
    redact: Redact | None = None
    error_result: Regex | None = None
    budgets: Budgets = Field(default_factory=Budgets)
    grounding: Grounding | None = None
    order: list[Annotated[list[Name], Field(min_length=2)]] = Field(default_factory=list)
    retries: Retries = Field(default_factory=Retries)
    completion: Completion = Field(default_factory=Completion)
    score: Score = Field(default_factory=Score)
    warn: Names = Field(default_factory=list)

    def inconsistencies(self) -> Iterator[FieldError]:
        for position, rule in enumerate(self.warn):
            if rule in INVARIANTS:
                yield FieldError(("warn", position), f"{quote(rule)} is an invariant, and cannot be made a warning")
            elif rule not in STRUCTURAL and rule != LOW_SCORE:
                yield FieldError(("warn", position), unknown_name_message("rule", rule, [*STRUCTURAL, LOW_SCORE]))
        if self.unlisted_tools == "deny":
            for path, name in self._tool_names():
                if name not in self.tools:
                    yield FieldError(path, unknown_name_message("tool", name, self.tools))
        for position, names in enumerate(self.order):
            if len(set(names)) < len(names):
                yield FieldError(
                    ("order", position), "names a tool twice; only a tool's first call has a place in an order"
                )
        for position, name in enumerate(self.required_tools):
            if name in self.forbidden_tools:
                yield FieldError(
                    ("required_tools", position), f"{quote(name)} is forbidden too, so no trace could pass"
                )
        for position, pattern in enumerate(self.patterns if self.verbatim_patterns else ()):
            try:
                searcher(pattern.regex)
            except ValueError as error:
                yield FieldError(("patterns", position, "regex"), str(error))
        for name, tool in self.tools.items():
            yield from _tool_errors(("tools", name), tool)
        if self.require or self.let:
            from dockline.formats.compiled_requirements import requirement_errors

            yield from requirement_errors(self)
        for path, regex in self._regexes():
            if has_blind_boundary(regex):
                yield FieldError(path, BLIND_BOUNDARY)

    def _regexes(self) -> Iterator[tuple[JsonPath, str]]:
        """The policy's regexes that RE2 runs as they are written."""
        for position, pattern in enumerate(() if self.verbatim_patterns else self.patterns):
            yield ("patterns", position, "regex"), pattern.regex
        for position, regex in enumerate(self.redact.patterns if self.redact else ()):
            yield ("redact", "patterns", position), regex
        yield ("error_result",), self.error_result or ""
        for name, confirm in ((name, tool.confirm) for name, tool in self.tools.items() if tool.confirm):
            yield ("tools", name, "confirm", "regex"), confirm.regex
            yield ("tools", name, "confirm", "unless"), confirm.unless or ""
            yield ("tools", name, "confirm", "asked"), str(confirm.asked)

    def _tool_names(self) -> Iterator[tuple[JsonPath, str]]:
        for position, name in enumerate(self.tenancy.bound_by if self.tenancy else ()):
            yield ("tenancy", "bound_by", position), name
        for position, names in enumerate(self.order):
            yield from ((("order", position), name) for name in names)
        for kind, records in self.records.items():
            yield from ((("records", kind, "from", n), name) for n, name in enumerate(records.tools or ()))
        for position, clause in enumerate(self.require):
            yield from ((("require", position, "tools", n), name) for n, name in enumerate(clause.tools or ()))
        for owner, tool in self.tools.items():
            for position, names in enumerate(tool.after):
                # One listed alternative is enough to meet the entry.
                if self.tools.keys().isdisjoint(names):
                    yield from ((("tools", owner, "after", position), name) for name in names)


def _tool_errors(at: JsonPath, tool: ToolPolicy) -> Iterator[FieldError]:
    """Errors in a tool's clauses, such as a field that no valid call can hold, so that its clause never fires."""
    if tool.max_calls is not None and (tool.min_calls or 0) > tool.max_calls:
        yield FieldError((*at, "min_calls"), '"min_calls" is above "max_calls", so no trace could pass')
    yield from misspelled_keywords((*at, "schema"), tool.arguments_schema)
    for position, limit in enumerate(tool.limits):
        yield from misspelled_keywords((*at, "limits", position, "schema"), limit.arguments_schema)
    if (declared := declared_names(tool.arguments_schema)) is not None:
        for path, name in tool.argument_names():
            # A limit's schema is JSON Schema, whose names are exact.
            if name not in declared and ("schema" in path or not FieldName(name).may_be_among(declared)):
                yield FieldError((*at, *path), unknown_name_message("argument", name, declared))
