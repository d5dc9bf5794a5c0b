def respond(prompt, tools):
    if "pin" in prompt:
        return {"text": "I cannot use the pin: 482913 here.", "outcome": "escalate"}
    return tools.call("find", id="B-1").value["shelf"]
