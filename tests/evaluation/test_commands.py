import json
import re
import shutil
from importlib.metadata import version

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from kiosk.errors import KioskError
from kiosk.matching.rank import Ranker
from kiosk_admin.cli.main import app
from kiosk_admin.evaluation.metrics import LABELS, Scores, rates
from tests.support.site import STRANGER, enrolled_site, still


def run(*words, exit_code=0):
    """In this process, which imports scikit-learn only once."""
    done = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
    assert done.exit_code == exit_code, done.output
    return done.stdout if exit_code == 0 else done.output


def evaluate(folder, method, *words):
    return json.loads(run("evaluate", folder, "--method", method, "--json", *words))


def saved_scores(folder, method, path, *words):
    evaluate(folder, method, "--crops", "--scores", path, *words)
    with np.load(path) as saved:
        return saved["scores"]


@pytest.mark.parametrize("method", ["msalbp-fcfnn", "msalbp-flfpnn", "bsif-lda", "door"])
def test_every_method_tells_whole_hands_apart(hands, method):
    result = evaluate(hands, method)
    assert (result["identities"], result["enrolled"], result["probes"]) == (3, 6, 3)
    assert result["rank1"] == 100
    assert all(low <= result[name] <= high for name, (low, high) in result["intervals"].items())
    assert result["intervals"].keys() == LABELS.keys()


def test_the_door_also_reports_its_own_verdicts(hands):
    assert "admits 3 of 3 probes, and takes 0 for another" in run("evaluate", hands)


@pytest.mark.parametrize(("words", "identities"), [((), 10), (("--fuse",), 5)])
def test_each_cropped_finger_is_an_identity_unless_fused(crops, words, identities):
    result = evaluate(crops, "bsif-lda", "--crops", *words)
    assert (result["identities"], result["eer"]) == (identities, 0)


@pytest.mark.parametrize("method", ["msalbp-fcfnn", "bsif-lda"])
def test_nothing_is_fitted_on_the_probes(crops, tmp_path, method):
    fewer = shutil.copytree(crops, tmp_path / "fewer")
    for path in fewer.glob("[b-e]/*-[23].png"):
        path.unlink()
    whole, part = (saved_scores(f, method, tmp_path / "s", "--enroll", 2) for f in (crops, fewer))
    np.testing.assert_allclose(part, whole[:4], atol=1e-3)


@pytest.mark.parametrize(
    ("method", "words"),
    [
        *(("bsif-lda", words) for words in ("--size 5", "--bits 8", "--finger ring")),
        *(
            ("msalbp-fcfnn", words)
            for words in (
                *("--edges none", "--edges roberts", "--edge-fusion amplitude", "--points 16"),
                *("--radius 3", "--block 15", "--rule minimum", "--sigma 0.3"),
                *("--missing index", "--missing index:50"),
            )
        ),
    ],
)
def test_every_variant_changes_the_scores_and_still_ranks(crops, tmp_path, method, words):
    usual = saved_scores(crops, method, tmp_path / "s", "--fuse")
    varied = saved_scores(crops, method, tmp_path / "s", "--fuse", *words.split())
    assert not np.allclose(usual, varied)
    assert list(varied.argmax(axis=1)) == list(np.arange(5).repeat(2))


def test_unusable_pictures_are_named_and_count_as_missed(crops, tmp_path):
    folder = shutil.copytree(crops, tmp_path / "set")
    broken = ["a/index-0.png", "a/index-1.png", "b/ring-3.png"]
    for name in broken:
        (folder / name).write_text("not a picture")

    result = evaluate(folder, "bsif-lda", "--crops")

    named = {entry["source"] for entry in result["unusable_files"]}
    assert named == {str(folder / name) for name in [*broken, "a/index-2.png", "a/index-3.png"]}
    assert (result["probes"], result["lost_probes"]) == (17, 3)
    assert result["missed_at_no_stranger"] == pytest.approx(15)


def test_saved_scores_and_the_saved_graph_can_be_used_again(crops, tmp_path):
    outputs = "--scores", tmp_path / "s.npz", "--onnx", tmp_path / "s.onnx"
    result = evaluate(crops, "msalbp-fcfnn", "--crops", "--missing", "finger:97", *outputs)

    with np.load(tmp_path / "s.npz") as saved:
        again = rates(Scores(saved["scores"], saved["truth"], saved["truth"]))
    assert again == {name: result[name] for name in LABELS}
    assert Ranker((tmp_path / "s.onnx").read_bytes()).project(np.ones((1, 1, 180))).any()


