"""Refusals as JSON, text and markup, with and without credentials."""

import sys
from pathlib import Path

SEEDS = (
    rb'{"code":"unknown","message": "labels \"a\" \u003c b\n\u00e9"}',
    b"too many requests\r\nsecond line\0token",
    b'{"message":"Basic bWU6c2VzYW1l"}\0me:sesame',
    b"<html>Bad gateway</html>",
    b"long " * 1000,
)
for number, seed in enumerate(SEEDS):
    Path(sys.argv[1], str(number)).write_bytes(seed)
