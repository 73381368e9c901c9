#include <ringtap/figure.h>

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <time.h>

#include "base/base.h"

struct ringtap_figure ringtap_figure_count(uint64_t count)
{
	struct ringtap_figure figure = { 0 };
	char digits[24];
	int length = snprintf(digits, sizeof(digits), "%" PRIu64, count);
	char *at = figure.text;

	for (int i = 0; i < length; i++) {
		if (i && (length - i) % 3 == 0)
			*at++ = ',';
		*at++ = digits[i];
	}
	return figure;
}

/*
 * Formats three significant digits, in the smallest of `units` (a NULL-terminated list) for which
 * three are enough. They are printed as integers, because printf's decimal point follows the
 * locale.
 */
static struct ringtap_figure scaled(uint64_t amount, double step, const char *const *units)
{
	struct ringtap_figure figure;
	double value = (double)amount;
	size_t unit = 0;

	for (; value >= 999.5 && units[unit + 1]; unit++)
		value /= step;
	if (!unit || value >= 99.95) {
		snprintf(figure.text, sizeof(figure.text), "%lld %s", llround(value), units[unit]);
		return figure;
	}
	const int decimals = value < 9.995 ? 2 : 1, scale = decimals == 2 ? 100 : 10;
	const int digits = (int)lroundl((long double)value * scale);

	snprintf(figure.text, sizeof(figure.text), "%d.%0*d %s", digits / scale, decimals,
		 digits % scale, units[unit]);
	return figure;
}

struct ringtap_figure ringtap_figure_bytes(uint64_t bytes)
{
	static const char *const units[] = { "B", "KB", "MB", "GB", "TB", NULL };

	return scaled(bytes, 1024, units);
}

struct ringtap_figure ringtap_figure_duration(uint64_t nanoseconds)
{
	static const char *const units[] = { "ns", "us", "ms", "s", NULL };

	return scaled(nanoseconds, 1000, units);
}

struct ringtap_figure ringtap_figure_share(uint64_t part, uint64_t whole)
{
	struct ringtap_figure figure;
	uint64_t tenths = whole ? (uint64_t)((long double)part * 1000 / (long double)whole) : 0;

	/* Rounding must not turn less than the whole into 100%, even with huge numbers. */
	if (part < whole && tenths > 999)
		tenths = 999;
	snprintf(figure.text, sizeof(figure.text), "%" PRIu64 ".%" PRIu64 "%%", tenths / 10,
		 tenths % 10);
	return figure;
}

struct ringtap_figure ringtap_figure_date(uint64_t nanoseconds)
{
	struct ringtap_figure figure = { 0 };
	const time_t seconds = (time_t)(nanoseconds / SECOND);
	struct tm date;

	strftime(figure.text, sizeof(figure.text), "%F %T UTC", gmtime_r(&seconds, &date));
	return figure;
}
