"""Root is not led astray by what other users put in its way, and works for the user behind sudo."""

import grp
import gzip
import json
import os
import re
import shutil
import stat
import struct
import subprocess
from pathlib import Path

import piped
import pytest
from harness import (
    NOBODY,
    WORKLOADS,
    Recording,
    finish,
    hear,
    need_root,
    record,
    ringtap,
    run,
    start,
    tell,
    tool,
    with_mounts,
    workload,
)
from puppets import watching
from test_debug_files import Subject, debuginfod, put
from test_jit import names

STRANGER = NOBODY - 100
SUDO = {"SUDO_UID": str(NOBODY), "SUDO_GID": str(NOBODY), "SUDO_USER": "ada"}
WRITERS = {
    "record": lambda path: ("record", "-o", path, "--", "true"),
    "rotate": lambda path: ("record", "--timestamp-filename", "-o", path, "--", "true"),
    "stat": lambda path: ("stat", "-o", path, "--", "true"),
    "append": lambda path: ("stat", "--append", "-o", path, "--", "true"),
    "export": lambda path: ("export", "-i", "input", "-f", "svg", "-o", path),
    "diff": lambda path: ("diff", "-o", path, "input", "input"),
}


@pytest.fixture(autouse=True)
def as_root():
    need_root()


@pytest.fixture(params=WRITERS)
def write(request):
    """Runs one of the commands that write a file."""
    if request.param in ("export", "diff"):
        record("--", workload("spin"), 5, output="input")
    return lambda path, **options: ringtap(*WRITERS[request.param](path), **options)


def plant(link, target, owner=STRANGER):
    os.symlink(target, link)
    os.lchown(link, owner, owner)


def owner_and_mode(path):
    status = os.stat(path)
    return status.st_uid, status.st_gid, stat.S_IMODE(status.st_mode)


def contents(folder):
    return {path.name: path.read_text() for path in Path(folder).iterdir()}


@pytest.fixture
def precious():
    """A folder of root's, which must end as it began."""
    os.mkdir("precious")
    Path("precious/a.svg").write_text("precious")
    yield Path("precious").absolute()
    assert contents("precious") == {"a.svg": "precious"}


def test_no_link_of_another_user_is_followed(write, precious):
    plant("file.svg", precious / "a.svg")
    plant("nothing.svg", precious / "new")
    plant("device.svg", "/dev/null")
    plant("folder", precious)
    os.symlink("folder/a.svg", "ours.svg")
    for path in ("file.svg", "nothing.svg", "device.svg", "folder/new.svg", "ours.svg"):
        result = write(path, status=None)
        assert result.returncode != 0
        assert f"is a link that belongs to user {STRANGER}" in result.stderr


def test_our_own_links_are_followed(write):
    os.makedirs("far/away")
    os.symlink("far/away/..", "folder")
    os.symlink("away/real.svg", "far/link.svg")
    write("folder/link.svg")
    [file] = Path("far/away").iterdir()
    assert file.name.startswith("real.svg")
    assert file.stat().st_size
    assert Path("far/link.svg").is_symlink()


def test_nothing_goes_into_what_another_user_has_prepared(write, precious):
    os.mkfifo("fifo.svg")
    os.chown("fifo.svg", STRANGER, STRANGER)
    assert "is a FIFO that belongs to user" in write("fifo.svg", status=None).stderr

    os.link(precious / "a.svg", "hard.svg")
    write("hard.svg", status=None)

    Path("theirs.svg").touch()
    os.chown("theirs.svg", STRANGER, STRANGER)
    os.chmod("theirs.svg", 0o666)
    with open("theirs.svg") as held:
        if write("theirs.svg", status=None, umask=0o077).returncode == 0:
            assert {owner_and_mode(path) for path in Path().glob("theirs*")} == {(0, 0, 0o600)}
        assert not held.read()


def test_an_ordinary_user_minds_links_only_in_sticky_folders():
    plant("link", "target")
    record("--", "true", output="link", user=True)
    assert Path("target").stat().st_size
    os.chmod(".", 0o1777)
    result = record("--", "true", output="link", user=True, status=125).result
    assert "is a link that belongs to" in result.stderr


@pytest.mark.parametrize("ours", ["perf.data", "perf.data.old"])
def test_a_file_that_cannot_be_moved_aside_is_refused_before_the_command_runs(ours):
    os.chmod(".", 0o1777)
    for name in ("perf.data", "perf.data.old"):
        Path(name).write_text(name)
    os.chown(ours, NOBODY, NOBODY)
    result = record("--", "touch", "ran", user=True, status=125).result
    assert "cannot keep the earlier" in result.stderr
    assert contents(".") == {"perf.data": "perf.data", "perf.data.old": "perf.data.old"}


