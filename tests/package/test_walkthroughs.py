"""Runs the ```sh blocks of the README, the first profile and the recipes, and checks the results.

They install and call sudo, so they run in a mount namespace whose changes to /usr/local, /etc and
the checkout land in the test's folder. All but the README's run as an ordinary user.
"""

import json
import os
import re
import shlex
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
from harness import NOBODY, REPOSITORY, WORKLOADS, run, start, wait_until, with_mounts, workload
from pushing import decode, serve

# What cannot run here: the suite that we are in, a cgroup of the machine's, and a service.
LEFT_OUT = re.compile(r"^scripts/test| -G |ringtap-push|push\.conf")
SHORTER = {
    "--duration 30s": "--duration 1s",
    "--switch-output=60s": "--switch-output=300ms --duration 1s",
    "ringtap top": "ringtap top --iterations 1",
    "sleep 60": "until test -s perf.data; do sleep 0.1; done; sleep 1",
    "20 64 400": "20 64 100",
    "20 64 200": "20 64 25",
}
SUDOERS = f"""Defaults !fqdn, !syslog, !pam_acct_mgmt, secure_path="/usr/local/bin:/usr/bin:/sbin"
root, #{NOBODY} ALL=(ALL) NOPASSWD: ALL"""
ACCOUNT = f"visitor:x:{NOBODY}:{NOBODY}::/:/bin/sh"  # sudo serves only users that it can look up.
END = "-- end of a command --"


def commands(page, heading=None):
    text = (REPOSITORY / page).read_text()
    if heading:
        text = text.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    lines = "".join(re.findall(r"^```sh\n(.*?)^```$", text, re.M | re.S)).splitlines()
    return [re.sub(r" +# .*", "", line) for line in lines if not LEFT_OUT.search(line)]


def overlay(path, layer):
    """The shell command after which all changes to `path` land in `layer`."""
    work = layer.with_suffix(".work")
    layer.mkdir(parents=True)
    work.mkdir()
    options = f"lowerdir={path},upperdir={layer},workdir={work}"
    return shlex.join(["mount", "-t", "overlay", "overlay", "-o", options, str(path)])


class Transcript(list):
    """Pairs of a command and all that it printed."""

    def of(self, words):
        """The output of the last command that has these words."""
        return [output for command, output in self if words in command][-1]


def follow(lines, *setup, user=(), preamble="", changes=SHORTER, status=0):
    """Gives the lines to one shell, which ends at the first that fails."""
    script = f"exec 2>&1\n{preamble}\n"
    for line in lines:
        for long, short in changes.items():
            line = line.replace(long, short)
        assert not re.search(r" -[aC] |:4040", line), "this would reach beyond the test"
        script += f"{{ {line}\n}} || exit\necho '{END}'\n"
    layers = Path("layers").absolute()
    mounts = [overlay(path, layers / path[1:]) for path in ("/usr/local", "/etc", "/var/cache")]
    mounts += ["mount -t tmpfs - /run", f"echo {shlex.quote(SUDOERS)} >/etc/sudoers"]
    mounts += [f"getent passwd {NOBODY} >/dev/null || echo {ACCOUNT} >>/etc/passwd", *setup]
    env = {"PATH": f"/usr/local/bin:{os.environ['PATH']}", "no_proxy": "*"}
    under = (*with_mounts("\n".join(mounts)), *user)
    result = run("bash", "-c", script, under=under, env=env, status=None, timeout=600)
    assert result.returncode == status, result.stdout + result.stderr
    return Transcript(zip(lines, result.stdout.split(f"{END}\n"), strict=False))


@pytest.fixture
def as_user(prefix, folder):
    """follow(), for an ordinary user who has sudo and has installed ringtap."""
    install = f"cp {prefix}/bin/ringtap /usr/local/bin"
    user = ("setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups")
    user += ("env", "-u", "XDG_CACHE_HOME", f"HOME={folder}")
    return lambda lines, **options: follow(lines, install, user=user, **options)


@pytest.fixture
def recipe(as_user):
    return lambda name, **options: as_user(commands("docs/recipes.md", name), **options)


@pytest.fixture
def server():
    with start(workload("spin"), 600_000, user=True) as process:
        yield process


def make_job(path, *command):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(f"#!/bin/sh\nexec {shlex.join(map(str, command))}\n")
    Path(path).chmod(0o755)


def total(report, function):
    """The function's total share, in percent, from a report's table."""
    return float(re.search(rf"^ *\S+% .* (\S+)% .* {function}$", report, re.M)[1])


def is_svg(path):
    return ElementTree.parse(path).getroot().tag.endswith("svg")


