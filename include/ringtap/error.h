/* Errors as values, and the callback through which the library says things that are not errors. */
#ifndef RINGTAP_ERROR_H
#define RINGTAP_ERROR_H

#include <ringtap/common.h>

struct ringtap_error;

enum ringtap_error_kind {
	RINGTAP_ERROR_SYSTEM = 1,  /* a system call failed */
	RINGTAP_ERROR_NO_MEMORY,   /* an allocation failed */
	RINGTAP_ERROR_INVALID,	   /* the caller asked for something that makes no sense */
	RINGTAP_ERROR_PERMISSION,  /* the system, or a rule of ringtap/file.h, forbids it */
	RINGTAP_ERROR_NOT_FOUND,   /* no such file, command, process or event */
	RINGTAP_ERROR_UNSUPPORTED, /* this kernel, machine or build cannot do it */
	RINGTAP_ERROR_FORMAT,	   /* the input is damaged, or is something else */
	RINGTAP_ERROR_BUSY,	   /* a recorder is writing that file */
};

RINGTAP_API enum ringtap_error_kind ringtap_error_code(const struct ringtap_error *error);
/* The errno behind the error, or 0. */
RINGTAP_API int ringtap_error_errno(const struct ringtap_error *error);
/* One line on what failed. It can quote names from outside: see ringtap_printable(). */
RINGTAP_API const char *ringtap_error_message(const struct ringtap_error *error);
/* One line on what to do about it, or NULL. It names a field of the options in backquotes. */
RINGTAP_API const char *ringtap_error_advice(const struct ringtap_error *error);
/* The caller frees every error that it is given. NULL is allowed. */
RINGTAP_API void ringtap_error_free(struct ringtap_error *error);

enum ringtap_log_level {
	RINGTAP_LOG_WARNING, /* the result is incomplete */
	RINGTAP_LOG_NOTICE,  /* the library did something other than what was expected */
};

/* Gets one line, valid during the call, on the thread that called into the library. */
typedef void ringtap_log_fn(void *context, enum ringtap_log_level level, const char *message);

#endif
