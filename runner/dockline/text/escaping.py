"""Trace text is hostile. These keep it text in a terminal, a CI log, XML and a shell."""

import shlex


def escape_controls(text: str) -> str:
    """One line, with controls, invisible characters and lone surrogates spelled as escapes."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def log_line(text: str) -> str:
    """GitHub obeys `::command::` at the start of a line, and `##[command]` anywhere in one."""
    line = escape_controls(text).replace("##[", "##\\[")
    return line.replace("::", ":\\:", 1) if line.lstrip().startswith("::") else line


def shell_words(*words: str) -> str:
    """Quoted so that they survive `log_line` unchanged."""
    return shlex.join(words).replace("##[", "##''[")


def option(name: str, value: str) -> tuple[str, ...]:
    return (f"{name}={value}",) if value.startswith("-") else (name, value)