def test_the_readme(folder):
    checkout, installed = folder / "layers/checkout", folder / "layers/usr/local"
    enter = (overlay(REPOSITORY, checkout), f"cd {shlex.quote(str(REPOSITORY))}")
    said = follow(commands("README.md"), *enter)

    assert total(said.of("scripts/demo"), "heavy") > total(said.of("scripts/demo"), "light") > 0
    assert is_svg(checkout / "flame.svg")
    for path in ("bin/ringtap", "lib/libringtap.so.0", "share/man/man1/ringtap.1"):
        assert (installed / path).exists()
    assert len(list(checkout.glob("build/ringtap_*.deb"))) == 1
    assert total(said.of("ringtap report"), "heavy") > total(said.of("ringtap report"), "light")
    assert "deep.c:" in said.of("ringtap annotate")
    assert (checkout / "profile.html").read_text().lower().startswith("<!doctype html>")
    assert re.search(r"^Stacks +[\d.]+% whole", said.of("ringtap info"), re.M)
    assert re.search(r" work \(self_profile\)\n.* main \(", said.of("build/self_profile"))


def test_the_demo_records_through_sudo_where_only_root_may_profile(as_user, prefix):
    """The setting only reads as Debian's default, and the build is a stand-in."""
    shutil.copytree(REPOSITORY / "scripts", "scripts")
    make_job("scripts/build", "true")
    Path("build").symlink_to(prefix / "bin")
    Path("paranoid").write_text("3\n")
    pretend = "sudo mount --bind paranoid /proc/sys/kernel/perf_event_paranoid"
    demo = f"scripts/demo sh -c 'echo I am $(id -u); {workload('spin')} 100'"
    said = as_user([pretend, demo]).of("scripts/demo")

    assert "through sudo" in said
    assert f"I am {NOBODY}\n" in said
    assert total(said, "spin +spin") > 0
    assert Path("perf.data").stat().st_uid == NOBODY


def test_the_first_profile(as_user):
    shutil.copytree(WORKLOADS, "tests/workloads")
    said = as_user(commands("docs/first-profile.md"), preamble="mkdir build")

    report = dict(said)["ringtap report"]
    assert total(report, "descend") > 90
    assert total(report, "heavy") > total(report, "light") > 0
    assert re.search(r"\bheavy\n.*\bdescend\b", said.of("-g callee"))
    assert re.search(r" deep\.c:\d+$", said.of("-s srcline"), re.M)
    assert Path("profile.html").stat().st_uid == NOBODY
    assert re.search(r"% +faster +heavy$", said.of("ringtap diff"), re.M)


def test_each_recipe_has_a_test():
    for name in re.findall(r"^## (.*)", (REPOSITORY / "docs/recipes.md").read_text(), re.M):
        assert "test_" + name.lower().replace(" ", "_") in globals()


def test_a_server(recipe, server, prefix):
    said = recipe("A server", preamble=f"pid={server.pid}")

    assert re.search(r"% +spin +spin$", said.of("ringtap top"), re.M)
    assert re.search(r"^100\.00% .* spin$", said.of("-s comm"), re.M)
    assert Path("profile.html").stat().st_uid == NOBODY
    files = list(Path().glob("perf.data.2*"))
    assert 2 <= len(files) <= 10
    for path in files:
        info = run(prefix / "bin/ringtap", "info", "--json", "-i", path).stdout
        assert json.loads(info)["finished"]
    assert server.poll() is None


def test_a_container(recipe):
    """The container is a mount namespace that alone has the program, and docker is a stand-in."""
    Path("image").mkdir()
    inside = with_mounts(f"mount -t tmpfs - image; cp {workload('spin')} image/web")
    with start("image/web", 600_000, under=inside) as web:
        wait_until(lambda: Path(f"/proc/{web.pid}/comm").read_text() == "web\n")
        said = recipe("A container", preamble=f"docker() {{ echo {web.pid}; }}")
    assert total(said.of("ringtap report"), "web +spin") > 90


def test_waiting_time(recipe):
    make_job("job", workload("waits"), 3)
    said = dict(recipe("Waiting time"))

    assert all(total(said["ringtap report"], name) > 0 for name in ("work", "doze", "queue_up"))
    assert all(total(said["ringtap report --view waiting"], f) > 0 for f in ("doze", "queue_up"))


def test_a_flight_recorder(recipe, server):
    said = recipe("A flight recorder", preamble=f"pid={server.pid}")

    assert len(list(Path().glob("perf.data.2*"))) == 2
    assert total(said.of("ringtap report"), "spin +spin") > 90
    assert "reaches back only" not in "".join(output for _, output in said)


@pytest.mark.parametrize(("before", "after", "status"), [(400, 100, 0), (100, 400, 1)])
def test_a_ci_gate(recipe, before, after, status):
    make_job("before/job", workload("spin"), before)
    make_job("after/job", workload("spin"), after)
    said = recipe("A CI gate", status=status)

    assert ("spin has grown by" in said.of("ringtap diff")) == bool(status)
    assert is_svg("change.svg")


def test_a_fleet(recipe):
    make_job("job", workload("spin"), 500)
    with serve() as pyroscope:
        recipe("A fleet", changes={"http://localhost:4040": pyroscope.url})

    assert pyroscope.posts[0].query["name"] == "job{}"
    assert decode(*pyroscope.posts).stacks.under("main", "spin")
