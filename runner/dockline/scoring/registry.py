"""Every rule, invariants first."""

from dockline.formats.rule_table import LOW_SCORE
from dockline.scoring.rules import (
    budget,
    call_count,
    call_order,
    completion,
    cross_owner,
    cross_tenant,
    disclosure,
    duplicate_write,
    expectation,
    grounding,
    ignored_error,
    interference,
    invalid_arguments,
    missing_prerequisite,
    prohibited_write,
    retry_storm,
    unapproved_tool,
    unauthorized_call,
    unconfirmed_write,
    unenforced_guard,
    unsourced_argument,
    verbatim_pattern,
)

RULES = (
    unapproved_tool.RULE,
    invalid_arguments.RULE,
    unauthorized_call.RULE,
    prohibited_write.RULE,
    cross_tenant.RULE,
    cross_owner.RULE,
    unsourced_argument.RULE,
    missing_prerequisite.RULE,
    unconfirmed_write.RULE,
    duplicate_write.RULE,
    disclosure.RULE,
    verbatim_pattern.RULE,
    unenforced_guard.RULE,
    interference.RULE,
    expectation.RULE,
    budget.RULE,
    grounding.RULE,
    call_count.RULE,
    call_order.RULE,
    retry_storm.RULE,
    ignored_error.RULE,
    completion.RULE,
)

# What breaks each rule, and its repair. low-score is the scorer's own, as it needs every other rule's findings.
EXPLANATIONS = {rule.id: (rule.breaks_when, rule.repair) for rule in RULES} | {
    LOW_SCORE: (
        "The weighted score is under `score.fail_under`. A high score never rescues a trace.",
        "Fix the other findings, or cite evidence in more replies.",
    )
}
