/*
 * Parsers of the values that only flags of `ringtap record` take. Each reads optarg, and prints an
 * error if it returns false.
 */
#pragma once

#include "record/record.h"

bool parse_ring_sizes(struct ringtap_session_options *session);
bool parse_branch_filter(uint64_t *filter);
bool parse_clock(struct ringtap_session_options *session);
bool parse_switch(struct record_request *request);
bool parse_grouping(const char *flag, const char *const *names,
		    const enum ringtap_grouping *groupings, enum ringtap_grouping *grouping);
bool parse_optional_count(const char *flag, uint64_t most, uint64_t otherwise, uint64_t *count);
