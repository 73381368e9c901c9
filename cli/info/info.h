/* What the two forms of `info` share. The recording has been read to its end. */
#pragma once

#include "reading/reading.h"

/*
 * A one-line explanation of why stacks are cut that way, or NULL for a cause from a later version.
 */
const char *info_explain_cut(const char *cause);
/* Nanoseconds from the first sample to the last. */
static inline uint64_t info_duration(const struct ringtap_recording_facts *info)
{
	return info->last_time > info->first_time ? info->last_time - info->first_time : 0;
}

/* Prints the file, and the machine and command that made it. This needs only the header. */
void info_print_machine(const struct reading *reading);
/* Prints one object to stdout, or prints an error and returns false. */
bool info_print_json(const struct reading *reading);
