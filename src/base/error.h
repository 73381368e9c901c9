/* Errors and log messages. The functions that make an error never return NULL. */
#pragma once

#include <ringtap/error.h>

#include "base/base.h"

#define ERROR_MAKER __attribute__((returns_nonnull, warn_unused_result))

ERROR_MAKER PRINTF_LIKE(2) struct ringtap_error *error_new(enum ringtap_error_kind code,
							   const char *format, ...);
/*
 * Appends ": " and the text of the errno `number`, and derives the error's code from it. If a
 * resource ran out, it also sets the advice.
 */
ERROR_MAKER PRINTF_LIKE(2) struct ringtap_error *error_system(int number, const char *format, ...);
ERROR_MAKER struct ringtap_error *error_no_memory(void);
/* Sets the error's advice, and returns the error. */
ERROR_MAKER PRINTF_LIKE(2) struct ringtap_error *error_advise(struct ringtap_error *error,
							      const char *format, ...);

/* Returns the first of two errors, either of which may be NULL, and frees the other. */
MUST_CHECK struct ringtap_error *error_first(struct ringtap_error *first,
					     struct ringtap_error *second);

/* The log callback. All zeros is valid, and logs nothing. */
struct log {
	ringtap_log_fn *write;
	void *context;
};

PRINTF_LIKE(2) void log_warning(const struct log *log, const char *format, ...);
PRINTF_LIKE(2) void log_notice(const struct log *log, const char *format, ...);
