"""The vendors' names of events, from libpfm4's tables for Intel's processors, on made-up PMUs."""

from pathlib import Path

import pytest
from harness import need_x86, preloading, record, ringtap, with_mounts, workload

MISSES = "mem_load_retired.l1_miss"
DEVICES = "sys/bus/event_source/devices"


def add_pmu(name, number):
    Path(DEVICES, name).mkdir(parents=True)
    Path(DEVICES, name, "type").write_text(f"{number}\n")


@pytest.fixture
def skylake():
    """For `env`. See workloads/raw_pmu.c."""
    need_x86()
    add_pmu("cpu", 4)
    sysfs = Path("sys").absolute()
    return preloading("raw_pmu", RAW_CONFIG=0x8D1, LIBPFM_FORCE_PMU="skl", SYSFS_PATH=sysfs)


def values_and_names(result):
    return [tuple(line.split(",")[0:3:2]) for line in result.stderr.splitlines()]


def test_stat_counts_a_name_by_its_code(skylake):
    events = f"{MISSES},mem_load_retired.l1_hit"
    misses, hits = values_and_names(ringtap("stat", "-x,", "-e", events, "true", env=skylake))
    assert int(misses[0]) > 0
    assert hits == ("<not supported>", "mem_load_retired.l1_hit")


def test_a_unit_mask_is_not_taken_for_a_modifier(skylake):
    haswell = skylake | {"LIBPFM_FORCE_PMU": "hsw", "RAW_CONFIG": "0x2f1"}
    result = ringtap("stat", "-x,", "-e", "L2_LINES_IN:S,L2_LINES_IN:S:u", "true", env=haswell)
    assert [value.isdigit() for value, _ in values_and_names(result)] == [True, True]


def test_record_samples_it_with_stacks(skylake):
    recording = record("-e", f"{MISSES}:u", "--", workload("spin"), 50, env=skylake)
    assert recording.info()["events"][0]["name"] == f"{MISSES}:u"
    assert recording.stacks().under("main", "spin")


def test_top_samples_it(skylake):
    assert "spin" in ringtap("top", "-e", MISSES, "--", workload("spin"), 50, env=skylake).stdout


def test_what_is_listed_is_taken(skylake):
    lines = ringtap("list", "vendor", env=skylake).stdout.splitlines()[1:]
    names = [line.split()[0] for line in lines]
    assert MISSES in names
    result = ringtap("stat", "-x,", "-e", ",".join(names), "true", env=skylake)
    assert [name.removesuffix(":u") for _, name in values_and_names(result)] == names


def test_nothing_is_listed_without_a_pmu(skylake):
    Path(DEVICES, "cpu", "type").unlink()
    assert "no such event" in ringtap("list", "vendor", env=skylake, status=1).stderr


def test_a_name_outside_the_core_goes_to_its_pmu(skylake):
    """libpfm4 reads the real sysfs. The made-up PMU has the type of raw events."""
    Path(DEVICES, "cpu", "type").unlink()
    add_pmu("uncore_imc_0", 4)
    env = skylake | {"LIBPFM_FORCE_PMU": "snbep_unc_imc0", "RAW_CONFIG": "0x304"}
    command = ("stat", "-x,", "-e", "unc_m_cas_count.rd", "true")
    under = with_mounts(f"mount --bind {DEVICES} /{DEVICES}")
    assert int(values_and_names(ringtap(*command, env=env, under=under))[0][0]) > 0
    under = with_mounts(f"mount -t tmpfs - /{DEVICES}")
    assert "has no PMU for" in ringtap(*command, env=env, under=under, status=125).stderr


def test_without_the_library_its_names_say_so(skylake):
    env = skylake | {"NO_LIBPFM": "1"}
    assert "install libpfm4" in ringtap("stat", "-e", MISSES, "true", env=env, status=125).stderr
    assert "install libpfm4" in ringtap("list", "vendor", env=env, status=1).stderr
    assert "libpfm4" not in ringtap("list", "clock", env=env).stderr


@pytest.mark.parametrize(("event", "is_loaded"), [("cycles,cs:u,user_time", False), (MISSES, True)])
def test_the_library_is_loaded_only_for_its_names(skylake, event, is_loaded):
    command = ("stat", "-e", event, "sh", "-c", "cat /proc/$PPID/maps")
    assert ("libpfm" in ringtap(*command, env=skylake).stdout) == is_loaded
