/* What is known of one Python process. */
#pragma once

#include "binary/exports.h"
#include "runtime/python/python_calls.h"
#include "runtime/python/python_interpreter.h"
#include "runtime/python/python_threads.h"

/* What all processes of one build share. */
struct python_build {
	bool is_ready;
	struct python_interpreter interpreter;
	struct python_lessons lessons;
};

/* One native call of the interpreter, in a sample. */
struct python_call {
	uint32_t index; /* in the walk */
	bool has_locals;
	struct python_anchor anchor;
	size_t first, count; /* its managed frames, in `output` */
};

struct python {
	struct python_layout layout;
	struct python_build *build;
	struct exported runtime; /* _PyRuntime, in the process */
	struct python_codes codes;
	struct python_threads threads;
	struct python_calls known_calls;
	struct python_reader reader;

	/* Of the sample at hand. */
	VECTOR(struct python_call) calls; /* innermost first */
	VECTOR(uint64_t) output;
	struct python_thread *thread;
	uint64_t time;
};
