"""Bring a stored description up to today's format, one version at a time."""

from collections.abc import Callable, Mapping
from typing import Any

from weights.errors import PortError

Entries = dict[str, Any]


def _to_version_2(entries: Entries) -> Entries:
    """Version 1 dropped the blank by its id. Since version 2 its spelling is empty."""
    if entries.get("spellings"):
        spellings = ["" if i == entries["blank"] else s for i, s in enumerate(entries["spellings"])]
        return entries | {"spellings": spellings}
    return entries


MIGRATIONS: dict[int, Callable[[Entries], Entries]] = {1: _to_version_2}  # by the older version
FORMAT_VERSION = len(MIGRATIONS) + 1


def migrate(entries: Mapping[str, Any]) -> Entries:
    version = entries["format_version"]
    if version not in range(1, FORMAT_VERSION + 1):
        raise PortError(
            f"The port has format version {version!r}, and this release reads up to version "
            f"{FORMAT_VERSION}. Upgrade port-weights to open a file from a newer release."
        )
    migrated = dict(entries)
    for older in range(version, FORMAT_VERSION):
        migrated = MIGRATIONS[older](migrated)
    return migrated | {"format_version": FORMAT_VERSION}
