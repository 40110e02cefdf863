"""Writes the relocatable archive. Runs on the build environment's Python, for //:package."""

import argparse
import gzip
import io
import re
import subprocess
import sys
import tarfile
from pathlib import Path

ENVIRONMENT = Path(sys.prefix)

# The libraries of the environment that go in lib/qptr. The others are the system's.
BUNDLED = ("libSPIRV-Tools", "libabsl_")

# Where a file goes, by the first pattern that its path matches.
FOLDERS = {
    "qptr": "bin",
    "*.so.*": "lib",
    "*.h": "include/qptr",
    "*.pc.in": "lib/pkgconfig",
    "*.cmake.in": "lib/cmake/qptr",
    "LICENSE": "share/doc/qptr",
    "licenses/*": "share/doc/qptr/licenses",
}
SCRIPTS = {"clang_lines.py": "bin/qptr-clang-lines"}
RUN_PATHS = {"bin": "$ORIGIN/../lib/qptr", "lib": "$ORIGIN/qptr"}


def dynamic_entries(binary: Path, tag: str) -> list[str]:
    command = [str(ENVIRONMENT / "bin/llvm-readelf"), "--dynamic", str(binary)]
    return re.findall(rf"\({tag}\).*\[(.*)\]", subprocess.check_output(command, text=True))


def bundled_libraries(binaries: list[Path]) -> list[Path]:
    found: set[Path] = set()
    pending = list(binaries)
    while pending:
        names = dynamic_entries(pending.pop(), "NEEDED")
        new = {ENVIRONMENT / "lib" / name for name in names if name.startswith(BUNDLED)} - found
        found |= new
        pending += new
    return sorted(found)


def relocated(binary: Path, run_path: str) -> bytes:
    """The binary without symbols, and with `run_path` over its longer path to the environment."""
    [old] = dynamic_entries(binary, "RUNPATH")
    strip = [str(ENVIRONMENT / "bin/llvm-strip"), "--strip-unneeded", str(binary), "-o", "-"]
    content = subprocess.check_output(strip)
    entry = old.encode() + b"\0"
    if len(run_path) >= len(entry) or content.count(entry) != 1:
        sys.exit(f"{binary}: cannot replace the run path {old}")
    return content.replace(entry, run_path.encode().ljust(len(entry), b"\0"))


class Archive:
    """Has no times or owners, so that the same files give the same bytes."""

    def __init__(self, tar: tarfile.TarFile, root: str) -> None:
        self.tar = tar
        self.root = root

    def add_file(self, path: str, content: bytes, mode: int = 0o644) -> None:
        entry = tarfile.TarInfo(f"{self.root}/{path}")
        entry.size, entry.mode = len(content), mode
        self.tar.addfile(entry, io.BytesIO(content))

    def add_link(self, path: str, target: str) -> None:
        entry = tarfile.TarInfo(f"{self.root}/{path}")
        entry.type, entry.linkname = tarfile.SYMTYPE, target
        self.tar.addfile(entry)


def fill(archive: Archive, version: str, files: list[Path]) -> None:
    binaries = []
    for file in files:
        if file.name in SCRIPTS:
            archive.add_file(SCRIPTS[file.name], file.read_bytes(), 0o755)
            continue
        folder = next(folder for pattern, folder in FOLDERS.items() if file.match(pattern))
        if folder in RUN_PATHS:
            binaries.append(file)
            archive.add_file(f"{folder}/{file.name}", relocated(file, RUN_PATHS[folder]), 0o755)
        elif file.suffix == ".in":
            text = file.read_text().replace("@VERSION@", version)
            text = text.replace("@MINOR_VERSION@", version.rpartition(".")[0])
            archive.add_file(f"{folder}/{file.stem}", text.encode())
        else:
            archive.add_file(f"{folder}/{file.name}", file.read_bytes())
        if folder == "lib":
            archive.add_link(f"lib/{file.name.partition('.')[0]}.so", file.name)
    for library in bundled_libraries(binaries):
        archive.add_file(f"lib/qptr/{library.name}", library.read_bytes(), 0o755)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("version")
    parser.add_argument("output", type=Path)
    parser.add_argument("files", type=Path, nargs="+")
    arguments = parser.parse_args()
    with (
        gzip.GzipFile(arguments.output, "wb", compresslevel=6, mtime=0) as compressed,
        tarfile.open(fileobj=compressed, mode="w") as tar,
    ):
        fill(Archive(tar, f"qptr-{arguments.version}"), arguments.version, arguments.files)


if __name__ == "__main__":
    main()
