/*
 * The bulk of the report, as LEB128 numbers in base64:
 *
 *   the number of nodes, and for each, parents first: its site, and the size of its subtree
 *   the number of samples, and for each: its node, its attributes, and its time and its weight as
 *   differences from the sample before. Times count from the earliest.
 */
#include "export/html.h"

enum {
	TEXT_LIMIT = 500 * MIB /* Chromium holds no string of 512 MiB. */
};

struct place {
	uint32_t size;	 /* of the subtree */
	uint32_t number; /* in the order of writing */
	uint32_t next;	 /* the number that its next child gets */
};

static bool add_tree(struct buffer *bytes, const struct trie *tree, struct place *places)
{
	const struct trie_node *nodes = tree->nodes.items;
	uint32_t count = (uint32_t)tree->nodes.count;
	AUTO_FREE uint32_t *order = calloc(count, sizeof(*order));

	if (!order)
		return false;
	for (uint32_t i = count - 1; i > 0; i--)
		places[nodes[i].parent].size += ++places[i].size;
	places[0] = (struct place){ .size = count, .next = 1 };
	for (uint32_t i = 1; i < count; i++) {
		struct place *parent = &places[nodes[i].parent];

		places[i].number = parent->next;
		places[i].next = parent->next + 1;
		parent->next += places[i].size;
		order[places[i].number] = i;
	}
	buffer_add_uleb(bytes, count);
	for (uint32_t i = 0; i < count; i++) {
		buffer_add_uleb(bytes, nodes[order[i]].label);
		buffer_add_uleb(bytes, places[order[i]].size);
	}
	return true;
}

/*
 * Zigzag encoding: the sign goes in the lowest bit. JavaScript's numbers hold 53 bits, so a larger
 * value, which only a damaged file has, is capped to keep the later differences exact.
 */
static void add_difference(struct buffer *bytes, uint64_t *last, uint64_t value)
{
	value = MIN(value, (UINT64_C(1) << 52) - 1);
	buffer_add_uleb(bytes, value >= *last ? (value - *last) * 2 : (*last - value) * 2 + 1);
	*last = value;
}

static void add_timeline(struct buffer *bytes, const struct html_model *model,
			 const struct place *places)
{
	uint64_t start = UINT64_MAX, time = 0, weight = 0;

	vector_for_each(timed, &model->profile->timeline)
		start = MIN(start, timed->time);
	buffer_add_uleb(bytes, model->profile->timeline.count);
	vector_for_each(timed, &model->profile->timeline) {
		const struct html_leaf *leaf = &model->leaves.items[timed->bucket];

		buffer_add_uleb(bytes, places[leaf->node].number);
		buffer_add_uleb(bytes, leaf->attributes);
		add_difference(bytes, &time, timed->time - start);
		add_difference(bytes, &weight, timed->weight);
	}
}

static void write_base64(struct stream_writer *writer, const unsigned char *bytes, size_t triples)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

	for (; triples--; bytes += 3) {
		uint32_t bits = (uint32_t)(bytes[0] << 16 | bytes[1] << 8 | bytes[2]);
		char group[] = { digits[bits >> 18], digits[bits >> 12 & 63],
				 digits[bits >> 6 & 63], digits[bits & 63] };

		buffer_add(&writer->text, group, sizeof(group));
		stream_writer_drain(writer);
	}
}

struct ringtap_error *html_write_samples(const struct html_model *model,
					 struct stream_writer *writer)
{
	AUTO(buffer_release) struct buffer bytes = { 0 };
	AUTO_FREE struct place *places = calloc(model->tree.nodes.count, sizeof(*places));

	if (!places || !add_tree(&bytes, &model->tree, places))
		return error_no_memory();
	add_timeline(&bytes, model, places);
	buffer_add_zeros(&bytes, 2); /* padding for the last base64 group */
	if (bytes.failed)
		return error_no_memory();
	if (bytes.size / 3 * 4 > TEXT_LIMIT)
		return error_advise(
			error_new(RINGTAP_ERROR_INVALID,
				  "%zu samples make a page that is too large for a browser",
				  model->profile->timeline.count),
			"choose a part with `time`, or export an SVG");
	write_base64(writer, bytes.bytes, bytes.size / 3);
	return NULL;
}
