/* The view of a function's instructions, each stretch under its source line. */
#include <elf.h>
#include <inttypes.h>

#include "annotation/disassembler.h"
#include "annotation/parts.h"
#include "annotation/views.h"

/* A source line that the latest instruction is under, and the heading of its function. */
struct level {
	struct source_frame frame;
	size_t heading, source; /* the indexes of their lines, or RINGTAP_NO_LINE */
};

struct jump {
	size_t line;
	uint64_t target;
};

struct lister {
	struct ringtap_annotation *annotation;
	struct disassembler disassembler;
	part_list parts;
	VECTOR(struct level) levels; /* outermost first */
	VECTOR(struct jump) jumps;
	struct map lines; /* an instruction's address + 1 -> the index of its line */
	struct buffer text;
	bool has_lines;
};

static void lister_release(struct lister *lister)
{
	disassembler_close(&lister->disassembler);
	parts_release(&lister->parts);
	vector_release(&lister->levels);
	vector_release(&lister->jumps);
	map_release(&lister->lines);
	buffer_release(&lister->text);
}

static bool open_level(struct lister *lister, struct level level)
{
	struct ringtap_annotation *annotation = lister->annotation;
	const struct source_frame *frame = &level.frame;
	struct ringtap_line line = { RINGTAP_LINE_INLINED,
				     .depth = (uint32_t)lister->levels.count };

	if (line.depth && level.heading == RINGTAP_NO_LINE) {
		level.heading = annotation->lines.count;
		line.text = frame->function->name;
		if (!annotation_add(annotation, line))
			return false;
	}
	level.source = frame->at.file ? annotation->lines.count : RINGTAP_NO_LINE;
	line = (struct ringtap_line){ .depth = line.depth, .file = frame->at.file, frame->at.line };
	return vector_push(&lister->levels, level) &&
	       (!frame->at.file || annotation_add_source(annotation, line));
}

/* Adds the headings and source lines by which `chain`, from `top` inwards, has changed. */
static bool follow_chain(struct lister *lister, size_t top)
{
	const struct source_frame *chain = lister->annotation->chain.all.items;
	const struct level *levels = lister->levels.items;
	size_t same = 0;

	/* Code that belongs to no line stays under the last. */
	if (!top && !chain->at.line && lister->levels.count == 1)
		return true;
	while (same < MIN(top + 1, lister->levels.count) &&
	       levels[same].frame.function == chain[top - same].function &&
	       levels[same].frame.at.file == chain[top - same].at.file &&
	       levels[same].frame.at.line == chain[top - same].at.line)
		same++;
	/* A line is repeated after a call that was inlined into it. */
	same -= same == top + 1 && same < lister->levels.count;
	size_t heading = same < MIN(top + 1, lister->levels.count) &&
					 levels[same].frame.function == chain[top - same].function
				 ? levels[same].heading
				 : RINGTAP_NO_LINE;

	for (lister->levels.count = same; same <= top; same++, heading = RINGTAP_NO_LINE)
		if (!open_level(lister, (struct level){ chain[top - same], .heading = heading }))
			return false;
	return true;
}

static bool name_target(struct lister *lister, const struct part *part,
			const struct disassembled *instruction, struct ringtap_line *line)
{
	struct symbolizer *symbolizer = lister->annotation->symbolizer;
	const uint64_t target = instruction->target, offset = target - part->address;
	const bool is_inner = instruction->reference == REFERS_BY_JUMP && offset < part->code.size;
	struct location location = part->spots->location;
	struct function bounds;

	location.place = part->place + offset;
	if (instruction->reference >= REFERS_TO_SLOT) {
		const char *name;

		if (!symbolizer_name_data(symbolizer, &location, target, &name))
			return false;
		buffer_printf(&lister->text, "  # %" PRIx64 "%s%s", target, name ? " " : "",
			      name ?: "");
		line->callee = instruction->reference == REFERS_TO_SLOT ? name : NULL;
	} else if (is_inner || location.binary->kind == BINARY_ANONYMOUS) {
		buffer_printf(&lister->text, "%" PRIx64, target);
	} else if (!(line->callee = symbolizer_function_at(symbolizer, &location, &bounds))) {
		return false;
	} else if (!*bounds.name && (location.place != bounds.start || !bounds.size)) {
		line->callee = NULL;
		buffer_printf(&lister->text, "%" PRIx64, target);
	} else {
		buffer_printf(&lister->text,
			      location.place == bounds.start ? "%s" : "%s+0x%" PRIx64, line->callee,
			      location.place - bounds.start);
		if (!map_set_number(&lister->annotation->callees, line->address + 1,
				    bounds.start + 1))
			return false;
	}
	return instruction->reference != REFERS_BY_JUMP ||
	       vector_push(&lister->jumps,
			   (struct jump){ lister->annotation->lines.count, target });
}

