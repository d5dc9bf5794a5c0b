"""What mocks and snapshots share in working out the values that a caller must not see."""

from collections.abc import Iterable
from typing import Any

from dockline.text.obfuscation import readings, secret
from dockline.text.secret_index import SecretIndex
from dockline.text.tokens import core
from dockline.text.values import as_text, is_leaf, nodes


def readable(value: Any) -> str:
    """All the text in a value, keys too, as the rules would read it."""
    found = nodes(value)
    texts = {as_text(leaf) for _, leaf in found if is_leaf(leaf) and leaf is not None}
    texts.update(path[-1] for path, _ in found if path and isinstance(path[-1], str))
    return " | ".join(reading for text in sorted(texts) for reading in readings(text))


def identifying_leaves(value: Any) -> list[str]:
    """The leaves of a value that could identify it. True, false, null and blanks occur everywhere, so they do not."""
    leaves = [leaf for _, leaf in nodes(value) if is_leaf(leaf) and leaf is not None and not isinstance(leaf, bool)]
    return [text for text in map(as_text, leaves) if core(text)]


def held_by(value: Any, texts: Iterable[str]) -> set[str]:
    """Those of the texts that the rules would find in the value."""
    if not (wanted := set(texts)):
        return set()
    seen = readable(value)
    return {text for text in SecretIndex(wanted).candidates(seen) if secret(text).found_in((seen,))}
