"""The kind of serving version that a user asks for, and what this CPU makes of it."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from porting.progress import tell
from tf_models.keras_internals import onednn_is_on
from tf_models.optimise import Plan
from tf_models.optimise.onednn import has_kernels
from weights import PortError

SLOW_BFLOAT16 = (
    "This CPU has no fast bfloat16 (AVX512-BF16 or AMX), so the export will be slower here than a "
    "float32 one. --precision int8 does not need it."
)
ONEDNN_IS_OFF = "TensorFlow leaves oneDNN off here. For a server like this, --onednn is faster."
NOTHING_REDUCED = "No product keeps the answer in a lower precision, so the export is all float32."
FOR_VNNI = "This export needs a CPU with VNNI, as this one has. Any other refuses its requests."
WITHOUT_VNNI = "This CPU has no VNNI. For one that has, an export made there will be faster."


def has_fast_bfloat16() -> bool:
    cpu = Path("/proc/cpuinfo")
    return cpu.exists() and bool(re.search(r"\b(avx512|amx)_bf16\b", cpu.read_text()))


@dataclass(frozen=True)
class Wanted:
    lower: tuple[str, ...]  # the precisions that it may use beside float32, from the highest
    onednn: bool

    @classmethod
    def of(cls, precision: str, onednn: bool) -> Self:
        """Refuses what cannot be made here, and tells of what would be slow."""
        if (onednn or precision == "int8") and not has_kernels():
            option = "--onednn" if onednn else "--precision int8"
            raise PortError(f"{option} needs TensorFlow for Linux on x86-64. Leave it out here.")
        if precision == "int8":
            return cls(("bfloat16", "int8") if has_fast_bfloat16() else ("int8",), onednn)
        if precision == "bfloat16":
            if not has_fast_bfloat16():
                tell(SLOW_BFLOAT16)
            return cls(("bfloat16",), onednn)
        if precision != "float32":
            raise PortError(f"The precision must be float32, bfloat16 or int8, not {precision}.")
        if has_kernels() and not (onednn or onednn_is_on()):
            tell(ONEDNN_IS_OFF)
        return cls((), onednn)


def notes_on(plan: Plan) -> list[str]:
    if plan.lowest == "int8":
        return [FOR_VNNI if plan.vnni else WITHOUT_VNNI]
    if plan.lowest == "bfloat16":
        return [] if has_fast_bfloat16() else [SLOW_BFLOAT16]
    return [NOTHING_REDUCED] if plan.precisions else []
