/* The labels of a diff's functions: names, lengthened just enough that no two are the same. */
#include "base/buffer.h"
#include "compare/model.h"

/* In the order in which they are tried. */
enum detail {
	DETAIL_SIGNATURE,
	DETAIL_BINARY,
	DETAIL_FILE_NAME,
	DETAIL_FILE,
	DETAIL_PATH,
	DETAIL_NUMBER,
	DETAIL_COUNT
};

struct labelled {
	uint32_t label;	  /* its number among the diff's texts */
	unsigned details; /* a bit for each that the label shows */
};

static const char *text_of(const struct side_function *function, enum detail detail)
{
	const char *file = function->identity.file ?: "", *slash = strrchr(file, '/');

	switch (detail) {
	case DETAIL_SIGNATURE:
		return function->identity.signature ?: "";
	case DETAIL_BINARY:
		return function->example->binary;
	case DETAIL_FILE_NAME:
		return slash ? slash + 1 : file;
	case DETAIL_FILE:
		return file;
	default:
		return function->example->path;
	}
}

static bool spell(struct ringtap_diff *diff, uint32_t number, struct labelled *labelled)
{
	const struct side_function *function = diff->functions.items[number].example;
	const struct ringtap_frame *frame = function->example;
	const unsigned details = labelled->details;
	AUTO(buffer_release) struct buffer text = { 0 };

	if (function->identity.name)
		buffer_printf(&text, "%s",
			      details & 1U << DETAIL_SIGNATURE ? text_of(function, DETAIL_SIGNATURE)
							       : function->identity.name);
	else if (frame->flags & RINGTAP_FRAME_UNNAMED && frame->function[0] == '[')
		buffer_printf(&text, "%s", frame->function);
	else
		buffer_printf(&text, "[unnamed in %s]", frame->binary);
	if (details & (1U << DETAIL_FILE_NAME | 1U << DETAIL_FILE) && function->identity.file)
		buffer_printf(&text, " [%s]",
			      text_of(function, details & 1U << DETAIL_FILE ? DETAIL_FILE
									    : DETAIL_FILE_NAME));
	if (details & (1U << DETAIL_BINARY | 1U << DETAIL_PATH))
		buffer_printf(&text, " (%s)",
			      details & 1U << DETAIL_PATH ? frame->path : frame->binary);
	if (details & 1U << DETAIL_NUMBER)
		buffer_printf(&text, " #%u", number);
	if (text.failed || !intern(&diff->texts, text.bytes, text.size, &labelled->label))
		return false;
	diff->functions.items[number].label = intern_at(&diff->texts, labelled->label);
	return true;
}

/* Adds the detail to each set of equal labels whose functions differ in it. */
static bool lengthen(struct ringtap_diff *diff, struct labelled *labelled, enum detail detail)
{
	AUTO(map_release) struct map firsts = { 0 };
	AUTO(map_release) struct map differing = { 0 };
	const struct diff_function *functions = diff->functions.items;

	for (uint32_t i = FUNCTION_FIRST_REAL; i < diff->functions.count; i++) {
		uintptr_t first = map_number(&firsts, labelled[i].label);
		bool differs = first && (detail == DETAIL_NUMBER ||
					 strcmp(text_of(functions[first].example, detail),
						text_of(functions[i].example, detail)) != 0);

		if ((!first || differs) &&
		    !map_set_number(first ? &differing : &firsts, labelled[i].label, i))
			return false;
	}
	for (uint32_t i = FUNCTION_FIRST_REAL; i < diff->functions.count; i++) {
		if (!map_number(&differing, labelled[i].label))
			continue;
		labelled[i].details |= 1U << detail;
		if (!spell(diff, i, &labelled[i]))
			return false;
	}
	return true;
}

bool diff_label_functions(struct ringtap_diff *diff)
{
	AUTO_FREE struct labelled *labelled = calloc(diff->functions.count, sizeof(*labelled));

	if (!labelled)
		return false;
	for (uint32_t i = FUNCTION_FIRST_REAL; i < diff->functions.count; i++)
		if (!spell(diff, i, &labelled[i]))
			return false;
	for (enum detail detail = 0; detail < DETAIL_COUNT; detail++)
		if (!lengthen(diff, labelled, detail))
			return false;
	return true;
}
