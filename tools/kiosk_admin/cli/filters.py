"""Learn BSIF filters."""

from pathlib import Path
from typing import Annotated

import typer

from kiosk_admin.cli.site_access import output_option, say

app = typer.Typer()


@app.command()
def learn_filters(
    out: Annotated[Path, output_option("The .npz file to write.")],
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1, help="0 made the shipped ones.")] = 0,
    size: Annotated[int | None, typer.Option(min=5, max=17, help="Only this size.")] = None,
    bits: Annotated[int | None, typer.Option(min=5, max=12, help="Only so many bits.")] = None,
) -> None:
    """Learn BSIF filters from generated pictures, for `evaluate --filters`.

    Example: kiosk-admin learn-filters --seed 1 --out filters.npz
    """
    if size and size % 2 == 0:
        raise typer.BadParameter("it must be odd", param_hint="--size")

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
