#include "symbol/go_calls.h"

void go_calls_open(struct go_calls *go, struct image *image)
{
	if (image->is_go)
		go_table_open(&go->table, image);
	if (go->table.count && image_is_intact(image))
		go->image = image_hold(image);
	else
		go_table_release(&go->table);
}

void go_calls_release(struct go_calls *go)
{
	image_release(&go->image);
	go_table_release(&go->table);
	map_release(&go->described);
	arena_release(&go->memory);
}

static bool find_function(const struct go_calls *go, uint64_t place, uint64_t *address,
			  struct go_function *function)
{
	return go->image && image_address_of(go->image, place, address) &&
	       go_table_find(&go->table, *address, function);
}

bool go_calls_cover(const struct go_calls *go, uint64_t place)
{
	struct go_function function;
	uint64_t address;

	return go->table.function_data && find_function(go, place, &address, &function);
}

static bool find_line(const struct go_calls *go, const struct go_function *function,
		      uint64_t address, struct intern_table *texts, struct source_line *at)
{
	const char *file;
	uint32_t line;

	*at = (struct source_line){ 0 };
	if (!go_table_line(&go->table, function, address, &file, &line))
		return true;
	*at = (struct source_line){ intern_text(texts, file), line };
	return at->file;
}

/* A Go function's name is unique, so its declaration only describes it. NULL if memory ran out. */
static const struct description *describe(struct go_calls *go, uint64_t key, const char *name,
					  struct source_line declared, struct intern_table *texts)
{
	struct description *description = map_pointer(&go->described, key);

	if (description)
		return description;
	if (!(description = arena_allocate(&go->memory, sizeof(*description))) ||
	    !describe_symbol(name, false, texts, description) ||
	    !map_set_pointer(&go->described, key, description))
		return NULL;
	description->file = declared.file;
	description->line = declared.line;
	return description;
}

/* Adds a frame for each inlined call, and makes `frame` that of the function around them. */
static bool add_calls(struct go_calls *go, const struct go_function *function, uint64_t address,
		      struct intern_table *texts, struct source_frame *frame,
		      struct source_frames *frames)
{
	struct go_inlined_call call;
	struct source_line declared;

	for (; frames->all.count + 1 < GO_DEPTH_LIMIT &&
	       go_table_inlined_call(&go->table, go->image, function, address, &call);
	     address = call.site) {
		declared = (struct source_line){ frame->at.file, call.first_line };
		if (!(frame->function = describe(go, 2 * (uintptr_t)call.callee, call.callee,
						 declared, texts)) ||
		    !vector_push(&frames->all, *frame) ||
		    !find_line(go, function, call.site, texts, &frame->at))
			return false;
	}
	if (!find_line(go, function, function->entry, texts, &declared))
		return false;
	declared.line = function->first_line ?: declared.line;
	return (frame->function =
			describe(go, 2 * function->entry + 1, function->name, declared, texts));
}

bool go_calls_find(struct go_calls *go, uint64_t place, const struct inlines_options *options,
		   struct source_frames *frames)
{
	struct source_frame frame = { 0 };
	struct go_function function;
	uint64_t address;

	frames->all.count = 0;
	if (find_function(go, place, &address, &function) &&
	    (!find_line(go, &function, address, options->texts, &frame.at) ||
	     (options->calls &&
	      !add_calls(go, &function, address, options->texts, &frame, frames))))
		return false;
	/* The trees of inlined calls are read from the file as they are needed. */
	if (frames->all.count && !image_is_intact(go->image)) {
		frames->all.count = 0;
		frame = (struct source_frame){ 0 };
	}
	if (!vector_push(&frames->all, frame))
		return false;
	for (size_t i = 0; !options->lines && i < frames->all.count; i++)
		frames->all.items[i].at = (struct source_line){ 0 };
	return true;
}
