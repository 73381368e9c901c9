"""known_answers.py WAY [ARGUMENT]: Python whose profile is known. Each way is a function below."""

import marshal
import math
import os
import random
import sys
import threading
import time


def repeat(seconds, *steps):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        for _ in range(ROUNDS):
            for step in steps:
                step()


def spin(steps):
    total = 0
    for step in range(steps):
        total += step & 3


def heavy():
    # Not one longer loop: its larger numbers would cost more to make.
    spin(UNIT)
    spin(UNIT)
    spin(UNIT)


def light():
    spin(UNIT)


def x():
    for _ in range(UNIT):
        pass


def y():
    for _ in range(UNIT):
        pass


def a():
    x()
    math.factorial(NUMBER)


def b():
    y()
    TEXT.upper()


def pass_on(function, *arguments):
    return function(*arguments)


def by_way_of_a():
    pass_on(x)
    pass_on(math.factorial, NUMBER)


def by_way_of_b():
    pass_on(y)
    pass_on(TEXT.upper)


def load_a():
    exec(marshal.loads(CODES["x"]), {})


def load_b():
    exec(marshal.loads(CODES["y"]), {})


def descend(depth):
    return descend(depth - 1) if depth else repeat(1, light)


class Shop:
    def __init__(self):
        spin(20 * UNIT)

    @property
    def stock(self):
        return sum(self.shelves())

    def shelves(self):
        for shelf in range(20):
            spin(UNIT)
            yield shelf

    async def deliver(self):
        for _ in range(5):
            spin(4 * UNIT)
            await sys.modules["asyncio"].sleep(0)

    async def order(self):
        await self.deliver()


def größe(item):
    spin(UNIT)
    return item


def shares():
    """The steps vary, so that the calls cannot fall in step with the samples."""
    mean, chance = UNIT, random.Random(1)

    def vary():
        global UNIT
        UNIT = int(mean * (0.5 + chance.random()))

    repeat(1.5, vary, heavy, light)


def pairs():
    repeat(1, a, b)


def helpers():
    repeat(1, by_way_of_a, by_way_of_b)


def reloads():
    code = compile("for _ in range(8000): pass", "made.py", "exec")
    CODES.update({name: marshal.dumps(code.replace(co_name=name)) for name in "xy"})
    # Strict turns could fall in step with the recorder's readings.
    repeat(2, lambda: random.choice((load_a, load_b))())


def recursion():
    sys.setrecursionlimit(2000)
    descend(1000)


def kinds():
    import asyncio

    def step():
        asyncio.run(Shop().order())
        sorted(range(Shop().stock // 10), key=größe)

    repeat(0.8, step)


def threads():
    workers = [threading.Thread(target=repeat, args=(0.005, light)) for _ in range(200)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()


def forks():
    for work in (a, b):
        if not os.fork():
            repeat(0.3, work)
            os._exit(0)
    os.wait()
    os.wait()


def brief():
    repeat(0.05, heavy)


def successor():
    """A short-lived function is freed, and another of its size takes its memory."""
    for seconds in (0.004, 0.05):
        exec(compile("repeat(seconds, int)", f"{seconds}.py", "exec"))


def rivals():
    workers = [threading.Thread(target=repeat, args=(0.2, work)) for work in (heavy, light)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()


def callbacks():
    import numpy

    def step():
        numpy.frompyfunc(größe, 1, 1)(numpy.arange(50))

    repeat(0.6, step)


def endless():
    print("ready", flush=True)
    repeat(1000, heavy)


UNIT = int(sys.argv[2]) if len(sys.argv) > 2 else 500
ROUNDS = max(1, 5000 // UNIT) if sys.argv[1] in ("shares", "pairs") else 1
NUMBER, TEXT = 150, "ä" * 2000
CODES = {}
globals()[sys.argv[1]]()
