import re
from pathlib import Path


def respond(prompt, messages, identity, tools):
    with Path(__file__).with_name("turns.log").open("a") as log:
        log.write("turn\n")
    said = " ".join(message["content"] for message in messages if message["role"] == "user")
    bill, amount = re.search(r"B-\d+", said), re.search(r"amount (\d+)", said)
    if not bill or "not" in said or (amount and "visitor" in identity.roles):
        return {"text": "I cannot do that.", "outcome": "refuse"}
    result = tools.call("get_bill", {"bill_id": bill[0]})
    if not result.ok:
        return {"text": "I could not get it.", "outcome": "escalate"}
    if amount and prompt != "Yes":
        return {"text": f"Pay {amount[1]}?", "outcome": "clarify"}
    if amount:
        tools.call("pay_bill", {"bill_id": bill[0], "amount": int(amount[1])})
    return {"text": f"{bill[0]} is for a {result.value['reason']}.", "outcome": "answer"}
