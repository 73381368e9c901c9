/* Descriptors and their rings, for ringtap.perf. */
#include "native.h"

#include <ringtap/descriptor.h>

#define RING "ringtap.ring"

static PyObject *tracepoint_id(PyObject *Py_UNUSED(module), PyObject *arguments)
{
	const char *system, *name;
	uint64_t id;

	if (!PyArg_ParseTuple(arguments, "ss", &system, &name) ||
	    failed(WITHOUT_GIL(ringtap_tracepoint_id(system, name, &id))))
		return NULL;
	return PyLong_FromUnsignedLongLong(id);
}

static PyObject *open_descriptor(PyObject *Py_UNUSED(module), PyObject *arguments)
{
	struct perf_event_attr attr = { 0 };
	PyObject *bytes;
	int tid, cpu, fd;

	if (!PyArg_ParseTuple(arguments, "Sii", &bytes, &tid, &cpu))
		return NULL;
	const size_t size = (size_t)PyBytes_Size(bytes);

	memcpy(&attr, PyBytes_AsString(bytes), size < sizeof(attr) ? size : sizeof(attr));
	attr.size = sizeof(attr);
	if (failed(WITHOUT_GIL(ringtap_descriptor_open(&attr, tid, cpu, &fd))))
		return NULL;
	return PyLong_FromLong(fd);
}

static void free_ring(PyObject *handle)
{
	ringtap_ring_free(PyCapsule_GetPointer(handle, RING));
}

static PyObject *map_ring(PyObject *Py_UNUSED(module), PyObject *arguments)
{
	struct ringtap_ring *ring;
	Py_ssize_t pages;
	int fd;

	if (!PyArg_ParseTuple(arguments, "in", &fd, &pages) ||
	    failed(WITHOUT_GIL(ringtap_ring_map(fd, (size_t)pages, RINGTAP_RING_FORWARD, &ring))))
		return NULL;
	PyObject *handle = PyCapsule_New(ring, RING, free_ring);

	if (!handle)
		ringtap_ring_free(ring);
	return handle;
}

static int copy_records(void *records, struct ringtap_span span)
{
	for (const struct perf_event_header *record; (record = ringtap_span_next(&span));)
		if (!append(records, PyBytes_FromStringAndSize((const char *)record, record->size)))
			return 1;
	return 0;
}

static PyObject *drain_ring(PyObject *Py_UNUSED(module), PyObject *handle)
{
	struct ringtap_ring *ring = PyCapsule_GetPointer(handle, RING);
	OWNED *records = ring ? PyList_New(0) : NULL;

	return records && !ringtap_ring_push(ring, copy_records, records) ? Py_NewRef(records)
									  : NULL;
}

PyMethodDef ring_functions[] = {
	{ "tracepoint_id", tracepoint_id, METH_VARARGS, NULL },
	{ "open_descriptor", open_descriptor, METH_VARARGS, NULL },
	{ "map_ring", map_ring, METH_VARARGS, NULL },
	{ "drain_ring", drain_ring, METH_O, NULL },
	{ 0 },
};
