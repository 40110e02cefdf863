"""Checks C++, Bazel and Python files. Start it through tools/lint."""

import argparse
import subprocess
import sys
from pathlib import Path

import tidy
from checkout import CACHE, ROOT, TOOLS, list_files

# Bazel 7 has these rules built in, and the build does not fetch rule sets to load them from.
BUILT_IN_RULES = ["cc-binary", "cc-library", "cc-shared-library", "cc-test", "cc-toolchain"]
BUILT_IN_RULES += ["cc-common", "cc-info", "py", "sh-binary", "sh-library", "sh-test"]


def is_starlark(path: Path) -> bool:
    return path.name in ("BUILD", "WORKSPACE") or path.suffix in (".BUILD", ".bazel", ".bzl")


def run(tool: str, options: list[str], files: list[Path]) -> bool:
    return not files or subprocess.call([TOOLS / tool, *options, *files], cwd=ROOT) == 0


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/lint", description="Checks formatting and lint.")
    parser.add_argument("--fix", action="store_true", help="format the files before checking them")
    parser.add_argument("paths", nargs="*", type=Path, help="files or folders (default: all)")
    arguments = parser.parse_args()
    for path in arguments.paths:
        if not path.exists() or not path.resolve().is_relative_to(ROOT):
            parser.error(f"{path} is not in the checkout")

    files = list_files(arguments.paths)
    cpp = [path for path in files if path.suffix in (".c", ".cc", ".h")]
    starlark = [path for path in files if is_starlark(path)]
    python = [path for path in files if path.suffix in (".py", ".pyi")]
    # A released program has the name of the example that it was copied from.
    released = [path for path in python if path.is_relative_to("tests/released/programs")]
    mypy = ["--strict", "--no-error-summary", f"--cache-dir={CACHE}/mypy"]
    warnings = "-warnings=" + ",".join(f"-native-{rule}" for rule in BUILT_IN_RULES)

    if arguments.fix:
        run("clang-format", ["-i"], cpp)
        run("buildifier", ["-lint=fix", warnings], starlark)
        run("ruff", ["check", "--no-cache", "--quiet", "--select=I", "--fix-only"], python)
        run("ruff", ["format", "--no-cache", "--quiet"], python)

    results = {
        "clang-format": run("clang-format", ["--dry-run", "--Werror"], cpp),
        "buildifier": run("buildifier", ["-mode=check", "-lint=warn", warnings], starlark),
        "ruff format": run("ruff", ["format", "--no-cache", "--quiet", "--diff"], python),
        "ruff check": run("ruff", ["check", "--no-cache", "--quiet"], python),
        "mypy": run("mypy", mypy, [path for path in python if path not in released]),
        "mypy of released programs": run("mypy", mypy, released),
        "clang-tidy": tidy.check(cpp),
    }
    failed = [name for name, passed in results.items() if not passed]
    print(f"lint: failed {', '.join(failed)}" if failed else "lint: passed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
