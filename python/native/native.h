/*
 * ringtap._native: the calls of libringtap that the Python package needs. _native.pyi describes
 * them. A handle is a capsule, which Python frees with its last reference.
 *
 * Functions need the GIL unless they say otherwise. Those that return a pointer or a bool give NULL
 * or false with an exception set. No format has a "#": compiled with the headers of Python 3.13,
 * that fails in earlier versions.
 */
#pragma once

#include <Python.h>

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include <ringtap/ringtap.h>

/* Declares a variable that owns a reference until the end of its scope. */
#define OWNED __attribute__((cleanup(release_object))) PyObject

static inline void release_object(PyObject **object)
{
	Py_XDECREF(*object);
}

/* Evaluates an expression while other Python threads run. */
#define WITHOUT_GIL(expression)                                                                    \
	({                                                                                         \
		PyThreadState *saved_thread = PyEval_SaveThread();                                 \
		__auto_type outcome = (expression);                                                \
		PyEval_RestoreThread(saved_thread);                                                \
		outcome;                                                                           \
	})

/* Py_RETURN_NONE in the headers of Python 3.12 leaves out the reference that 3.11 needs. */
static inline PyObject *new_none(void)
{
	return Py_NewRef(Py_None);
}

/* convert.c */

/* Calls a function of one of the package's modules. It takes over `arguments`, a tuple or NULL. */
PyObject *call_package(const char *module, const char *function, PyObject *arguments);
/* Raises and frees the error, if there is one. */
bool failed(struct ringtap_error *error);
/* A ringtap_log_fn, for any thread, with or without the GIL. */
void log_message(void *context, enum ringtap_log_level level, const char *message);
/* Bytes that are not UTF-8 become surrogates, as in file names. */
PyObject *sized_text(const void *bytes, size_t size);
/* None for NULL. */
PyObject *text_or_none(const char *text);
/* Takes over `item`, which may be NULL. */
bool append(PyObject *list, PyObject *item);

/* reader.c: one pass over a recording. */

struct reader {
	struct ringtap_recording *recording;
	struct ringtap_source *source;
	struct ringtap_query *query;
	PyObject *frames; /* a dict from the address of a ringtap_frame to its Frame */
};

/* A converter for "O&". */
int reader_of(PyObject *handle, void *reader);
PyObject *reader_frame(struct reader *reader, const struct ringtap_frame *frame);
/*
 * Reads for some tens of milliseconds without the GIL, or until `*is_stopped`, and then runs the
 * signal handlers.
 */
bool reader_take_turn(struct reader *reader, ringtap_visit_fn *visit, void *context,
		      const bool *is_stopped);

/* fields.c */

/* Takes over the schema. Gives its handle and the descriptions of its fields, as a pair. */
PyObject *schema_wrap(struct ringtap_schema *schema);
/* A converter for "O&". */
int schema_of(PyObject *handle, void *schema);
/* An int, a str, bytes, or a tuple of ints. */
PyObject *field_value(const struct ringtap_field *field, struct ringtap_span value);

/* The module's functions, by file. */
extern PyMethodDef reader_functions[], profile_functions[], column_functions[], field_functions[],
	record_functions[], ring_functions[];
