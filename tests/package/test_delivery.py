"""The main job, done outside the checkout by the .deb's command and by the static binary."""

import re
import shutil
from xml.etree import ElementTree

import pytest
from harness import REPOSITORY, WORKLOADS, need_root, new_folder, run, workload


@pytest.fixture(scope="module")
def deb(build):
    folder = new_folder()
    run("cpack", "--config", build / "CPackConfig.cmake", "-B", folder, timeout=300)
    (package,) = folder.glob("*.deb")
    return package


@pytest.fixture(scope="module")
def unpacked(deb):
    run("dpkg-deb", "--raw-extract", deb, deb.parent / "root")
    return deb.parent / "root"


@pytest.fixture
def static(build, folder):
    return shutil.copy(build / "ringtap-static", folder)


def do_the_main_job(ringtap):
    program = workload("spin")
    run(ringtap, "record", "-z", "--", program, "200")
    assert "main" in run(ringtap, "report").stdout
    assert re.search(r"^spin;_start;.*;main\b.* \d+$", run(ringtap, "export").stdout, re.M)
    run(ringtap, "export", "-o", "flame.svg")
    assert ElementTree.parse("flame.svg").getroot().tag.endswith("svg")


def test_the_debs_command_does_the_main_job(unpacked):
    do_the_main_job(unpacked / "usr/bin/ringtap")


def test_the_debs_python_package_works_and_is_removed_whole(unpacked):
    packages = unpacked / "usr/lib/python3/dist-packages"
    env = {"PYTHONPATH": str(packages), "PYTHONDONTWRITEBYTECODE": ""}
    output = run("/usr/bin/python3", WORKLOADS / "profiles_itself.py", env=env).stdout
    assert output == f"{packages}/ringtap/__init__.py\n<module> work\n"
    assert (packages / "ringtap/py.typed").exists()
    assert list(packages.rglob("*.pyc"))
    run(unpacked / "DEBIAN/prerm", "remove", env={"DPKG_ROOT": str(unpacked)})
    assert not list(packages.rglob("*.pyc"))


def test_the_readme_names_the_glibc_that_the_deb_requires(deb):
    version = re.search(r"libc6 \(>= ([\d.]+)\)", run("dpkg-deb", "--field", deb).stdout)[1]
    assert f"require glibc {version}." in (REPOSITORY / "README.md").read_text()


def test_the_deb_depends_on_the_package_of_each_library_that_it_needs(deb, unpacked):
    depends = run("dpkg-deb", "--field", deb, "Depends").stdout
    programs = [unpacked / "usr/bin/ringtap", *unpacked.rglob("*.so")]
    needed = set(re.findall(r"NEEDED +(lib(?!ringtap)\S+)", run("objdump", "-p", *programs).stdout))
    owners = run("dpkg-query", "--search", *(f"*/lib/*-linux-gnu/{name}" for name in needed)).stdout
    packages = {line.split(":")[0] for line in owners.splitlines()}
    assert "libdw1" in packages
    assert packages == {entry.split()[0] for entry in depends.split(",")}


def test_the_deb_is_laid_out_as_debian_expects(unpacked):
    for path in (
        "man/man1/ringtap-record.1.gz",
        "bash-completion/completions/ringtap",
        "zsh/vendor-completions/_ringtap",
        "doc/ringtap/copyright",
    ):
        assert (unpacked / "usr/share" / path).is_file()
    assert "ldconfig" in (unpacked / "DEBIAN/postinst").read_text()


def test_the_static_binary_does_the_main_job(static):
    do_the_main_job(static)


def test_the_static_binary_runs_in_an_empty_root(static, folder):
    need_root()
    run(static, "record", "--", workload("spin"), "200")
    assert "main" in run("chroot", folder, "/ringtap-static", "report").stdout


def test_the_static_binary_looks_users_up_in_the_password_file(static):
    result = run(static, "record", "-u", "no such user", status=125)
    assert "there is no user 'no such user'" in result.stderr
