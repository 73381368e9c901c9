#include "annotation/parts.h"

#include <unistd.h>

#include "annotation/kernel_text.h"
#include "base/file.h"
#include "binary/jit_files.h"
#include "binary/jitdump_file.h"
#include "symbol/names.h"
#include "unwind/architecture.h"

#define CODE_LIMIT (4 * MIB)

static uint16_t recorded_machine(const struct ringtap_annotation *annotation)
{
	const struct ringtap_recording *recording = annotation->options.recording;
	const char *name = recording ? ringtap_recording_info(recording)->architecture : NULL;
	const struct architecture *architecture =
		name ? architecture_named(name) : architecture_native();

	return architecture ? architecture->machine : EM_NONE;
}

/* This and the next two fill `code`, or else return why they cannot. */
static const char *read_from_file(const struct ringtap_annotation *annotation,
				  const struct names *names, struct part *part)
{
	AUTO(image_release)
	struct image *image = binary_store_image(names->store, names->binary)
				      ?: binary_store_assembly(names->store, names->binary);

	if (!image)
		return names->binary->absence == ABSENCE_REPLACED
			       ? "it has changed since the recording"
			       : "the file that was recorded is not here";
	if (annotation->options.is_shared && !may_be_shared(image->fd))
		return "not every user may read it";
	part->machine = image->machine;
	return image_address_of(image, part->place, &part->address) &&
			       code_read(image, part->address, part->code.bytes, part->code.size) &&
			       image_is_intact(image)
		       ? NULL
		       : "it has changed since the recording";
}

struct load_search {
	const struct jit_function *function;
	const char *name;
	uint64_t offset; /* of the code in the file, or 0 */
};

/* Code that has been moved is the same but for its addresses, so it is not shown. */
static bool consider_load(void *context, const struct jitdump_record *record)
{
	struct load_search *search = context;
	const struct jit_function *function = search->function;
	struct cursor body = record->body;

	cursor_bytes(&body, 16);
	const uint64_t start = cursor_u64(&body), size = cursor_u64(&body);

	cursor_u64(&body);
	if (record->type == JITDUMP_LOAD && !body.failed && start == function->start &&
	    size == function->size && size < record->size &&
	    (record->time == function->since ||
	     (function->since == JIT_OTHER_CLOCK &&
	      strncmp((const char *)body.at, search->name, cursor_left(&body)) == 0)))
		search->offset = record->offset + record->size - size;
	return true;
}

static const char *read_from_jitdump(const struct names *names, struct part *part)
{
	struct load_search search = { .offset = 0 };
	struct jitdump_file file = { 0 };

	search.function = jit_set_function(names->jit, names->binary, part->place, &search.name);
	AUTO_CLOSE int fd = search.function
				    ? jit_files_open_dump(binary_store_jit_files(names->store),
							  names->binary->pid)
				    : -1;

	part->address = names_offset(names, part->place);
	part->code.failed = fd >= 0 && !jitdump_file_walk(&file, fd, consider_load, &search);
	return search.offset && file_read_at(fd, part->code.bytes, part->code.size, search.offset)
		       ? NULL
		       : "it was made at run time, and no jitdump here holds it";
}

static const char *read_code(const struct ringtap_annotation *annotation, const struct names *names,
			     struct part *part)
{
	const enum binary_kind kind = names->binary->kind;

	part->machine = recorded_machine(annotation);
	part->address = part->place;
	if (binary_has_file(names->binary))
		return read_from_file(annotation, names, part);
	if (annotation->options.is_shared)
		return "its addresses are not for sharing";
	if (kind == BINARY_ANONYMOUS)
		return read_from_jitdump(names, part);
	if (kind != BINARY_KERNEL && kind != BINARY_MODULE)
		return "no file holds it";
	if (!symbol_table_find(&names->table, part->place + names->shift))
		return "it is not the kernel that is running, or its addresses are hidden";
	part->address += names->shift;
	return kernel_text_read(part->address, part->code.bytes, part->code.size) ? NULL
	       : geteuid() ? "that takes root"
			   : "this kernel has no /proc/kcore to read it from";
}

static bool load(struct ringtap_annotation *annotation, struct part *part, uint64_t size)
{
	const struct location *location = &part->spots->location;
	const struct names *names =
		symbolizer_names(annotation->symbolizer, location->binary, location->place);

	if (!names || (size && size <= CODE_LIMIT && !buffer_extend(&part->code, size)))
		return false;
	const char *cause = size > CODE_LIMIT ? "the function is too large"
			    : !size	      ? "nothing says where the function begins"
					      : read_code(annotation, names, part);

	if (cause)
		part->code.size = 0;
	return !part->code.failed &&
	       (!cause ||
		annotation_note(annotation, "no_code", "the code of %s cannot be shown: %s",
				part->spots->frame->binary, cause));
}

static int compare_parts(const void *first, const void *second)
{
	const struct part *a = first, *b = second;

	return COMPARE(b->self.weight, a->self.weight) ?: COMPARE(a->spots, b->spots);
}

bool parts_find(struct ringtap_annotation *annotation, part_list *parts)
{
	const struct spot *spot = annotation->spots.items, *end = spot + annotation->spots.count;

	while (spot < end) {
		struct part part = { .spots = spot };
		struct function bounds;

		if (!(part.name = symbolizer_function_at(annotation->symbolizer, &spot->location,
							 &bounds)))
			return false;
		part.place = bounds.start;
		do {
			cost_add(&part.self, spot->self);
		} while (++spot < end && spot->location.binary == part.spots->location.binary &&
			 spot->location.place - bounds.start < bounds.size);
		part.spot_count = (size_t)(spot - part.spots);
		if (!vector_push(parts, part) || !load(annotation, vector_last(parts), bounds.size))
			return false;
	}
	vector_sort(parts, compare_parts);
	return true;
}

void parts_release(part_list *parts)
{
	vector_for_each(part, parts)
		buffer_release(&part->code);
	vector_release(parts);
}
