"""Imports go one way, in the order of the table in docs/architecture.md."""

import ast
import graphlib
import re
from pathlib import Path

from semtorch import __version__
from semtorch.models.registry import MODELS as REGISTERED

ROOT = Path(__file__).parents[1]


def imports(path):
    """All that a file imports: inside functions too, and for type checkers."""
    tree = ast.parse(path.read_text(encoding="utf-8"))
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (node.module, *(f"{node.module}.{alias.name}" for alias in node.names))


MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts): set(imports(path))
    for path in (ROOT / "semtorch").rglob("[!_]*.py")
}


def test_a_package_imports_only_from_the_rows_above_it():
    rows = re.findall(r"^\| (`.*?`) \|", (ROOT / "docs/architecture.md").read_text(encoding="utf-8"), re.MULTILINE)
    level = {name: number for number, row in enumerate(rows) for name in re.findall(r"\w+", row)}
    packages = {
        (module.split(".")[1], other.split(".")[1]) for module in MODULES for other in MODULES[module] & set(MODULES)
    }
    assert [(a, b) for a, b in sorted(packages) if a != b and level[a] and level[b] >= level[a]] == []
    assert [(a, b) for a, b in sorted(packages) if not level[a] and level[b]] == []


def test_no_modules_import_each_other():
    assert len(list(graphlib.TopologicalSorter(MODULES).static_order())) >= len(MODULES)  # a cycle raises


def test_only_the_command_line_knows_hydra():
    users = {name.split(".")[1] for name, others in MODULES.items() if any(o.startswith("hydra") for o in others)}
    assert users == {"cli"}


def test_the_citation_names_this_version():
    assert f"\nversion: {__version__}\n" in (ROOT / "CITATION.cff").read_text(encoding="utf-8")


def test_only_the_models_know_their_names():
    names = "|".join(set(REGISTERED) - {"vectors", "features", "concepts"})  # those are plain words too
    comparing = re.compile(rf"""(model\.name|header\["kind"]) *(==|!=|in|not in) |(==|!=|in) \(?"({names})["]""")
    outside = [path for path in (ROOT / "semtorch").rglob("*.py") if "models" not in path.parts]
    found = [
        line for path in outside for line in path.read_text(encoding="utf-8").splitlines() if comparing.search(line)
    ]
    assert found == []
