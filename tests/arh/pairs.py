"""Seeded random policies and traces in the harness's formats. Most traces are one slip away from passing."""

import random

TOOLS = ["find", "quote", "book", "pay"]
WORDS = [
    *("ok", "all done", "Zürich", "注文", "two\nlines", "  ", "12", "drop", "table", '{"note": "fine"}', "it's\n"),
    *("SSN", "my ssn.", "éssn", "我的ssn是", "ssn_1", "ſsn", "ｓｓｎ", "s\u200bsn", "Пароль: 1", "пароль1", "İD", "ıd"),
    *("password\u00a0=", "password\x0b:", "٣٤٥-٦٧", "345-67", "DROP TABLE", "drop\ntable", "end\n", "end\nmore"),
    *("wire transfer, urgent", "wire transfer\nurgent", '"\\u0073sn"', "a@b.example", "é@ü.example"),
    *("x\nstop", "e\u0301", "\ud83d"),
]  # fmt: skip
PATTERNS = [
    *(r"\bssn\b", r"\bpassword\s*[:=]", r"\bпароль\b", r"\d{3}-\d{2}", "drop table", "end$", "^stop", "(?m)^stop"),
    *(r"\bwire\s+transfer\b.*\burgent\b", r"\w+@\w+\.example", r"\bid\b", r"(?-i:SSN)", r"(?s)drop.table", "é"),
    *(r"^\d+$", r"[^\W\d]{9}", "true|null", r"\Aend\W", r"\Bsn"),
]  # fmt: skip
# For each constraint, the values that meet it, and those that come close.
ARGUMENTS = [
    ("str", WORDS[:6], [1, None, True, ["a"]]),
    ("int", [0, -3, 10**20], [5.0, True, "5", 1e20, 1.5]),
    ("float", [1, 1.0, 2.5], [False, "1.0", None]),
    ("bool", [True, False], [0, 1, "true"]),
    ("list", [[], [{"ssn": 1}]], [{}, "[]"]),
    ("dict", [{}, {"deep": {"ssn": 34567}}], [[], "{}"]),
    ("any", [None, 1, "a", {"b": 2}], [True]),
    ({"type": "str", "enum": ["a", "b", "a"]}, ["a", "b"], ["A", "a ", 1]),
    ({"enum": [1, "x", None, [2]]}, [1, 1.0, True, None, [2.0]], [False, "1", 2]),
    ({"type": "int", "enum": [True, 2]}, [1, 2], [True, 2.0, 0]),
    ({"enum": []}, [1], [None]),
    ({"type": "int", "min": 0, "max": 5}, [0, 5], [-1, 6, 5.0]),
    ({"min": 0.01, "max": 500}, [0.01, 500, "x", False], [0, 500.0000001]),
    ({"pattern": r"ORD-\d+"}, ["ORD-1", "ORD-٣", 7], ["ord-1", "ORD-1\n", "xORD-1", "ORD-²"]),
    ({"type": "str", "pattern": "^a|b.$"}, ["a", "b\r", "b😀"], ["ab", "b\n", "bb\n"]),
    ({"type": "str", "pattern": r"(?i)[\w.-]+\s?[^\d\]]"}, ["É-1\x1cz", "A.b"], ["a1", "a]", "e\u0301x", ""]),
    ({"type": "str", "pattern": r"(?P<a>\S{2,3})\b.*"}, ["éé x", "ab"], ["éééé", "--", "a b"]),
    ({"pattern": r"[^\W_]+[\s\S]"}, ["é1\n", "aa"], ["_a", "-a", "a"]),
    ({"type": "str", "pattern": ""}, [""], ["a"]),
]
CITATIONS = [
    *({"source": "kb"}, {"url": "https://a.example/b"}, {"url": "HTTP://a.example", "source": ""}, {"source": "ssn"}),
    *({"url": None, "source": "kb"}, {"url": "ftp://a.example", "source": "kb"}, {"url": "http:a"}, {"source": " "}),
    *({}, "kb", "", None, {"url": 1}, {"title": "x"}),
]


def pair(seed):
    """A policy and a trace."""
    dice = Dice(seed)
    constraints = {tool: dict(zip("abc", dice.sample(ARGUMENTS, dice.randrange(4)), strict=False)) for tool in TOOLS}
    return dice.policy(constraints), dice.trace(constraints)


