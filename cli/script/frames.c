/*
 * Prints a sample's ip or stack. The text after an address is formatted once for each frame, and
 * cached.
 */
#include <stdlib.h>

#include "script/script.h"

enum {
	LABEL_BITS = 16,
	SMALLEST_PAGE = 4096
};

struct frame_label {
	const struct ringtap_frame *frame;
	const struct ringtap_frame *source; /* the frame whose file and line are shown */
	unsigned fields;
	int32_t pid; /* only for JIT code */
	bool is_return;
	struct script_text text;
};

struct walk {
	struct script *script;
	unsigned fields;
	int32_t pid;
	uint64_t addresses_left;
	const struct ringtap_frame *innermost; /* of the frames at one address */
};

static void put_symbol(struct frame_label *label)
{
	const struct ringtap_frame *frame = label->frame;
	struct script_text *text = &label->text;

	if (frame->flags & RINGTAP_FRAME_UNNAMED) {
		put_text(text, " [unknown]");
		return;
	}
	put_text(text, " ");
	put_name(text, frame->function, 0);
	if (label->fields & FIELD_SYMBOL_OFFSET) {
		put_text(text, "+0x");
		put_hex(text, frame->function_offset + label->is_return, 0);
	}
}

static bool is_mapped(const struct ringtap_frame *frame)
{
	return !(frame->flags & RINGTAP_FRAME_UNMAPPED && frame->flags & RINGTAP_FRAME_UNNAMED);
}

static void put_binary(struct frame_label *label)
{
	const struct ringtap_frame *frame = label->frame;

	put_text(&label->text, " (");
	/* Other tools recognise JIT code by this name, whether or not the file exists. */
	if (frame->flags & RINGTAP_FRAME_JIT)
		put_format(&label->text, "/tmp/perf-%d.map", label->pid);
	else
		put_name(&label->text, is_mapped(frame) ? frame->path : "[unknown]", 0);
	if (label->fields & FIELD_BINARY_OFFSET && !(frame->flags & RINGTAP_FRAME_KERNEL) &&
	    is_mapped(frame)) {
		put_text(&label->text, "+0x");
		put_hex(&label->text, frame->offset + label->is_return, 0);
	}
	put_text(&label->text, ")");
}

static void put_source_line(struct frame_label *label)
{
	const struct ringtap_frame *frame = label->source;
	struct script_text *text = &label->text;

	put_text(text, "\n  ");
	if (frame->file) {
		const char *slash = strrchr(frame->file, '/');

		put_name(text, slash ? slash + 1 : frame->file, 0);
		put_format(text, ":%u", frame->line);
	} else {
		put_name(text, frame->flags & RINGTAP_FRAME_KERNEL ? frame->path : frame->binary,
			 0);
		put_format(text, "[%llx]", (unsigned long long)frame->offset + label->is_return);
	}
}

static void write_label(struct frame_label *label)
{
	const bool is_inlined = label->frame->flags & RINGTAP_FRAME_INLINED;

	label->text.size = 0;
	if (label->fields & FIELD_SYMBOL)
		put_symbol(label);
	if (label->fields & FIELD_BINARY && !is_inlined)
		put_binary(label);
	if (label->fields & FIELD_SOURCE_LINE && is_mapped(label->frame))
		put_source_line(label);
	if (is_inlined)
		put_text(&label->text, " (inlined)");
	put_text(&label->text, label->fields & FIELD_STACK ? "\n" : "");
}

static void put_frame(const struct walk *walk, uint64_t address, const struct ringtap_frame *frame,
		      const struct ringtap_frame *source)
{
	struct script *script = walk->script;
	const uint64_t hash = ((uintptr_t)frame + walk->fields) * UINT64_C(0x9e3779b97f4a7c15);
	struct frame_label *label = &script->labels[hash >> (64 - LABEL_BITS)];
	const int32_t pid = frame->flags & RINGTAP_FRAME_JIT ? walk->pid : 0;
	/*
	 * A return address is symbolized at the preceding call, but the printed offset is the
	 * address's own.
	 */
	const bool is_return = (address - frame->offset) % SMALLEST_PAGE == 1;

	if (label->frame != frame || label->fields != walk->fields || label->pid != pid ||
	    label->is_return != is_return) {
		*label = (struct frame_label){ frame, source,	 walk->fields,
					       pid,   is_return, label->text };
		write_label(label);
		script->text.failed |= label->text.failed;
	}
	put_hex(&script->text, address, 16);
	if (label->text.size)
		put_bytes(&script->text, label->text.bytes, label->text.size);
}

static void visit_stack(void *context, uint64_t address, const struct ringtap_frame *frame)
{
	struct walk *walk = context;

	if (!walk->addresses_left)
		return;
	walk->addresses_left -= !(frame->flags & RINGTAP_FRAME_INLINED);
	put_text(&walk->script->text, "\t");
	put_frame(walk, address, frame, frame);
}

/*
 * An ip without a stack gets the name of the function that holds it, and the line of the innermost
 * inlined frame.
 */
static void visit_ip(void *context, uint64_t address, const struct ringtap_frame *frame)
{
	struct walk *walk = context;

	if (!walk->innermost)
		walk->innermost = frame;
	if (!(frame->flags & RINGTAP_FRAME_INLINED))
		put_frame(walk, address, frame, walk->innermost);
}

bool script_add_frames(struct script *script, unsigned fields, const struct ringtap_sample *sample)
{
	struct walk walk = { script, fields, sample->pid, script->max_stack, NULL };

	if (!script->labels &&
	    !(script->labels = calloc(1 << LABEL_BITS, sizeof(*script->labels)))) {
		script->text.failed = true;
		return true;
	}
	if (fields & FIELD_STACK) {
		put_text(&script->text, "\n");
		return !failed(
			ringtap_sample_frames(sample, RINGTAP_EXTENT_STACK, visit_stack, &walk));
	}
	put_text(&script->text, " ");
	if (fields & (FIELD_SYMBOL | FIELD_BINARY | FIELD_SOURCE_LINE))
		return !failed(ringtap_sample_frames(sample, RINGTAP_EXTENT_IP, visit_ip, &walk));
	put_hex(&script->text, sample->ip, 16);
	return true;
}

void script_release_labels(struct script *script)
{
	for (size_t i = 0; script->labels && i < 1 << LABEL_BITS; i++)
		free(script->labels[i].text.bytes);
	free(script->labels);
	script->labels = NULL;
}
