def respond(tools):
    return tools.call("find", id="B-1").value["shelf"]
