"""python compare_models.py MODULE...: holds each model of provenance against real runs."""

import sys

import qptr


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


evaluations = [qptr.evaluate(path) for path in sys.argv[1:]]
print(f"{'model':22} {'soundness':>9} {'precision':>9} {'tags':>5} {'ms':>8}")
for score in qptr.total_scores(evaluations):
    soundness, precision = percent(score.soundness), percent(score.precision)
    milliseconds = 1000 * score.analyze_seconds
    print(f"{score.model:22} {soundness:>9} {precision:>9} {score.tags:5} {milliseconds:8.2f}")
