/*
 * Files from the debuginfod servers that $DEBUGINFOD_URLS names. Their client library is slow to
 * load, so that waits for the first request. Requests of several threads take turns.
 */
#pragma once

#include "base/build_id.h"
#include "base/error.h"

enum debuginfod_file {
	DEBUGINFOD_EXECUTABLE,
	DEBUGINFOD_DEBUG_FILE
};

struct debuginfod;

/* NULL if memory ran out. */
struct debuginfod *debuginfod_new(const struct log *log);
void debuginfod_free(struct debuginfod *servers);
/*
 * A descriptor of what a server says is that file, or -1. `servers` may be NULL. After one request
 * has taken too long, no other is made.
 */
int debuginfod_fetch(struct debuginfod *servers, enum debuginfod_file file,
		     const struct build_id *id);
/* While it is held, the warning that the servers were given up waits. `servers` may be NULL. */
void debuginfod_hold_warning(struct debuginfod *servers, bool holds);
