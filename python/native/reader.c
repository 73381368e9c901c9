/* A reader: an open recording, its query, and what both say of themselves. */
#include "native.h"

#define READER "ringtap.reader"

enum {
	READS_PER_TURN = 64 /* of a few thousand records each */
};

static void close_reader(PyObject *handle)
{
	struct reader *reader = PyCapsule_GetPointer(handle, READER);

	Py_XDECREF(reader->frames);
	ringtap_query_free(reader->query);
	ringtap_recording_close(reader->recording);
	free(reader);
}

int reader_of(PyObject *handle, void *reader)
{
	return (*(struct reader **)reader = PyCapsule_GetPointer(handle, READER)) != NULL;
}

static PyObject *open_reader(PyObject *Py_UNUSED(module), PyObject *arguments)
{
	RINGTAP_OPTIONS(ringtap_recording_options, options, .log = log_message);
	const char *path;
	int has_inlines, has_lines;

	if (!PyArg_ParseTuple(arguments, "yppz", &path, &has_inlines, &has_lines, &options.symfs))
		return NULL;
	options.no_inline = !has_inlines;
	options.source_lines = has_lines;
	struct reader *reader = calloc(1, sizeof(*reader));

	if (!reader)
		return PyErr_NoMemory();
	OWNED *handle = PyCapsule_New(reader, READER, close_reader);

	if (!handle) {
		free(reader);
		return NULL;
	}
	if (!(reader->frames = PyDict_New()) || failed(ringtap_query_new(&reader->query)) ||
	    failed(WITHOUT_GIL(ringtap_recording_open(path, &options, &reader->recording))))
		return NULL;
	reader->source = ringtap_recording_source(reader->recording);
	return Py_NewRef(handle);
}

static struct ringtap_error *read_awhile(struct reader *reader, ringtap_visit_fn *visit,
					 void *context, const bool *is_stopped)
{
	struct ringtap_error *error = NULL;

	for (int i = 0; i < READS_PER_TURN && !error && !*is_stopped; i++)
		error = ringtap_query_read(reader->query, reader->source, RINGTAP_REACH_SETTLED,
					   visit, context);
	return error;
}

bool reader_take_turn(struct reader *reader, ringtap_visit_fn *visit, void *context,
		      const bool *is_stopped)
{
	return !failed(WITHOUT_GIL(read_awhile(reader, visit, context, is_stopped))) &&
	       !PyErr_CheckSignals();
}

PyObject *reader_frame(struct reader *reader, const struct ringtap_frame *frame)
{
	OWNED *key = PyLong_FromVoidPtr((void *)frame);
	PyObject *known = key ? PyDict_GetItem(reader->frames, key) : NULL;

	if (known || !key)
		return Py_XNewRef(known);
	OWNED *made = call_package(
		"ringtap._model", "frame_from_library",
		Py_BuildValue("(NNNNNIKi)", text_or_none(frame->identity->name),
			      text_or_none(frame->function), text_or_none(frame->binary),
			      text_or_none(frame->path), text_or_none(frame->file), frame->line,
			      (unsigned long long)frame->offset, (int)frame->kind));

	return made && !PyDict_SetItem(reader->frames, key, made) ? Py_NewRef(made) : NULL;
}

static PyObject *add_name(PyObject *Py_UNUSED(module), PyObject *arguments)
{
	struct reader *reader;
	const char *name;
	int clause;

	if (!PyArg_ParseTuple(arguments, "O&iy", reader_of, &reader, &clause, &name) ||
	    failed(ringtap_query_add_name(reader->query, (enum ringtap_clause)clause, name)))
		return NULL;
	return new_none();
}

static PyObject *add_range(PyObject *Py_UNUSED(module), PyObject *arguments)
{
	struct reader *reader;
	unsigned long long least, most;
	int clause;

	if (!PyArg_ParseTuple(arguments, "O&iKK", reader_of, &reader, &clause, &least, &most) ||
	    failed(ringtap_query_add_range(reader->query, (enum ringtap_clause)clause, least,
					   most)))
		return NULL;
	return new_none();
}

static PyObject *set_measure(PyObject *Py_UNUSED(module), PyObject *arguments)
{
	struct reader *reader;
	const char *field;
	int time, kind;

	if (!PyArg_ParseTuple(arguments, "O&iiz", reader_of, &reader, &time, &kind, &field) ||
	    (field && failed(ringtap_query_set_field(reader->query, field))))
		return NULL;
	RINGTAP_OPTIONS(ringtap_interval_options, intervals,
			.kind = (enum ringtap_interval_kind)kind);

	if (kind && failed(ringtap_query_set_intervals(reader->query, &intervals)))
		return NULL;
	ringtap_query_set_time(reader->query, (enum ringtap_measure_kind)time);
	return new_none();
}

