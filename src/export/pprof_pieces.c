/* A profile as several pprof profiles, each of which keeps within a server's limits. */
#include "base/options.h"
#include "export/pprof.h"
#include "export/stream_writer.h"
#include "export/subject.h"

enum {
	LEAST_DEPTH = 4, /* an innermost and an outermost frame, the gap, and [cut] */
	LEAST_TEXT = 64
};

struct splitter {
	struct ringtap_profile *profile;
	struct ringtap_export_options options;
	struct ringtap_piece_options limits;
	VECTOR(struct bucket) rows;
	size_t next; /* the first row that has not been written */
};

static void splitter_release(struct splitter *splitter)
{
	vector_release(&splitter->rows);
}

static bool is_cut(const struct bucket *bucket)
{
	return bucket->attributes->status == RINGTAP_STACK_CUT;
}

/* Stacks are numbered as they first appear, so neighbours tend to share their callers. */
static int compare_rows(const void *first, const void *second)
{
	const struct bucket *a = first, *b = second;

	return COMPARE(a->stack, b->stack) ?: COMPARE(is_cut(a), is_cut(b)) ?: strcmp(a->attributes->comm, b->attributes->comm);
}

/* One row for each stack and thread name. */
static bool gather_rows(struct splitter *splitter)
{
	size_t count = 0;

	vector_for_each(bucket, &splitter->profile->buckets)
		if (bucket_is_of(bucket, splitter->options.event) &&
		    !vector_push(&splitter->rows, *bucket))
			return false;
	vector_sort(&splitter->rows, compare_rows);
	vector_for_each(row, &splitter->rows) {
		if (count && !compare_rows(&splitter->rows.items[count - 1], row))
			cost_add(&splitter->rows.items[count - 1].cost, row->cost);
		else
			splitter->rows.items[count++] = *row;
	}
	splitter->rows.count = count;
	return true;
}

/* Writes a profile of as many rows as fit, up to `most`. Returns their number. */
static size_t fill(const struct splitter *splitter, size_t most, size_t text_limit,
		   struct buffer *file)
{
	AUTO(pprof_release)
	struct pprof pprof = { .profile = splitter->profile,
			       .file = file,
			       .depth_limit = splitter->limits.depth,
			       .text_limit = text_limit,
			       .omits_ids = true };
	size_t count = 0;

	file->size = 0;
	pprof_begin(&pprof, &splitter->options);
	while (count < MIN(most, splitter->rows.count - splitter->next) &&
	       pprof_try_sample(&pprof, &splitter->rows.items[splitter->next + count],
				splitter->limits.bytes))
		count++;
	pprof_end(&pprof);
	return count;
}

/* A stack whose names alone exceed the size limit gets a piece of its own, with shortened names. */
static struct ringtap_error *write_piece(struct splitter *splitter, FILE *stream,
					 struct ringtap_piece *piece)
{
	struct stream_writer writer = { .stream = stream };
	size_t text_limit = splitter->limits.text;

	if (splitter->options.gzip && !stream_writer_compress(&writer))
		return error_no_memory();
	size_t count = fill(splitter, splitter->limits.stacks, text_limit, &writer.text);

	text_limit = MIN(text_limit, splitter->limits.bytes);
	while (!count && !writer.text.failed && (text_limit /= 2) >= LEAST_TEXT)
		count = fill(splitter, 1, text_limit, &writer.text);
	piece->plain_size = writer.text.size;
	for (size_t i = 0; i < count; i++)
		piece->samples += splitter->rows.items[splitter->next++].cost.samples;
	struct ringtap_error *error = stream_writer_finish(&writer);

	if (error || count)
		return error;
	return error_advise(error_new(RINGTAP_ERROR_INVALID,
				      "a stack does not fit into a piece of %zu bytes",
				      splitter->limits.bytes),
			    "allow more bytes, or less depth");
}

static struct ringtap_error *give_piece(struct splitter *splitter, ringtap_piece_fn *visit,
					void *context)
{
	struct ringtap_piece piece = { .start_time = splitter->options.start_time };
	AUTO_FREE char *bytes = NULL;
	FILE *stream = open_memstream(&bytes, &piece.size);

	if (!stream)
		return error_no_memory();
	struct ringtap_error *error = write_piece(splitter, stream, &piece);

	if (fclose(stream) || error || !bytes)
		return error ?: error_no_memory();
	piece.bytes = bytes;
	visit(context, &piece);
	return NULL;
}

static struct ringtap_error *settle(struct splitter *splitter)
{
	struct ringtap_piece_options *limits = &splitter->limits;

	limits->bytes = limits->bytes ?: SIZE_MAX;
	limits->stacks = limits->stacks ?: SIZE_MAX;
	limits->text = limits->text ?: SIZE_MAX;
	splitter->options.start_time = subject_of(splitter->profile, &splitter->options).date;
	if (splitter->options.format != RINGTAP_EXPORT_PPROF)
		return error_advise(error_new(RINGTAP_ERROR_UNSUPPORTED,
					      "this format cannot be written in pieces"),
				    "choose RINGTAP_EXPORT_PPROF");
	if ((limits->depth && limits->depth < LEAST_DEPTH) || limits->text < LEAST_TEXT)
		return error_advise(
			error_new(RINGTAP_ERROR_INVALID, "the limits of a piece are too low"),
			"allow a depth of %d and %d bytes of text", LEAST_DEPTH, LEAST_TEXT);
	return pprof_catch_up(splitter->profile) && gather_rows(splitter) ? NULL
									  : error_no_memory();
}

struct ringtap_error *ringtap_profile_export_pieces(struct ringtap_profile *profile,
						    const struct ringtap_export_options *options,
						    const struct ringtap_piece_options *limits,
						    ringtap_piece_fn *visit, void *context)
{
	AUTO(splitter_release) struct splitter splitter = { .profile = profile };
	struct ringtap_error *error = options_import(&splitter.options, options)
					      ?: options_import(&splitter.limits, limits) ?: profile_check(profile, splitter.options.event) ?: settle(&splitter);

	while (!error && splitter.next < splitter.rows.count) {
		error = give_piece(&splitter, visit, context);
		splitter.options.start_time += splitter.limits.time_step;
	}
	return error;
}
