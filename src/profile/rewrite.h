/* Changing the stacks of a profile that has been gathered. */
#pragma once

#include "profile/profile.h"

/* The locations of a stack, innermost first. */
typedef VECTOR(uint32_t) location_list;

/* Replaces or removes locations, and leaves at least one. Returns false if memory ran out. */
typedef bool rewrite_fn(void *context, location_list *stack);

/*
 * Calls `rewrite` once for each stack, and counts the samples whose stack it has changed. Buckets
 * keep their numbers, so several may then be alike. Returns false if memory ran out.
 */
MUST_CHECK bool profile_rewrite(struct ringtap_profile *profile, rewrite_fn *rewrite, void *context,
				uint64_t *changed);
