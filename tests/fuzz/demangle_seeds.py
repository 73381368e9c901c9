"""Symbols of each language, with its rarer forms."""

import sys
from pathlib import Path

SEEDS = (
    "_D3std8typecons__T5TupleTSQy3utf__T10byCodeUnitTAaZQqFQgZ1BZQBr2eqMxFKxSQDaQCzZb",
    "_D1a__T1bVAyaa2_410aVdeN8PN3VS1cS2i1nVAiA1N2S_D1dFZvX1eVai43Z6__ctorMONgFNaMNkJG2HiPFYvXv",
    "_DThn16_1a1bMFDxFZvB2ziNhG4fZv",
    "camlStdlib__List.$2b_1_2_code",
    "camlShop$$$2b_85",
    "camlShop__entry",
    "ada:_ada_shop__clerkTK__Oadd__2___elabbXnb",
    "__shop_MOD_count",
    "shop__till_E",
    "shop-till.adb",
)
for number, seed in enumerate(SEEDS):
    Path(sys.argv[1], str(number)).write_text(seed)