static bool add_instruction(struct lister *lister, const struct part *part,
			    const struct disassembled *instruction, struct ringtap_line line)
{
	struct ringtap_annotation *annotation = lister->annotation;
	uint32_t number;

	lister->text.size = 0;
	buffer_printf(&lister->text, "%s", instruction->text);
	if ((instruction->reference && !name_target(lister, part, instruction, &line)) ||
	    lister->text.failed ||
	    !(line.text = intern_text(&annotation->texts, (const char *)lister->text.bytes)) ||
	    !intern(&annotation->texts, line.bytes, line.byte_count, &number))
		return false;
	line.bytes = intern_at(&annotation->texts, number);
	return map_set_number(&lister->lines, line.address + 1, annotation->lines.count) &&
	       annotation_add(annotation, line);
}

/* Charges a spot to the last line, and to all that stand over it. */
static void charge(const struct lister *lister, size_t heading, const struct spot *spot)
{
	line_list *lines = &lister->annotation->lines;

	line_add_costs(vector_last(lines), spot);
	line_add_costs(&lines->items[heading], spot);
	vector_for_each(level, &lister->levels) {
		if (level->heading != RINGTAP_NO_LINE)
			line_add_costs(&lines->items[level->heading], spot);
		if (level->source != RINGTAP_NO_LINE)
			line_add_costs(&lines->items[level->source], spot);
	}
}

/*
 * Data may lie among the code. A sample is at an instruction's first byte, and a caller at the last
 * byte of its call. So what would have either in its middle is no instruction.
 */
static void decode(struct lister *lister, const struct part *part, size_t at,
		   const struct spot *next, struct disassembled *instruction)
{
	const struct spot *end = part->spots + part->spot_count;

	disassemble(&lister->disassembler, part->code.bytes + at, part->code.size - at,
		    part->address + at, instruction);
	while (next < end && next->location.place - part->place <= at)
		next++;
	if (next < end && next->location.place - part->place + 1 < at + instruction->size)
		*instruction = (struct disassembled){ .size = 0 };
	if (instruction->size)
		return;
	instruction->size = MIN(part->machine == EM_AARCH64 ? 4 : 1, part->code.size - at);
	strcpy(instruction->text, "(no instruction)");
}

static bool add_gap(struct lister *lister)
{
	lister->levels.count = 0;
	return vector_last(&lister->annotation->lines)->kind != RINGTAP_LINE_INSTRUCTION ||
	       annotation_add(lister->annotation,
			      (struct ringtap_line){ .kind = RINGTAP_LINE_GAP });
}

static bool list_part(struct lister *lister, const struct part *part)
{
	struct ringtap_annotation *annotation = lister->annotation;
	const struct spot *spot = part->spots, *end = spot + part->spot_count;
	const size_t heading = annotation->lines.count;
	struct disassembled instruction;
	size_t level;

	lister->levels.count = 0;
	if (!annotation_add(annotation,
			    (struct ringtap_line){ RINGTAP_LINE_PART, .text = part->name }))
		return false;
	for (size_t at = 0; at < part->code.size; at += instruction.size) {
		decode(lister, part, at, spot, &instruction);
		const uint64_t next = part->place + at + instruction.size;

		if (!annotation_trace(annotation, part->spots, part->place + at, &level))
			return false;
		if (level == SIZE_MAX && (spot == end || spot->location.place >= next)) {
			if (!add_gap(lister))
				return false;
			continue;
		}
		const struct source_line where = annotation->chain.all.items->at;

		level = level == SIZE_MAX ? 0 : level;
		lister->has_lines |= where.file != NULL;
		if ((annotation->facts.view == RINGTAP_ANNOTATION_BOTH &&
		     !follow_chain(lister, level)) ||
		    !add_instruction(
			    lister, part, &instruction,
			    (struct ringtap_line){ RINGTAP_LINE_INSTRUCTION, (uint32_t)level,
						   .file = where.file, where.line,
						   .byte_count = (uint32_t)instruction.size,
						   part->code.bytes + at, part->address + at }))
			return false;
		for (; spot < end && spot->location.place < next; spot++)
			charge(lister, heading, spot);
	}
	annotation->lines.count -= vector_last(&annotation->lines)->kind == RINGTAP_LINE_GAP;
	return true;
}

bool list_instructions(struct ringtap_annotation *annotation)
{
	AUTO(lister_release) struct lister lister = { .annotation = annotation };

	if (!parts_find(annotation, &lister.parts))
		return false;
	vector_for_each(part, &lister.parts)
		if (!part->code.size || part->machine != lister.parts.items->machine)
			return true;
	if (!disassembler_open(&lister.disassembler, lister.parts.items->machine,
			       annotation->options.intel_syntax))
		return annotation_note(
			annotation, "no_disassembler",
			"instructions need LLVM's library: install " DISASSEMBLER_PACKAGE
			", and use a build that is not static");
	vector_for_each(part, &lister.parts)
		if (!list_part(&lister, part))
			return false;
	vector_for_each(jump, &lister.jumps)
		annotation->lines.items[jump->line].target =
			map_number(&lister.lines, jump->target + 1) ?: RINGTAP_NO_LINE;
	return lister.has_lines || annotation->facts.view != RINGTAP_ANNOTATION_BOTH ||
	       annotation_lacks_lines(annotation);
}