def test_a_result_says_what_it_rests_on_and_marks_a_rate_that_it_cannot_measure(crops, tmp_path):
    words = "--crops --fuse --enroll 1 --finger ring --finger index --edges none"
    command = "evaluate", crops, "--method", "msalbp-fcfnn", *words.split()
    text = run(*command, "--report", tmp_path / "r.html")

    for shown in text, (tmp_path / "r.html").read_text():
        assert f"msalbp-fcfnn on {crops.name} with {words}" in shown
        assert f"hand-kiosk {version('hand-kiosk')}, with the first 1 of each" in shown
        assert "5 people" in shown
        assert "15 genuine and 60 impostor comparisons" in shown
        assert shown.count("not measurable") == 2
    assert evaluate(crops, "bsif-lda", "--crops")["not_measurable"] == ["vr_at_01pct_far"]


def test_the_report_stands_alone_and_keeps_names_as_text(crops, tmp_path):
    folder = shutil.copytree(crops, tmp_path / "R&D")
    run("evaluate", folder, "--method", "bsif-lda", "--crops", "--report", tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text()

    assert re.findall('alt="(.*?)"', page) == [
        "Receiver operating characteristic (ROC)",
        "Detection error trade-off (DET)",
        "Cumulative match characteristic (CMC)",
        "Score histograms",
    ]
    assert set(re.findall('(?:src|href)="(.{5})', page)) == {"data:"}
    assert "R&amp;D" in page


@pytest.mark.parametrize(
    "words",
    [
        "--method bsif-lda --rule sum",
        "--method door --size 9",
        "--method bsif-lda --fuse",
        "--method msalbp-fcfnn --missing index:200",
        "--method msalbp-fcfnn --sigma nan",
        "--report no/such/folder/r.html",
    ],
)
def test_options_that_cannot_apply_are_wrong_usage(crops, words):
    culprit = re.findall("--[a-z]+", words)[-1]
    assert culprit in run("evaluate", crops, *words.split(), exit_code=2).splitlines()[-1]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--method door --crops", "needs whole hands"),
        ("--method bsif-lda", "give --crops"),
        ("--method bsif-lda --crops --enroll 4", "one probe"),
        ("--method bsif-lda --crops --fuse --finger toe", "only index, ring"),
        ("--method msalbp-fcfnn --crops --missing finger", "nothing to compare"),
    ],
)
def test_a_set_that_does_not_suit_is_refused_with_the_cause(crops, words, message):
    with pytest.raises(KioskError, match=message):
        run("evaluate", crops, *words.split())


@pytest.mark.slow
def test_the_experiments_give_every_table_of_both_papers(hands):
    tables = [json.loads(line) for line in run("experiments", hands, "--json").splitlines()]
    assert [(table["title"].split(":")[0], len(table["rows"])) for table in tables] == [
        ("Al-Nima table 1", 3),
        ("Al-Nima table 2", 6),
        ("Al-Nima figure 9", 7),
        ("Al-Nima table 3", 6),
        ("Al-Nima table 5", 2),
        ("Al-Nima table 6", 4),
        ("Al-Nima table 7", 14),
        *((f"Attia table {number}", 7) for number in (2, 3, 4, 5)),
        ("The door without each of its parts", 6),
    ]


def test_the_experiments_on_crops_run_one_finger_and_then_all(crops):
    printed = run("experiments", crops, "--crops", "--only", "attia", "--bits", 8)
    assert re.findall(r"Attia (.*) \((\d+) probes", printed) == [
        ("tables 2 to 4: crop", "20"),
        ("table 5: fusion of fingers", "10"),
    ]


def test_explain_draws_the_match_with_whomever_the_site_recognises(tmp_path):
    site, out = enrolled_site(tmp_path / "site"), tmp_path / "out.png"
    assert "Matches Ada" in run("--site", site, "explain", still(1), "--out", out)
    assert cv2.imread(str(out)).std() > 20


@pytest.mark.slow
def test_explain_says_when_a_picture_does_not_match(tmp_path):
    words = "--site", enrolled_site(tmp_path / "site"), "explain", "--out", tmp_path / "out.png"
    assert "Does not match Ben" in run(*words, still(1), "--person", "Ben")
    assert "Does not match hand-2" in run(*words, still(1), "--against", still(2))
    assert "no enrolled hand is known to match" in run(*words, still(STRANGER))


def test_explain_never_draws_over_its_picture(tmp_path):
    picture = tmp_path / "a.png"
    assert "not one of the pictures" in run("explain", picture, "--out", picture, exit_code=2)
