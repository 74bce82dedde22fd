"""Running a student's function on several inputs, and saying what went wrong."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import torch

from dualkit.course.teaching.checkers.arguments import Watch, copy_of
from dualkit.course.teaching.checkers.devices import device_note, gpu_mistake
from dualkit.course.teaching.checkers.values import form_fault, same
from dualkit.course.teaching.checkers.verdicts import (
    NOT_ATTEMPTED,
    RAISED,
    Function,
    Verdict,
    borrowed,
    borrowing,
    verdict_on,
    wrong,
)
from dualkit.course.teaching.checkers.wording import difference, given, pattern

__all__ = [
    "NOT_ATTEMPTED",
    "RAISED",
    "Function",
    "Verdict",
    "compare",
    "random_tensors",
    "require_lists",
    "verdict_on",
]

Case = tuple[Any, ...]


@dataclass(frozen=True)
class _Outcome:
    """How a call went: an error, a changed argument, a fault of form, or parts."""

    result: Any = None
    error: BaseException | None = None
    changed: str = ""  # what to say about an argument that the call has changed
    fault: str = ""  # what to say about the result's type or shape
    parts: Mapping[str, Any] = field(default_factory=dict)  # what is compared, by name

    def matches(self, other: "_Outcome") -> bool:
        if self.error or other.error:
            return repr(self.error) == repr(other.error)
        if self.changed or other.changed:
            return self.changed == other.changed
        if self.fault or other.fault:
            return self.fault == other.fault and same(self.result, other.result)
        return all(same(self.parts[name], part) for name, part in other.parts.items())


@dataclass(frozen=True)
class _Trial:
    """One test input, on which any function can be tried."""

    arguments: Case
    argument_names: Sequence[str]
    right_result: Any
    result_names: Sequence[str]
    view: Function | None

    def __str__(self) -> str:
        return given(self.argument_names, self.arguments)

    @property
    def by_name(self) -> dict[str, Any]:
        return dict(zip(self.argument_names, self.arguments))

    def run(self, function: Function) -> _Outcome:
        arguments = copy_of(self.arguments)
        watch = Watch(dict(zip(self.argument_names, arguments, strict=True)))
        try:
            result = function(*arguments)
            if complaint := watch.complaint():
                return _Outcome(result, changed=complaint)
            if fault := form_fault(result, self.right_result, self.result_names):
                return _Outcome(result, fault=fault)
            return _Outcome(result, parts=self.parts_of(result, arguments))
        except (Exception, SystemExit) as error:
            return _Outcome(error=error)

    def parts_of(self, result: Any, arguments: Sequence[Any]) -> Mapping[str, Any]:
        if self.view:
            return self.view(result, *arguments)
        without_shapes = [re.sub(r" \[.*", "", name) for name in self.result_names]
        parts = result if len(self.result_names) > 1 else [result]
        return dict(zip(without_shapes, parts))


@torch.enable_grad()
def compare(
    attempt: Function,
    right: Function,
    cases: Iterable[Case],
    mistakes: Mapping[str, Function],
    takes: str,
    gives: str = "result",
    own: Collection[str] = (),
    view: Function | None = None,
    *,
    on_gpu: bool = False,
) -> Verdict:
    """Check that `attempt` returns what `right` does, and leaves its arguments alone.

    Args:
        attempt: The student's function.
        right: A function that is known to be right.
        cases: The arguments of each call.
        mistakes: The usual wrong functions, by what to say of them.
        takes: The arguments' names, as in "scores, log_probs".
        gives: The names of what is returned, as in "parents [B] and tokens [B]".
        own: The package's functions that do this exercise, which may not be called.
        view: From a result and its arguments to what is compared, by name.
        on_gpu: Whether the lesson goes on to run the function on its device.
    """
    trials = [
        _Trial(case, takes.split(", "), right(*case), gives.split(" and "), view)
        for case in cases
    ]
    with borrowing(own) as called:
        found = [trial.run(attempt) for trial in trials]
    if called:
        return borrowed(called[0])

    expected = [trial.run(right) for trial in trials]
    if not all(map(_Outcome.matches, found, expected)):
        slip = _usual_mistake(trials, found, mistakes)
        return _explain(attempt, trials, found, expected, slip, on_gpu=on_gpu)
    if on_gpu:
        for trial in trials:
            verdict = gpu_mistake(attempt, trial.by_name)
            if verdict is not None:
                return verdict
    return Verdict(True, f"✓ Correct on all {len(trials)} test inputs.")


def _usual_mistake(
    trials: Sequence[_Trial],
    found: Sequence[_Outcome],
    mistakes: Mapping[str, Function],
) -> str:
    """What to say of the first wrong function that has these very outcomes."""

    def is_made(mistake: Function) -> bool:
        for trial, outcome in zip(trials, found):
            if not outcome.matches(trial.run(mistake)):
                return False
            if outcome.error:
                break  # only the first error is shown, so only that has to be explained
        return True

    return next(
        (advice for advice, mistake in mistakes.items() if is_made(mistake)), ""
    )


def _explain(
    attempt: Function,
    trials: Sequence[_Trial],
    found: Sequence[_Outcome],
    expected: Sequence[_Outcome],
    slip: str,
    *,
    on_gpu: bool,
) -> Verdict:
    """The verdict on an answer that is wrong.

    An error comes first, then a changed argument, a usual slip, the form and the
    values.
    """
    for outcome, trial in zip(found, trials):
        if outcome.error:
            about_devices = device_note(outcome.error, trial.by_name) if on_gpu else ""
            return verdict_on(
                outcome.error, attempt, slip or about_devices or f"given: {trial}"
            )
    for outcome in found:
        if outcome.changed:
            return wrong(outcome.changed)
    if slip:
        return wrong(slip)
    # From the last input, since the first often has only one row, and would tell
    # little.
    for outcome, trial in zip(reversed(found), reversed(trials)):
        if outcome.fault:
            return wrong(
                outcome.fault, "" if outcome.result is None else f"given: {trial}"
            )
    return _wrong_values(trials, found, expected)


def _wrong_values(
    trials: Sequence[_Trial], found: Sequence[_Outcome], expected: Sequence[_Outcome]
) -> Verdict:
    """Show the first wrong part of the result, on the first input that has it."""

    def misses_of(part: str) -> list[int]:
        return [
            number
            for number in range(len(trials))
            if not same(found[number].parts[part], expected[number].parts[part])
        ]

    misses = {part: misses_of(part) for part in expected[0].parts}
    name = next(part for part in misses if misses[part])
    headline = f"Wrong {name} on {len(misses[name])} of {len(trials)} test inputs"
    if right_parts := [part for part in misses if not misses[part]]:
        headline += f" (right: {', '.join(right_parts)})"

    yours = [outcome.parts[name] for outcome in found]
    wanted = [outcome.parts[name] for outcome in expected]
    first = misses[name][0]
    should_be, is_instead = difference(name, yours[first], wanted[first])
    return wrong(
        f"{headline}. {pattern(yours, wanted)}".strip(),
        f"given:    {trials[first]}",
        f"expected: {should_be}",
        f"yours:    {is_instead}",
    )


def with_slips(function: Function, slips: Mapping[str, str]) -> dict[str, Function]:
    """The usual mistakes by their advice, from a function that can make each `slip`."""
    return {advice: partial(function, slip=slip) for slip, advice in slips.items()}


def require_lists(method: str, *texts: Any) -> None:
    """Refuse a lone string, which a stand-in translator would read by letters."""
    if any(isinstance(one, str) for one in texts):
        raise TypeError(
            f"`{method}` takes a list of texts, not one string. "
            "Give it the whole list at once."
        )


def random_tensors(seed: int, *shapes: tuple[int, ...]) -> tuple[torch.Tensor, ...]:
    """The same numbers at every check. The notebook's random state is left alone."""
    generator = torch.Generator().manual_seed(seed)
    return tuple(torch.randn(shape, generator=generator) for shape in shapes)
