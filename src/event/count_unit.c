#include "event/count_unit.h"

#include <float.h>
#include <locale.h>
#include <stdio.h>

#include "base/file.h"

enum part {
	PART_SCALE,
	PART_UNIT,
	PART_PER_PACKAGE,
	PART_SNAPSHOT,
	PARTS
};

static const char *const suffixes[PARTS] = { ".scale", ".unit", ".per-pkg", ".snapshot" };

/* The caller's locale may have a decimal comma. */
static bool parse_scale(const char *text, double *scale)
{
	locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
	char *end;

	if (!plain)
		return false;
	*scale = strtod_l(text, &end, plain);
	freelocale(plain);
	return !*end && *scale > 0 && *scale <= FLT_MAX;
}

static bool take_part(struct count_unit *count_unit, enum part part, const char *text)
{
	if (part == PART_SCALE)
		return parse_scale(text, &count_unit->scale);
	if (part == PART_UNIT)
		return (size_t)snprintf(count_unit->unit, sizeof(count_unit->unit), "%s", text) <
		       sizeof(count_unit->unit);
	*(part == PART_SNAPSHOT ? &count_unit->is_snapshot : &count_unit->is_per_package) =
		strcmp(text, "0") != 0;
	return true;
}

struct ringtap_error *count_unit_read(struct count_unit *count_unit, const char *folder,
				      const char *alias)
{
	*count_unit = (struct count_unit){ 0 };
	for (enum part part = 0; part < PARTS; part++) {
		const char *suffix = suffixes[part];
		AUTO_FREE char *text = file_text("%s/events/%s%s", folder, alias, suffix);

		if (!text && errno != ENOENT)
			return error_system(errno, "cannot read %s/events/%s%s", folder, alias,
					    suffix);
		if (text && !take_part(count_unit, part, text))
			return error_advise(
				error_new(RINGTAP_ERROR_INVALID, "%s/events/%s%s holds no %s: '%s'",
					  folder, alias, suffix, suffix + 1, text),
				"get the plain count by giving the terms that %s/events/%s holds",
				folder, alias);
	}
	return NULL;
}

bool count_unit_equals(const struct count_unit *a, const struct count_unit *b)
{
	return a->scale == b->scale && !strcmp(a->unit, b->unit) &&
	       a->is_per_package == b->is_per_package && a->is_snapshot == b->is_snapshot;
}

bool count_unit_is_file(const char *name)
{
	for (enum part part = 0; part < PARTS; part++)
		if (ends_with(name, suffixes[part]))
			return true;
	return false;
}
