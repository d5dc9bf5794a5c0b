"""A suite with its policy, cases and mock, loaded from the working tree or from the base."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from dockline.agents.context import AgentContext
from dockline.formats.errors import InputError
from dockline.formats.loaders.documents import Source, load, read_source
from dockline.formats.suite import Suite
from dockline.gate.loosening.tree import Tree
from dockline.privacy.secrets import Secrets
from dockline.run.plan import Plan, load_plan
from dockline.run.variants import variant_plans
from dockline.tools.mock import ServiceFile


@dataclass(frozen=True)
class Gate:
    """All that decides a verdict for a suite, or for one of its variants."""

    plan: Plan
    mock: tuple[ServiceFile, Source] | None

    @classmethod
    def of(cls, plan: Plan) -> "Gate":
        mock = plan.suite.tools.mock
        return cls(plan, load(plan.source.resolve(mock), ServiceFile) if mock else None)

    @property
    def context(self) -> AgentContext:
        return AgentContext(self.plan.source, Secrets())


def is_suite(path: Path) -> bool:
    with suppress(InputError):
        data = read_source(path, 1).data
        return isinstance(data, dict) and data.keys() >= {"version", "policy", "cases"}
    return False


def base_gates(tree: Tree, suite_path: Path, candidate: Plan) -> list[Gate]:
    """`--policy` and `--cases` stand for the base's files of those names, if it has them. Raises InputError."""
    suite, source = load(suite_path, Suite)
    for path in (suite.policy, *suite.cases, *(variant.policy for variant in suite.variants.values())):
        if path:
            tree.fetch(source.resolve(path))
    inputs = candidate.inputs
    cases = [old for path in inputs.paths if (old := tree.base_path_of(Path(path))).exists()]
    policy = tree.base_path_of(Path(inputs.policy)) if inputs.policy else None
    plans = variant_plans(load_plan(suite_path, cases, policy if policy and policy.exists() else None))
    for plan in plans:
        for path in (plan.suite.tools.mock, plan.suite.agent.system if plan.suite.agent else None):
            if path:
                tree.fetch(source.resolve(path))
    return [Gate.of(plan) for plan in plans]
