"""The release number. It lives in the lowest layer, since weight maps record it."""

VERSION = "0.1.0"