def test_a_link_that_is_planted_during_a_recording_changes_nothing(precious):
    os.mkdir("out")
    plant("out/a.svg.old", precious / "a.svg")
    Path("out/a.svg").write_text("earlier")
    flags = ("-o", "out/a.svg", "--switch-output=50ms", "--switch-max-files", 2)
    with watching(*flags, "--", "sh", "-c", "read go; sleep 0.3", stdin=subprocess.PIPE) as process:
        os.rename("out", "moved")
        plant("out", precious)
        tell(process)
        finish(process)
    assert Path("moved/a.svg.old").read_text() == "earlier"
    assert [Recording(path).info()["finished"] for path in Path("moved").glob("*.2*")] == [True] * 2


def test_aux_data_and_control_follow_no_planted_link(precious):
    trace = piped.pack_record(71, struct.pack("QQQIiiI", 8, 0, 0, 0, -1, 0, 0)) + b"8 bytes."
    path = piped.write_pipe(piped.pack_event(piped.SOFTWARE, 0, piped.IP), trace)
    plant("folder", precious)
    plant("aux-0.bin", precious / "a.svg")
    for folder in ("folder", "folder/new/", "."):
        assert "is a link" in ringtap("dump", "-i", path, "--aux-dir", folder, status=1).stderr
    ringtap("dump", "-i", path, "--aux-dir", "aux/", env=SUDO)
    assert owner_and_mode("aux") == (NOBODY, NOBODY, 0o700)
    assert owner_and_mode("aux/aux-0.bin") == (NOBODY, NOBODY, 0o600)

    os.mkfifo("roots")
    plant("fifo", "roots")
    assert "is a link" in ringtap("record", "--control", "fifo:fifo", "true", status=125).stderr


def kernel_work(*flags, **options):
    return record(*flags, "--", "dd", "if=/dev/zero", "of=/dev/null", "count=200000", **options)


def test_the_cache_is_private_and_only_in_our_own_folders(precious):
    os.mkdir("theirs")
    os.chown("theirs", STRANGER, STRANGER)
    plant("link", precious)
    for name in ("theirs", "theirs/cache", "link", "link/cache", "ours"):
        recording = kernel_work(env={"XDG_CACHE_HOME": str(Path(name).absolute())}, umask=0)
    assert recording.stacks().under("vfs_read")
    assert not os.listdir("theirs")
    assert owner_and_mode("ours/ringtap") == (0, 0, 0o700)
    assert {owner_and_mode(path) for path in Path("ours/ringtap").iterdir()} == {(0, 0, 0o600)}


def test_other_programs_caches_are_not_used_through_another_user():
    subject = Subject()
    debug = subject.strip()
    os.mkdir("home")
    home = {"HOME": str(Path("home").absolute())}
    put(debug, f"cache/{subject.by_id}/debug")
    os.symlink("../cache", "home/.debug")
    assert subject.chains(env=home) == subject.whole
    os.lchown("home/.debug", STRANGER, STRANGER)
    assert subject.is_unnamed(env=home)

    os.mkdir("fetched")
    os.chown("fetched", STRANGER, STRANGER)
    with debuginfod({f"/buildid/{subject.id}/debuginfo": debug}) as (variables, asked):
        assert subject.is_unnamed(env=variables)
    assert "another user's folder" in subject.result.stderr
    assert not asked + os.listdir("fetched")


def test_a_jitdump_is_not_reached_through_a_planted_link():
    for folder in ("fair", "planted"):
        os.mkdir(folder)
        steps = (workload("jit"), "load=first", "wait", "run=1,a", "wait")
        with start(*steps, stdin=subprocess.PIPE, cwd=folder) as jit:
            pid = hear(jit)
            flags = ("-o", "perf.data", "-e", "cpu-clock:u", "-k", "mono", "-p", pid)
            command = ("--no-buildid", "--no-bpf-event", "--", "sh", "-c", "echo; read end")
            with start(tool("perf"), "record", *flags, *command, stdin=subprocess.PIPE) as perf:
                assert perf.stdout.readline()
                tell(jit)
                hear(jit)
                tell(perf)
                finish(perf)
        if folder == "planted":
            os.rename(folder, "elsewhere")
            plant(folder, "elsewhere")
        assert names(Recording(Path("perf.data"))) == {"a": {"first" if folder == "fair" else "?"}}


@pytest.mark.parametrize("has_openat2", [True, False])
def test_links_below_a_root_stay_inside_it(has_openat2):
    subject = Subject()
    inside = Path("root" + str(subject.program.parent))
    inside.parent.mkdir(parents=True)
    outside = put(subject.program, "outside/program").parent
    under = () if has_openat2 else (workload("forbid_perf", "-DFORBIDDEN=SYS_openat2"), 38)
    for target in (outside, "../" * 20 + str(outside)):
        inside.unlink(missing_ok=True)
        inside.symlink_to(target)
        assert subject.is_unnamed("--symfs", "root", under=under)
        copy = put(subject.program, f"root{outside}/program")
        assert subject.chains("--symfs", "root", under=under) == subject.whole
        copy.unlink()


