import re
import shlex
from collections import Counter

import pytest
from conftest import ROOT

import senbiki as sb

PAGES = [*sorted(ROOT.glob("README*.md")), *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_lead_somewhere(page, cli, tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    exec("\n".join(blocks(page, "python")), {})
    for line in "".join(blocks(page, "sh")).splitlines():
        if line.startswith("senbiki "):
            assert cli(*shlex.split(line)[1:]).status == 0
    for target in re.findall(r"\]\(([^):#]+)[)#]", page.read_text("utf-8")):
        assert (page.parent / target).exists()


def test_the_version_is_the_same_everywhere():
    assert f"\nversion: {sb.__version__}\n" in (ROOT / "CITATION.cff").read_text()
    assert f"\n## {sb.__version__}\n" in (ROOT / "CHANGELOG.md").read_text()


def test_the_map_of_the_code_is_true():
    source = ROOT / "src" / "senbiki"
    text = (ROOT / "docs" / "contributing.md").read_text("utf-8")
    packages = {folder.name for folder in source.iterdir() if folder.is_dir()}
    paths = [
        path for path in re.findall(r"`(\w+/[\w/.]*)`", text) if path.split("/")[0] in packages
    ]
    assert len(paths) > 50 and [path for path in paths if not (source / path).exists()] == []
    sizes = Counter(module.parent for module in source.rglob("*.py"))
    assert max(sizes.values()) <= 14
