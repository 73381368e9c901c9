/* The threads of a Python process, and their latest readings. */
#pragma once

#include "runtime/locals.h"
#include "runtime/python/python_reading.h"

struct python_thread {
	uint64_t state; /* the address of its PyThreadState */
	page_list pages;
	python_frames latest, earlier;
	uint64_t latest_at, earlier_at;
};

/* All zeros is none. */
struct python_threads {
	struct map by_state; /* the states that the interpreters list -> their thread, once it is
				met */
	struct map listed;
	uint64_t listed_at;
};

/*
 * The thread whose state is among the locals of the interpreter, or NULL. Threads' ids would not
 * do: old versions do not note them, and a container has its own.
 */
struct python_thread *python_thread_of(struct python_threads *threads,
				       const struct python_codes *codes, uint64_t runtime,
				       const struct locals *locals);
void python_threads_release(struct python_threads *threads);
