"""Runs clang-tidy with Bazel's compile commands, skipping sources that passed and are unchanged."""

import functools
import hashlib
import json
import re
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from checkout import CACHE, ROOT, TOOLS, list_files

JOBS = 2
PASSES = CACHE / "tidy-v1"
ABSEIL = "bazel-out/../../../external/com_google_absl/include"
FEWEST_TO_PRECOMPILE = 4


def is_kernel(path: Path) -> bool:
    """Whether the file is compiled for a device, and so by no cc_library."""
    return (
        path.is_relative_to("examples/kernels")
        or path.parent.parent == Path("tests/kernels")
        or path.parent.name == "testdata"
    )


def sources_for(files: list[Path]) -> list[Path]:
    """The sources among `files`, and for each header one that includes it."""
    sources = {path for path in files if path.suffix != ".h" and not is_kernel(path)}
    every_source = [path for path in list_files() if path.suffix in (".c", ".cc")]
    read = functools.cache(lambda path: (ROOT / path).read_text())
    for header in (path for path in files if path.suffix == ".h"):
        users = [path for path in every_source if f'#include "{header}"' in read(path)]
        if users and sources.isdisjoint(users):
            sibling = header.with_suffix(".cc")
            sources.add(sibling if sibling in users else users[0])
    return sorted(sources)


def package_of(source: Path) -> str:
    folder = next(folder for folder in source.parents if (ROOT / folder / "BUILD").exists())
    return f"//{'/'.join(folder.parts)}:all"


def bazel(command: str, *arguments: str) -> str:
    quiet = ["--noshow_progress", "--ui_event_filters=-info"]
    return subprocess.check_output(
        [ROOT / "bazelw", command, *quiet, *arguments], cwd=ROOT, text=True
    )


def compile_flags(sources: list[Path]) -> dict[Path, list[str]]:
    """Builds the generated headers, and returns flags that work from the root of any checkout."""
    packages = sorted({package_of(source) for source in sources})
    prerequisites = "--output_groups=compilation_prerequisites_INTERNAL_"
    bazel("build", prerequisites, "--build_manual_tests", "--show_result=0", *packages)
    query = f"mnemonic(CppCompile, {' + '.join(packages)})"
    graph = json.loads(bazel("aquery", "--output=jsonproto", "--noinclude_artifacts", query))
    flags = {}
    for action in graph.get("actions", []):
        words = action["arguments"][1:]
        source = Path(words.pop(words.index("-c") + 1))
        # Another build may remove the execution root's `external` at any time, but not this one.
        flags[source] = [re.sub("^external/", "bazel-out/../../../external/", w) for w in words]
    return flags


def digest(paths: list[str]) -> dict[str, str]:
    files = {path: ROOT / path for path in paths if (ROOT / path).exists()}
    return {path: hashlib.sha256(file.read_bytes()).hexdigest() for path, file in files.items()}


def record_of(source: Path, flags: list[str]) -> Path:
    """A pass is recorded with the digest of each file read. The flags pin the system headers."""
    configs = digest([str(folder / ".clang-tidy") for folder in source.parents])
    key = json.dumps([str(TOOLS), str(source), flags, configs])
    return PASSES / hashlib.sha256(key.encode()).hexdigest()


def has_passed(record: Path) -> bool:
    inputs = json.loads(record.read_text()) if record.exists() else None
    return inputs is not None and digest(list(inputs)) == inputs


def precompile(sources: list[Path], flags: dict[Path, list[str]], output: str) -> None:
    """Parses the common headers once for sources that are compiled alike, and has them use that."""
    if len(sources) < FEWEST_TO_PRECOMPILE:
        return
    header = ["-x", "c++-header", "tools/precompiled.inc", "-fpch-instantiate-templates"]
    outputs = ["-MF", f"{output}.d", "-o", f"{output}.pch"]
    subprocess.check_call([TOOLS / "clang", *flags[sources[0]], *header, *outputs], cwd=ROOT)
    for source in sources:
        flags[source] += ["-include-pch", f"{output}.pch"]


def check_source(source: Path, flags: list[str], record: Path) -> bool:
    command = [str(TOOLS / "clang-tidy"), "--quiet", str(source), "--", *flags]
    start = time.time()
    with tempfile.TemporaryDirectory(dir=PASSES) as scratch:
        rule = Path(scratch, "rule.d")
        command.append(f"-Wp,-MMD,{rule}")
        done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            print(done.stdout + done.stderr, end="", flush=True)
            return False
        words = rule.read_text().replace(f"{ROOT}/", "").split()
        inputs = digest([str(source), *words])
        # What was edited meanwhile may not be what passed. Bazel dates its own files ahead.
        if all((ROOT / path).stat().st_ctime < start for path in inputs):
            rule.write_text(json.dumps(inputs))
            rule.replace(record)
    return True


def check(files: list[Path]) -> bool:
    sources = sources_for(files)
    if not sources:
        return True
    try:
        flags = compile_flags(sources)
    except subprocess.CalledProcessError:
        return False
    strays = [source for source in sources if source not in flags]
    for source in strays:
        print(f"{source}: no Bazel target compiles this file")
    records = {source: record_of(source, flags[source]) for source in sources if source in flags}
    due = [source for source, record in records.items() if not has_passed(record)]
    PASSES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(JOBS) as pool:
        users = [path for path in due if path.suffix == ".cc" and ABSEIL in flags[path]]
        tests = [path for path in users if "-O0" in flags[path]]
        precompile(tests, flags, f"{scratch}/tests")
        precompile([path for path in users if path not in tests], flags, f"{scratch}/others")
        passed = list(pool.map(lambda path: check_source(path, flags[path], records[path]), due))
    return all(passed) and not strays
