/* Counts of lengths, in 64 buckets for each power of two. All zeros is empty. */
#pragma once

#include "base/vector.h"

struct histogram {
	VECTOR(uint64_t) counts;
	size_t first; /* the number of the first bucket that is kept */
};

/* Returns false if memory ran out. */
MUST_CHECK bool histogram_add(struct histogram *histogram, uint64_t length);
/* The middle of the bucket that holds the length of that rank, from 1. */
uint64_t histogram_at_rank(const struct histogram *histogram, uint64_t rank);
/* See ringtap_tally_bin(). */
uint64_t histogram_bin(const struct histogram *histogram, unsigned power);
