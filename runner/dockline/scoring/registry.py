"""The check of every rule in the rule table."""

from importlib import import_module

from dockline.formats.rule_table import LOW_SCORE, RULE_TABLE
from dockline.scoring.rule import Rule

RULES: list[Rule] = [import_module(f"dockline.scoring.rules.{each.id.replace('-', '_')}").RULE for each in RULE_TABLE]
# What breaks each rule, and its repair.
EXPLANATIONS = {rule.id: (rule.breaks_when, rule.repair) for rule in RULES} | {
    LOW_SCORE: (
        "The weighted score is under `score.fail_under`. A high score never rescues a trace.",
        "Fix the other findings, or cite evidence in more replies.",
    )
}
