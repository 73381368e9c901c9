/* Schemas, and the values of a tracepoint's fields. */
#include "native.h"

#define SCHEMA "ringtap.schema"

static void free_schema(PyObject *handle)
{
	ringtap_schema_free(PyCapsule_GetPointer(handle, SCHEMA));
}

int schema_of(PyObject *handle, void *schema)
{
	return (*(struct ringtap_schema **)schema = PyCapsule_GetPointer(handle, SCHEMA)) != NULL;
}

PyObject *schema_wrap(struct ringtap_schema *schema)
{
	OWNED *handle = PyCapsule_New(schema, SCHEMA, free_schema);
	OWNED *fields = handle ? PyList_New(0) : NULL;
	const struct ringtap_field *field;

	if (!handle)
		ringtap_schema_free(schema);
	for (uint32_t i = 0; fields && (field = ringtap_schema_field(schema, i)); i++)
		if (!append(fields, Py_BuildValue("(NNiINN)", text_or_none(field->name),
						  text_or_none(field->type), (int)field->kind,
						  field->size, PyBool_FromLong(field->is_signed),
						  PyBool_FromLong(field->is_common))))
			return NULL;
	return fields ? PyTuple_Pack(2, handle, fields) : NULL;
}

static PyObject *number_at(const struct ringtap_field *field, const unsigned char *bytes)
{
	const uint64_t number = ringtap_field_number(field, bytes);

	return field->is_signed ? PyLong_FromLongLong((int64_t)number)
				: PyLong_FromUnsignedLongLong(number);
}

PyObject *field_value(const struct ringtap_field *field, struct ringtap_span value)
{
	const Py_ssize_t size = value.end - value.start;

	if (field->kind == RINGTAP_FIELD_NUMBER)
		return number_at(field, value.start);
	if (field->kind == RINGTAP_FIELD_TEXT)
		return sized_text(value.start, (size_t)size);
	if (field->size == 1)
		return PyBytes_FromStringAndSize((const char *)value.start, size);
	OWNED *elements = PyTuple_New(size / field->size);

	for (Py_ssize_t i = 0; elements && i < size / field->size; i++) {
		PyObject *element = number_at(field, value.start + i * field->size);

		if (!element || PyTuple_SetItem(elements, i, element))
			return NULL;
	}
	return Py_XNewRef(elements);
}

static PyObject *decode_fields(PyObject *Py_UNUSED(module), PyObject *arguments)
{
	const struct ringtap_field *field;
	struct ringtap_schema *schema;
	struct ringtap_span bytes;
	PyObject *sample;

	if (!PyArg_ParseTuple(arguments, "O&S", schema_of, &schema, &sample))
		return NULL;
	const char *raw = PyBytes_AsString(sample);
	const Py_ssize_t size = PyBytes_Size(sample);
	OWNED *values = PyList_New(0);

	for (uint32_t i = 0; values && (field = ringtap_schema_field(schema, i)); i++)
		if (!append(values, ringtap_field_find(field, raw, (uint32_t)size, &bytes)
					    ? field_value(field, bytes)
					    : new_none()))
			return NULL;
	return Py_XNewRef(values);
}

static PyObject *tracepoint_schema(PyObject *Py_UNUSED(module), PyObject *arguments)
{
	struct ringtap_schema *schema;
	unsigned long long id;

	if (!PyArg_ParseTuple(arguments, "K", &id) ||
	    failed(WITHOUT_GIL(ringtap_schema_of_tracepoint(id, &schema))))
		return NULL;
	return schema_wrap(schema);
}

PyMethodDef field_functions[] = {
	{ "decode_fields", decode_fields, METH_VARARGS, NULL },
	{ "tracepoint_schema", tracepoint_schema, METH_VARARGS, NULL },
	{ 0 },
};
