/* What Android's simpleperf adds to perf.data. */
#pragma once

#include "format/embedded.h"
#include "format/metadata.h"

enum {
	SIMPLEPERF_FEATURE_FILE = 128,
	SIMPLEPERF_FEATURE_META_INFO = 129,
	SIMPLEPERF_FEATURE_FILE2 = 132,
	SIMPLEPERF_FEATURE_INIT_MAP = 134,
	SIMPLEPERF_FEATURE_LAST = 134,
};

enum {
	SIMPLEPERF_RECORD_FIRST = 32768,
	SIMPLEPERF_RECORD_KALLSYMS = 32769,
	SIMPLEPERF_RECORD_FILE = 32770,
	SIMPLEPERF_RECORD_SYMBOL = 32771,
	/* The bodies of these concatenate into one larger record. */
	SIMPLEPERF_RECORD_SPLIT = 32772,
	SIMPLEPERF_RECORD_SPLIT_END = 32773,
	SIMPLEPERF_RECORD_EVENT_IDS = 32774,
	SIMPLEPERF_RECORD_TRACING_DATA = 32777,
	SIMPLEPERF_RECORD_LAST = 32778,
};

/* In simpleperf's own records, `misc` is the upper half of the size. */
static inline bool simpleperf_record_is_large(const struct perf_event_header *header)
{
	return header->type >= SIMPLEPERF_RECORD_FIRST && header->type <= UINT16_MAX &&
	       header->misc;
}

/* An embedded_reader_fn for each of SIMPLEPERF_FEATURE_FILE and SIMPLEPERF_FEATURE_FILE2. */
bool simpleperf_read_file(struct cursor *feature, struct embedded_file *file);
bool simpleperf_read_file2(struct cursor *feature, struct embedded_file *file);

/*
 * Decode the bodies of file and symbol records. An id chosen by the writer links a symbol to its
 * file.
 */
MUST_CHECK bool simpleperf_decode_file(struct cursor body, uint64_t *id,
				       struct embedded_file *file);
MUST_CHECK bool simpleperf_decode_symbol(struct cursor body, uint64_t *id,
					 struct embedded_symbol *symbol);

/* Whether a mapping is of a method that Android's runtime compiled. Its symbols are absolute. */
bool simpleperf_maps_compiled_method(const struct perf_event_header *record);

/* A value in SIMPLEPERF_FEATURE_META_INFO, or "". */
const char *simpleperf_meta_info(const struct metadata *metadata, const char *key);
/* Names the events as the meta info does. Returns false if memory ran out. */
MUST_CHECK bool simpleperf_name_events(struct metadata *metadata);
