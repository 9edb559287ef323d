"""Measure the papers' methods and the door."""

import copy
import math
from collections.abc import Iterator, Sequence
from enum import StrEnum
from pathlib import Path

import click

from kiosk.command_line import ValueChoice, print_json, printable
from kiosk_admin.cli.site_access import json_option, output_option, say

app = click.Group()


class Method(StrEnum):
    FCFNN = "msalbp-fcfnn"
    FLFPNN = "msalbp-flfpnn"
    BSIF = "bsif-lda"
    DOOR = "door"


Edges = StrEnum("Edges", "sobel prewitt roberts none")
EdgeFusion = StrEnum("EdgeFusion", "angle amplitude")
Rule = StrEnum("Rule", "sum product maximum minimum")
Subject = StrEnum("Subject", {"AL_NIMA": "al-nima", "ATTIA": "attia", "DOOR": "door"})

folder_argument = click.argument(
    "folder", type=click.Path(path_type=Path), metavar="SET", help="A folder of labelled pictures."
)
crops_option = click.option("--crops", is_flag=True, help="The pictures are ready-cut regions.")
enrol_option = click.option(
    "--enroll",
    "enrol",
    type=click.IntRange(min=1),
    help="Enrol so many pictures of each hand, not the first half.",
)
naming_option = click.option(
    "--naming", metavar="REGEX", help="Read paths by the groups person, hand and part."
)
bits_option = click.option(
    "--bits", type=click.IntRange(min=5, max=12), default=12, help="BSIF: the number of filters."
)
filters_option = click.option(
    "--filters",
    type=click.Path(exists=True, path_type=Path),
    help="BSIF: a .mat, .npy or .npz file, or a folder of .mat files.",
)

_MSALBP_OPTIONS = {"edges", "edge_fusion", "points", "radius", "block", "sigma", "missing"}
OPTIONS_OF = {
    Method.FCFNN: {"finger", "region", "rule", *_MSALBP_OPTIONS},
    Method.FLFPNN: {"finger", "region", *_MSALBP_OPTIONS},
    Method.BSIF: {"finger", "region", "size", "bits", "filters"},
    Method.DOOR: set(),
}


def _given_options(context: click.Context, names: set[str]) -> Iterator[str]:
    """Those of these options that the command line gives, as they would be typed again."""
    for option in context.command.params:
        name = str(option.name)
        source = context.get_parameter_source(name)
        if name in names and source and source.name == "COMMANDLINE":
            given = context.params[name]
            for value in given if isinstance(given, list | tuple) else [given]:
                yield printable(option.opts[0] if value is True else f"{option.opts[0]} {value}")


def _refuse_idle_options(context: click.Context, method: Method) -> None:
    for option in _given_options(context, set().union(*OPTIONS_OF.values()) - OPTIONS_OF[method]):
        context.fail(f"{option} does not apply to --method {method}")


def _parse_losses(context: click.Context, losses: Sequence[str]) -> dict[str, float]:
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
@folder_argument
@click.option(
    "--method",
    type=ValueChoice(Method),
    default=Method.DOOR,
    help="A paper's method, or the door's.",
)
@crops_option
@click.option("--fuse", is_flag=True, help="With --crops: fuse each person's fingers.")
@enrol_option
@naming_option
@click.option("--finger", multiple=True, help="Use only this finger; repeat it.")
@click.option("--region", multiple=True, help="Use only whole, major or minor; repeat it.")
@click.option(
    "--missing",
    multiple=True,
    metavar="FINGER[:PERCENT]",
    help="MSALBP: probes lose this, from the tip.",
)
@click.option(
    "--edges", type=ValueChoice(Edges), default=Edges.sobel, help="MSALBP: none gives plain LBP."
)
@click.option(
    "--edge-fusion", type=ValueChoice(EdgeFusion), default=EdgeFusion.angle, help="MSALBP."
)
@click.option("--points", type=click.IntRange(min=4, max=24), default=8, help="MSALBP: P.")
@click.option("--radius", type=click.IntRange(min=1, max=8), default=2, help="MSALBP: R.")
@click.option(
    "--block", type=click.IntRange(min=3, max=15), default=5, help="MSALBP: a block's side."
)
@click.option(
    "--rule", type=ValueChoice(Rule), default=Rule.sum, help="FCFNN: how fingers are fused."
)
@click.option(
    "--sigma", type=click.FloatRange(min=0.001, max=10), default=0.1, help="PNN: the spread."
)
@click.option(
    "--size", type=click.IntRange(min=5, max=17), default=17, help="BSIF: a filter's side; odd."
)
@bits_option
@filters_option
@output_option("--report", "Write an HTML page with the curves.")
@output_option("--scores", "Write every score, as NumPy's .npz.")
@output_option("--onnx", "Write the fitted scorer, as ONNX.")
@json_option
@click.pass_context
def evaluate(
    context: click.Context,
    folder: Path,
    method: Method,
    crops: bool,
    fuse: bool,
    enrol: int | None,
    naming: str | None,
    finger: Sequence[str],
    region: Sequence[str],
    missing: Sequence[str],
    edges: Edges,
    edge_fusion: EdgeFusion,
    points: int,
    radius: int,
    block: int,
    rule: Rule,
    sigma: float,
    size: int,
    bits: int,
    filters: Path | None,
    report: Path | None,
    scores: Path | None,
    onnx: Path | None,
    as_json: bool,
) -> None:
    """Measure one method's error rates on a set of pictures.

    Example: kiosk-admin evaluate knuckles --crops --method bsif-lda --report knuckles.html
    """
    _refuse_idle_options(context, method)
    losses = _parse_losses(context, missing)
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
        chosen = run.PaperMethod(describe, scorer, finger, region, losses)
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
@folder_argument
@click.option(
    "--only",
    type=ValueChoice(Subject),
    multiple=True,
    help="One paper's tables, or the door's; repeat it.",
)
@crops_option
@enrol_option
@naming_option
@bits_option
@filters_option
@json_option
def experiments(
    folder: Path,
    only: Sequence[Subject],
    crops: bool,
    enrol: int | None,
    naming: str | None,
    bits: int,
    filters: Path | None,
    as_json: bool,
) -> None:
    """Run both papers' experiments on a set, and the door without each of its parts.

    Example: kiosk-admin experiments hands --only al-nima
    """
    from kiosk_admin.evaluation.experiments import Plan, run_experiments
    from kiosk_admin.evaluation.text import describe_table
    from kiosk_admin.progress import with_progress

    plan = Plan(folder, only, crops, enrol, naming, bits, filters)
    for table in run_experiments(plan, with_progress):
        if as_json:
            print_json(table)
        else:
            say(*describe_table(table))
