"""Writes the self-contained wheel. Runs on the build environment's Python, for //python:wheel."""

import argparse
import re
import stat
import subprocess
import sys
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipInfo

from archive import ENVIRONMENT, bundled_libraries, dynamic_entries, relocated
from wheel.wheelfile import WheelFile  # type: ignore[import-untyped]

LIBRARIES = "qptr.libs"

# What a platform tag lets a wheel take from the system, and the latest symbols of each kind.
SYSTEM = ("ld-linux-x86-64.", "libc.", "libdl.", "libgcc_s.", "libm.", "libpthread.", "librt.")
SYSTEM_CXX = "libstdc++."
LATEST_SYMBOLS = {
    "manylinux_2_35_x86_64": {
        "GLIBC": (2, 35),
        "GLIBCXX": (3, 4, 30),
        "CXXABI": (1, 3, 13),
        "GCC": (12, 0, 0),
    },
}


def check_platform(binary: Path, platform: str, bundled: list[str]) -> None:
    for name in dynamic_entries(binary, "NEEDED"):
        if name not in bundled and not name.startswith((*SYSTEM, SYSTEM_CXX)):
            sys.exit(f"{binary} needs {name}, which {platform} does not have")
    command = [str(ENVIRONMENT / "bin/llvm-readelf"), "--version-info", str(binary)]
    needs = re.findall(r"Name: ([A-Z]+)_([\d.]+)", subprocess.check_output(command, text=True))
    for kind, version in needs:
        if tuple(map(int, version.split("."))) > LATEST_SYMBOLS[platform].get(kind, ()):
            sys.exit(f"{binary} needs {kind}_{version}, which {platform} does not have")


def private_name(library: str) -> str:
    """A process loads one library of a name, and another package may have brought its own.

    The name is as long as the old one, so that it fits in its place.
    """
    return "libqptr_" + library[len("libqptr_") :]


def with_private_names(binary: bytes, libraries: list[str]) -> bytes:
    for library in libraries:
        binary = binary.replace(f"{library}\0".encode(), f"{private_name(library)}\0".encode())
    return binary


def binaries(extensions: list[Path], platform: str) -> dict[str, bytes]:
    libraries = bundled_libraries(extensions)
    names = [library.name for library in libraries]
    for binary in extensions + libraries:
        check_platform(binary, platform, names)
    found = {f"qptr/{each.name}": relocated(each, f"$ORIGIN/../{LIBRARIES}") for each in extensions}
    found |= {f"{LIBRARIES}/{private_name(each.name)}": each.read_bytes() for each in libraries}
    return {path: with_private_names(content, names) for path, content in found.items()}


def contents(name: str, files: list[Path]) -> dict[str, bytes]:
    """The wheel's files by their paths, for a wheel of that name."""
    _, version, python, abi, platform = name.split("-")
    info = f"qptr-{version}.dist-info"
    found = binaries([file for file in files if file.suffix == ".so"], platform)
    for file in files:
        if file.parent.name == "qptr":
            found[f"qptr/{file.name}"] = file.read_bytes()
        elif file.name == "LICENSE" or file.parent.name == "licenses":
            found[f"{info}/licenses/{file.name}"] = file.read_bytes()
        elif file.name == "METADATA.in":
            found[f"{info}/METADATA"] = file.read_text().replace("@VERSION@", version).encode()
    found[f"{info}/WHEEL"] = (
        f"Wheel-Version: 1.0\nGenerator: qptr\nRoot-Is-Purelib: false\n"
        f"Tag: {python}-{abi}-{platform}\n"
    ).encode()
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("files", type=Path, nargs="+")
    arguments = parser.parse_args()
    files = contents(arguments.output.stem, arguments.files)
    # The metadata comes last. Entries have no times, so that the bytes repeat.
    with WheelFile(arguments.output, "w") as wheel:
        for path in sorted(files, key=lambda path: (".dist-info" in path, path)):
            entry = ZipInfo(path)
            entry.external_attr = (stat.S_IFREG | (0o755 if ".so" in path else 0o644)) << 16
            wheel.writestr(entry, files[path], ZIP_DEFLATED)


if __name__ == "__main__":
    main()
