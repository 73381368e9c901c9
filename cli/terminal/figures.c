/* Short wrappers that return the library's formatted numbers as `struct figure`. */
#include <ringtap/figure.h>
#include <string.h>

#include "cli.h"

static struct figure copy_of(struct ringtap_figure original)
{
	struct figure figure;

	_Static_assert(sizeof(figure.text) == sizeof(original.text), "the text is copied whole");
	memcpy(figure.text, original.text, sizeof(figure.text));
	return figure;
}

struct figure figure_count(uint64_t count)
{
	return copy_of(ringtap_figure_count(count));
}

struct figure figure_bytes(uint64_t bytes)
{
	return copy_of(ringtap_figure_bytes(bytes));
}

struct figure figure_duration(uint64_t nanoseconds)
{
	return copy_of(ringtap_figure_duration(nanoseconds));
}

struct figure figure_share(uint64_t part, uint64_t whole)
{
	return copy_of(ringtap_figure_share(part, whole));
}
