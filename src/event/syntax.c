#include "event/syntax.h"

#include <ctype.h>
#include <linux/hw_breakpoint.h>
#include <stdio.h>

#include "base/arena.h"
#include "event/generic.h"
#include "event/libpfm.h"
#include "event/probe.h"
#include "event/terms.h"
#include "event/tracepoint.h"

#define PUNCTUATION ",:/{}"

struct parser {
	struct resolver resolver;
	const char *text;
	const char *at;
	struct arena words;
	bool lacks_memory; /* an allocation failed, so some word came back empty */
	char empty[1];
};

static void parser_release(struct parser *parser)
{
	pmu_list_release(&parser->resolver.pmus);
	arena_release(&parser->words);
}

static char peek(struct parser *parser)
{
	while (isspace((unsigned char)*parser->at))
		parser->at++;
	return *parser->at;
}

static bool accept(struct parser *parser, char mark)
{
	bool is_next = peek(parser) == mark;

	parser->at += is_next;
	return is_next;
}

/* A copy of the text from `start` to here, without the space around it. */
static char *word_since(struct parser *parser, const char *start)
{
	char *word = arena_copy(&parser->words, start, (size_t)(parser->at - start));

	parser->lacks_memory |= !word;
	return word_trim(word ?: parser->empty);
}

/* Consumes text up to the next of `ends` that is not between single quotes. */
static char *take_word(struct parser *parser, const char *ends)
{
	const char *start = parser->at;

	for (bool quoted = false; *parser->at && (quoted || !strchr(ends, *parser->at));)
		quoted ^= *parser->at++ == '\'';
	return word_since(parser, start);
}

/* Consumes a colon and a word, but only if the word consists of `letters`. */
static const char *take_letters(struct parser *parser, const char *letters)
{
	const char *start = parser->at;
	const char *word = accept(parser, ':') ? take_word(parser, PUNCTUATION) : "";

	if (*word && !word[strspn(word, letters)])
		return word;
	parser->at = start;
	return NULL;
}

static struct ringtap_error *expected(const struct parser *parser, const char *what)
{
	return error_advise(
		error_new(RINGTAP_ERROR_INVALID, "expected %s %s '%s'", what,
			  *parser->at ? "at" : "at the end of",
			  *parser->at ? parser->at : parser->text),
		"write events as cycles:u, sched:sched_switch, cpu/event=0x3c/ or '{cycles,instructions}'");
}

static struct ringtap_error *take_terms(struct parser *parser, const char **terms)
{
	*terms = NULL;
	if (!accept(parser, '/'))
		return NULL;
	*terms = take_word(parser, "/");
	return accept(parser, '/') ? NULL : expected(parser, "a closing /");
}

static struct ringtap_error *parse_breakpoint(struct parser *parser, struct perf_event_attr *attr)
{
	uint64_t address, length = 0;

	if (!word_number(take_word(parser, PUNCTUATION), &address))
		return expected(parser, "an address such as mem:0x404028");
	if (peek(parser) == '/' && isdigit((unsigned char)parser->at[1]) && accept(parser, '/') &&
	    (!word_number(take_word(parser, PUNCTUATION), &length) || !length || length > 8))
		return expected(parser, "a length from 1 to 8");
	const char *access = take_letters(parser, "rwxRWX") ?: "rw";

	attr->type = PERF_TYPE_BREAKPOINT;
	attr->bp_type = (strpbrk(access, "rR") ? HW_BREAKPOINT_R : 0) |
			(strpbrk(access, "wW") ? HW_BREAKPOINT_W : 0) |
			(strpbrk(access, "xX") ? HW_BREAKPOINT_X : 0);
	attr->bp_addr = address;
	attr->bp_len = length ?: HW_BREAKPOINT_LEN_4;
#ifdef __x86_64__
	/* Instructions vary in length here, so the kernel expects this fixed length for them. */
	if (!length && attr->bp_type == HW_BREAKPOINT_X)
		attr->bp_len = sizeof(long);
#endif
	if (attr->bp_type & HW_BREAKPOINT_X && attr->bp_type != HW_BREAKPOINT_X)
		return error_advise(error_new(RINGTAP_ERROR_INVALID,
					      "a breakpoint watches either code or data"),
				    "give x alone, or r, w or rw");
	return NULL;
}

