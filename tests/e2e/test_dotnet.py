""".NET: whole stacks, and the names of code that is precompiled in ReadyToRun images."""

import functools
import json
import os
import re
import shutil
from pathlib import Path

import pytest
from harness import WORKLOADS, new_folder, record, run, tool, tools_folder

pytestmark = pytest.mark.once

SETTINGS = {
    "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1",
    # Otherwise the JIT soon replaces the precompiled code that is busiest.
    "DOTNET_TieredCompilation": "0",
}
FRAME = re.compile(r"^\s+([0-9a-f]+) (.*?)(?:\+0x([0-9a-f]+))? \((/.*\.dll)\)$", re.MULTILINE)


def dotnet():
    fetched = tools_folder() / "dotnet-sdk-10.0/lib/dotnet/dotnet"
    return Path(tool(fetched if fetched.exists() else "dotnet")).resolve()


def framework():
    return max(dotnet().parent.glob("shared/Microsoft.NETCore.App/*"))


@functools.cache
def assembly(name):
    """Compiles tests/workloads/NAME.cs, which takes neither a project file nor the network."""
    root, program = dotnet().parent, new_folder() / f"{name}.dll"
    compiler = max(root.glob("sdk/*/Roslyn/bincore/csc.dll"))
    references = max(root.glob("packs/Microsoft.NETCore.App.Ref/*/ref/net*")).glob("*.dll")
    flags = ("-nologo", "-optimize", f"-out:{program}", *(f"-r:{file}" for file in references))
    run(dotnet(), compiler, *flags, WORKLOADS / f"{name}.cs", env=SETTINGS, timeout=300)
    options = {"framework": {"name": "Microsoft.NETCore.App", "version": framework().name}}
    program.with_suffix(".runtimeconfig.json").write_text(json.dumps({"runtimeOptions": options}))
    return program


def record_program(name, *arguments, host=None, env=None, **options):
    """Records tests/workloads/NAME.cs. Other options are those of record()."""
    command = (host or dotnet(), assembly(name), *arguments)
    return record("--", *command, env=SETTINGS | (env or {}), **options)


@pytest.fixture(scope="module")
def recording():
    work = ("collections", "handler", "entries")
    return record_program("framework", *work, output=new_folder() / "perf.data")


def frames_in_assemblies(recording):
    """Each as its address, its function, its offset in that, and its file."""
    return set(FRAME.findall(recording.read("script", "-F", "ip,sym,symoff,dso").stdout))


def test_names_are_those_that_the_runtime_gives_its_entry_points(recording):
    entries = dict(line.split(" ", 1) for line in recording.result.stdout.splitlines())
    compared = set()
    for address, function, offset, _ in frames_in_assemblies(recording):
        assert ".dll+0x" not in function
        if told := entries.get(f"{int(address, 16) - int(offset or '0', 16):x}"):
            # The runtime leaves out a method's own type arguments.
            assert re.fullmatch(re.escape(told) + r"(\[.*])?", function)
            compared.add(function)
    assert len(compared) > 20
    assert any("`2[System.__Canon,System.Int32]." in function for function in compared)
    assert "System.Random+XoshiroImpl.NextBytes" in compared


def test_overloads_have_rows_of_their_own(recording):
    assert recording.stacks().functions() >= {
        "System.String.Replace(Char, Char)",
        "System.String.Replace(String, String)",
    }


def test_an_exception_handler_counts_as_its_method(recording):
    calls = ("System.Linq.Enumerable.Count[System.Int32]", "[jit]")
    assert recording.stacks().where(lambda stack: stack[-2:] == calls).total() > 20


def test_names_are_stored_and_never_taken_from_another_file():
    shutil.copy(dotnet(), "dotnet")
    Path("host").symlink_to(dotnet().parent / "host")
    copy = Path("shared/Microsoft.NETCore.App", framework().name)
    shutil.copytree(framework(), copy, copy_function=os.symlink)
    library = copy / "System.Text.RegularExpressions.dll"
    for file in (library, copy / "libcoreclr.so", copy / "libhostpolicy.so"):
        file.unlink()
        shutil.copy(framework() / file.name, file)
    made = record_program("framework", "collections", host=Path("dotnet").absolute())
    bare = made.without_footer()

    def names(recording):
        found = frames_in_assemblies(recording)
        return {function for _, function, _, file in found if file.endswith(library.name)}

    before = names(made)
    assert "System.Text.RegularExpressions.Regex.RunSingleMatch" in before
    assert names(bare) == before
    library.write_bytes((framework() / "System.Private.Xml.dll").read_bytes())
    assert names(made) == before
    assert not any(name.startswith("System.") and ".dll" not in name for name in names(bare))
    assert f"{library.name}, which has been replaced" in bare.read("report").stdout


# Its code is followed in memory, so samples that are read after the process has ended are cut.
def test_stacks_are_whole(recording):
    managed = recording.stacks().where(lambda stack: any(f.startswith("System.") for f in stack))
    assert managed.share("[cut]") < 0.05
