#include "symbol/stored_frames.h"

_Static_assert(sizeof(struct description) == 5 * sizeof(uint64_t),
	       "each member of a description has to be stored");

static uint64_t number_of_text(struct frame_encoder *encoder, const char *text)
{
	struct map *numbers = &encoder->text_numbers;

	if (text && !map_number(numbers, (uintptr_t)text)) {
		encoder->failed |= !map_set_number(numbers, (uintptr_t)text, numbers->count + 1);
		buffer_add_string(&encoder->texts, text);
	}
	return map_number(numbers, (uintptr_t)text);
}

static uint64_t number_of_function(struct frame_encoder *encoder,
				   const struct description *function)
{
	struct map *numbers = &encoder->function_numbers;

	if (function && !map_number(numbers, (uintptr_t)function)) {
		encoder->failed |=
			!map_set_number(numbers, (uintptr_t)function, numbers->count + 1);
		buffer_add_uleb(&encoder->functions, number_of_text(encoder, function->name));
		buffer_add_uleb(&encoder->functions, number_of_text(encoder, function->signature));
		buffer_add_uleb(&encoder->functions, function->variant);
		buffer_add_uleb(&encoder->functions, number_of_text(encoder, function->file));
		buffer_add_uleb(&encoder->functions, function->line);
	}
	return map_number(numbers, (uintptr_t)function);
}

void frame_encoder_add(struct frame_encoder *encoder, uint64_t place,
		       const struct source_frame *frames, size_t count)
{
	if (count > STORED_DEPTH_LIMIT || encoder->frame_count > STORED_ITEM_LIMIT) {
		encoder->frame_count = STORED_ITEM_LIMIT + 1;
		return;
	}
	buffer_add_uleb(&encoder->places, place - encoder->last_place);
	buffer_add_uleb(&encoder->places, count);
	for (size_t i = 0; i < count; i++) {
		buffer_add_uleb(&encoder->places, number_of_function(encoder, frames[i].function));
		buffer_add_uleb(&encoder->places, number_of_text(encoder, frames[i].at.file));
		buffer_add_uleb(&encoder->places, frames[i].at.line);
	}
	encoder->last_place = place;
	encoder->place_count++;
	encoder->frame_count += count;
}

static void add_list(struct buffer *entry, uint64_t count, const struct buffer *list)
{
	buffer_add_uleb(entry, count);
	if (list->size)
		buffer_add(entry, list->bytes, list->size);
}

void frame_encoder_finish(const struct frame_encoder *encoder, uint64_t *items,
			  struct buffer *entry)
{
	const uint64_t own = encoder->text_numbers.count + encoder->function_numbers.count +
			     encoder->place_count + encoder->frame_count;

	entry->failed |= encoder->failed || encoder->texts.failed || encoder->functions.failed ||
			 encoder->places.failed;
	if (!encoder->place_count || *items + own > STORED_ITEM_LIMIT)
		return;
	*items += own;
	add_list(entry, encoder->text_numbers.count, &encoder->texts);
	add_list(entry, encoder->function_numbers.count, &encoder->functions);
	add_list(entry, encoder->place_count, &encoder->places);
}

void frame_encoder_release(struct frame_encoder *encoder)
{
	buffer_release(&encoder->texts);
	buffer_release(&encoder->functions);
	buffer_release(&encoder->places);
	map_release(&encoder->text_numbers);
	map_release(&encoder->function_numbers);
}

/* Once `part` has failed, every count and number reads as 0. */
struct decoder {
	struct stored_frames *stored;
	struct cursor *part;
	VECTOR(const char *) texts;
	struct description *functions;
	uint64_t function_count;
};

static void decoder_release(struct decoder *decoder)
{
	vector_release(&decoder->texts);
}

static uint64_t read_up_to(struct cursor *part, uint64_t limit)
{
	const uint64_t number = cursor_uleb(part);

	if (number > limit)
		cursor_fail(part);
	return part->failed ? 0 : number;
}

