/* What is known of one Python process. */
#pragma once

#include "binary/exports.h"
#include "runtime/heap/heap_state.h"
#include "runtime/python/python_layout.h"

/* What all processes of one build share. */
struct python_build {
	struct heap_build heap;
	/* Before 3.11: how often each local has held the code object that a reading had. */
	uint32_t agreements[LOCAL_LIMIT];
};

struct python {
	struct heap heap;
	struct python_layout layout;
	struct exported runtime; /* _PyRuntime, in the process */
	uint64_t code_type;	 /* the address of PyCode_Type */
	struct map states;	 /* of the threads that the interpreters list */
	uint64_t listed_at;
	struct snapshot first, second;
};
