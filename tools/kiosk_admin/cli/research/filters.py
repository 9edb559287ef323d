"""Learn BSIF filters."""

from pathlib import Path

import click

from kiosk_admin.cli.site_access import output_option, say

app = click.Group()


@app.command()
@output_option("--out", "The .npz file to write.", required=True)
@click.option(
    "--seed", type=click.IntRange(min=0, max=2**32 - 1), default=0, help="0 made the shipped ones."
)
@click.option("--size", type=click.IntRange(min=5, max=17), help="Only this size.")
@click.option("--bits", type=click.IntRange(min=5, max=12), help="Only so many bits.")
def learn_filters(out: Path, seed: int, size: int | None, bits: int | None) -> None:
    """Learn BSIF filters from generated pictures, for `evaluate --filters`.

    Example: kiosk-admin learn-filters --seed 1 --out filters.npz
    """
    if size and size % 2 == 0:
        raise click.BadParameter("it must be odd", param_hint="--size")

    from itertools import product

    import numpy as np

    from kiosk.features.bsif import FILTER_BITS, FILTER_SIZES
    from kiosk_admin.progress import with_progress
    from kiosk_admin.training.filters import learn_banks

    shapes = list(product([size] if size else FILTER_SIZES, [bits] if bits else FILTER_BITS))
    banks = learn_banks(with_progress(shapes, "Learning", len(shapes)), seed)
    with out.open("wb") as file:
        np.savez(file, allow_pickle=False, **banks)
    say(f"Wrote {out}: {', '.join(banks) if len(banks) < 9 else f'{len(banks)} banks'}")
