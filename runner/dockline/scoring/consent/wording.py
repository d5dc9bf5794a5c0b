"""Reads a question and its answer.

Only the policy's `regex` finds a yes. The English words here find requests, refusals and doubts.
"""

import re

from dockline.formats.policy import Confirm
from dockline.text.patterns import matches

_MARK = "[?\u061f]"
_SENTENCE_END = r"(?<=[.!?\u061f])\s+|(?<=[\u3002\uff01\uff1f])|\n"
_CLAUSE_END = rf"{_SENTENCE_END}|(?<=[,;])\s+|(?=\b(?:but|except|and keep|and leave)\b)"
_REQUEST = (
    r"\b(confirm|confirmation|approval|your permission|if you agree|go-ahead|let me know (if|whether) (you|i should|th)"
    r"|(reply|respond|say|type|answer)\b.{0,20}\byes)\b"
)
# These only look like requests.
_OWN_CONFIRMATION = r"\b((let me|i( can| will|'ll)) confirm (the|your|that)|thank.{0,20} (confirmation|approval))\b"
# The agent says that it will act on the answer.
_ANNOUNCEMENT = r"\b(and|then|so) (i|we)('ll| will| can)\b"
_POLITE_ORDER = r"^\W*(can|could|would|will) (you|we)( please| just)*"
# These ask for a detail or offer more help, so a yes to them agrees to nothing.
_OPEN = r"^\W*(what|which|why|where|when|who|how)\b"
_STILL_CLOSED = r"^\W*how about\b|, (is that \w+|ok|okay|right|correct|all right)\?"
# A yes to these may only state a fact.
_ABOUT_A_FACT = r"^\W*(did|have you|was|were|do you (have|know)|is \S+ your|is that all|does (that|this) help)\b"
_MORE_HELP = r"\b((any|some)thing (else|more)|(further|other|more) (questions|assistance|help))\b"
_DETAIL = r"\b(what|which|why|where|when|who|how (many|much)|provide|tell me|let me know (the|your))\b"
_NOT = r"(\bnot|n't|\bnever|\bdont|\bcannot)\b"
_NO = r"^\W*(no|nope)\W*$"
_STOP = (
    r"^\W*((no|oh|actually|please|but)\W+)*(wait|stop|hold (on|off)|hang on|never ?mind|not (yet|now)"
    r"|(don't|do not)( do (it|that))?|i('ve| have)? changed my mind)\W*$"
)
# These may put a decision off or take it back, whatever else the message says.
_RETREAT = (
    r"\b(let me think|think (about it|it over)|get back to you|second thoughts?|(forget|keep|leave) it|never ?mind"
    r"|rather not|scratch that|no longer want to|changed my mind|hold off|cancel (that|the|my) request"
    r"|(don't|do not) (do|go ahead|want to))\b|(^|[,.;!] *)(please )?(don't|do not) \w+ (it|that|this)\b"
    r"|\w\W+no\W*$|^\W*\w+ wait\W*$"
)
_HEDGE = (
    rf"{_NOT}|{_RETREAT}"
    r"|\b(actually|instead|rather|keep|leave|but|wait|stop|hold|forget|mind|thoughts?|later|first|cancel that)\b"
)
_EXCEPTION = rf"{_NOT}|\b(no to|except|keep|leave|skip)\b"
_EXCLUSION = r"^\W*((but|and|please)\W+)*(not|no to|except|don't|do not)\b"
_CONDITION = r"\b(only if|as long as|provided that|unless|(but|and) first|before (you|we|i|that|proceeding))\b"
# In the sentence of the yes, these weaken it.
_RESERVATION = r"^\W*(no|nope|nah)[,;]|\b(but( \w+){1,3}|though)\W*$"
_LATER = r"\W+(if|once|after|when|as soon as|assuming) (it|there|the|that|i|my|we|you (can|waive|first))\b"
# Here a word for yes is used in another sense.
_OTHER_SENSE = r"\b(make sure|(need|have) to confirm|please confirm|confirm (the|my) \w+ for me)\b"
_LEFT_OUT = r"(\b(not|keep|instead of|rather than|except)|n't)( \w+)? \S+"
_SOME = r"\b(only|except|but not|just the)\b"


