/* Pyroscope's POST /ingest, through libcurl, which is loaded on demand. One thread at a time. */
#pragma once

#include <stdatomic.h>

#include "push/reason.h"
#include "push/request.h"

/* One gzipped pprof profile. Whoever holds the parcel frees its bytes. */
struct push_parcel {
	char *bytes;
	size_t size;
	size_t plain_size; /* before compression */
	uint64_t from;	   /* seconds since 1970 */
	uint64_t until;
	uint64_t samples;
	unsigned refusals; /* number of times that it was refused as over a limit */
};

enum push_verdict {
	PUSH_ACCEPTED,
	PUSH_DEFERRED, /* another try may succeed */
	PUSH_REJECTED,
};

struct push_answer {
	enum push_verdict verdict;
	bool is_over_limit;   /* the limit may have been exceeded by this profile alone */
	uint64_t retry_after; /* in nanoseconds; 0 if the server did not say */
	char trouble[160];    /* never quotes the server, so it cannot hold a secret */
	struct push_reason reason;
};

struct push_http;

/*
 * A post is aborted after `*deadline` on the monotonic clock. Prints an error if it returns NULL.
 */
struct push_http *push_http_open(const struct push_request *request,
				 const _Atomic uint64_t *deadline);
void push_http_close(struct push_http *http);
struct push_answer push_http_post(struct push_http *http, const struct push_parcel *parcel);
