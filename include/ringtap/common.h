/*
 * What every ringtap header shares. These rules hold throughout the API:
 *
 * - A function that can fail returns a struct ringtap_error, or NULL on success.
 * - An options struct starts with its own size and can grow: fill it with RINGTAP_OPTIONS().
 *   A zero field means the default, and so does a NULL pointer to the whole struct.
 * - A struct that the library hands out can grow at its end: never copy one or index an array
 *   of them unless its header says that you may.
 * - A pointer may be NULL only where that is stated. Every _free() and _close() takes NULL.
 * - After an error, a function's results are not to be used. Its handle can still be closed.
 * - One thread at a time may use a handle, together with all that draws on it: a session or a
 *   recording with its samples, recorder and profiles, and those with their tables, trees and
 *   diffs. Other handles share nothing.
 * - The library never prints, exits, installs a signal handler or keeps global state. But
 *   libtraceevent, which parses the formats of tracepoints, has global state, and docs/names.md
 *   says what it and libdw may do when memory runs out.
 */
#ifndef RINGTAP_COMMON_H
#define RINGTAP_COMMON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define RINGTAP_API extern "C" __attribute__((visibility("default")))
#else
#define RINGTAP_API extern __attribute__((visibility("default")))
#endif

#define RINGTAP_CHECK __attribute__((warn_unused_result))

#ifndef __cplusplus
/*
 * Declares an options struct: RINGTAP_OPTIONS(ringtap_session_options, options, .period = 1);
 * In C++, give the fields in the order of their struct.
 */
#define RINGTAP_OPTIONS(type, name, ...)                                                           \
	struct type name = { .size = sizeof(struct type), __VA_ARGS__ }
#else
/* clang-format off */
#define RINGTAP_OPTIONS(type, name, ...)                                                           \
	_Pragma("GCC diagnostic push")                                                             \
	_Pragma("GCC diagnostic ignored \"-Wmissing-field-initializers\"")                         \
	__extension__ struct type name = { .size = sizeof(struct type), __VA_ARGS__ };             \
	_Pragma("GCC diagnostic pop")                                                              \
	static_assert(true, "takes the caller's semicolon")
/* clang-format on */
#endif

/* The version of the library that is running, as "MAJOR.MINOR.PATCH". */
RINGTAP_API const char *ringtap_version(void);

/*
 * Copies text so that it is safe on a terminal and on one line: control characters and bytes
 * that are not UTF-8 become \xNN. Writes at most `size` bytes, never half a character, and always
 * a terminator. Returns the length of the whole result, as snprintf() does.
 */
RINGTAP_API size_t ringtap_printable(char *buffer, size_t size, const char *text);

/*
 * The fewest insertions, deletions, substitutions and swaps of adjacent bytes that turn one text
 * into the other, ignoring case. For suggesting a name in place of a mistyped one. Returns SIZE_MAX
 * if either text is longer than 127 bytes.
 */
RINGTAP_API size_t ringtap_edit_distance(const char *a, const char *b);

#endif
