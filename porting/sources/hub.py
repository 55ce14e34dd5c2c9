"""One commit of a hub repository. Its list of files is known, so no fault looks like a gap."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from weights import PortError
from weights.errors import explained


class Repository:
    def __init__(self, name: str, revision: str | None, fetch_now: Sequence[str]) -> None:
        from huggingface_hub import get_cached_repo_tree, snapshot_download

        self.name = name
        with self._explained():
            snapshot = snapshot_download(name, revision=revision, allow_patterns=list(fetch_now))
        self.path = Path(snapshot)
        # When the hub fails, the library falls back on whatever part of the model is cached.
        with explained(
            f"The hub did not answer for {name}, and the cache cannot tell which files it has",
            f"Try again later. If {self.path} is complete, name that folder.",
        ):
            self.files = {file.path for file in get_cached_repo_tree(name, revision=self.path.name)}

    def fetch(self, file: str) -> None:
        from huggingface_hub import hf_hub_download

        if file in self.files and not (self.path / file).exists():
            with self._explained():
                hf_hub_download(self.name, file, revision=self.path.name)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        from huggingface_hub.errors import GatedRepoError, RevisionNotFoundError

        with explained(
            f"{self.name} is not a local path, and the hub did not deliver it",
            "Check the name and your connection, or download the model and name its folder.",
        ):
            try:
                yield
            except GatedRepoError as error:
                raise PortError(
                    f"{self.name} is gated. Accept its terms on its hub page, then log in with "
                    "`hf auth login` or set HF_TOKEN."
                ) from error
            except RevisionNotFoundError as error:
                raise PortError(f"{self.name} has no such revision. Check --revision.") from error
