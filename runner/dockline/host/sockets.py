"""Tells which process holds the client's end of a TCP connection on this machine."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil


def holder_test(client_port: int, server_port: int) -> Callable[[int], bool]:
    """A function that says whether the process with a given id holds the connection."""
    if inode := _inode(client_port, server_port):
        return lambda pid: _has_open(pid, f"socket:[{inode}]")

    def holds(pid: int) -> bool:
        with suppress(psutil.Error):
            connections = psutil.Process(pid).net_connections("tcp")
            return any(c.raddr and (c.laddr.port, c.raddr.port) == (client_port, server_port) for c in connections)
        return False

    return holds


def _inode(client_port: int, server_port: int) -> int | None:
    """The socket's number on Linux. psutil would parse the whole table again for each process."""
    loopback = f"{int.from_bytes(bytes([127, 0, 0, 1]), sys.byteorder):08X}"
    established = f" {loopback}:{client_port:04X} {loopback}:{server_port:04X} 01 "
    with suppress(OSError), Path("/proc/net/tcp").open(encoding="ascii") as table:
        return next((int(row.split()[9]) for row in table if established in row), None)
    return None


def _has_open(pid: int, target: str) -> bool:
    with suppress(OSError), os.scandir(f"/proc/{pid}/fd") as descriptors:
        for each in descriptors:
            with suppress(OSError):
                if os.readlink(each.path) == target:  # noqa: PTH115 (a Path for each descriptor is slow)
                    return True
    return False
