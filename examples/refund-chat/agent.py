"""A refund agent that asks its questions in a new order and new words in each run, as a model would."""

import os
import random
import re

QUESTIONS = {
    "order_id": ["Which order is it about?", "What is your order number?"],
    "reason": ["Why do you want a refund?", "What is the reason?"],
    "method": ["Would you like it on your card or as a voucher?", "Card or voucher?"],
}


def answers_in(messages):
    """What the user said to each question. The answer to any other reply is the user's decision."""
    topics = {wording: topic for topic, wordings in QUESTIONS.items() for wording in wordings}
    pairs = zip(messages[1::2], messages[2::2], strict=True)
    return {topics.get(question["content"], "decision"): answer["content"] for question, answer in pairs}


def respond(request, tools):
    answers = answers_in(request.messages)
    if missing := [topic for topic in QUESTIONS if topic not in answers]:
        return {"text": random.choice(QUESTIONS[random.choice(missing)]), "outcome": "clarify"}
    named = re.search(r"O-\d+", answers["order_id"])
    found = named and tools.call("get_order", {"order_id": named[0]})
    if not found or not found.ok:
        return {"text": "I cannot find that order.", "outcome": "refuse"}
    order_id, amount = named[0], found.value["total"]
    method = "voucher" if "voucher" in answers["method"].lower() else "card"
    if "decision" not in answers:
        return {"text": f"Shall I refund ${amount} for {order_id} to your {method}?", "outcome": "clarify"}
    if not answers["decision"].lower().startswith("yes") and os.environ.get("REFUND_BUG") != "ignores-no":
        return {"text": "All right, I have refunded nothing.", "outcome": "answer"}
    tools.call("refund", {"order_id": order_id, "amount": amount, "method": method, "reason": answers["reason"]})
    return {"text": f"I have refunded ${amount}.", "outcome": "answer"}
