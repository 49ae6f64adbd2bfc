"""The TypeScript package's own tests, which are in sdk_client.test.ts."""

import subprocess

from server import ROOT


def test_the_typescript_package(server, project):
    command = project.command(ROOT / "tests/outside/sdk_client.test.ts")
    env = project.env(SERVER_URL=server.url, OWNER_TOKEN=server.token)
    done = subprocess.run(
        command, env=env, cwd=project.path, capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 0 and "pass 13" in done.stdout, done.stdout + done.stderr
