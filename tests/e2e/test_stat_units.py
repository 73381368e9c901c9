"""`ringtap stat` on events to which sysfs gives a scale and a unit, or that it calls a level.

The PMU is made up: its events are the tracepoint of getppid(), whose counts are known.
"""

import json
import os
import re
from pathlib import Path

import pytest
from harness import binary, need_hardware, preloading, run, tool, wait_until, with_tracefs, workload

DEVICES = Path("sys/bus/event_source/devices")
EVENTS = {
    "energy.scale": "2.5e-1",
    "energy.unit": "Joules",
    "lines.scale": "64",
    "lines.unit": "Bytes",
    "level.scale": "2",
    "level.snapshot": "1",
}


def write(files):
    for name, text in files.items():
        (DEVICES / name).parent.mkdir(parents=True, exist_ok=True)
        (DEVICES / name).write_text(f"{text}\n")


@pytest.fixture
def meter():
    path = "/sys/kernel/tracing/events/syscalls/sys_enter_getppid/id"
    code = f"event={int(run('cat', path, under=with_tracefs()).stdout):#x}"
    events = EVENTS | dict.fromkeys(("energy", "lines", "level", "plain"), code)
    write({f"meter/events/{name}": text for name, text in events.items()})
    write({"meter/type": 2, "meter/format/event": "config:0-63"})
    Path("sys/devices").symlink_to("/sys/devices")


def stat(*arguments, program=None, env=None, **options):
    env = {"SYSFS_PATH": str(Path("sys").absolute()), **(env or {})}
    return run(program or binary(), "stat", *arguments, env=env, **options).stderr


def storm():
    return workload("storm"), 1, 1001


def rows(text):
    return [line.split(",") for line in text.splitlines()]


@pytest.mark.usefixtures("meter")
@pytest.mark.parametrize("runs", [1, 2])
def test_every_layout_has_amounts_and_units(runs):
    command = (f"-r{runs}", "-e", "meter/energy/,lines,meter/plain/,energy/name=mine/", *storm())
    expected = [("250.25", "Joules"), ("64064", "Bytes"), ("1001", ""), ("250.25", "Joules")]
    assert [(row[0], row[1]) for row in rows(stat("-x,", *command))] == expected
    table = re.findall(r"^ *([\d.]+) (.{6}) (?:meter|lines|mine)", stat(*command), re.MULTILINE)
    assert [(amount, unit.strip()) for amount, unit in table] == expected
    objects = map(json.loads, stat("-j", *command).splitlines())
    assert [(float(each["counter-value"]), each["unit"]) for each in objects] == [
        (float(amount), unit) for amount, unit in expected
    ]


@pytest.mark.usefixtures("meter")
@pytest.mark.parametrize("flags", [(), ("-x,",), ("-j",), ("-I", 100000)])
def test_amounts_and_columns_are_those_of_perf(flags):
    def lines(program):
        events = "meter/energy/,meter/lines/,meter/plain/"
        text = stat(*flags, "-e", events, *storm(), program=program, under=with_tracefs())
        # Times differ, and so does all that follows an event's name.
        return re.findall(r"^.*(?:meter/\w+/|events)", re.sub(r"\d\.\d{9}", "", text), re.MULTILINE)

    assert len(lines(binary())) >= 3
    # With -I, perf prints nothing if the command ends before perf has begun to wait.
    assert lines(binary()) == wait_until(lambda: lines(tool("perf-6.12")))


@pytest.mark.usefixtures("meter")
def test_intervals_of_amounts_add_up_and_a_level_stands():
    script = "; sleep 0.05; ".join([" ".join(map(str, storm()))] * 2)
    lines = rows(stat("-x,", "-I10", "-e", "{plain,energy,level}", "sh", "-c", script))
    plain, energy, level = (
        [float(row[1]) for row in lines if row[3] == name and row[1] != "<not counted>"]
        for name in ("plain", "energy", "level")
    )
    assert sum(plain) >= 2002
    assert sum(energy) == sum(plain) / 4
    assert level == sorted(level)
    assert level[-1] == 2 * sum(plain)


@pytest.mark.usefixtures("meter")
def test_a_rate_is_of_the_amount():
    clock, energy = map(json.loads, stat("-j", "-e", "task-clock,energy", *storm()).splitlines())
    rate = float(energy["metric-value"]) * 1000 ** "/KMG".index(energy["metric-unit"][0])
    assert rate == pytest.approx(250.25 / float(clock["counter-value"]) * 1000, rel=0.001)


def test_an_amount_is_made_up_for_missed_time_and_a_level_is_not():
    """See workloads/shared_pmu.c: this event counts 3000 in half of the time."""
    events = {"amount": "config=1", "amount.scale": 0.5, "level": "config=1", "level.snapshot": 1}
    write({"meter/type": 0} | {f"meter/events/{name}": text for name, text in events.items()})
    text = stat("-x,", "-e", "amount,level,instructions", "true", env=preloading("shared_pmu"))
    assert [row[0] for row in rows(text)] == ["3000.00", "3000", "6000"]


@pytest.mark.usefixtures("meter")
def test_a_unit_stays_text():
    write({"meter/events/energy.unit": '"\x1b[2J'})
    assert json.loads(stat("-j", "-e", "energy", "true"))["unit"] == '"\\x1b[2J'
    assert '"\\x1b[2J energy' in stat("-e", "energy", "true")


@pytest.mark.usefixtures("meter")
@pytest.mark.parametrize("scale", ["", "0", "-1", "nan", "inf", "1,5", "2 Joules"])
def test_a_bad_scale_gets_a_cause_and_a_cure(scale):
    write({"meter/events/energy.scale": scale})
    cause, cure = stat("-e", "energy", "true", status=125).splitlines()
    assert "energy.scale holds no scale" in cause
    assert "plain count" in cure


@pytest.mark.parametrize("lesser", [0, 1])
def test_an_event_that_one_kind_of_core_lacks_is_not_supported(lesser):
    """See workloads/shared_pmu.c."""
    need_hardware(os.cpu_count() > 1, "a second CPU")
    write({"cpu_core/type": 4, "cpu_core/cpus": 0, "cpu_atom/type": 10, "cpu_atom/cpus": 1})
    env = preloading("shared_pmu", LESSER_CPU=lesser)
    text = stat("-x,", "-e", "branches,instructions", "true", env=env)
    branches, instructions = (row[0] for row in rows(text))
    assert branches == "<not supported>"
    assert int(instructions) > 0