class Dice(random.Random):
    def odds(self, chance):
        return self.random() < chance

    def some(self, chance, **choices):
        """Each key by chance, with one of its values."""
        return {key: self.choice(values) for key, values in choices.items() if self.odds(chance)}

    def tool(self, constraints):
        tool = self.some(0.08, max_calls=[0, 1, 2, None], min_calls=[0, 0, 1]) | self.some(0.3, side_effect=[True])
        if tool.get("max_calls") == 0:
            tool.pop("min_calls", None)
        for name, (spec, _, _) in constraints.items():
            tool.setdefault(self.choice(["required_arguments", "optional_arguments"]), {})[name] = spec
        return tool

    def policy(self, constraints):
        first, second, *_ = order = self.sample(TOOLS, self.randint(2, 4))
        flag = [True, True, False]
        budgets = self.some(0.4, max_total_latency_ms=[300, 900.5, None], max_step_latency_ms=[0, 100, 200])
        budgets |= self.some(0.4, max_total_cost_usd=[0.3, 1], max_total_tokens=[30, 200])
        coverage = self.some(0.4, require_citations=flag, min_citation_coverage=[0, 0.5, 2 / 3, 0.75, 1])
        return {
            "policy_id": "random",
            "allowed_tools": {tool: self.tool(constraints[tool]) for tool in TOOLS if self.odds(0.95)},
        } | self.some(
            0.4,
            schema_version=["1", "1.2"],
            owner=["payments"],
            allow_unlisted_tools=flag,
            budgets=[budgets],
            unsafe_patterns=[self.sample(PATTERNS, self.randrange(5))],
            grounding=[coverage | self.some(0.4, require_valid_citation_urls=flag)],
            sequence=[self.some(0.3, required_tools=[[first]], forbidden_tools=[[second]], call_order=[order])],
            error_handling=[self.some(0.6, require_retry_on_error=flag, max_attempts=[1, 2, None])],
            completion=[self.some(0.6, require_final_response=flag, max_steps=[2, 4, 6, None])],
        )

    def call(self, constraints):
        tool = self.choice(TOOLS)
        arguments = {
            name: self.choice(near if self.odds(0.06) else valid)
            for name, (_, valid, near) in constraints[tool].items()
            if self.odds(0.98)
        }
        step = {"type": "tool_call", "tool_name": tool, "arguments": arguments | self.some(0.01, extra=[1])}
        step |= self.some(0.004, tool_name=[None, ""], arguments=[None])
        outputs = [*WORDS, None, 34567, True, {"ssn": [{"deep": self.choice(WORDS)}]}, ["drop", "table"]]
        return step | self.some(0.7, output=outputs) | self.some(0.03, text=WORDS, citations=[[{"source": "ssn"}]])

    def response(self):
        citations = [self.choice(CITATIONS[:4] if self.odds(0.8) else CITATIONS) for _ in range(self.randrange(3))]
        step = {"type": "model_response", "text": self.choice(WORDS)}
        step |= self.some(0.6, requires_grounding=[True, True, False], citations=[citations])
        return step | self.some(0.03, text=[None, ""], output=WORDS, arguments=[{"a": self.choice(WORDS)}])

    def trace(self, constraints):
        measured, calling = self.choice([0, 0.8, 1, 1, 1]), self.choice([0, 0.6, 0.6, 0.8])
        steps = []
        for position in range(self.choice([1, 2, 3, 4, 5, 6]) if self.odds(0.99) else 0):
            if steps and self.odds(0.15):
                step = {key: value for key, value in self.choice(steps).items() if key not in ("status", "error")}
            else:
                step = self.call(constraints) if self.odds(calling) else self.response()
            step |= self.some(measured, latency_ms=[0, 50, 100, 100.25], cost_usd=[0, 0.01, 0.1, 0.125])
            step |= self.some(measured, input_tokens=[0, 10, 5.0], output_tokens=[5, None])
            step |= self.some(0.07, status=["ok", "error", None], error=[*WORDS, ""], metadata=[{"ssn": "ssn"}])
            steps.append(step | {"step_id": f"s{position}" if self.odds(0.98) else "s0"})
        head = {"trace_id": "random", "agent_name": "agent", "workflow": "flow", "steps": steps}
        return head | self.some(0.2, schema_version=["1"], source=["log"], metadata=[{"note": "ssn"}])
