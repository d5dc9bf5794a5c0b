"""`dockline serve` as a real process."""

import os
import subprocess
import sys
from contextlib import contextmanager

from dockline.formats.tools import Address
from tests.support import WAREHOUSE

SERVE = [sys.executable, "-m", "dockline", "serve", "--suite", str(WAREHOUSE)]


@contextmanager
def serving(*arguments, **variables):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*SERVE, *arguments], env=os.environ | variables, text=True, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def announced(process):
    """Each identity's address, with what the server printed as its token."""
    tokens = {}
    for line in process.stdout:
        if line.startswith("Serving"):
            return {name: Address(line.split()[-1], token) for name, token in tokens.items()}
        name, token = line.removeprefix("Token for ").strip().split(": ")
        tokens[name] = token
    raise AssertionError(process.stderr.read())
