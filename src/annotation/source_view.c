/* The view of a function's source, and after it that of each function that is inlined into it. */
#include "annotation/views.h"

enum {
	/* In lines: what is shown before a cost that follows a gap. */
	MARGIN = 2,
	/* A longer stretch without a cost is left out. */
	LONGEST_STRETCH = 200
};

struct hit {
	const struct description *inlined; /* NULL for the function itself */
	struct source_line at;
	const struct spot *spot;
	uint64_t rank; /* of its section */
};

typedef VECTOR(struct hit) hit_list;

static int compare_texts(const char *a, const char *b)
{
	return strcmp(a ?: "", b ?: "");
}

static int compare_sections(const struct hit *a, const struct hit *b)
{
	return compare_texts(a->inlined ? a->inlined->name : NULL,
			     b->inlined ? b->inlined->name : NULL)
		       ?: compare_texts(a->at.file, b->at.file);
}

static int compare_hits(const void *first, const void *second)
{
	const struct hit *a = first, *b = second;

	const int order = COMPARE(b->rank, a->rank) ?: compare_sections(a, b);

	return order ?: COMPARE(a->at.line, b->at.line);
}

static size_t section_length(const struct hit *first, const struct hit *end)
{
	size_t length = 1;

	while (first + length < end && compare_sections(first, first + length) == 0)
		length++;
	return length;
}

static bool find_hits(struct ringtap_annotation *annotation, hit_list *hits)
{
	size_t level;

	vector_for_each(spot, &annotation->spots) {
		if (!annotation_trace(annotation, spot, spot->location.place, &level))
			return false;
		const struct source_frame *chain = annotation->chain.all.items;

		level = level == SIZE_MAX ? 0 : level;
		if (!vector_push(hits, (struct hit){ .at = chain[level].at, spot }) ||
		    (level &&
		     !vector_push(hits, (struct hit){ chain->function, chain->at, spot, 0 })))
			return false;
	}
	vector_sort(hits, compare_hits);
	for (struct hit *first = hits->items, *end = first + hits->count; first < end;) {
		const size_t length = section_length(first, end);
		struct ringtap_cost sum = { 0 };

		for (size_t i = 0; i < length; i++)
			cost_add(&sum, first[i].spot->total);
		for (size_t i = 0; i < length; i++, first++)
			first->rank = sum.weight / 2 + (first->inlined ? 0 : UINT64_MAX / 2 + 1);
	}
	vector_sort(hits, compare_hits);
	return true;
}

/* Adds the lines from `*next` up to `end`, as far as they have any text. */
static bool add_plain_lines(struct ringtap_annotation *annotation, struct ringtap_line line,
			    uint32_t *next, uint32_t end)
{
	for (; *next < end; ++*next) {
		line.line = *next;
		if (!annotation_add_source(annotation, line))
			return false;
		const struct source_file *file =
			map_pointer(&annotation->files.by_name, (uintptr_t)line.file);

		if (!file || !source_file_line(file, *next) ||
		    (file->is_changed && !annotation->options.changed_sources))
			annotation->lines.count--;
	}
	return true;
}

/* Adds the lines from `*next` on, up to and with that one. */
static bool add_lines_through(struct ringtap_annotation *annotation, struct ringtap_line line,
			      uint32_t *next)
{
	if (line.line > *next && line.line - *next > LONGEST_STRETCH) {
		*next = line.line - MARGIN;
		if (!annotation_add(annotation, (struct ringtap_line){ .kind = RINGTAP_LINE_GAP }))
			return false;
	}
	if (!add_plain_lines(annotation, line, next, line.line))
		return false;
	*next = MAX(*next, line.line + 1);
	return annotation_add_source(annotation, line);
}

static bool add_section(struct ringtap_annotation *annotation, const struct hit *hits, size_t count)
{
	const struct ringtap_function *function = annotation->function->identity;
	const size_t heading = annotation->lines.count;
	struct ringtap_line line = { hits->inlined ? RINGTAP_LINE_INLINED : RINGTAP_LINE_PART,
				     hits->inlined != NULL, .file = hits->at.file };
	const uint32_t start = hits->inlined ? hits->inlined->line : function->line;
	uint32_t next =
		start && start <= hits->at.line ? start : MAX(hits->at.line, MARGIN + 1) - MARGIN;

	line.text = hits->inlined ? hits->inlined->name : annotation->function->function;
	if (!annotation_add(annotation, line))
		return false;
	line.text = NULL;
	for (const struct hit *hit = hits; hit < hits + count; hit++) {
		line_add_costs(&annotation->lines.items[heading], hit->spot);
		if (!line.file)
			continue;
		line.line = hit->at.line;
		if ((hit == hits || line.line != hit[-1].at.line) &&
		    !add_lines_through(annotation, line, &next))
			return false;
		line_add_costs(vector_last(&annotation->lines), hit->spot);
	}
	return line.file || annotation_lacks_lines(annotation);
}

bool list_source(struct ringtap_annotation *annotation)
{
	AUTO_VECTOR hit_list hits = { 0 };

	if (!find_hits(annotation, &hits))
		return false;
	for (size_t at = 0, length; at < hits.count; at += length) {
		length = section_length(hits.items + at, hits.items + hits.count);
		if (!add_section(annotation, hits.items + at, length))
			return false;
	}
	return true;
}
