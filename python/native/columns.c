/*
 * Samples as columns. Each column is a bytearray, which grows under the GIL and is filled without
 * it. A cell is a number, or the number of a label.
 */
#include "native.h"

#include "labels.h"

enum {
	TURN_ROWS = 1 << 18
};

enum content {
	CONTENT_MEMBER, /* of struct ringtap_sample, as it is */
	CONTENT_NUMBER_FIELD,
	/* The rest have labels. */
	CONTENT_OTHER_FIELD,
	CONTENT_COMM,
	CONTENT_FUNCTION,
	CONTENT_BINARY,
	CONTENT_STACK,
	CONTENT_RAW,
	CONTENT_TEXT,
	CONTENT_INTERVAL,
	CONTENT_INTERVAL_STATE,
	CONTENT_INTERVAL_ERROR,
};

struct form {
	const char *name;
	enum content content;
	const char *format; /* of a cell, as for Python's struct module */
	size_t width;
	size_t offset; /* of a member */
};

#define MEMBER(name, member, format)                                                               \
	{                                                                                          \
		name, CONTENT_MEMBER, format, sizeof((struct ringtap_sample){ 0 }.member),         \
			offsetof(struct ringtap_sample, member)                                    \
	}
#define LABELLED(name, content)                                                                    \
	{                                                                                          \
		name, content, "i", sizeof(int32_t), 0                                             \
	}

static const struct form forms[] = {
	MEMBER("event", event, "i"),
	MEMBER("time", time, "Q"),
	MEMBER("pid", pid, "i"),
	MEMBER("tid", tid, "i"),
	MEMBER("cpu", cpu, "i"),
	MEMBER("period", period, "Q"),
	MEMBER("ip", ip, "Q"),
	MEMBER("address", address, "Q"),
	MEMBER("is_wait", is_wait, "?"),
	MEMBER("stack_status", stack, "i"),
	LABELLED("comm", CONTENT_COMM),
	LABELLED("function", CONTENT_FUNCTION),
	LABELLED("binary", CONTENT_BINARY),
	LABELLED("stack", CONTENT_STACK),
	LABELLED("raw", CONTENT_RAW),
	LABELLED("text", CONTENT_TEXT),
	LABELLED("interval", CONTENT_INTERVAL),
	LABELLED("interval_state", CONTENT_INTERVAL_STATE),
	LABELLED("interval_error", CONTENT_INTERVAL_ERROR),
	{ "signed field", CONTENT_NUMBER_FIELD, "q", sizeof(int64_t), 0 },
	{ "unsigned field", CONTENT_NUMBER_FIELD, "Q", sizeof(uint64_t), 0 },
	LABELLED("other field", CONTENT_OTHER_FIELD),
};

struct column {
	const struct form *form;
	const struct ringtap_field **fields; /* by event; NULL for one that lacks the field */
	size_t event_count;
	const struct ringtap_field *model; /* any of those, to read the labels by */
	PyObject *array;
	char *cells;
	struct labels labels;
};

struct sheet {
	struct column *columns;
	size_t count;
	size_t rows;
	size_t capacity;
	bool is_stopped;
	const struct ringtap_stack *stack; /* of the current sample, once a column has asked */

	/* Why it has stopped, unless it is full. */
	struct ringtap_error *error;
	bool ran_out_of_memory;
	const struct column *unfilled; /* a sample of `unfilled_event` lacks its field */
	uint32_t unfilled_event;
};

static void release_sheet(struct sheet *sheet)
{
	for (size_t i = 0; i < sheet->count; i++) {
		Py_XDECREF(sheet->columns[i].array);
		labels_release(&sheet->columns[i].labels);
		free(sheet->columns[i].fields);
	}
	free(sheet->columns);
	ringtap_error_free(sheet->error);
}

static bool put_label(struct sheet *sheet, struct column *column, const void *bytes, size_t size)
{
	const int32_t number = labels_number(&column->labels, bytes ?: "", size);

	memcpy(column->cells + sheet->rows * sizeof(number), &number, sizeof(number));
	sheet->ran_out_of_memory = number < 0;
	return number >= 0;
}

static bool put_text(struct sheet *sheet, struct column *column, const char *text)
{
	return put_label(sheet, column, text, text ? strlen(text) : 0);
}

