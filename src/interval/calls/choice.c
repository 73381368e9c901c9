#include "interval/calls/choice.h"

#include <fnmatch.h>
#include <stdio.h>

#include "event/nearest.h"
#include "interval/calls/numbers.h"
#include "interval/calls/signatures.h"

#define SEPARATORS ", \t\r\n"

struct item {
	char text[64];
};

/* Steps over the next item. Returns false at the end of the list. */
static bool next_item(const char **list, struct item *item)
{
	*list += strspn(*list, SEPARATORS);
	const size_t length = strcspn(*list, SEPARATORS);

	snprintf(item->text, sizeof(item->text), "%.*s", (int)length, *list);
	*list += length;
	return length;
}

/* Steps over strace's "trace=", and over a ! for which it returns true. */
static bool is_negated(const char **list)
{
	*list += strspn(*list, SEPARATORS);
	skip_prefix(list, "trace=");
	return skip_prefix(list, "!");
}

static bool matches(const struct item *item, const char *call)
{
	if (!strcmp(item->text, "%file"))
		return strchr(signature_of(call), 'p');
	if (!strcmp(item->text, "%desc"))
		return strpbrk(signature_of(call), "fd") || strstr(signature_of(call), "=p");
	if (!strcmp(item->text, "%net") || !strcmp(item->text, "%network"))
		return !fnmatch(
			"@(*sock*|accept*|bind|connect|listen|shutdown|getpeername|send[mt]*|recv*)",
			call, FNM_EXTMATCH);
	return !fnmatch(item->text, call, FNM_CASEFOLD);
}

static struct ringtap_error *check_item(const struct item *item)
{
	struct nearest nearest = { .word = item->text };
	const struct call_numbers *call;

	for (size_t i = 0; (call = call_numbers_at(i)); i++) {
		if (matches(item, call->name))
			return NULL;
		nearest_offer(&nearest, call->name);
	}
	return nearest_advise(
		&nearest,
		error_new(RINGTAP_ERROR_NOT_FOUND, "there is no system call '%s'", item->text),
		"give names or patterns, as in fsync,open*, or the class %file, %desc or %net");
}

struct ringtap_error *choice_check(const char *list)
{
	struct ringtap_error *error = NULL;
	struct item item;

	is_negated(&list);
	if (!list[strspn(list, SEPARATORS)])
		return error_advise(
			error_new(RINGTAP_ERROR_INVALID, "the list of system calls is empty"),
			"name some, as in fsync,openat");
	while (!error && next_item(&list, &item))
		error = check_item(&item);
	return error;
}

bool choice_has(const char *list, const char *call)
{
	struct item item;

	if (!list)
		return true;
	const bool is_others = is_negated(&list);

	while (next_item(&list, &item))
		if (matches(&item, call))
			return !is_others;
	return is_others;
}
