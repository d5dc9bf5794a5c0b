"""Escapes untrusted text, so that it stays plain text in a terminal, a CI log, XML and a shell."""

import shlex


def escape_controls(text: str) -> str:
    """Returns one line, with control characters, invisible characters and lone surrogates escaped."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def log_line(text: str) -> str:
    """Escapes a line for a CI log. GitHub obeys `::command::` at a line's start, and `##[command]` anywhere."""
    line = escape_controls(text).replace("##[", "##\\[")
    return line.replace("::", ":\\:", 1) if line.lstrip().startswith("::") else line


def shell_words(*words: str) -> str:
    """Joins words into a shell command that `log_line` leaves unchanged."""
    return shlex.join(words).replace("##[", "##''[")


def option(name: str, value: str) -> tuple[str, ...]:
    """A flag and its value as command words. A value that starts with a dash is attached with `=`."""
    return (f"{name}={value}",) if value.startswith("-") else (name, value)