enum place_kind {
	PLACE_MEMORY,
	PLACE_KERNEL,
	PLACE_KERNEL_RETURN,
	PLACE_FILE,
	PLACE_FILE_RETURN
};

static const char *const place_kinds[] = {
	"mem", "kprobe", "kretprobe", "uprobe", "uretprobe", NULL
};

static struct ringtap_error *parse_place(struct parser *parser, enum place_kind kind)
{
	struct event_spec *spec = events_append(parser->resolver.events);
	const pmu_list *pmus = &parser->resolver.pmus;

	if (!spec)
		return error_no_memory();
	if (kind == PLACE_MEMORY)
		return parse_breakpoint(parser, &spec->attr);
	const char *path = kind >= PLACE_FILE ? take_word(parser, ":") : NULL;
	char *place = !path || accept(parser, ':') ? take_word(parser, PUNCTUATION) : parser->empty;

	if (!*place)
		return expected(parser, path ? "PATH:FUNCTION" : "a function");
	return path ? probe_file(spec, pmus, path, place, kind == PLACE_FILE_RETURN)
		    : probe_kernel(spec, pmus, place, kind == PLACE_KERNEL_RETURN);
}

static struct ringtap_error *parse_tracepoints(struct parser *parser, const char *systems)
{
	const char *names = take_word(parser, PUNCTUATION);
	AUTO_FREE char *root = NULL;

	if (!*names)
		return expected(parser, "a tracepoint's name");
	return tracefs_find(parser->resolver.tracefs, &root)
		       ?: tracepoints_add(parser->resolver.events, root, systems, names);
}

/* Whether the name and a colon begin a longer name, rather than a name and its modifiers. */
static bool name_goes_on(struct parser *parser, const char *name)
{
	const char *start = parser->at;
	bool has_modifiers = take_letters(parser, MODIFIERS);

	parser->at = start;
	return peek(parser) == ':' &&
	       (word_index(name, place_kinds) >= 0 ||
		(!has_modifiers && !resolver_knows(&parser->resolver, name)));
}

/*
 * Consumes the rest of libpfm4's TABLE::EVENT:MASK:c=1, which begins at `start`. A last word is
 * left as modifiers if it consists of their letters and is not one of the event's masks.
 */
static const char *take_vendor_name(struct parser *parser, const char *start)
{
	for (;;) {
		const char *end = parser->at, *name = word_since(parser, start);
		const char *letters = take_letters(parser, MODIFIERS);
		bool is_last = letters && peek(parser) != ':' && *parser->at != '/';

		parser->at = end;
		if ((is_last && !libpfm_has_mask(name, letters)) || !accept(parser, ':'))
			return name;
		take_word(parser, PUNCTUATION);
	}
}

/* Parses what follows the colon of a tracepoint, a breakpoint or a probe, and adds its specs. */
static struct ringtap_error *parse_qualified(struct parser *parser, const char *name)
{
	struct ringtap_events *events = parser->resolver.events;
	size_t first = events->specs.count;
	int kind = word_index(name, place_kinds);
	const char *terms = NULL;
	struct ringtap_error *error = kind < 0 ? parse_tracepoints(parser, name)
					       : parse_place(parser, (enum place_kind)kind);

	error = error ?: take_terms(parser, &terms);
	for (size_t i = first; terms && !error && i < events->specs.count; i++)
		error = terms_apply(&events->specs.items[i], NULL, terms);
	return error;
}

/* It is asked last, so that libpfm4 is loaded only for a name that has no other meaning. */
static bool is_vendor_name(struct parser *parser, const char *name)
{
	return word_index(name, place_kinds) < 0 && !resolver_knows(&parser->resolver, name) &&
	       !(peek(parser) == '/' && resolver_has_pmu(&parser->resolver, name)) &&
	       !(peek(parser) == ':' && tracefs_has_system(parser->resolver.tracefs, name)) &&
	       libpfm_has_event(name);
}