def test_a_recording_in_the_shells_file_is_private():
    with open("redirected", "wb") as file:
        os.chmod("redirected", 0o664)
        ringtap("record", "-o", "-", "--", "true", stdout=file)
    assert owner_and_mode("redirected") == (0, 0, 0o600)


def test_exports_hold_no_kernel_address():
    recording = kernel_work()
    script = recording.read("script", "-F", "ip").stdout
    addresses = {int(word, 16) for word in re.findall(r"\bffff[0-9a-f]{12}\b", script)}
    assert len(addresses) > 5
    for kind in ("folded", "svg", "html", "firefox", "pprof"):
        data = recording.read("export", "-f", kind, text=False).stdout
        data = gzip.decompress(data) if kind == "pprof" else data
        assert b"vfs_read" in data
        for address in addresses:
            varint = bytes(address >> shift & 0x7F | 0x80 for shift in range(14, 63, 7))
            for form in (b"%x" % (address >> 12), str(address)[:14].encode(), varint):
                assert form not in data, kind


def test_root_copies_no_closed_file_into_a_report():
    source = Path(shutil.copy(WORKLOADS / "spin.c", "spin.c"))
    run(tool("gcc"), "-O2", "-g", "-I", WORKLOADS, source.absolute(), "-o", "spin")
    for mode, is_copied in ((0o644, True), (0o640, False)):
        source.chmod(mode)
        recording = record("--", "./spin", 30)
        page = recording.read("export", "-f", "html", "--sources").stdout
        assert ("int main(" in page) == is_copied


def test_under_sudo_new_files_are_the_invoking_users(write):
    write("a.svg", env=SUDO, umask=0o077)
    assert {owner_and_mode(path) for path in Path().glob("a.svg*")} == {(NOBODY, NOBODY, 0o600)}
    write("a.svg", env=SUDO)


def test_under_sudo_the_user_can_read_the_recording_and_is_offered_the_command():
    recording = kernel_work(env=SUDO)
    assert "dd runs as root; add --as-user to run it as ada" in recording.result.stderr
    assert Recording(recording.path, user=True).stacks().under("vfs_read")
    for flags in (["-q"], ["--as-user=root"]):
        assert "--as-user" not in record(*flags, "--", "true", env=SUDO).result.stderr
    assert "--as-user" not in record("--", "true").result.stderr
    assert owner_and_mode("perf.data") == (0, 0, 0o600)


@pytest.mark.parametrize("command", [["record"], ["stat"], ["top", "--stdio"]])
@pytest.mark.parametrize(
    "flag", ["--as-user", "--as-user=ada", pytest.param(f"--as-user={NOBODY}", id="number")]
)
def test_the_command_becomes_the_user_for_good(command, flag):
    Path("passwd").write_text(f"ada:x:{NOBODY}:{NOBODY}::/home/ada:/bin/dash\n")
    Path("group").write_text("staff:x:50:bo,ada\nwheel:x:10:bo\nvideo:x:44:ada\n")
    under = with_mounts("mount --bind passwd /etc/passwd; mount --bind group /etc/group")
    script = 'grep -E "^(Uid|Gid|Groups|CapPrm)" /proc/$$/status; echo $HOME $USER $LOGNAME $KEPT'
    line = (*command, flag, "--", "sh", "-c", f"({script}) >seen")
    assert "runs as root" not in ringtap(*line, under=under, env={**SUDO, "KEPT": "1"}).stderr
    ids = f" {NOBODY}" * 4
    assert " ".join(Path("seen").read_text().split()) == (
        f"Uid:{ids} Gid:{ids} Groups: 44 50 {NOBODY} CapPrm: {0:016} /home/ada ada ada 1"
    )


def test_the_group_may_have_a_name():
    group = grp.getgrgid(1)
    result = ringtap("record", f"--as-user={STRANGER}:{group.gr_name}", "--", "id", "-g")
    assert result.stdout == "1\n"


def test_the_users_command_is_recorded_with_roots_reach():
    recording = kernel_work("--as-user", env=SUDO)
    assert recording.stacks().under("vfs_read")
    assert json.loads(recording.read("info", "--json").stdout)["lost"] == 0


@pytest.mark.parametrize(
    ("flags", "user", "cause"),
    [
        ("--as-user", False, "write --as-user=NAME"),
        ("--as-user=no-such-user", False, "there is no user 'no-such-user'"),
        pytest.param(f"--as-user={STRANGER}", False, f"as in {STRANGER}:100", id="no group"),
        ("--as-user=root:no-such-group", False, "give a name from getent group"),
        ("--as-user=root", True, "only root may"),
    ],
)
def test_a_user_who_cannot_be_had_is_refused(flags, user, cause):
    result = ringtap("record", *flags.split(), "--", "touch", "ran", status=125, user=user)
    assert cause in result.stderr
    assert not os.listdir()


def test_a_user_after_a_space_is_not_run_as_the_command():
    result = ringtap("record", "--as-user", "sync", "--", "true", status=125, env=SUDO)
    assert "write --as-user=sync" in result.stderr
