/* Reads the header, events and features of a perf.data file. */
#pragma once

#include "format/limits.h"
#include "format/metadata.h"
#include "format/private.h"

/* The position of a file's records, and what its header says. */
struct outline {
	struct file_header header; /* in our byte order */
	uint64_t file_size;
	uint64_t records_end; /* UINT64_MAX if the header's data size is unreliable */
	bool is_ours;	      /* ringtap wrote it */
	bool lacks_features;  /* the header lists features that the file lacks */
	bool lacks_footer;    /* ringtap wrote its last record, but the footer is missing */
	/* The file offset of each feature, and of the table entry of the first missing one. */
	uint64_t feature_offsets[FEATURE_COUNT];
	uint64_t lacking_at;
};

/*
 * Identifies a file by its first PIPE_HEADER_SIZE bytes, of which `size` are available. In all
 * these functions, `name` is for messages.
 */
MUST_CHECK struct ringtap_error *header_identify(const void *start, size_t size, const char *name,
						 bool *is_pipe, bool *swapped);
/* Reads the events and features of a file that is not in the pipe layout. */
MUST_CHECK struct ringtap_error *header_read(int fd, const char *name, struct metadata *metadata,
					     struct outline *outline);
/* Adds an event from an attr of any size, and its ids, in the file's byte order. */
MUST_CHECK struct ringtap_error *header_add_event(struct metadata *metadata, struct cursor attr,
						  struct cursor ids);
/* Reads the body of a PRIVATE_IDENTITY record, and refuses a newer format version than ours. */
MUST_CHECK struct ringtap_error *header_check_identity(struct cursor body, const char *name,
						       bool *is_ours,
						       struct private_identity *identity);
