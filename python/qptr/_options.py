"""The keyword options of each function, named as the command's flags. None is the default."""

import difflib
from collections.abc import Iterable, Mapping
from typing import Literal, TypedDict

from . import _core
from ._errors import Diagnostic, OptionsError

Model = Literal[
    "unification-no-fields",
    "unification",
    "inclusion-no-fields",
    "inclusion",
    "call-sites-no-fields",
    "call-sites",
]
Triple = tuple[int, int, int]

MODELS = _core.models()
"""The models of provenance, from the coarsest flow to the closest."""


class _Reading(TypedDict, total=False):
    target_env: str | None
    pointer_size: Literal[8, 4]
    bool_size: Literal[4, 1]
    default_layout: Literal["c", "std430", "std140"]
    max_input_bytes: int
    max_ids: int
    max_type_depth: int
    max_call_depth: int
    max_growth: int


class _Lifting(TypedDict, total=False):
    interface: Literal["keep", "recover"]
    pointers: Literal["typed", "untyped"]
    relax_block_layout: bool
    uniform_buffer_standard_layout: bool
    scalar_block_layout: bool
    workgroup_scalar_block_layout: bool
    skip_block_layout: bool
    local_size: Triple | None
    allow_capabilities: Iterable[str]
    arguments: Literal["bindings", "addresses"]
    strip_reflection: bool
    stack_size: int | None
    trap_buffer: tuple[int, int] | None
    checks: Literal["none", "bounds"]
    validate: bool
    max_validated_call_depth: int
    max_validation_work: int


class _Running(TypedDict, total=False):
    entry_point: str | None
    groups: Triple | None
    spec: Mapping[int, int | float | bool]
    turn: int
    max_steps: int
    max_memory: int


class AnalyzeOptions(_Reading, total=False):
    """The keywords of `analyze`."""

    provenance: Model


class LegalizeOptions(AnalyzeOptions, _Lifting, total=False):
    """The keywords of `legalize`."""


class RunOptions(_Reading, _Running, total=False):
    """The keywords of `run`."""

    local_size: Triple | None
    trace_pointers: bool


class EvaluateOptions(_Reading, _Lifting, _Running, total=False):
    """The keywords of `evaluate`."""

    models: Iterable[Model]
    trials: int


def settings_for(function: str, kind: type, options: Mapping[str, object]) -> _core.Settings:
    """Checks the keywords of a call against `kind`, which is one of the classes above."""
    known = kind.__annotations__
    for name in options:
        if name not in known:
            close = difflib.get_close_matches(name, known, n=1)
            advice = f". Did you mean {close[0]!r}?" if close else ""
            raise TypeError(f"{function}() got an unexpected keyword argument {name!r}{advice}")
    try:
        return _core.Settings(dict(options))
    except ValueError as error:
        raise OptionsError([Diagnostic("options", str(error))]) from None
