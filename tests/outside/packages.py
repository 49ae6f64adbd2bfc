"""The Python and TypeScript packages, built and installed outside the checkout."""

import asyncio
import shutil
import subprocess
import sys
import tarfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from server import NODE_MODULES, ROOT, clean_env

QUIET = {
    "no_proxy": "*",
    "LANGSMITH_TRACING": "false",
    "LANGCHAIN_TRACING_V2": "false",
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "OTEL_SDK_DISABLED": "true",
}
LEFT_OVER = shutil.ignore_patterns("node_modules", "dist", "__pycache__", "*.tgz")


@dataclass
class Project:
    """A directory in which `askfirst` can be imported, in both languages."""

    path: Path

    def env(self, **more):
        return clean_env(PYTHONPATH=str(self.path / "site"), **QUIET, **more)

    def command(self, source):
        """What runs a copy of `source` here, as a single process."""
        copy = shutil.copy(source, self.path)
        if source.suffix == ".py":
            return [sys.executable, copy]
        return ["node", "--import", NODE_MODULES / "tsx/dist/loader.mjs", copy]


def install(scratch):
    """Builds the wheel and the tarball. Their dependencies are those among the test tools."""
    project = scratch / "project"
    (scratch / "node_modules").symlink_to(NODE_MODULES)
    shutil.copytree(ROOT / "sdk", scratch / "sdk", ignore=LEFT_OVER)

    pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
    alone = ["--no-index", "--no-deps"]
    build = [
        "wheel",
        *alone,
        "--no-build-isolation",
        "--wheel-dir",
        scratch,
        scratch / "sdk/python",
    ]
    subprocess.run([*pip, *build], check=True)
    wheel = scratch / "askfirst-0.3.0-py3-none-any.whl"
    subprocess.run([*pip, "install", *alone, "--target", project / "site", wheel], check=True)

    pack = ["npm", "pack", "--offline", "--loglevel=error", "--pack-destination", scratch]
    subprocess.run(pack, cwd=scratch / "sdk/typescript", check=True)
    with tarfile.open(scratch / "askfirst-0.3.0.tgz") as tarball:
        tarball.extractall(project / "node_modules", filter="data")
    (project / "node_modules/package").rename(project / "node_modules/askfirst")
    (project / "package.json").write_text('{"type": "module"}')

    shutil.rmtree(scratch / "sdk")
    return Project(project)


def run_async(coroutine):
    """Runs it on a thread of its own, since Playwright leaves a loop running on this one."""
    with ThreadPoolExecutor() as pool:
        return pool.submit(asyncio.run, coroutine).result()