static bool put_field(struct sheet *sheet, struct column *column,
		      const struct ringtap_sample *sample)
{
	const struct ringtap_field *field =
		sample->event < column->event_count ? column->fields[sample->event] : NULL;
	struct ringtap_span value;

	if (!field || !ringtap_field_find(field, sample->raw, sample->raw_size, &value)) {
		sheet->unfilled = column;
		sheet->unfilled_event = sample->event;
		return false;
	}
	if (column->form->content == CONTENT_OTHER_FIELD)
		return put_label(sheet, column, value.start, (size_t)(value.end - value.start));
	const uint64_t number = ringtap_field_number(field, value.start);

	memcpy(column->cells + sheet->rows * sizeof(number), &number, sizeof(number));
	return true;
}

static bool put_frames(struct sheet *sheet, struct column *column,
		       const struct ringtap_sample *sample)
{
	if (!sheet->stack && (sheet->error = ringtap_sample_stack(sample, &sheet->stack)))
		return false;
	const struct ringtap_frame *const *frames = sheet->stack->frames;

	if (column->form->content == CONTENT_STACK)
		return put_label(sheet, column, frames, sheet->stack->count * sizeof(*frames));
	return put_text(sheet, column,
			column->form->content == CONTENT_BINARY ? frames[0]->binary
								: frames[0]->identity->name);
}

/* Constant sizes let the compiler copy without a call. */
static void put_member(const struct sheet *sheet, const struct column *column,
		       const struct ringtap_sample *sample)
{
	const char *member = (const char *)sample + column->form->offset;
	char *cell = column->cells + sheet->rows * column->form->width;

	if (column->form->width == sizeof(uint64_t))
		memcpy(cell, member, sizeof(uint64_t));
	else if (column->form->width == sizeof(uint32_t))
		memcpy(cell, member, sizeof(uint32_t));
	else
		*cell = *member;
}

static const char *text_of_interval(enum content content, const struct ringtap_interval *interval)
{
	static const char *const states[] = { "whole", "no_start", "no_end", "open" };

	if (!interval || (content == CONTENT_INTERVAL_ERROR && !interval->error))
		return NULL;
	if (content == CONTENT_INTERVAL_ERROR)
		return ringtap_interval_error_name(interval->error) ?: "unknown";
	return content == CONTENT_INTERVAL ? interval->name : states[interval->state];
}

static bool put_cell(struct sheet *sheet, struct column *column,
		     const struct ringtap_sample *sample)
{
	const char *text;

	switch (column->form->content) {
	case CONTENT_MEMBER:
		put_member(sheet, column, sample);
		return true;
	case CONTENT_NUMBER_FIELD:
	case CONTENT_OTHER_FIELD:
		return put_field(sheet, column, sample);
	case CONTENT_COMM:
		return put_text(sheet, column, sample->comm);
	case CONTENT_RAW:
		return put_label(sheet, column, sample->raw, sample->raw_size);
	case CONTENT_TEXT:
		sheet->error = ringtap_sample_trace_text(sample, &text);
		return !sheet->error && put_text(sheet, column, text);
	case CONTENT_INTERVAL:
	case CONTENT_INTERVAL_STATE:
	case CONTENT_INTERVAL_ERROR:
		return put_text(
			sheet, column,
			text_of_interval(column->form->content, ringtap_sample_interval(sample)));
	default:
		return put_frames(sheet, column, sample);
	}
}

static bool put_row(void *context, const struct ringtap_record *record)
{
	struct sheet *sheet = context;

	if (!record->sample)
		return true;
	sheet->stack = NULL;
	for (size_t i = 0; i < sheet->count && !sheet->is_stopped; i++)
		sheet->is_stopped = !put_cell(sheet, &sheet->columns[i], record->sample);
	sheet->is_stopped = sheet->is_stopped || ++sheet->rows == sheet->capacity;
	return !sheet->is_stopped;
}

static bool resize(struct sheet *sheet, size_t capacity)
{
	for (struct column *column = sheet->columns; column < sheet->columns + sheet->count;
	     column++) {
		if (PyByteArray_Resize(column->array, (Py_ssize_t)(capacity * column->form->width)))
			return false;
		column->cells = PyByteArray_AsString(column->array);
	}
	sheet->capacity = capacity;
	sheet->is_stopped = false;
	return true;
}

static bool raise_failure(struct sheet *sheet, struct reader *reader)
{
	struct ringtap_error *error = sheet->error;

	sheet->error = NULL;
	if (sheet->ran_out_of_memory)
		PyErr_NoMemory();
	if (sheet->unfilled) {
		const char *event =
			ringtap_source_event(reader->source, sheet->unfilled_event)->name;

		Py_XDECREF(call_package("ringtap._errors", "raise_for_absent_field",
					Py_BuildValue("(NN)", text_or_none(event),
						      text_or_none(sheet->unfilled->model->name))));
	}
	return failed(error) || PyErr_Occurred();
}

