"""What a job tells its user on the way. Python callers hear it through the `porting` logger."""

import logging
from collections.abc import Callable

listeners: list[Callable[[str], None]] = [logging.getLogger("porting").info]


def tell(message: str) -> None:
    for listener in listeners:
        listener(message)
