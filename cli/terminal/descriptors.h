/* This process's descriptors: the standard three, and how many it may have. */
#pragma once

#include <sys/resource.h>

/*
 * Occupies closed standard descriptors, so that none of our files gets their numbers. A command
 * still finds them closed.
 */
void fill_standard_descriptors(void);
/* Each open event and each named binary holds one. Returns the limit as it was. */
struct rlimit allow_all_descriptors(void);
