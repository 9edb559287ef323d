"""Which parts to measure, and each figure beside its target as a line of a Markdown table."""

import argparse
from collections.abc import Callable
from dataclasses import dataclass

HEADING = "| Work | Ours | Against | Ratio | Target | |\n| --- | --- | --- | --- | --- | --- |"


@dataclass(frozen=True)
class Row:
    work: str
    ours: float
    unit: str
    target: float | None = None  # of the ratio if there is one, and else of our figure
    against: tuple[str, float] | None = None
    at_least: bool = False

    @property
    def figure(self) -> float:
        return self.ours / self.against[1] if self.against else self.ours

    @property
    def is_missed(self) -> bool:
        if self.target is None:
            return False
        return not (self.figure >= self.target if self.at_least else self.figure <= self.target)

    def __str__(self) -> str:
        against = ratio = target = verdict = ""
        if self.against:
            against = f"{self.against[0]} {self._amount(self.against[1])}"
            ratio = f"{self.figure:.3g}"
        if self.target is not None:
            limit = f"{self.target:g}" if self.against else self._amount(self.target)
            target = f"{'≥' if self.at_least else '≤'} {limit}"
            verdict = "**missed**" if self.is_missed else "met"
        return line(self.work, self._amount(self.ours), against, ratio, target, verdict)

    def _amount(self, value: float) -> str:
        return f"{value:,.0f} {self.unit}" if value >= 100 else f"{value:.3g} {self.unit}"


def chosen_parts[Result](usage: str, *parts: Callable[[], Result]) -> list[Callable[[], Result]]:
    """Those that the command line names, or else all."""
    named = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser(description=usage)
    parser.add_argument("parts", nargs="*", help=f"only these, of: {', '.join(named)}")
    chosen = parser.parse_args().parts or list(named)
    if unknown := set(chosen) - set(named):
        parser.error(f"no part is named {', '.join(unknown)}; choose from {', '.join(named)}")
    return [named[name] for name in chosen]


def line(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"
