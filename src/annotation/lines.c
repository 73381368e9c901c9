/* What both views add to an annotation. */
#include <stdarg.h>
#include <stdio.h>

#include "annotation/annotation.h"

bool annotation_note(struct ringtap_annotation *annotation, const char *kind, const char *format,
		     ...)
{
	struct ringtap_annotation_note note = { .kind = kind };
	va_list arguments;

	va_start(arguments, format);
	note.text = intern_vformat(&annotation->texts, format, arguments);
	va_end(arguments);
	vector_for_each(known, &annotation->notes)
		if (known->text == note.text)
			return true;
	return note.text && vector_push(&annotation->notes, note);
}

bool annotation_lacks_lines(struct ringtap_annotation *annotation)
{
	const struct ringtap_frame *function = annotation->function;

	return annotation->notes.count ||
	       function->flags &
		       (RINGTAP_FRAME_KERNEL | RINGTAP_FRAME_JIT | RINGTAP_FRAME_MANAGED) ||
	       annotation_note(annotation, "no_lines", "%s has no source lines for this function",
			       function->binary);
}

/* Only the first file with each trouble is named. */
static bool note_file(struct ringtap_annotation *annotation, const char *kind, const char *path,
		      const char *trouble)
{
	vector_for_each(known, &annotation->notes)
		if (strcmp(known->kind, kind) == 0)
			return starts_with(known->text, path) ||
			       annotation_note(annotation, kind, "another file %s", trouble);
	return annotation_note(annotation, kind, "%s %s", path, trouble);
}

bool annotation_add(struct ringtap_annotation *annotation, struct ringtap_line line)
{
	line.text = line.text ?: "";
	line.arrows = "";
	line.target = RINGTAP_NO_LINE;
	return vector_push(&annotation->lines, line);
}

bool annotation_add_source(struct ringtap_annotation *annotation, struct ringtap_line line)
{
	const struct source_file *file = annotation->options.no_source_text
						 ? NULL
						 : source_files_find(&annotation->files, line.file);

	line.kind = RINGTAP_LINE_SOURCE;
	if (!file)
		return annotation->options.no_source_text && annotation_add(annotation, line);
	if (!file->is_changed || annotation->options.changed_sources)
		line.text = source_file_line(file, line.line);
	/* A name such as <string> stands for no file. */
	return annotation_add(annotation, line) &&
	       (!file->is_changed || note_file(annotation, "changed", file->path,
					       "has changed since it was built or recorded")) &&
	       (file->lines.count || strchr(line.file, '<') ||
		note_file(annotation, "no_source", file->path,
			  file->is_relative ? "is in a folder that is not known"
					    : "cannot be read"));
}

static bool is_function(const struct description *description, const struct ringtap_function *it)
{
	return description && description->name && strcmp(description->name, it->name) == 0 &&
	       (!description->file || !it->file || strcmp(description->file, it->file) == 0);
}

bool annotation_trace(struct ringtap_annotation *annotation, const struct spot *in, uint64_t place,
		      size_t *level)
{
	const struct ringtap_function *function = annotation->function->identity;
	struct source_frames *chain = &annotation->chain;

	chain->all.count = 0;
	if (in->frame->flags & RINGTAP_FRAME_MANAGED
		    ? !vector_push(&chain->all, (struct source_frame){ .at = { in->frame->file,
									       in->frame->line } })
		    : !symbolizer_find_sources(annotation->symbolizer, in->location.binary, place,
					       chain))
		return false;
	*level = chain->all.count - 1;
	if (in->frame->identity != function)
		while (--*level != SIZE_MAX &&
		       !is_function(chain->all.items[*level].function, function))
			;
	return true;
}
