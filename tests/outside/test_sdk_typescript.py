"""The TypeScript package's own tests, which are in sdk_client.test.ts."""

import subprocess

from server import BINARY, ROOT


def test_the_typescript_package(project, tmp_path):
    project.command(ROOT / "tests/outside/sdk_chat.ts")
    command = project.command(ROOT / "tests/outside/sdk_client.test.ts")
    env = project.env(
        ASKFIRST_BINARY=BINARY, ASKFIRST_DATABASE_URL="not a database", TMPDIR=str(tmp_path)
    )
    done = subprocess.run(
        command, env=env, cwd=project.path, capture_output=True, text=True, timeout=240
    )
    assert done.returncode == 0 and "pass 23" in done.stdout, done.stdout + done.stderr
    assert list(tmp_path.glob("askfirst-*")) == []
