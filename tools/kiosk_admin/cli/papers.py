"""Measure the papers' methods and the door."""

import copy
import math
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from kiosk.command_line import print_json, printable
from kiosk_admin.cli.site_access import Json, output_option, say

app = typer.Typer()


class Method(StrEnum):
    FCFNN = "msalbp-fcfnn"
    FLFPNN = "msalbp-flfpnn"
    BSIF = "bsif-lda"
    DOOR = "door"


Edges = StrEnum("Edges", "sobel prewitt roberts none")
EdgeFusion = StrEnum("EdgeFusion", "angle amplitude")
Rule = StrEnum("Rule", "sum product maximum minimum")
Subject = StrEnum("Subject", {"AL_NIMA": "al-nima", "ATTIA": "attia", "DOOR": "door"})

Folder = Annotated[Path, typer.Argument(metavar="SET", help="A folder of labelled pictures.")]
Crops = Annotated[bool, typer.Option("--crops", help="The pictures are ready-cut regions.")]
Fuse = Annotated[bool, typer.Option("--fuse", help="With --crops: fuse each person's fingers.")]
Enrol = Annotated[
    int | None,
    typer.Option(
        "--enroll", min=1, help="Enrol so many pictures of each hand, not the first half."
    ),
]
Naming = Annotated[
    str | None,
    typer.Option(metavar="REGEX", help="Read paths by the groups person, hand and part."),
]
Bits = Annotated[int, typer.Option(min=5, max=12, help="BSIF: the number of filters.")]
Filters = Annotated[
    Path | None,
    typer.Option(exists=True, help="BSIF: a .mat, .npy or .npz file, or a folder of .mat files."),
]

_MSALBP_OPTIONS = {"edges", "edge_fusion", "points", "radius", "block", "sigma", "missing"}
OPTIONS_OF = {
    Method.FCFNN: {"finger", "region", "rule", *_MSALBP_OPTIONS},
    Method.FLFPNN: {"finger", "region", *_MSALBP_OPTIONS},
    Method.BSIF: {"finger", "region", "size", "bits", "filters"},
    Method.DOOR: set(),
}


def _given_options(context: typer.Context, names: set[str]) -> Iterator[str]:
    """Those of these options that the command line gives, as they would be typed again."""
    for option in context.command.params:
        name = str(option.name)
        source = context.get_parameter_source(name)
        if name in names and source and source.name == "COMMANDLINE":
            given = context.params[name]
            for value in given if isinstance(given, list | tuple) else [given]:
                yield printable(option.opts[0] if value is True else f"{option.opts[0]} {value}")


def _refuse_idle_options(context: typer.Context, method: Method) -> None:
    for option in _given_options(context, set().union(*OPTIONS_OF.values()) - OPTIONS_OF[method]):
        context.fail(f"{option} does not apply to --method {method}")


def _parse_losses(context: typer.Context, losses: list[str]) -> dict[str, float]:
    shares = {}
    for loss in losses:
        finger, colon, percent = loss.partition(":")
        if colon and not (percent.isdecimal() and len(percent) <= 3 and int(percent) <= 100):
            context.fail(
                f"--missing takes FINGER or FINGER:PERCENT, such as index:30, not {loss!r}"
            )
        shares[finger] = int(percent or 100) / 100
    return shares


