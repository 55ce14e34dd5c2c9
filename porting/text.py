"""Users' text, made safe to show."""

import re


def printable(text: str) -> str:
    """Names and labels come from users' files, and must not steer the terminal or break XML."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]", "\ufffd", text)
