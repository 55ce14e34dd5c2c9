"""The training script that SpeechBrain copies into a run's folder. It is parsed, never run."""

import ast
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from weights.errors import explained

MAX_BYTES = 2**20


def last_name(node: ast.expr) -> str:
    """`relu` for both `relu` and `torch.nn.functional.relu`."""
    return node.attr if isinstance(node, ast.Attribute) else getattr(node, "id", "")


@dataclass
class Script:
    path: Path
    tree: ast.Module

    @cached_property
    def calls(self) -> list[ast.Call]:
        return [node for node in ast.walk(self.tree) if isinstance(node, ast.Call)]

    @cached_property
    def called(self) -> set[str]:
        return {last_name(call.func) for call in self.calls}

    def brains(self) -> list[dict[str, ast.FunctionDef]]:
        """The methods of each class that has a `compute_forward`."""
        classes = (node for node in ast.walk(self.tree) if isinstance(node, ast.ClassDef))
        methods = ({m.name: m for m in c.body if isinstance(m, ast.FunctionDef)} for c in classes)
        return [found for found in methods if "compute_forward" in found]

    def minimised(self) -> dict[str, bool]:
        """For each metric by which it keeps or recovers checkpoints, whether lower is better."""
        return {
            node.value: keyword.arg.startswith("min")
            for call in self.calls
            for keyword in call.keywords
            if keyword.arg and keyword.arg in ("min_key", "min_keys", "max_key", "max_keys")
            for node in ast.walk(keyword.value)
            if isinstance(node, ast.Constant) and isinstance(node.value, str)
        }


def find_scripts(folder: Path) -> list[Script]:
    scripts = []
    for path in sorted(folder.glob("[!.]*.py")):
        if path.is_file() and path.stat().st_size <= MAX_BYTES:
            text = path.read_bytes()
            if b"compute_forward" in text or b"checkpointer" in text:
                with explained(f"{path} is not valid Python", "Mend it, or move it away."):
                    scripts.append(Script(path, ast.parse(text)))
    return scripts
