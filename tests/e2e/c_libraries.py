"""What must hold of tests/workloads/everyday.c, on any C library and architecture."""

WAYS = ("printing", "sorting", "allocating", "signalling", "calling_the_kernel")


def assert_few_are_cut(recording):
    """A hole in a stack is filled when the first sample that it cuts is read.

    A busy machine delays that.
    """
    counts = recording.info()["stacks"]
    samples, holes = counts["whole"] + counts["joined"], counts["cut_causes"]["unreadable"]
    assert holes < 0.25 * samples
    assert counts["cut"] - holes <= 0.01 * samples + 3, recording.stacks().under("[cut]")


def assert_everyday_is_whole(recording, *roots):
    """`roots` are known names of outermost frames. Some C libraries are stripped."""
    stacks = recording.stacks()
    ours = stacks.where(lambda stack: {*WAYS, "for_ever", "compare", "handler"} & {*stack})
    whole = ours.where(lambda stack: stack[1] != "[cut]")
    assert_few_are_cut(recording)
    assert len({stack[1] for stack in whole}) == 2
    assert {stack[1] for stack in whole} >= set(roots or ["_start"])
    for way in WAYS:
        assert whole.under(way) == whole.under("all_ways", way) != {}, way
    assert whole.under("compare") == whole.under("compare").under("sorting") != {}
    assert whole.under("handler") == whole.under("handler").under("signalling") != {}
    assert whole.under("for_ever") == whole.under("main", "for_ever") != {}
