"""Reading what trace, sched, lock and kvm print as JSON, and what must hold on any machine."""

import json
from collections import Counter

MILLISECOND = 1_000_000
TURNS = 20  # Of tests/workloads/wakers.c.


def lines_of(output):
    return [json.loads(line) for line in output.splitlines()]


def by_name(rows):
    return {row["name"]: row for row in rows}


def functions(holder):
    """The functions of a stack, outermost first."""
    return [frame["function"] for frame in reversed(holder.get("stack", []))]


def assert_mixed_calls_are_counted(summary, access="access"):
    """Of `system_calls mixed`."""
    calls = by_name(summary["calls"])
    assert summary["lost"] == 0
    assert (calls["getppid"]["count"], calls["getppid"]["whole"]) == (2000, 2000)
    assert calls[access]["errors"]["ENOTDIR"] == 7
    assert (calls["tgkill"]["count"], calls["rt_sigreturn"]["whole"]) == (7, 7)
    assert (calls["execve"]["whole"], calls["execve"]["no_start"]) == (3, 1)
    assert (calls["exit_group"]["count"], calls["exit_group"]["no_end"]) == (0, 4)
    assert [row["count"] for row in summary["threads"] if row["name"] == "getppid"] == [1000] * 2


def assert_descriptors_have_their_paths(calls):
    """Of the writes of `system_calls descriptors`."""
    seen = Counter(
        (call["arguments"][0].lstrip("0123456789"), call["arguments"][2]) for call in calls
    )
    assert seen == {("<kept>", "1"): 3, ("<./brief>", "2"): 2, ("", "3"): 2}


def assert_gate_is_contended(summary):
    """Of `wakers mutex`."""
    (gate,) = (row for row in summary["locks"] if row["name"].startswith("gate (0x"))
    assert (gate["type"], gate["count"], gate["whole"]) == ("mutex", TURNS, TURNS)
    assert gate["min"] >= 5 * MILLISECOND
    (stack,) = gate["stacks"]
    assert (stack["comm"], stack["count"], stack["cut"]) == ("sleeper", TURNS, False)
    assert functions(stack)[2:4] == ["sleep_often", "want"]
