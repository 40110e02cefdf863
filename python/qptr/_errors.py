"""Diagnostics, and the exceptions that carry them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

Problem = Literal["malformed", "inexpressible", "limit", "options", "warning", "internal"]


def printable(text: str) -> str:
    """Escapes control characters, which a module's strings could use to drive a terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda match: f"\\x{ord(match[0]):02x}", text)


@dataclass(frozen=True, slots=True)
class Diagnostic:
    """What is wrong and what would work. With no `file`, `line` is in the input's text."""

    problem: Problem
    message: str
    hint: str = ""
    instruction: str = ""
    file: str = ""
    line: int = 0

    def format(self, path: str = "") -> str:
        """The text that the command prints, for an input of that name."""
        place = (self.file or path or "<module>") + f":{self.line}" if self.line else path
        level = {"warning": "warning", "internal": "error: internal"}.get(self.problem, "error")
        lines = [": ".join(filter(None, [place or self.file, level, self.message]))]
        if self.instruction:
            lines.append(f"    {self.instruction}")
        if self.hint:
            lines.append(f"  hint: {self.hint}")
        return "\n".join(map(printable, lines))

    def __str__(self) -> str:
        return self.format()


class Error(Exception):
    """The base of qptr's exceptions. `path` is the input's, or empty."""

    def __init__(self, diagnostics: Iterable[Diagnostic], path: str = "") -> None:
        self.diagnostics = tuple(diagnostics)
        self.path = path
        super().__init__(self.diagnostics, path)

    def __str__(self) -> str:
        return "\n".join(diagnostic.format(self.path) for diagnostic in self.diagnostics)


class MalformedError(Error):
    """The input is no module, or breaks a rule that is not about pointers."""


class InexpressibleError(Error):
    """The input means something that no module for the target can say."""


class LimitError(Error):
    """The input or the work is past a limit."""


class OptionsError(Error, ValueError):
    """An option has a value that it cannot take."""


class InternalError(Error):
    """qptr's own fault. The input may be right."""


_ERRORS: dict[Problem, type[Error]] = {
    "malformed": MalformedError,
    "inexpressible": InexpressibleError,
    "limit": LimitError,
    "options": OptionsError,
    "internal": InternalError,
}


def error_for(diagnostics: tuple[Diagnostic, ...], path: str) -> Error:
    """The exception for the first diagnostic that is no warning."""
    kinds = (_ERRORS[each.problem] for each in diagnostics if each.problem != "warning")
    return next(kinds, Error)(diagnostics, path)
