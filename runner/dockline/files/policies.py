"""Loading a policy."""

from pathlib import Path

from dockline.files.documents import Source, load
from dockline.model.policy import Policy


def load_policy(path: Path) -> tuple[Policy, Source]:
    """Raises InputError with every mistake in the file."""
    return load(path, Policy)
