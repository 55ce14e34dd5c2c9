"""Hand freed memory back to the system."""

import ctypes


def trim() -> None:
    """glibc keeps the many mid-sized blocks of a model's weights, long after they are freed."""
    if malloc_trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        malloc_trim(0)
