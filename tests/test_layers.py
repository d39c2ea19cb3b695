"""Each layer imports only from those before it."""

import ast
from importlib.util import resolve_name
from pathlib import Path

import pytest

import sklearn_rough

ROOT = Path(sklearn_rough.__file__).parent
LAYERS = """
    _typing _params _jit _threads _progress _chance _observations _table _records
    _relations _granules _objectives _search _cluster _selection _estimator _selectors
    _rules.model _rules.induction _rules.export _rules _transformers _theory datasets
    plot
""".split()  # noqa: SIM905


def layer(module):
    name = module.removeprefix("sklearn_rough.") + "."
    return next(i for i, layer in enumerate(LAYERS) if name.startswith(layer + "."))


def imports(path):
    package = ".".join(path.relative_to(ROOT.parent).parts[:-1])
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.level:
            base = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{base}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("folder", [x for x in LAYERS if "." not in x])
def test_imports_go_one_way(folder):
    paths = [*ROOT.glob(f"{folder}.py"), *ROOT.glob(f"{folder}/**/*.py")]
    assert paths
    for path in paths:
        own = layer(".".join(path.relative_to(ROOT).with_suffix("").parts))
        assert [name for name in imports(path) if layer(name) > own] == [], path
