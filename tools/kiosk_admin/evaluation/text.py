"""Results as lines for a terminal."""

from collections import Counter
from collections.abc import Iterator

from kiosk_admin.evaluation.evaluate import Result
from kiosk_admin.evaluation.experiments import Table
from kiosk_admin.evaluation.metrics import COMPARISONS_NEEDED, LABELS

FILES_NAMED = 5
HEADINGS = {
    "eer": "EER",
    "rank1": "Rank-1",
    "vr_at_1pct_far": "VR@1%",
    "vr_at_01pct_far": "VR@0.1%",
    "missed_at_no_stranger": "Missed",
    "shortlisted": "Listed",
}


def describe_rates(result: Result) -> Iterator[tuple[str, str, str]]:
    """Each rate's label, value and interval, or why it cannot be measured."""
    for name, (value, low, high) in result.estimates.items():
        if name in result.not_measurable:
            needs = f"needs {COMPARISONS_NEEDED[name]:,} impostor comparisons"
            yield LABELS[name], "-", f"not measurable: {needs}"
        else:
            yield LABELS[name], f"{value:.2f}", f"{low:.2f} to {high:.2f}"


def describe_counts(result: Result) -> Iterator[str]:
    readings, scores = result.readings, result.scores
    yield f"Measured by hand-kiosk {result.release}, with {result.dataset.split}."
    yield (
        f"{result.people} people, {len(readings.identities)} identities, named as "
        f"{result.dataset.naming}: "
        f"{len(readings.enrolled)} pictures enrolled, {len(readings.probes)} probes compared."
    )
    yield f"{scores.genuine.size:,} genuine and {scores.impostor.size:,} impostor comparisons."
    for what, refusals in ("unusable", readings.unusable), ("skipped", result.dataset.skipped):
        reasons = Counter(refusal.reason for refusal in refusals)
        causes = "; ".join(f"{reason}: {count}" for reason, count in reasons.most_common())
        yield f"{len(refusals)} {what} ({causes})." if refusals else f"None {what}."
    if readings.lost_probes:
        yield f"{readings.lost_probes} unusable probes count as missed, and are in no other figure."
    if verdicts := result.verdicts:
        yield (
            f"At its own threshold of {verdicts.threshold:.1f}, the door admits "
            f"{verdicts.admitted} of {len(result.dataset.probes)} probes, and takes "
            f"{verdicts.taken_for_another} for another person."
        )


def describe_result(result: Result) -> Iterator[str]:
    yield f"{result.title}, in percent, with 95% intervals"
    for label, value, interval in describe_rates(result):
        yield f"  {label:<33}{value:>7}   {interval}"
    yield from describe_counts(result)
    unusable = result.readings.unusable
    for refusal in unusable[:FILES_NAMED]:
        yield f"  {refusal.source}: {refusal.reason}"
    if unusable[FILES_NAMED:]:
        yield f"  and {len(unusable) - FILES_NAMED} more, which --json and --report name"


def describe_table(table: Table) -> Iterator[str]:
    yield f"{table.title} ({table.probes} probes, {table.unusable} pictures unusable; percent)"
    width = max(map(len, table.rows))
    keys = next(iter(table.rows.values()))
    yield " " * (width + 2) + "".join(f"{HEADINGS.get(key, key):>9}" for key in keys)
    for name, row in table.rows.items():
        cells = ("-" if key in table.not_measurable else f"{row[key]:.2f}" for key in keys)
        yield f"  {name:<{width}}" + "".join(f"{cell:>9}" for cell in cells)
    if table.not_measurable:
        yield "  A dash marks a rate that so few impostor comparisons cannot measure."
    yield ""