static bool fill(struct sheet *sheet, struct reader *reader, size_t limit)
{
	while (sheet->rows < limit && ringtap_source_wait(reader->source)) {
		const size_t room = limit - sheet->rows;

		if (!resize(sheet, sheet->rows + (room < TURN_ROWS ? room : TURN_ROWS)) ||
		    !reader_take_turn(reader, put_row, sheet, &sheet->is_stopped) ||
		    raise_failure(sheet, reader))
			return false;
	}
	return resize(sheet, sheet->rows);
}

/* `places` has, for each event, None or a schema and an index into it. */
static bool plan_fields(struct column *column, PyObject *places)
{
	column->event_count = (size_t)PyTuple_Size(places);
	if (!(column->fields = calloc(column->event_count + 1, sizeof(*column->fields))))
		return PyErr_NoMemory();
	for (size_t event = 0; event < column->event_count; event++) {
		PyObject *place = PyTuple_GetItem(places, (Py_ssize_t)event);
		struct ringtap_schema *schema;
		unsigned index;

		if (place == Py_None)
			continue;
		if (!PyArg_ParseTuple(place, "O&I", schema_of, &schema, &index))
			return false;
		column->model = column->fields[event] = ringtap_schema_field(schema, index);
	}
	return true;
}

static bool plan_column(struct column *column, PyObject *plan)
{
	const char *name;
	PyObject *places;

	if (!PyArg_ParseTuple(plan, "sO!", &name, &PyTuple_Type, &places))
		return false;
	for (size_t i = 0; i < sizeof(forms) / sizeof(forms[0]); i++)
		if (!strcmp(forms[i].name, name))
			column->form = &forms[i];
	if (!column->form) {
		PyErr_Format(PyExc_KeyError, "%s", name);
		return false;
	}
	return plan_fields(column, places) &&
	       (column->array = PyByteArray_FromStringAndSize(NULL, 0));
}

static PyObject *stack_of(struct reader *reader, const struct label *label)
{
	const struct ringtap_frame *const *frames = label->bytes;
	const Py_ssize_t count = (Py_ssize_t)(label->size / sizeof(*frames));
	OWNED *stack = PyTuple_New(count);

	for (Py_ssize_t i = 0; stack && i < count; i++) {
		PyObject *frame = reader_frame(reader, frames[i]);

		if (!frame || PyTuple_SetItem(stack, i, frame))
			return NULL;
	}
	return Py_XNewRef(stack);
}

static PyObject *value_of(struct reader *reader, const struct column *column,
			  const struct label *label)
{
	const unsigned char *bytes = label->bytes;

	switch (column->form->content) {
	case CONTENT_OTHER_FIELD:
		return field_value(column->model,
				   (struct ringtap_span){ bytes, bytes + label->size });
	case CONTENT_STACK:
		return stack_of(reader, label);
	case CONTENT_RAW:
		return PyBytes_FromStringAndSize(label->bytes, (Py_ssize_t)label->size);
	default:
		return sized_text(bytes, label->size);
	}
}

static PyObject *export_column(struct reader *reader, const struct column *column)
{
	OWNED *values = column->form->content < CONTENT_OTHER_FIELD ? new_none() : PyList_New(0);

	for (uint32_t i = 0; values && i < column->labels.count; i++)
		if (!append(values, value_of(reader, column, &column->labels.items[i])))
			return NULL;
	return values ? Py_BuildValue("(OsO)", column->array, column->form->format, values) : NULL;
}

static PyObject *read_columns(PyObject *Py_UNUSED(module), PyObject *arguments)
{
	__attribute__((cleanup(release_sheet))) struct sheet sheet = { 0 };
	struct reader *reader;
	PyObject *plans;
	Py_ssize_t limit;

	if (!PyArg_ParseTuple(arguments, "O&O!n", reader_of, &reader, &PyTuple_Type, &plans,
			      &limit))
		return NULL;
	if (!(sheet.columns = calloc((size_t)PyTuple_Size(plans) + 1, sizeof(*sheet.columns))))
		return PyErr_NoMemory();
	for (Py_ssize_t i = 0; i < PyTuple_Size(plans); i++)
		if (!plan_column(&sheet.columns[sheet.count++], PyTuple_GetItem(plans, i)))
			return NULL;
	OWNED *columns = fill(&sheet, reader, (size_t)limit) ? PyList_New(0) : NULL;

	for (size_t i = 0; columns && i < sheet.count; i++)
		if (!append(columns, export_column(reader, &sheet.columns[i])))
			return NULL;
	return Py_XNewRef(columns);
}

PyMethodDef column_functions[] = {
	{ "read_columns", read_columns, METH_VARARGS, NULL },
	{ 0 },
};
