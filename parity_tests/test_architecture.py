"""Imports point down, and in no circle; private parts of libraries stay in one place each."""

import ast
import graphlib
import re

from parity_tests.helpers import ROOT

PACKAGES = ("porting", "tf_models", "weights")
FILES = {
    ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): file
    for package in PACKAGES
    for file in (ROOT / package).rglob("*.py")
}


def imports(file):
    """Also those inside functions."""
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (name if name in FILES else node.module for name in names)


def test_imports_point_down():
    banned = {
        "weights": {"porting", "tf_models", "torch", "tensorflow", "keras", "unittest"},
        "tf_models": {"porting", "torch", "speechbrain", "transformers", "unittest"},
        "porting": {"parity_tests", "tools", "unittest"},
    }
    assert len(FILES) > 100
    for module, file in FILES.items():
        found = {name.partition(".")[0] for name in imports(file)}
        assert not found & banned[module.partition(".")[0]], module


def test_no_module_and_no_folder_imports_in_a_circle():
    graph = {module: set(imports(file)) & FILES.keys() for module, file in FILES.items()}
    graphlib.TopologicalSorter(graph).prepare()

    def part(module):
        return ".".join(module.split(".")[:2])

    parts = {part(module): set() for module in graph if module.startswith("porting.")}
    for module in filter(lambda module: part(module) in parts, graph):
        parts[part(module)] |= (set(map(part, graph[module])) & parts.keys()) - {part(module)}
    graphlib.TopologicalSorter(parts).prepare()


def test_private_parts_of_libraries_are_used_in_one_place():
    for module, file in FILES.items():
        if module.endswith("internals"):
            continue
        assert not any(
            re.search(r"\._|^keras\.src|^tensorflow\.python", n) for n in imports(file)
        ), module
        tree = ast.parse(file.read_text())
        attributes = [node for node in ast.walk(tree) if isinstance(node, ast.Attribute)]
        own = {node.name for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)}
        own |= {
            a.attr
            for a in attributes
            if isinstance(a.ctx, ast.Store) and ast.unparse(a.value) == "self"
        }
        private = {a.attr for a in attributes if re.match(r"_[a-z]", a.attr)}
        assert private <= {*own, "_exit"}, module
