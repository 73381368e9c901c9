"""Rust with every kind of token that can hide a brace. rust_source.c describes the first byte."""

import sys
from pathlib import Path

SEEDS = (
    b"\1impl<'a, T: Fn() -> u8> a::Show for Parser<'a, T> where T: Copy { fn run(&self) {} }",
    b"\2trait Job {\n fn run(x: [u8; 2]) -> impl Copy { '{'; b'\\''; || { 1 } } }",
    b'\3/* /* } */ */ // }\nfn run() {\nr#"}"#; "\\"}"; fn inner() {} }',
)
for number, seed in enumerate(SEEDS):
    Path(sys.argv[1], str(number)).write_bytes(seed)
