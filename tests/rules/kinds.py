"""Every kind of finding that the scorer can report."""

import sys

from dockline.scoring import scorer
from dockline.scoring.rule import FindingKind


def all_kinds():
    modules = [module for name, module in sys.modules.items() if name.startswith(scorer.__package__)]
    values = [value for module in modules for value in vars(module).values()]
    values += [member for value in values if isinstance(value, dict) for member in value.values()]
    return list({id(value): value for value in values if isinstance(value, FindingKind)}.values())