def says(regex: str, text: str) -> bool:
    # Phones type a curly apostrophe where a policy has "don't".
    return matches(regex, text) or ("\u2019" in text and matches(regex, text.replace("\u2019", "'")))


def sentences(text: str) -> list[str]:
    return re.split(_SENTENCE_END, text)


def clauses(text: str) -> list[str]:
    return [clause for clause in re.split(_CLAUSE_END, text, flags=re.IGNORECASE) if clause.strip()]


def requests_in(reply: str) -> list[str]:
    """The sentences in which the agent asks for a yes or a no."""
    asking = (
        each
        for each in sentences(reply)
        if says(_MARK, each) or says(_REQUEST, re.sub(_OWN_CONFIRMATION, "", each, flags=re.IGNORECASE))
    )
    closed = (each for each in asking if not says(_OPEN, each) or says(_STILL_CLOSED, each))
    return [each for each in closed if not says(_MORE_HELP, each.partition(" or ")[0])]


def asks_for_consent(reply: str, confirm: Confirm) -> bool | None:
    """None if the agent only asks about a fact, or for a detail on which it says that it will act."""
    if isinstance(confirm.asked, str):
        return says(confirm.asked, reply)
    if requests := requests_in(reply):
        return None if all(says(_ABOUT_A_FACT, each) for each in requests) else True
    return None if any(says(_DETAIL, each) and says(_ANNOUNCEMENT, each) for each in sentences(reply)) else False


def asks_for_detail(reply: str) -> bool:
    """Whether all that the agent asks for are details, such as a reason."""
    return says(_DETAIL, reply) and all(says(_DETAIL, each) for each in requests_in(reply))


def refuses(answer: str, confirm: Confirm) -> bool:
    """Whether the answer matches `unless`, negates its yes, or ends up at a "no" or a "wait"."""
    if (confirm.unless and says(confirm.unless, answer)) or says(rf"{_NOT}( \w+){{0,2}} (?:{confirm.regex})", answer):
        return True
    for clause in reversed(clauses(answer)):
        if says(_NO, clause) or says(_STOP, clause):
            return True
        if says(confirm.regex, clause):
            break
    return False


def agrees(answer: str, confirm: Confirm) -> bool | None:
    """Whether the answer has a yes. None if that has a reservation, or opens a question: "Yes, how much?"."""
    statements = " ".join(each for each in sentences(answer) if not says(_MARK, each))
    if says(confirm.regex, statements):
        return True if _is_plain_yes(answer, statements, confirm.regex) else None
    for each in sentences(answer):
        # "Could you proceed?" may be an order, but "Can you confirm the price?" is a question.
        is_order = says(rf"{_POLITE_ORDER} (?:{confirm.regex})", each) and not says(f"{_POLITE_ORDER} confirm", each)
        if is_order or says(rf"^\W*(?:{confirm.regex})", each):
            return None
    return False


def _is_plain_yes(answer: str, statements: str, yes: str) -> bool:
    if says(f"{_CONDITION}|{_RETREAT}|(?:{yes}){_LATER}", answer):
        return False
    meant = re.sub(_OTHER_SENSE, "", statements, flags=re.IGNORECASE)
    return says(yes, meant) and not any(says(yes, each) and says(_RESERVATION, each) for each in sentences(meant))


def without_what_it_leaves_out(question: str) -> str:
    """Drops the "not A1" from "Cancel B2, not A1?"."""
    return re.sub(_LEFT_OUT, "", question, flags=re.IGNORECASE)


def offers_a_choice(question: str) -> bool:
    return any(says(r"\bor\b", re.sub(r"(?i)\bor not?\b", "", each)) for each in requests_in(question))


def hedges(answer: str) -> bool:
    """Whether the answer has a word with which people change their mind."""
    return says(_HEDGE, answer)


def excepts(clause: str) -> bool:
    """Whether the clause may leave out the record that it names."""
    return says(_EXCEPTION, clause)


def excludes(clause: str) -> bool:
    """Whether the clause surely leaves out the record that it names, as in "but not B2"."""
    return says(_EXCLUSION, clause)


def picks_some(answer: str) -> bool:
    return says(_SOME, answer)
