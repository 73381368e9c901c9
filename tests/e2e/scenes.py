"""Written recordings for the tests of the pages, whose every count is known."""

import functools

import specimens as made
from harness import Recording, new_folder
from synthetic import COMM, PID, USER, Writer

SPACE, SIZE, SECOND = 1 << 24, 16, 10**9


def scene(threads):
    """`threads` has, by name, the number of samples of each stack, which is outermost first.

    A thread's samples are spread evenly over ten seconds.
    """
    writer = Writer()
    names = sorted({name for stacks in threads.values() for it in stacks for name in it.split()})
    addresses = {name: SPACE + SIZE * i + 8 for i, name in enumerate(names, 1)}
    records, samples = [writer.mmap("/none/app", SPACE, SPACE)], []
    for tid, (thread, stacks) in enumerate(threads.items(), PID):
        ids = writer.pack("II", PID, tid)
        records.append(writer.sideband(COMM, ids + thread.encode() + b"\0"))
        for stack, count in stacks.items():
            chain = [addresses[name] for name in reversed(stack.split()) if name != "[cut]"]
            status = made.CUT if stack.startswith("[cut]") else made.WHOLE
            for time in (1 + 10 * SECOND * i // max(count - 1, 1) for i in range(count)):
                sample = made.with_misc(writer.sample(USER, *chain, time=time), status)
                samples.append((time, sample[:16] + ids + sample[24:]))
    records += [sample for _, sample in sorted(samples)]
    stored = made.stored_entry(0, b"/none/app", {name.encode(): (SIZE, SIZE) for name in names})
    path = new_folder() / "scene.data"
    path.write_bytes(made.our_file(writer, b"".join(records), made.footer(stored)))
    return Recording(path)


LADDER = " ".join(f"step{number}" for number in range(80))


@functools.cache
def shop():
    """10,000 samples. Each needle is under a pixel wide, and one lies far below the window."""
    return scene(
        {
            "server": {
                "main parse alloc": 3000,
                "main parse operator*": 1000,
                "main parse needle": 2,
                "main render alloc": 2000,
                "main render operator+": 500,
                f"main {LADDER}": 1497,
                f"main {LADDER} needle": 1,
            },
            "worker": {"serve alloc": 1200, "serve shop::orders::Till<int>::count": 500},
            "logger": {"[cut] flush": 300},
        }
    )


# A query, and how many samples of shop() it matches.
QUERIES = {"operator*": 1000, "[cut]": 300, "WORKER": 1700, "al": 6200, "^(parse|flush)$": 4302}
UNMATCHED = ("operator()", "[lost]", "^$")
