"""Measures the models of provenance against runs. docs/evaluation.md defines the figures."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Unpack

from . import _core
from ._errors import Diagnostic, error_for
from ._inputs import AnyInputs, Inputs, encode
from ._options import EvaluateOptions, Model, settings_for
from ._source import Source, read


@dataclass(frozen=True, slots=True)
class ModelScore:
    """How one model did, on one module or summed over several."""

    model: Model
    soundness: float | None
    """The share of `observed` that was predicted. None if no pointer was traced."""
    precision: float | None
    """The share of `predicted` that was observed. None if no pointer was traced."""
    exactness: float | None
    """The share of `pointers` that are `exact`. None if no pointer was traced."""
    modules: int
    pointers: int
    exact: int
    observed: int
    missed: int
    predicted: int
    legalized: int
    fell_back: int
    tags: int
    analyze_seconds: float


@dataclass(frozen=True, slots=True)
class Evaluation:
    """The scores for one module. Iterates over them, and is indexed by a model's name."""

    runs: int
    finished_runs: int
    scores: tuple[ModelScore, ...]
    diagnostics: tuple[Diagnostic, ...]
    """An error for each target that a model missed, and warnings for what was left out."""

    def __iter__(self) -> Iterator[ModelScore]:
        return iter(self.scores)

    def __getitem__(self, model: Model) -> ModelScore:
        return {score.model: score for score in self.scores}[model]


def evaluate(
    module: Source,
    inputs: AnyInputs | Iterable[AnyInputs] = (),
    **options: Unpack[EvaluateOptions],
) -> Evaluation:
    """Runs the module, and holds what each model predicts against what its pointers named.

    Without `inputs`, it makes up `trials` of them for each entry point.
    """
    settings = settings_for("evaluate", EvaluateOptions, options)
    content, path = read(module, settings)
    each = [inputs] if isinstance(inputs, Inputs | Mapping | str | os.PathLike) else inputs
    jobs = [encode(given, settings)[0] for given in each]
    is_read, evaluation = _core.evaluate(content, jobs, settings)
    if not is_read:
        raise error_for(evaluation.diagnostics, path)
    return evaluation


def total_scores(evaluations: Iterable[Evaluation]) -> tuple[ModelScore, ...]:
    """The sum for each model."""
    return _core.total_scores(evaluations)


def scores_csv(scores: Iterable[ModelScore]) -> str:
    """The table that `qptr evaluate` writes."""
    return _core.scores_csv(scores)


def modules_csv(evaluations: Mapping[str, Evaluation]) -> str:
    """A table with a row for each module, by the name given, and each model."""
    return _core.modules_csv(dict(evaluations))


def scores_svg(scores: Iterable[ModelScore]) -> str:
    """The plot that `qptr evaluate` writes."""
    return _core.scores_svg(scores)