/* Parses an event up to its modifiers, and adds its specs. */
static struct ringtap_error *parse_named(struct parser *parser)
{
	const char *start = parser->at, *name = take_word(parser, PUNCTUATION), *terms = NULL;

	if (!*name)
		return expected(parser, "an event");
	if (skip_prefix(&parser->at, "::")) {
		take_word(parser, PUNCTUATION);
		name = word_since(parser, start);
		if (!libpfm_has_event(name))
			return resolve_name(&parser->resolver, name, NULL);
	}
	if (is_vendor_name(parser, name)) {
		name = take_vendor_name(parser, start);
		return take_terms(parser, &terms)
			       ?: resolve_vendor_name(&parser->resolver, name, terms);
	}
	if (!name_goes_on(parser, name))
		return take_terms(parser, &terms) ?: resolve_name(&parser->resolver, name, terms);
	accept(parser, ':');
	return parse_qualified(parser, name);
}

static struct ringtap_error *parse_modifiers(struct parser *parser, size_t first)
{
	struct ringtap_events *events = parser->resolver.events;
	struct ringtap_error *error = NULL;

	accept(parser, ':');
	const char *letters = take_word(parser, PUNCTUATION);

	for (size_t i = first; !error && i < events->specs.count; i++)
		error = modifiers_apply(&events->specs.items[i], letters);
	return error;
}

/* An event is named as it was typed, plus its PMU's name if that text expands to several events. */
static bool give_name(struct event_spec *spec, const char *typed, bool is_one_of_several)
{
	char *name;

	if (spec->name)
		return true;
	if ((is_one_of_several && spec->pmu ? asprintf(&name, "%s [%s]", typed, spec->pmu)
					    : asprintf(&name, "%s", typed)) < 0)
		return false;
	generic_event_respell(name);
	spec->name = name;
	return true;
}

/* `leader` is the index of its group's first spec, or SIZE_MAX. */
static struct ringtap_error *parse_event(struct parser *parser, size_t leader)
{
	struct ringtap_events *events = parser->resolver.events;
	size_t first = events->specs.count;
	const char *start = parser->at;
	struct ringtap_error *error = parse_named(parser);

	for (size_t i = first; i < events->specs.count; i++)
		events->specs.items[i].follows_leader = i > leader;
	error = error ?: parse_modifiers(parser, first);
	const char *typed = word_since(parser, start);

	for (size_t i = first; !error && i < events->specs.count; i++)
		if (!give_name(&events->specs.items[i], typed, events->specs.count > first + 1))
			error = error_no_memory();
	return error;
}

static struct ringtap_error *parse_item(struct parser *parser)
{
	size_t leader = parser->resolver.events->specs.count;
	const char *start = parser->at;
	struct ringtap_error *error;

	take_word(parser, PUNCTUATION); /* a group's name, which is ignored */
	if (!accept(parser, '{')) {
		parser->at = start;
		return parse_event(parser, SIZE_MAX);
	}
	do
		error = parse_event(parser, leader);
	while (!error && accept(parser, ','));
	if (error)
		return error;
	return accept(parser, '}') ? parse_modifiers(parser, leader)
				   : expected(parser, "a comma or a closing }");
}

static struct ringtap_error *parse_list(struct parser *parser)
{
	struct ringtap_error *error;

	do
		error = parse_item(parser);
	while (!error && accept(parser, ','));
	if (parser->lacks_memory)
		return error_first(error_no_memory(), error);
	return error || !peek(parser) ? error : expected(parser, "a comma");
}

struct ringtap_error *events_parse(struct ringtap_events *events, const char *text,
				   struct event_roots roots)
{
	AUTO(parser_release)
	struct parser parser = { .resolver = { .events = events, .tracefs = roots.tracefs },
				 .text = text,
				 .at = text };
	size_t first = events->specs.count;

	return events_settle(events, first,
			     pmu_list_read(&parser.resolver.pmus, roots.sysfs ?: sysfs_root())
				     ?: parse_list(&parser));
}
