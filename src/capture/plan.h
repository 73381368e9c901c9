/* From a session's options to an open tap. Nothing reads those options afterwards. */
#pragma once

#include "capture/tap.h"

/* The rings join the epoll descriptor `poller`. The tap is to be released even after a failure. */
MUST_CHECK struct ringtap_error *
tap_open(struct tap *tap, const struct ringtap_session_options *options, int poller);
