"""Functions have the names that people know: public aliases, and each language's own spelling."""

import re
from pathlib import Path

import pytest
from harness import record, run, tool, workload
from made_up import chains, functions, sample_at


def build(compiler, *flags, **sources):
    """Each keyword is a file's name, with its last _ for the dot."""
    paths = [Path(".".join(name.rsplit("_", 1))) for name in sources]
    for path, text in zip(paths, sources.values(), strict=True):
        path.write_text(text)
    run(tool(compiler), *flags, *paths, "-o", "program")
    return Path("program").absolute()


def names_in(program, pattern, *flags):
    """The chains at all addresses of the functions whose symbols match."""
    code = [
        at for name, body in functions(program).items() if re.search(pattern, name) for at in body
    ]
    return set(chains(sample_at(program, code), *flags).values())


LIBRARY = """
#include <stdlib.h>
__attribute__((cold, noinline)) void complain(long x) { exit(x); }
extern long __inner_get(long) __asm__("__GI___inner_get") __attribute__((visibility("hidden")));
long __inner_get(long x) { if (x == 77) { complain(x); complain(-x); } return x * x % 13; }
extern long __get(long) __attribute__((alias("__GI___inner_get")));
extern long get64(long) __attribute__((weak, alias("__GI___inner_get")));
extern long get(long) __attribute__((weak, alias("__GI___inner_get")));
static long __own_put(long x) { return x * 31 % 17; }
extern long put(long) __attribute__((weak, alias("__own_put")));
__attribute__((flatten)) long both(long x) { return __inner_get(x) + __own_put(x + 1); }
"""
NAMESAKE = """
static long __own_put(long x) { return x * 5 % 11; }
long apart(long x) { return __own_put(x) + 1; }
"""


def test_a_function_its_clones_and_its_inlined_copies_have_its_public_name():
    library = build("gcc", "-O2", "-g", "-shared", "-fPIC", library_c=LIBRARY, other_c=NAMESAKE)
    assert "__GI___inner_get.cold" in functions(library)
    for flags in ((), ("--no-inline",)):
        assert names_in(library, "get", *flags) == {("get",)}
        assert names_in(library, "put", *flags) == {("put",)}
    assert names_in(library, "both") - {("both",)} == {("both", "get"), ("both", "put")}
    assert ("apart", "__own_put") in names_in(library, "apart")


@pytest.mark.parametrize("has_debug_file", [True, False])
def test_glibc_has_its_public_names(has_debug_file):
    libc = Path(run("gcc", "-print-file-name=libc.so.6").stdout.strip()).resolve()
    public = ("malloc", "free", "write", "send", "open", "fclose", "lseek", "pthread_spin_unlock")
    starts = {
        name: int(at, 16)
        for at, name in re.findall(r"(?m)^(\w+) [TW] (\w+)@@", run("nm", "-D", libc).stdout)
    }
    Path(f"root{libc}").parent.mkdir(parents=True)
    Path(f"root{libc}").write_bytes(libc.read_bytes())
    flags = () if has_debug_file else ("--symfs", "root")
    found = chains(sample_at(libc, [starts[name] for name in public]), *flags)
    assert tuple(found[starts[name]][0] for name in public) == public


def test_a_static_glibc_has_its_public_names():
    program = workload("spin", "-static")
    for name in ("malloc", "write", "fclose"):
        assert names_in(program, f"^{name}$") == {(name,)}


ADA = """
procedure Shop is
   procedure Helper with Import, Convention => C, External_Name => "my__helper";
   Seed : Integer := 1 with Volatile;
   function Mix (X : Integer) return Integer is (X * 7 mod 1003) with Inline_Always;
   procedure Count (N : Integer) with No_Inline;
   procedure Count (N : Float) with No_Inline;
   procedure Count (N : Integer) is
   begin
      for I in 1 .. N loop Seed := Mix (Seed); end loop;
   end;
   procedure Count (N : Float) is
   begin
      for I in 1 .. Integer (N) loop Seed := Mix (Seed + 1); end loop;
   end;
begin
   Helper; Count (5_000_000 + Seed); Count (5.0e6 + Float (Seed));
end;
"""


@pytest.mark.parametrize("debug", ["-g", "-g0"])
def test_ada_beside_c(debug):
    Path("shop.adb").write_text(ADA)
    build("gcc", "-c", helper_c="void my__helper(void) {}").rename("helper.o")
    run(tool("gnatmake"), "-O2", debug, "shop", "-largs", "helper.o")
    program = Path("shop").absolute()
    assert names_in(program, "helper") == {("my__helper",)}
    found = names_in(program, "shop__count")
    assert len({chain[0] for chain in found}) == 2
    assert all(chain[0].startswith("shop.count ") for chain in found)
    assert {chain[1:] for chain in found} == ({(), ("shop.mix",)} if debug == "-g" else {()})
    recording = record("--", program)
    program.unlink()
    assert any(name.startswith("shop.count") for name in recording.stacks().functions())


def test_c_is_not_taken_for_ada():
    source = "int shopS, shop_E; void shop__count(void) {} void _ada_shop(void) {} int main() {}"
    program = build("gcc", shop_c=source)
    assert names_in(program, "shop") == {("shop__count",), ("_ada_shop",)}


def test_fortran():
    source = """
module shop
contains
  integer function mix(x)
    integer :: x
    mix = mod(x * 7, 1003)
  end function
  integer function twice(x)
    integer :: x
    twice = mix(mix(x) + 1) + 1
  end function
end module
end
"""
    program = build("gfortran", "-O2", "-g", shop_f90=source)
    assert names_in(program, "_MOD_") == {
        ("shop::mix",),
        ("shop::twice",),
        ("shop::twice", "shop::mix"),
    }


@pytest.mark.parametrize(
    ("symbols", "names"),
    [
        (
            ("_D4shop5countFiZv", "_D4shop5countFAyaZv"),
            "shop.count(int)|shop.count(immutable(char)[])",
        ),
        (("camlShop__count_81", "camlShop__count_97"), "Shop.count #1|Shop.count #2"),
        (("camlShop.count_81", "camlShop.entry"), "Shop.count|Shop.entry"),
    ],
)
def test_namesakes_in_d_and_ocaml(symbols, names):
    source = "".join(f'void f{i}() __asm__("{s}"); void f{i}() {{}}' for i, s in enumerate(symbols))
    program = build("gcc", "-shared", shop_c=source)
    assert names_in(program, "hop") == {(name,) for name in names.split("|")}
