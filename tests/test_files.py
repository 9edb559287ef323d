"""A path that cannot be read must never pass for one that is not there."""

import ast
from pathlib import Path

import pytest

from kiosk.files import exists, is_file, is_folder

ROOT = Path(__file__).parents[1]


def test_files_folders_and_missing_paths_are_told_apart(tmp_path):
    (tmp_path / "file").touch()
    paths = [tmp_path / "file", tmp_path, tmp_path / "none", tmp_path / "file" / "below"]
    assert [(exists(path), is_file(path), is_folder(path)) for path in paths] == [
        (True, True, False),
        (True, False, True),
        (False, False, False),
        (False, False, False),
    ]


@pytest.mark.parametrize("ask", [exists, is_file, is_folder])
def test_a_path_that_cannot_be_read_is_an_error(tmp_path, ask):
    loop = tmp_path / "loop"  # unreadable to root too
    loop.symlink_to(loop)
    with pytest.raises(OSError, match="symbolic links"):
        ask(loop)


def test_the_product_never_asks_pathlib_which_hides_errors():
    sources = [*ROOT.glob("kiosk/**/*.py"), *ROOT.glob("tools/kiosk_admin/**/*.py")]
    calls = [
        f"{source}:{node.lineno}"
        for source in sources
        for node in ast.walk(ast.parse(source.read_bytes()))
        if isinstance(node, ast.Call)
        and isinstance(node.func, ast.Attribute)
        and node.func.attr in ("exists", "is_file", "is_dir")
    ]
    assert sources
    assert calls == []
