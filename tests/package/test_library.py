"""What the installed libraries export and need, and that their headers suit any strict compiler."""

import re
from pathlib import Path

import pytest
from harness import REPOSITORY, run, tool

STRICT = ("-Wall", "-Wextra", "-Wconversion", "-pedantic", "-Werror")
LANGUAGES = [("gcc", "c", "c11"), ("g++", "c++", "c++17"), ("clang++", "c++", "c++17")]
RING_READER = """
#include <ringtap/ring.h>
int main(void)
{
    struct ringtap_ring *ring;
    struct ringtap_error *error = ringtap_ring_map(-1, 1, RINGTAP_RING_FORWARD, &ring);
    return error ? !ringtap_error_message(error) : (int)ringtap_ring_begin(ring) + 1;
}
"""
OPTIONS_USER = """
#include <ringtap/ringtap.h>
int main(void)
{
    RINGTAP_OPTIONS(ringtap_session_options, options, .self = true, .period = 7);
    return options.size != sizeof(options) || options.period != 7 || options.frequency ||
           !ringtap_version();
}
"""


def defined(*arguments):
    lines = run("nm", "--defined-only", "--extern-only", *arguments).stdout.splitlines()
    return {words[2] for words in map(str.split, lines) if len(words) == 3 and words[1] != "A"}


def needed(path):
    return set(re.findall(r"NEEDED +(lib[a-z]+)", run("objdump", "-p", path).stdout))


def test_the_shared_library_exports_the_api_with_versions_and_nothing_else(libdir, declared):
    exported = defined("-D", libdir / "libringtap.so")
    assert {name.partition("@@RINGTAP_")[0] for name in exported} == declared
    assert all("@@" in name for name in exported)


def test_heavy_libraries_are_not_loaded_at_the_start(prefix, libdir):
    for path in (libdir / "libringtap.so", prefix / "bin/ringtap"):
        loaded = run("ldd", path).stdout
        assert "libc.so" in loaded
        assert not re.search(r"lib(curl|debuginfod|stdc\+\+|ringtap\.so)", loaded)


def test_no_name_in_the_archive_can_clash_with_a_users(libdir, declared):
    names = defined(libdir / "libringtap.a")
    assert {name for name in names if not name.startswith("ringtap__")} - declared == set()
    assert declared <= names
    assert ".gnu.lto" not in run("objdump", "-h", libdir / "libringtap.a").stdout


def test_a_reader_of_rings_needs_only_libc(prefix, libdir):
    Path("reader.c").write_text(RING_READER)
    run("gcc", f"-I{prefix}/include", "reader.c", libdir / "libringtap.a", "-o", "reader")
    run("./reader")
    assert needed("reader") == {"libc"}


@pytest.mark.parametrize(("compiler", "language", "standard"), LANGUAGES)
def test_each_header_compiles_alone(prefix, libdir, compiler, language, standard):
    command = (tool(compiler), f"-std={standard}", *STRICT, f"-I{prefix}/include", "-x", language)
    sources = []
    for header in prefix.glob("include/ringtap/*.h"):
        sources.append(Path(header.stem))
        sources[-1].write_text(f"#include <ringtap/{header.name}>\n")
    run(*command, "-fsyntax-only", *sources)
    run(*command, "-", f"-L{libdir}", "-lringtap", "-o", "user", feed=OPTIONS_USER)
    run("./user", env={"LD_LIBRARY_PATH": str(libdir)})


@pytest.mark.parametrize("linking", [(), ("-static",)])
def test_libperfs_api_is_installed_out_of_upstreams_way(prefix, libdir, pkg_config, linking):
    source = "#include <perf/cpumap.h>\n"
    source += 'int main(void) { return perf_cpu_map__nr(perf_cpu_map__new("0,2-3")); }'
    flags = pkg_config("--cflags", "--libs", "ringtap-libperf")
    run("gcc", "-xc", "-", *flags, *linking, "-o", "user", feed=source)
    run("./user", status=3, env={"LD_LIBRARY_PATH": str(libdir)})
    assert not [*prefix.glob("include/perf"), *libdir.rglob("libperf*")]


def test_no_installed_text_names_a_place_on_this_machine(prefix, build):
    places = ("-e", f"{build}/", "-e", prefix.parent)
    assert run("grep", "-rIlF", *places, prefix, status=1).stdout == ""


@pytest.mark.parametrize(
    ("path", "complaint"), [("src/ring/bad.c", "later layer"), ("cli/bad.c", "private")]
)
def test_the_layer_check_can_fail(path, complaint):
    Path(path).parent.mkdir(parents=True)
    Path(path).write_text('#include "symbol/symbolizer.h"\n')
    assert complaint in run("awk", "-f", REPOSITORY / "scripts/layers.awk", path, status=1).stdout


def test_the_librarys_messages_name_its_options_and_no_flag_of_the_command(prefix):
    def texts(folder):
        code = "".join(path.read_text() for path in (REPOSITORY / folder).rglob("*.c"))
        return "\n".join(re.findall(r'"(?:[^"\\\n]|\\.)*"', code))

    flags = set()
    for command in ("record", "report", "export"):
        flags |= set(re.findall(r"--[a-z-]+", run(prefix / "bin/ringtap", command, "-h").stdout))
    options = set(re.findall(r"`(\w+)`", texts("src")))
    headers = "".join(path.read_text() for path in prefix.glob("include/ringtap/*.h"))

    assert "--off-cpu" in flags
    assert not flags & set(re.findall(r"--[a-z-]+", texts("src")))
    assert not re.findall(r"\b(?:with|out|lower|raise|either|or|use) -[a-zA-Z]\b", texts("src"))
    assert options == set(re.findall(r"`(\w+)`", texts("cli/terminal")))
    assert options <= set(re.findall(r"(\w+);", headers))


def test_no_files_use_one_another_in_a_circle(build):
    run(REPOSITORY / "scripts/circles.py", build)


def test_a_circle_of_files_would_be_found():
    objects = Path("CMakeFiles/ringtap_objects.dir/src/base")
    objects.mkdir(parents=True)
    for own, other in (("map", "arena"), ("arena", "map")):
        code = f"int {other}(void); int {own}(void) {{ return {other}(); }}"
        run("gcc", "-xc", "-c", "-", "-o", objects / f"{own}.c.o", feed=code)
    assert "src/base/map.c" in run(REPOSITORY / "scripts/circles.py", ".", status=1).stdout
