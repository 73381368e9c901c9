/*
 * From locations to frames. Each location is named once, when it is first asked for, and a binary
 * is opened only then. One thread uses a symbolizer, and frames live as long as it does.
 */
#pragma once

#include <ringtap/recording.h>

#include "symbol/locations.h"
#include "symbol/stored_frames.h"
#include "symbol/table.h"

struct names;
struct symbolizer;

/* Innermost first: functions that were inlined come before the one that holds them. */
struct frames {
	const struct ringtap_frame *items;
	uint32_t count;
};

/* The table outlives the symbolizer. Returns NULL if memory ran out. */
struct symbolizer *symbolizer_new(const struct process_table *processes, const struct log *log);
void symbolizer_free(struct symbolizer *symbolizer);

/* What to take from DWARF, before any frame is asked for. At first it is nothing. */
void symbolizer_use_dwarf(struct symbolizer *symbolizer, bool inlines, bool lines);
/* See ringtap_recording_nameless(). */
const struct ringtap_nameless_binary *symbolizer_nameless(const struct symbolizer *symbolizer,
							  uint32_t index);

/* Names that came with a recording, and that go before any others. It is a stored_names_fn. */
bool symbolizer_adopt_names(void *context, struct binary *binary, struct symbol_table *table);
/* Where the frames that came with it belong. They too go before any others. */
struct stored_frames *symbolizer_stored_frames(struct symbolizer *symbolizer);

struct locations *symbolizer_locations(struct symbolizer *symbolizer);
/* At least one frame, or none if memory ran out. Equal names are the same pointer. */
struct frames symbolizer_frames(struct symbolizer *symbolizer, uint32_t location);
/*
 * The first has other threads begin to read the binaries of the locations so far. The second names
 * every location, on every core. Both return false if memory ran out.
 */
MUST_CHECK bool symbolizer_foresee(struct symbolizer *symbolizer);
MUST_CHECK bool symbolizer_name_all(struct symbolizer *symbolizer);
/*
 * As symbolizer_frames(), with each function labelled so that no other one in its binary reads the
 * same. That takes knowing them all, so this names every location.
 */
struct frames symbolizer_labelled_frames(struct symbolizer *symbolizer, uint32_t location);
/* Whether inlined frames can be had in the binary of a location that has been named. */
bool symbolizer_has_inlines(struct symbolizer *symbolizer, uint32_t location);
/*
 * Replaces a location with one that has only the frames which `keeps` accepts, or with NO_LOCATION
 * if there are none. The first location stays as it is. Returns false if memory ran out.
 */
MUST_CHECK bool symbolizer_narrow(struct symbolizer *symbolizer, uint32_t *location,
				  bool (*keeps)(void *context, const struct ringtap_frame *frame),
				  void *context);

/* The rest is about any place in a binary, sampled or not. NULL or false means lack of memory. */

/* What this machine knows of the binary, ready for that place. It lasts until the next call. */
const struct names *symbolizer_names(struct symbolizer *symbolizer, struct binary *binary,
				     uint64_t place);
/* The name of the symbol there, which is interned. `bounds` has no size if none is known. */
const char *symbolizer_function_at(struct symbolizer *symbolizer, const struct location *location,
				   struct function *bounds);
/* As names_find_data(), in a location's binary. The name is demangled and interned. */
MUST_CHECK bool symbolizer_name_data(struct symbolizer *symbolizer, const struct location *location,
				     uint64_t address, const char **name);
/* As sources_find(), with inlined calls and lines whatever frames are given. */
MUST_CHECK bool symbolizer_find_sources(struct symbolizer *symbolizer, struct binary *binary,
					uint64_t place, struct source_frames *frames);
