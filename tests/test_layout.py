"""The import graph, and what the numerical core may rely on."""

import ast
import re
import subprocess
import sys
import tomllib
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

from starclock.workflow.fingerprints import imports_of

ROOT = Path(__file__).parents[1]
FILES = {
    ".".join(path.relative_to(ROOT / "src").with_suffix("").parts).removesuffix(".__init__"): path
    for path in (ROOT / "src/starclock").rglob("*.py")
}
CORE = ["clocks", "learning", "stellar_models", "inference", "support", "errors"]
LAYERS = ["__main__", "api", "cli", "workflow", "pipeline", "config", "report", "catalogues", *CORE]


def imported(module):
    """Wherever they stand in it, lazy or not."""
    found = set()
    for node in ast.walk(ast.parse(FILES[module].read_text())):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            inner = (f"{node.module}.{alias.name}" for alias in node.names)
            found |= {name if name in FILES else node.module for name in inner}
    return found


GRAPH = {module: imported(module) & FILES.keys() for module in FILES}


def reached_from(package):
    found, new = set(), {module for module in FILES if module.startswith(f"starclock.{package}")}
    while new:
        found |= new
        new = {*GRAPH[module] for module in new} - found
    return found


def test_imports_have_no_circle():
    assert len(list(TopologicalSorter(GRAPH).static_order())) == len(FILES) > 100


def test_imports_point_down_the_layers():
    def depth(module):
        return LAYERS.index(module.split(".")[1])

    modules = FILES.keys() - {"starclock"}
    assert [(a, b) for a in modules for b in GRAPH[a] if depth(b) < depth(a)] == []


@pytest.mark.parametrize("package", ["inference", "catalogues", "learning"])
def test_shared_packages_import_no_clock(package):
    reached = reached_from(package)
    assert "starclock.errors" in reached
    assert [module for module in reached if ".clocks" in module] == []


def test_catalogues_import_no_jax():
    assert "jax" not in {*imported(module) for module in reached_from("catalogues")}


def test_the_top_of_the_package_stays_small():
    assert len(list(ROOT.glob("src/starclock/*.py"))) <= 6


def test_fingerprints_see_every_import():
    for module in FILES.keys() - {"starclock"}:
        expected = {name if name in FILES else name.split(".")[0] for name in imported(module)}
        assert imports_of(module) == expected - sys.stdlib_module_names, module


def test_the_numerical_core_suits_a_gpu_node():
    """Such a node may have Python 3.12, which takes no import for lazy, and few libraries."""
    core = {*reached_from(package) for package in CORE[:4]}
    assert "starclock.learning.training" in core
    for module in (*core, "starclock", "starclock.support"):
        ast.parse(FILES[module].read_text(), feature_version=(3, 12))
    libraries = {name.split(".")[0] for module in core for name in imported(module)}
    assert libraries.isdisjoint({"snakemake", "astropy", "pydantic", "duckdb", "yaml"})


@pytest.mark.parametrize("module", ["starclock.cli.ages", "starclock.workflow.plan"])
def test_options_and_plans_load_nothing_heavy(module):
    script = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "starclock.clocks.registry" in loaded
    assert {"numpy", "jax", "pyarrow", "pandas", "astropy", "duckdb"}.isdisjoint(loaded)


def test_every_dependency_is_pinned_at_its_lower_bound_or_later():
    lines = (ROOT / "constraints.txt").read_text().lower().splitlines()[1:]
    pins = dict(re.fullmatch(r"([\w.-]+)==([\w.]+)", line).groups() for line in lines)
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    for requirement in project["dependencies"] + project["optional-dependencies"]["test"]:
        name, bound = requirement.lower().split(">=")
        assert [*map(int, pins[name].split("."))] >= [*map(int, bound.split("."))], name