@app.command()
def evaluate(
    context: typer.Context,
    folder: Folder,
    method: Annotated[Method, typer.Option(help="A paper's method, or the door's.")] = Method.DOOR,
    crops: Crops = False,
    fuse: Fuse = False,
    enrol: Enrol = None,
    naming: Naming = None,
    finger: Annotated[
        list[str] | None, typer.Option(help="Use only this finger; repeat it.")
    ] = None,
    region: Annotated[
        list[str] | None, typer.Option(help="Use only whole, major or minor; repeat it.")
    ] = None,
    missing: Annotated[
        list[str] | None,
        typer.Option(metavar="FINGER[:PERCENT]", help="MSALBP: probes lose this, from the tip."),
    ] = None,
    edges: Annotated[Edges, typer.Option(help="MSALBP: none gives plain LBP.")] = Edges.sobel,
    edge_fusion: Annotated[EdgeFusion, typer.Option(help="MSALBP.")] = EdgeFusion.angle,
    points: Annotated[int, typer.Option(min=4, max=24, help="MSALBP: P.")] = 8,
    radius: Annotated[int, typer.Option(min=1, max=8, help="MSALBP: R.")] = 2,
    block: Annotated[int, typer.Option(min=3, max=15, help="MSALBP: a block's side.")] = 5,
    rule: Annotated[Rule, typer.Option(help="FCFNN: how fingers are fused.")] = Rule.sum,
    sigma: Annotated[float, typer.Option(min=0.001, max=10, help="PNN: the spread.")] = 0.1,
    size: Annotated[int, typer.Option(min=5, max=17, help="BSIF: a filter's side; odd.")] = 17,
    bits: Bits = 12,
    filters: Filters = None,
    report: Annotated[Path | None, output_option("Write an HTML page with the curves.")] = None,
    scores: Annotated[Path | None, output_option("Write every score, as NumPy's .npz.")] = None,
    onnx: Annotated[Path | None, output_option("Write the fitted scorer, as ONNX.")] = None,
    as_json: Json = False,
) -> None:
    """Measure one method's error rates on a set of pictures.

    Example: kiosk-admin evaluate knuckles --crops --method bsif-lda --report knuckles.html
    """
    _refuse_idle_options(context, method)
    losses = _parse_losses(context, missing or [])
    if math.isnan(sigma):
        context.fail("--sigma must be a number")
    if fuse and not crops:
        context.fail("--fuse needs --crops; the fingers of a whole hand are always fused")

    from kiosk_admin.evaluation import evaluate as run
    from kiosk_admin.evaluation.datasets import read_dataset
    from kiosk_admin.evaluation.methods import Bsif, Msalbp
    from kiosk_admin.evaluation.text import describe_result
    from kiosk_admin.progress import with_progress
    from kiosk_admin.training.filters import choose_filters
    from kiosk_admin.training.scorer import bsif_lda, msalbp_fcfnn, msalbp_flfpnn

    dataset = read_dataset(folder, enrol, fuse, naming)
    shows = run.what_it_shows(dataset, crops)
    if method is Method.DOOR:
        result = run.evaluate_door(dataset, shows, with_progress)
    else:
        msalbp = Msalbp(points, radius, edges, edge_fusion, block)
        describe = Bsif(choose_filters(size, bits, filters)) if method is Method.BSIF else msalbp
        scorer = {
            Method.FCFNN: msalbp_fcfnn(rule, sigma),
            Method.FLFPNN: msalbp_flfpnn(sigma),
            Method.BSIF: bsif_lda(),
        }[method]
        chosen = run.PaperMethod(describe, scorer, finger or (), region or (), losses)
        result = run.evaluate_paper(dataset, shows, method, chosen, with_progress)
    options = _given_options(context, {"crops", "fuse", "enrol", "naming", *OPTIONS_OF[method]})
    result = copy.replace(result, options=list(options))

    if as_json:
        print_json(result.summary())
    else:
        say(*describe_result(result))
    if report:
        from kiosk_admin.evaluation.report import render_report

        report.write_text(render_report(result), encoding="utf-8")
    if scores:
        result.save_scores(scores)
    if onnx:
        onnx.write_bytes(result.export())


@app.command()
def experiments(
    folder: Folder,
    only: Annotated[
        list[Subject] | None, typer.Option(help="One paper's tables, or the door's; repeat it.")
    ] = None,
    crops: Crops = False,
    enrol: Enrol = None,
    naming: Naming = None,
    bits: Bits = 12,
    filters: Filters = None,
    as_json: Json = False,
) -> None:
    """Run both papers' experiments on a set, and the door without each of its parts.

    Example: kiosk-admin experiments hands --only al-nima
    """
    from kiosk_admin.evaluation.experiments import Plan, run_experiments
    from kiosk_admin.evaluation.text import describe_table
    from kiosk_admin.progress import with_progress

    plan = Plan(folder, only or (), crops, enrol, naming, bits, filters)
    for table in run_experiments(plan, with_progress):
        if as_json:
            print_json(table)
        else:
            say(*describe_table(table))
