#!/usr/bin/env python3
"""Builds a tarball and a wheel of askfirst for this machine's system, with their checksums."""

import argparse
import base64
import hashlib
import json
import platform
import re
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def compile_release() -> Path:
    command = [
        "cargo",
        "build",
        "--release",
        "--locked",
        "--message-format=json-render-diagnostics",
    ]
    built = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, check=True).stdout
    programs = (json.loads(line).get("executable") for line in built.splitlines())
    return Path([it for it in programs if it][-1])


def version_of(binary: Path) -> str:
    try:
        said = subprocess.check_output([binary, "--version"], text=True)
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"{binary} does not run on this machine: {error}")
    found = re.fullmatch(r"askfirst (\d+\.\d+\.\d+)\s*", said)
    return found[1] if found else sys.exit(f"{binary} is not a release of askfirst")


def wheel_platform(program: bytes) -> str:
    """The oldest system that runs the program, so that pip refuses any older one."""
    machine = platform.machine().lower()
    if sys.platform == "darwin":
        return f"macosx_11_0_{machine}"
    if sys.platform == "win32":
        return f"win_{machine}"
    needed = [int(minor) for minor in re.findall(rb"GLIBC_2\.(\d+)", program)]
    return f"manylinux_2_{max(needed)}_{machine}" if needed else f"linux_{machine}"


def write_tarball(binary: Path, name: str, version: str, out: Path) -> Path:
    def anonymous(member: tarfile.TarInfo) -> tarfile.TarInfo:
        member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
        return member

    stem = f"askfirst-{version}-{platform.system()}-{platform.machine()}".lower()
    path = out / f"{stem}.tar.gz"
    with tarfile.open(path, "w:gz", compresslevel=6, dereference=True) as tarball:
        tarball.add(binary, f"{stem}/{name}", filter=anonymous)
        for text in ["README.md", "CHANGELOG.md", "LICENSE"]:
            tarball.add(ROOT / text, f"{stem}/{text}", filter=anonymous)
    return path


def write_wheel(binary: Path, name: str, version: str, out: Path) -> Path:
    """The wheel holds no Python. Installing it puts the program itself on the PATH."""
    program = binary.read_bytes()
    stem, tag = f"askfirst_cli-{version}", f"py3-none-{wheel_platform(program)}"
    metadata = [
        "Metadata-Version: 2.4",
        "Name: askfirst-cli",
        f"Version: {version}",
        "Summary: The askfirst program, an approval service where AI agents ask before they act",
        "License-Expression: MIT",
        "License-File: LICENSE",
    ]
    about = ["Wheel-Version: 1.0", "Generator: askfirst", "Root-Is-Purelib: false", f"Tag: {tag}"]
    files = {
        f"{stem}.data/scripts/{name}": program,
        f"{stem}.dist-info/licenses/LICENSE": (ROOT / "LICENSE").read_bytes(),
        f"{stem}.dist-info/METADATA": "\n".join([*metadata, ""]).encode(),
        f"{stem}.dist-info/WHEEL": "\n".join([*about, ""]).encode(),
    }
    record = ""
    for member, content in files.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=")
        record += f"{member},sha256={digest.decode()},{len(content)}\n"
    files[f"{stem}.dist-info/RECORD"] = f"{record}{stem}.dist-info/RECORD,,\n".encode()
    path = out / f"{stem}-{tag}.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        for member, content in files.items():
            entry = zipfile.ZipInfo(member)
            entry.external_attr = (0o100755 if content is program else 0o100644) << 16
            wheel.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, help="package this program, and compile nothing")
    parser.add_argument("--out", type=Path, default=ROOT / "target/dist", help="where the files go")
    args = parser.parse_args()
    binary = (args.binary or compile_release()).resolve()
    name, version = "askfirst.exe" if sys.platform == "win32" else "askfirst", version_of(binary)
    args.out.mkdir(parents=True, exist_ok=True)
    made = [write(binary, name, version, args.out) for write in (write_tarball, write_wheel)]
    sums = args.out / "SHA256SUMS"
    lines = (f"{hashlib.sha256(it.read_bytes()).hexdigest()}  {it.name}\n" for it in made)
    sums.write_text("".join(lines))
    print(*made, sums, sep="\n")


if __name__ == "__main__":
    main()
