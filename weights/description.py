"""All that is needed to rebuild a model, but for its tensors."""

from collections.abc import Mapping
from dataclasses import field, fields
from typing import Any, Literal

from weights.configs import FAMILY_CONFIGS
from weights.configs.schema import Config, Count, added, as_plain
from weights.limits import MAX_RATE, MIN_RATE
from weights.migrations import FORMAT_VERSION, migrate

# What the model of each task puts out.
OUTPUTS = {
    "separate": "sources",
    "transcribe": "logits",
    "classify": "logits",
    "classify_frames": "logits",
    "embed": "features",
    "embed_clip": "embeddings",
}
Scoring = Literal["softmax", "sigmoid", "raw"]


class Description(Config):
    family: str | None = None  # None for the dump of an arbitrary torch module
    task: str | None = None
    sample_rate: int = 0
    config: Any = None  # of the family's class in FAMILY_CONFIGS
    vocabulary: list[str] | None = None  # CTC tokens as the source names them
    spellings: list[str] | None = None  # what each token adds to a transcript
    rewrites: list[list[str]] = field(default_factory=list)  # RE2 patterns and replacements
    blank: Count = 0
    labels: list[str] | None = None
    scoring: Scoring = "softmax"
    caveats: list[str] = field(default_factory=list)  # why the source's answer may be another
    notes: list[str] = field(default_factory=list)
    new_head: bool = added(False)  # its source has another head, or none

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.family is None:
            object.__setattr__(self, "config", None)
            return
        if self.family not in FAMILY_CONFIGS or self.task not in OUTPUTS:
            raise ValueError(f"this release has no {self.family!r} for the task {self.task!r}")
        if not isinstance(self.config, kind := FAMILY_CONFIGS[self.family]):
            object.__setattr__(self, "config", kind(**self.config))
        if not MIN_RATE <= self.sample_rate <= MAX_RATE:
            raise ValueError(f"sample_rate must be {MIN_RATE} to {MAX_RATE} Hz")
        outputs, tables = self.config.outputs, (self.vocabulary, self.spellings, self.labels)
        if self.blank >= outputs or any(t is not None and len(t) != outputs for t in tables):
            raise ValueError(f"the blank, vocabulary or labels do not fit {outputs} outputs")

    @property
    def output(self) -> str:
        return OUTPUTS[str(self.task)]

    def to_entries(self) -> dict[str, Any]:
        """As every file stores it."""
        entries = {"format_version": FORMAT_VERSION, **as_plain(self)}
        return entries | {"config": entries["config"] or {}}

    @classmethod
    def from_entries(cls, entries: Mapping[str, Any]) -> Description:
        """From a file of any format version. Entries that are not a description's are left."""
        entries = migrate(entries)
        return cls(**{f.name: entries[f.name] for f in fields(cls) if f.name in entries})
