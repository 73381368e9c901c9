"""Records a block of itself with the Python package, and prints the package's path and a stack."""

import collections
import time

import ringtap


def work() -> None:
    end = time.thread_time() + 0.4
    while time.thread_time() < end:
        sum(range(1000))


with ringtap.record(frequency=1000) as recording:
    work()
stacks = collections.Counter(
    " ".join(frame.function for frame in reversed(sample.stack) if frame.kind == "interpreted")
    for sample in recording.samples(ringtap.Query(focus="^work$", ignore="[unread frames]"))
)
print(ringtap.__file__)
print(stacks.most_common(1)[0][0])
