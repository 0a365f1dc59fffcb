"""The manual's commands, configs and printed answers."""

import doctest
import re
import runpy
import shlex
import subprocess
from pathlib import Path

import pytest
import yaml

from starclock.cli import main, parser_for
from starclock.config import Config

ROOT = Path(__file__).parents[1]


PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(language):
    pattern = rf"^```{language}\n(.*?)^```"
    return [block for page in PAGES for block in re.findall(pattern, page.read_text(), re.M | re.S)]


@pytest.mark.parametrize("block", blocks("console"), ids=lambda block: block[2:30])
def test_commands_parse_and_print_what_is_shown(block, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for entry in block.split("$ ")[1:]:
        line, _, shown = entry.partition("\n")
        program, *words = shlex.split(line, comments=True)
        if program == "printf":
            subprocess.run(line, shell=True, check=True)
        elif program == "starclock" and shown:
            assert main(words) == 0
            assert capsys.readouterr().out == shown
        elif program == "starclock":
            assert words[0] == "run" or parser_for(words[0]).parse_args(words).command == words[0]
        else:
            paths = [word for word in [program, *words] if word.startswith(("config/", "scripts/"))]
            assert all((ROOT / path).exists() for path in paths)


@pytest.mark.parametrize("block", blocks("pycon"), ids=lambda block: block[4:30])
def test_python_examples(block):
    example = doctest.DocTestParser().get_doctest(block, {}, "manual", None, 0)
    assert doctest.DocTestRunner().run(example).failed == 0


def test_configs_are_valid():
    texts = [*blocks("yaml"), *(path.read_text() for path in ROOT.glob("config/*.yaml"))]
    for text in texts:
        config = Config(yaml.safe_load(text), text)
        assert config.catalogues or config.models


def test_links_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


def test_reference_pages_are_current():
    for path, text in runpy.run_path(ROOT / "scripts/write_reference.py")["pages"]().items():
        assert path.read_text() == text, "run scripts/write_reference.py"
