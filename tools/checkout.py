"""Where the checkout's files and the pinned tools are."""

import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TOOLS = Path(sys.prefix) / "bin"
CACHE = Path(sys.prefix).parent


def list_files(paths: Sequence[Path] = ()) -> list[Path]:
    """The files at or under `paths`, or all, that git does not ignore, relative to the root."""
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--"]
    command += [str(path.resolve()) for path in paths]
    names = subprocess.check_output(command, cwd=ROOT, text=True).split("\0")
    return sorted({Path(name) for name in names if (ROOT / name).is_file()})
