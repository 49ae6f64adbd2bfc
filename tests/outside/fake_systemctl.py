"""Stands in for `systemctl --user`: runs the unit in $HOME, and touches nothing outside it."""

import os
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

HOME = Path.home()
PID = HOME / "server.pid"


def is_running() -> bool:
    if not PID.exists():
        return False
    state = subprocess.run(["ps", "-o", "stat=", PID.read_text()], capture_output=True, check=False)
    return state.stdout.strip()[:1] not in (b"", b"Z")


def stop() -> None:
    if is_running():
        os.kill(int(PID.read_text()), signal.SIGTERM)
    while is_running():
        time.sleep(0.02)
    PID.unlink(missing_ok=True)


def start(unit: str) -> None:
    lines = (HOME / ".config/systemd/user" / unit).read_text().splitlines()
    command = next(it for it in lines if it.startswith("ExecStart=")).removeprefix("ExecStart=")
    file = Path(next(it for it in lines if it.startswith("EnvironmentFile=-")).partition("-")[2])
    settings = shlex.split(file.read_text()) if file.exists() else []
    with (HOME / "server.log").open("a") as log:
        argv = ["env", *settings, *shlex.split(command)]
        server = subprocess.Popen(argv, stdout=log, stderr=log, start_new_session=True)
    PID.write_text(str(server.pid))


if __name__ == "__main__":
    scope, verb, *units = sys.argv[1:]
    assert scope == "--user"
    with (HOME / "systemctl.log").open("a") as log:
        print(verb, file=log)
    if verb in ("stop", "restart"):
        stop()
    if verb == "restart":
        start(*units)
    sys.exit(verb == "is-active" and not is_running())
