/* Which runtime makes a process's code, as far as its mappings tell. */
#pragma once

#include "process/address_space.h"

/* One of the words of struct ringtap_nameless_binary, or "". It is a constant. */
const char *runtime_of(const struct address_space *space);
