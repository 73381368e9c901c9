/*
 * Text that a program has moved: deciding when to look for copied code, and telling of what is
 * found as mappings of its file. All zeros is ready for use.
 */
#pragma once

#include "process/copied_code.h"
#include "process/process_table.h"

/* Memory that has taken the place of a file's code, and may yet be filled with it. */
struct vacancy {
	struct sideband mapping; /* without its name */
	uint64_t next_look;
	int looks_left;
};

struct moved_text {
	VECTOR(struct vacancy) vacancies;
	code_copies copies;
	/* The process that is being described from /proc, if `copies` holds all of its own. */
	int32_t surveyed;
};

/*
 * Passes a record on. The parts of a mapping that hold a file's code become mappings of that file.
 * `tell` applies them to the table. This and the next return false if it did, or memory ran out.
 */
MUST_CHECK bool moved_text_pass(struct moved_text *moved, const struct process_table *table,
				const struct sideband *sideband, sideband_fn *tell, void *context);
/* Tells of code that has been copied into a vacancy since, as of `time`. */
MUST_CHECK bool moved_text_look_again(struct moved_text *moved, const struct process_table *table,
				      uint64_t time, sideband_fn *tell, void *context);
void moved_text_release(struct moved_text *moved);