/* Each item takes at least a byte. */
static uint64_t read_count(struct decoder *decoder)
{
	const uint64_t count = read_up_to(decoder->part, cursor_left(decoder->part));

	if ((decoder->stored->items += count) > STORED_ITEM_LIMIT)
		cursor_fail(decoder->part);
	return decoder->part->failed ? 0 : count;
}

static const char *read_text(struct decoder *decoder)
{
	const uint64_t number = read_up_to(decoder->part, decoder->texts.count);

	return number ? decoder->texts.items[number - 1] : NULL;
}

static bool decode_texts(struct decoder *decoder)
{
	for (uint64_t left = read_count(decoder); left; left--) {
		const char *text =
			intern_text(decoder->stored->texts, cursor_string(decoder->part));

		if (!text || !vector_push(&decoder->texts, text))
			return false;
	}
	return true;
}

static bool decode_functions(struct decoder *decoder)
{
	if (!(decoder->function_count = read_count(decoder)))
		return true;
	decoder->functions = arena_allocate(&decoder->stored->memory,
					    decoder->function_count * sizeof(struct description));
	for (uint64_t i = 0; decoder->functions && i < decoder->function_count; i++) {
		struct description *function = &decoder->functions[i];

		function->name = read_text(decoder);
		function->signature = read_text(decoder);
		function->variant = cursor_uleb(decoder->part);
		function->file = read_text(decoder);
		function->line = (uint32_t)cursor_uleb(decoder->part);
	}
	return decoder->functions;
}

/* NULL if memory ran out. Only the outermost frame has a symbol to give it a name. */
static struct stored_place *decode_place(struct decoder *decoder)
{
	const uint64_t count = read_count(decoder);
	struct stored_place *place = arena_allocate(
		&decoder->stored->memory, sizeof(*place) + count * sizeof(*place->frames));

	if (!place)
		return NULL;
	place->count = count;
	if (!count || count > STORED_DEPTH_LIMIT)
		cursor_fail(decoder->part);
	for (size_t i = 0; i < count && !decoder->part->failed; i++) {
		const uint64_t number = read_up_to(decoder->part, decoder->function_count);
		struct source_frame *frame = &place->frames[i];

		frame->function = number ? &decoder->functions[number - 1] : NULL;
		frame->at.file = read_text(decoder);
		frame->at.line = (uint32_t)cursor_uleb(decoder->part);
		if (i + 1 < count && (!frame->function || !frame->function->name))
			cursor_fail(decoder->part);
	}
	return place;
}

bool stored_frames_decode(struct stored_frames *stored, const struct binary *binary,
			  struct cursor *part)
{
	AUTO(decoder_release) struct decoder decoder = { .stored = stored, .part = part };
	uint64_t at = 0;

	if (!vector_extend(&stored->by_binary, binary->index + (size_t)1) ||
	    !decode_texts(&decoder) || !decode_functions(&decoder))
		return false;
	struct map *places = &stored->by_binary.items[binary->index];

	for (uint64_t left = read_count(&decoder); left && !part->failed; left--) {
		at += cursor_uleb(part);
		struct stored_place *place = decode_place(&decoder);

		if (!place || !map_set_pointer(places, at, place))
			return false;
	}
	if (part->failed)
		map_release(places);
	return true;
}

const struct stored_place *stored_frames_find(const struct stored_frames *stored,
					      const struct binary *binary, uint64_t place)
{
	return binary->index < stored->by_binary.count
		       ? map_pointer(&stored->by_binary.items[binary->index], place)
		       : NULL;
}

bool stored_place_copy(const struct stored_place *place, const struct inlines_options *options,
		       struct source_frames *frames)
{
	frames->all.count = 0;
	for (size_t i = 0; i < (options->calls ? place->count : 1); i++) {
		const struct source_frame frame = {
			.function = options->calls ? place->frames[i].function : NULL,
			.at = options->lines ? place->frames[i].at : (struct source_line){ 0 },
		};

		if (!vector_push(&frames->all, frame))
			return false;
	}
	return true;
}

void stored_frames_release(struct stored_frames *stored)
{
	vector_for_each(places, &stored->by_binary)
		map_release(places);
	vector_release(&stored->by_binary);
	arena_release(&stored->memory);
}
