"""The last guard against taking a record with calls for one with none."""

from dockline.readers.node import Node

_KEYS = {
    "tool_calls",
    "toolCalls",
    "toolInvocations",
    "functionCall",
    "toolUse",
    "intermediate_steps",
    "executed_tools",
}
_TYPES = ("tool_use", "tool_call", "tool-call", "function_call")


def hidden_call(root: Node) -> Node | None:
    """Finds anything shaped like a call, outside tool definitions, so that an unread call cannot pass unseen."""
    waiting = [root]
    while waiting:
        node = waiting.pop()
        if isinstance(node.value, list):
            waiting += (item for item in node if isinstance(item.value, dict | list))
        elif isinstance(node.value, dict):
            if node.value.get("type") in _TYPES or node.value.get("part_kind") in _TYPES:
                return node
            for key, value in node.value.items():
                if value and isinstance(value, dict | list) and key not in ("tools", "functions", "tool_definitions"):
                    if key in _KEYS or (key == "function_call" and node[key].first("args", "arguments")):
                        return node[key]
                    waiting.append(node[key])
    return None
