/* Numbers and dates as ringtap's reports and exports write them, whatever the locale. */
#ifndef RINGTAP_FIGURE_H
#define RINGTAP_FIGURE_H

#include <ringtap/common.h>

/* A short text in ASCII. It may be copied. */
struct ringtap_figure {
	char text[32];
};

/* As in "1,234,567". */
RINGTAP_API struct ringtap_figure ringtap_figure_count(uint64_t count);
/* As in "11.8 MB". */
RINGTAP_API struct ringtap_figure ringtap_figure_bytes(uint64_t bytes);
/* As in "7.52 s". */
RINGTAP_API struct ringtap_figure ringtap_figure_duration(uint64_t nanoseconds);
/* As in "99.8%". It is rounded down, so 100.0% means all. */
RINGTAP_API struct ringtap_figure ringtap_figure_share(uint64_t part, uint64_t whole);
/* Nanoseconds since 1970, as in "2026-03-01 14:05:09 UTC". */
RINGTAP_API struct ringtap_figure ringtap_figure_date(uint64_t nanoseconds);

#endif
