"""Legalizes, analyzes and runs SPIR-V modules that use pointers freely.

    shader = qptr.legalize("kernel.spv", target_env="vulkan1.2")
    program = qptr.analyze("kernel.spv")
    program.may_alias("p", "q")

Nothing here prints or keeps state, and any number of threads may call it at once.
"""

from . import _core
from ._dataflow import DenseFacts, Lattice, SparseFacts, solve_dense, solve_sparse
from ._errors import (
    Diagnostic,
    Error,
    InexpressibleError,
    InternalError,
    LimitError,
    MalformedError,
    OptionsError,
)
from ._evaluate import (
    Evaluation,
    ModelScore,
    evaluate,
    modules_csv,
    scores_csv,
    scores_svg,
    total_scores,
)
from ._facts import (
    Access,
    Block,
    Bytes,
    EntryPoint,
    Footprint,
    Function,
    Instruction,
    Layout,
    Member,
    Offsets,
    Pointee,
    Pointees,
    Variable,
)
from ._inputs import Inputs, InputsError, Local, Value
from ._legalize import Result, Statistics, legalize, reflect
from ._options import MODELS, AnalyzeOptions, EvaluateOptions, LegalizeOptions, Model, RunOptions
from ._program import Program, Reference, analyze
from ._run import (
    Run,
    RunError,
    RunLimitError,
    Trace,
    TracedPointer,
    TracedTarget,
    UndefinedError,
    UnsupportedError,
    run,
)
from ._source import Source
from .reflection import Reflection

__version__ = _core.version()
__all__ = [
    "Access",
    "AnalyzeOptions",
    "Block",
    "Bytes",
    "DenseFacts",
    "Diagnostic",
    "EntryPoint",
    "Error",
    "EvaluateOptions",
    "Evaluation",
    "Footprint",
    "Function",
    "InexpressibleError",
    "Inputs",
    "InputsError",
    "Instruction",
    "InternalError",
    "Lattice",
    "Layout",
    "LegalizeOptions",
    "LimitError",
    "Local",
    "MODELS",
    "MalformedError",
    "Member",
    "Model",
    "ModelScore",
    "Offsets",
    "OptionsError",
    "Pointee",
    "Pointees",
    "Program",
    "Reference",
    "Reflection",
    "Result",
    "Run",
    "RunError",
    "RunLimitError",
    "RunOptions",
    "Source",
    "SparseFacts",
    "Statistics",
    "Trace",
    "TracedPointer",
    "TracedTarget",
    "UndefinedError",
    "UnsupportedError",
    "Value",
    "Variable",
    "analyze",
    "evaluate",
    "legalize",
    "modules_csv",
    "reflect",
    "run",
    "scores_csv",
    "scores_svg",
    "solve_dense",
    "solve_sparse",
    "total_scores",
]

# A traceback then names an exception as its users do.
for _error in [globals()[_name] for _name in __all__ if _name.endswith("Error")]:
    _error.__module__ = __name__
