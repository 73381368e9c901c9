/* What is made from a profile: tables and exports. */
#include "native.h"

struct gathering {
	struct ringtap_profile *profile;
	struct ringtap_error *error;
	bool is_stopped;
};

static void release_gathering(struct gathering *gathering)
{
	ringtap_profile_free(gathering->profile);
	ringtap_error_free(gathering->error);
}

static void release_table(struct ringtap_table **table)
{
	ringtap_table_free(*table);
}

static bool add_sample(void *context, const struct ringtap_record *record)
{
	struct gathering *gathering = context;

	if (record->sample)
		gathering->error = ringtap_profile_add(gathering->profile, record->sample);
	gathering->is_stopped = gathering->error;
	return !gathering->is_stopped;
}

static bool gather(struct gathering *gathering, struct reader *reader, bool keeps_times)
{
	if (failed(ringtap_profile_new(&gathering->profile)))
		return false;
	if (keeps_times)
		ringtap_profile_keep_times(gathering->profile);
	while (!gathering->is_stopped && ringtap_source_wait(reader->source))
		if (!reader_take_turn(reader, add_sample, gathering, &gathering->is_stopped))
			return false;
	struct ringtap_error *error = gathering->error;

	gathering->error = NULL;
	return !failed(error);
}

static PyObject *cost_of(struct ringtap_cost cost)
{
	return Py_BuildValue("(KK)", (unsigned long long)cost.samples,
			     (unsigned long long)cost.weight);
}

static PyObject *row_of(struct reader *reader, const struct ringtap_row *row, uint32_t keys)
{
	const uint32_t of_frames = RINGTAP_KEY_BINARY | RINGTAP_KEY_FUNCTION | RINGTAP_KEY_LINE;

	return Py_BuildValue("(NNNiiiN)", cost_of(row->self), cost_of(row->total),
			     text_or_none(keys & RINGTAP_KEY_COMM ? row->comm : NULL), row->pid,
			     row->tid, row->cpu,
			     keys & of_frames ? reader_frame(reader, row->frame) : new_none());
}

static PyObject *table_of(struct reader *reader, struct ringtap_profile *profile, uint32_t index,
			  uint32_t keys)
{
	__attribute__((cleanup(release_table))) struct ringtap_table *table = NULL;
	const struct ringtap_row *row;

	if (failed(WITHOUT_GIL(ringtap_query_table(reader->query, profile, index, &table))))
		return NULL;
	const struct ringtap_subject *subject = ringtap_query_subject(reader->query, index);
	OWNED *rows = PyList_New(0);

	for (size_t i = 0; rows && (row = ringtap_table_row(table, i)); i++)
		if (!append(rows, row_of(reader, row, keys)))
			return NULL;
	return rows ? Py_BuildValue("(NNNNO)", text_or_none(subject->name),
				    text_or_none(subject->measure->name),
				    text_or_none(subject->measure->unit),
				    cost_of(ringtap_table_cost(table)), rows)
		    : NULL;
}

static PyObject *read_tables(PyObject *Py_UNUSED(module), PyObject *arguments)
{
	__attribute__((cleanup(release_gathering))) struct gathering gathering = { 0 };
	struct reader *reader;
	uint64_t changed;
	unsigned keys;
	int all_frames;

	if (!PyArg_ParseTuple(arguments, "O&Ip", reader_of, &reader, &keys, &all_frames) ||
	    !gather(&gathering, reader, false) ||
	    (!all_frames && failed(WITHOUT_GIL(ringtap_query_keep_own_frames(
				    reader->query, gathering.profile, &changed)))))
		return NULL;
	ringtap_query_set_keys(reader->query, keys);
	OWNED *tables = PyList_New(0);

	for (uint32_t i = 0; tables && ringtap_query_subject(reader->query, i); i++)
		if (!append(tables, table_of(reader, gathering.profile, i, keys)))
			return NULL;
	return Py_XNewRef(tables);
}

static PyObject *export(PyObject *Py_UNUSED(module), PyObject *arguments)
{
	__attribute__((cleanup(release_gathering))) struct gathering gathering = { 0 };
	RINGTAP_OPTIONS(ringtap_export_options, options, .gzip = false);
	struct reader *reader;
	const char *path;
	int format, gzip;

	if (!PyArg_ParseTuple(arguments, "O&yipz", reader_of, &reader, &path, &format, &gzip,
			      &options.title) ||
	    !gather(&gathering, reader,
		    format == RINGTAP_EXPORT_HTML || format == RINGTAP_EXPORT_FIREFOX))
		return NULL;
	const struct ringtap_subject *subject = ringtap_query_subject(reader->query, 0);

	options.format = (enum ringtap_export_format)format;
	options.gzip = gzip;
	options.event = subject ? subject->event : 0;
	options.recording = reader->recording;
	options.duration = ringtap_recording_info(reader->recording)->elapsed;
	if (failed(WITHOUT_GIL(ringtap_profile_export_file(gathering.profile, &options, path))))
		return NULL;
	return new_none();
}

PyMethodDef profile_functions[] = {
	{ "read_tables", read_tables, METH_VARARGS, NULL },
	{ "export", export, METH_VARARGS, NULL },
	{ 0 },
};
