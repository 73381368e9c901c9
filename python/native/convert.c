/* The library's errors, messages and texts as Python's. */
#include "native.h"

PyObject *call_package(const char *module, const char *function, PyObject *arguments)
{
	OWNED *taken = arguments;
	OWNED *found = taken ? PyImport_ImportModule(module) : NULL;
	OWNED *callable = found ? PyObject_GetAttrString(found, function) : NULL;

	return callable ? PyObject_CallObject(callable, taken) : NULL;
}

bool failed(struct ringtap_error *error)
{
	if (!error)
		return false;
	OWNED *exception = call_package("ringtap._errors", "from_library",
					Py_BuildValue("(iNNi)", (int)ringtap_error_code(error),
						      text_or_none(ringtap_error_message(error)),
						      text_or_none(ringtap_error_advice(error)),
						      ringtap_error_errno(error)));

	ringtap_error_free(error);
	if (exception)
		PyErr_SetObject((PyObject *)Py_TYPE(exception), exception);
	return true;
}

void log_message(void *context, enum ringtap_log_level level, const char *message)
{
	const PyGILState_STATE state = PyGILState_Ensure();
	PyObject *result = call_package(
		"ringtap._errors", "log",
		Py_BuildValue("(Ni)", text_or_none(message), level == RINGTAP_LOG_WARNING));

	(void)context;
	if (!result)
		PyErr_WriteUnraisable(NULL);
	Py_XDECREF(result);
	PyGILState_Release(state);
}

PyObject *sized_text(const void *bytes, size_t size)
{
	return PyUnicode_DecodeUTF8(bytes, (Py_ssize_t)size, "surrogateescape");
}

PyObject *text_or_none(const char *text)
{
	return text ? sized_text(text, strlen(text)) : new_none();
}

bool append(PyObject *list, PyObject *item)
{
	OWNED *taken = item;

	return taken && !PyList_Append(list, taken);
}
