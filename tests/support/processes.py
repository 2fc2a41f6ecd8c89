"""Running Python in other processes."""

import os
import shutil
import socket
import subprocess
import sys

ENER = ["-m", "ener.cli"]
# What a user who installed only torch and transformers does not have.
WITHOUT_PACKAGE = """
import sys
sys.modules.update(dict.fromkeys(
    ["modeling_ener", "ener", "datasets", "evaluate", "accelerate", "peft", "scipy", "sklearn", "pandas"]))
"""


def python(*args, check=True, cwd=None, input=None, prefix=(), **environment):
    environment = os.environ | {"OMP_NUM_THREADS": "1", "GLOO_SOCKET_IFNAME": loopback_name()} | environment
    done = subprocess.run(
        [*prefix, sys.executable, *map(str, args)],
        capture_output=True,
        text=True,
        env=environment,
        cwd=cwd,
        input=input,
        timeout=280,
    )
    assert not check or done.returncode == 0, done.stderr[-3000:]
    return done


def network_of_its_own():
    """A prefix for commands that leaves them only a loopback, or None where the system does not allow that."""
    prefix = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    allowed = shutil.which("unshare") and subprocess.run([*prefix, "true"], capture_output=True).returncode == 0
    return prefix if allowed else None


def loopback_name():
    return "lo0" if sys.platform == "darwin" else "lo"


def two_processes(*args):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    return python(
        "-m", "torch.distributed.run", "--nproc_per_node=2", "--master_addr=127.0.0.1", f"--master_port={port}", *args
    )
