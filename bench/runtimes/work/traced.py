"""traced.py FUNCTION SCRIPT [ARGUMENT...]: prints, as JSON, every call made under a function."""

import gc
import inspect
import json
import runpy
import sys
from types import CodeType, FrameType

RESUMABLE = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
Function = tuple[str, str]


def identify(code: CodeType) -> Function:
    return code.co_filename, code.co_qualname


class Tracer:
    def __init__(self, work: Function) -> None:
        self.work = work
        self.working = False
        self.collecting: FrameType | None = None
        self.pairs: set[tuple[Function, Function]] = set()
        self.names: set[tuple[Function, str]] = set()
        self.finalisers: set[Function] = set()
        self.generators: set[tuple[Function, int]] = set()

    def on_event(self, frame: FrameType, event: str, _argument: object) -> None:
        """Each resumption of a generator is a call too, by whatever resumes it."""
        if event not in ("call", "return"):
            return
        code, caller = frame.f_code, frame.f_back
        function = identify(code)
        if function == self.work:
            self.working = event == "call"
        elif self.working and event == "call" and caller:
            self.pairs.add((identify(caller.f_code), function))
            self.names.add((function, code.co_name))
            if caller is self.collecting:
                self.finalisers.add(function)
            if code.co_flags & RESUMABLE:
                self.generators.add((function, code.co_firstlineno))

    def on_collection(self, phase: str, _details: dict[str, int]) -> None:
        self.collecting = sys._getframe().f_back if phase == "start" else None


tracer = Tracer((sys.argv[2], sys.argv[1]))
sys.argv = sys.argv[2:]
gc.callbacks.append(tracer.on_collection)
sys.setprofile(tracer.on_event)
runpy.run_path(sys.argv[0], run_name="__main__")
sys.setprofile(None)
found = (tracer.pairs, tracer.names, tracer.finalisers, tracer.generators)
json.dump(found, sys.stdout, default=list)