static PyObject *miss(PyObject *Py_UNUSED(module), PyObject *arguments)
{
	struct reader *reader;
	int clause;

	if (!PyArg_ParseTuple(arguments, "O&i", reader_of, &reader, &clause))
		return NULL;
	const struct ringtap_miss *found =
		ringtap_query_miss(reader->query, (enum ringtap_clause)clause);

	if (!found)
		return new_none();
	OWNED *examples = PyList_New(0);

	for (const char *const *example = found->examples; examples && *example; example++)
		if (!append(examples, text_or_none(*example)))
			return NULL;
	return Py_XNewRef(examples);
}

static PyObject *describe_event(PyObject *Py_UNUSED(module), PyObject *arguments)
{
	struct ringtap_schema *schema;
	struct reader *reader;
	unsigned index;

	if (!PyArg_ParseTuple(arguments, "O&I", reader_of, &reader, &index))
		return NULL;
	const struct ringtap_event *event = ringtap_source_event(reader->source, index);

	if (!event)
		return new_none();
	if (failed(WITHOUT_GIL(ringtap_schema_of_event(reader->source, index, &schema))))
		return NULL;
	return Py_BuildValue("(NN)", text_or_none(event->name), schema_wrap(schema));
}

static PyObject *list_warnings(const struct ringtap_recording *recording)
{
	OWNED *warnings = PyList_New(0);
	const struct ringtap_warning *warning;

	for (uint32_t i = 0; warnings && (warning = ringtap_recording_warning(recording, i)); i++)
		if (!append(warnings, Py_BuildValue("(ssN)", warning->kind, warning->label,
						    text_or_none(warning->text))))
			return NULL;
	return Py_XNewRef(warnings);
}

static PyObject *describe(PyObject *Py_UNUSED(module), PyObject *handle)
{
	struct reader *reader;

	if (!reader_of(handle, &reader))
		return NULL;
	const struct ringtap_recording_facts *facts = ringtap_recording_info(reader->recording);
	const struct ringtap_health *health = ringtap_recording_health(reader->recording);
	const struct {
		const char *name;
		uint64_t value;
	} numbers[] = {
		{ "first_time", facts->first_time },
		{ "last_time", facts->last_time },
		{ "elapsed", facts->elapsed },
		{ "samples", health->samples },
		{ "lost", health->lost },
		{ "dropped", health->dropped },
		{ "whole", health->whole },
		{ "joined", health->joined },
		{ "cut", health->cut },
	};
	OWNED *info = Py_BuildValue(
		"{sNsNsNsNsNsN}", "writer", text_or_none(facts->writer), "command_line",
		text_or_none(facts->command_line), "hostname", text_or_none(facts->hostname),
		"kernel", text_or_none(facts->kernel), "architecture",
		text_or_none(facts->architecture), "finished", PyBool_FromLong(facts->finished));

	for (size_t i = 0; info && i < sizeof(numbers) / sizeof(numbers[0]); i++) {
		OWNED *value = PyLong_FromUnsignedLongLong(numbers[i].value);

		if (!value || PyDict_SetItemString(info, numbers[i].name, value))
			return NULL;
	}
	return info ? Py_BuildValue("(ON)", info, list_warnings(reader->recording)) : NULL;
}

static bool pass_over(void *context, const struct ringtap_record *record)
{
	(void)context;
	(void)record;
	return true;
}

static PyObject *skip_to_end(PyObject *Py_UNUSED(module), PyObject *handle)
{
	struct reader *reader;

	if (!reader_of(handle, &reader))
		return NULL;
	while (ringtap_source_wait(reader->source))
		if (!reader_take_turn(reader, pass_over, NULL, &(bool){ false }))
			return NULL;
	return new_none();
}

PyMethodDef reader_functions[] = {
	{ "open_reader", open_reader, METH_VARARGS, NULL },
	{ "add_name", add_name, METH_VARARGS, NULL },
	{ "add_range", add_range, METH_VARARGS, NULL },
	{ "set_measure", set_measure, METH_VARARGS, NULL },
	{ "miss", miss, METH_VARARGS, NULL },
	{ "describe_event", describe_event, METH_VARARGS, NULL },
	{ "describe", describe, METH_O, NULL },
	{ "skip_to_end", skip_to_end, METH_O, NULL },
	{ 0 },
};
