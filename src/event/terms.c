#include "event/terms.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/file.h"
#include "event/generic.h"
#include "event/nearest.h"
#include "event/sampling.h"
#include "event/vendor.h"

enum common_term {
	TERM_NAME,
	TERM_CALL_GRAPH,
	TERM_BRANCH_TYPE,
	TERM_PERIOD,
	TERM_FREQUENCY,
	TERM_STACK_SIZE,
	TERM_OVERWRITE,
	TERM_NO_OVERWRITE,
	TERM_CONFIG,
	TERM_CONFIG1,
	TERM_CONFIG2,
};

static const char *const common_terms[] = { "name",   "call-graph", "branch_type", "period",
					    "freq",   "stack-size", "overwrite",   "no-overwrite",
					    "config", "config1",    "config2",	   NULL };

struct term {
	const char *key;
	char *value; /* NULL if it has none */
};

/* Cuts the next term off a list. Commas between single quotes belong to the value. */
static bool next_term(char **list, struct term *term)
{
	char *start = *list + strspn(*list, ", \t\n"), *end = start;

	for (bool quoted = false; *end && (quoted || *end != ','); end++)
		quoted ^= *end == '\'';
	if (end == start)
		return false;
	*list = end + (*end == ',');
	*end = '\0';
	term->key = word_trim(strsep(&start, "="));
	term->value = start ? word_trim(start) : NULL;
	if (term->value && *term->value == '\'' && ends_with(term->value + 1, "'")) {
		term->value++;
		term->value[strlen(term->value) - 1] = '\0';
	}
	return true;
}

static struct ringtap_error *bad_value(const struct term *term, const char *wanted)
{
	return error_advise(error_new(RINGTAP_ERROR_INVALID, "the term %s cannot be '%s'",
				      term->key, term->value ?: ""),
			    "give %s", wanted);
}

static struct ringtap_error *set_branch_type(struct event_spec *spec, const struct term *term)
{
	/* In the order of their PERF_SAMPLE_BRANCH_* bits. */
	static const char *const kinds[] = { "u",	  "k",	      "hv",	  "any",
					     "any_call",  "any_ret",  "ind_call", "abort_tx",
					     "in_tx",	  "no_tx",    "cond",	  "stack",
					     "ind_jmp",	  "call",     "no_flags", "no_cycles",
					     "save_type", "hw_index", "priv",	  NULL };
	uint64_t filter = 0;

	for (char *rest = term->value; rest;) {
		struct term kind = { term->key, word_trim(strsep(&rest, ",")) };
		int bit = word_index(kind.value, kinds);

		if (bit < 0)
			return bad_value(&kind, "kinds of branch, such as any or 'any_call,u'");
		filter |= UINT64_C(1) << bit;
	}
	if (!(filter & ~(uint64_t)PERF_SAMPLE_BRANCH_PLM_ALL))
		filter |= PERF_SAMPLE_BRANCH_ANY;
	spec->attr.branch_sample_type = filter;
	return NULL;
}

static struct ringtap_error *set_call_graph(struct event_spec *spec, const struct term *term)
{
	static const char *const modes[] = { "none", "dwarf", "fp", "no", NULL };
	int index = word_index(term->value ?: "", modes);

	if (index < 0)
		return bad_value(term, "dwarf, fp or no");
	spec->call_graph = RINGTAP_CALL_GRAPH_NONE + (unsigned)index % 3;
	return NULL;
}

static struct ringtap_error *set_name(struct event_spec *spec, const struct term *term)
{
	if (!term->value || !*term->value)
		return bad_value(term, "a name, as in name=misses");
	free(spec->name);
	return (spec->name = strdup(term->value)) ? NULL : error_no_memory();
}

/* A term without a value is 1. */
static struct ringtap_error *read_number(const struct term *term, uint64_t *number)
{
	*number = 1;
	return !term->value || word_number(term->value, number)
		       ? NULL
		       : bad_value(term, "a number, such as 1000 or 0x3c");
}

static struct ringtap_error *set_number(struct event_spec *spec, enum common_term which,
					const struct term *term, uint64_t number)
{
	struct perf_event_attr *attr = &spec->attr;
	__u64 *configs[] = { &attr->config, &attr->config1, &attr->config2 };

	if (which == TERM_PERIOD || which == TERM_FREQUENCY) {
		if (!term->value || !number || number > INT64_MAX)
			return bad_value(term, "a number from 1 to 2^63 - 1");
		attr->freq = which == TERM_FREQUENCY;
		attr->sample_period = number;
	} else if (which == TERM_STACK_SIZE) {
		if (number < 8 || number > 64 * KIB)
			return bad_value(term, "from 8 to 65528 bytes");
		spec->stack_window = (uint32_t)MIN(number, STACK_WINDOW_MAX);
		spec->call_graph = spec->call_graph ?: RINGTAP_CALL_GRAPH_DWARF;
	} else if (which == TERM_OVERWRITE || which == TERM_NO_OVERWRITE) {
		spec->overwrite = (which == TERM_OVERWRITE) == !!number ? CHOICE_YES : CHOICE_NO;
	} else {
		*configs[which - TERM_CONFIG] = number;
	}
	return NULL;
}

static struct ringtap_error *unknown_term(const struct pmu *pmu, const char *key)
{
	struct nearest nearest = { .word = key };

	if (!strcasecmp(key, "max-stack"))
		return error_advise(
			error_new(RINGTAP_ERROR_UNSUPPORTED,
				  "ringtap does not have perf's term max-stack"),
			"leave it out, and have ringtap script shorten the stacks that it prints");
	for (const char *const *name = common_terms; *name; name++)
		nearest_offer(&nearest, *name);
	if (!pmu)
		return nearest_advise(
			&nearest, error_new(RINGTAP_ERROR_NOT_FOUND, "there is no term '%s'", key),
			"use period, freq, name, call-graph, stack-size, overwrite, no-overwrite or branch_type");
	vector_for_each(name, &pmu->formats)
		nearest_offer(&nearest, *name);
	vector_for_each(name, &pmu->aliases)
		nearest_offer(&nearest, *name);
	return nearest_advise(
		&nearest,
		error_new(RINGTAP_ERROR_NOT_FOUND, "%s has no term or event '%s'", pmu->name, key),
		"see what it has with: ringtap list pmu");
}

/* As in cpu/r1a8/ and cpu_atom/L1-dcache-loads/. */
static bool set_generic(struct event_spec *spec, const struct pmu *pmu, const char *name)
{
	struct perf_event_attr found = { 0 };

	if (!generic_event_find(name, &found) ||
	    (found.type != PERF_TYPE_RAW && (!pmu->is_core || found.type == PERF_TYPE_SOFTWARE)))
		return false;
	spec->attr.config = found.config;
	if (found.type == PERF_TYPE_RAW)
		return true;
	spec->attr.type = found.type;
	if (pmu->is_hybrid)
		spec->attr.config |= (uint64_t)pmu->type << PERF_PMU_TYPE_SHIFT;
	return true;
}

static struct ringtap_error *apply_term(struct event_spec *spec, const struct pmu *pmu,
					const struct term *term)
{
	const char *format = pmu ? name_list_find(&pmu->formats, term->key) : NULL;
	int which = word_index(term->key, common_terms);
	uint64_t number;

	if (which == TERM_NAME)
		return set_name(spec, term);
	if (which == TERM_CALL_GRAPH)
		return set_call_graph(spec, term);
	if (which == TERM_BRANCH_TYPE)
		return set_branch_type(spec, term);
	if (which >= 0)
		return read_number(term, &number)
			       ?: set_number(spec, (enum common_term)which, term, number);
	if (format)
		return read_number(term, &number) ?: pmu_encode(pmu, format, number, &spec->attr);
	if (pmu && !term->value && set_generic(spec, pmu, term->key))
		return NULL;
	return unknown_term(pmu, term->key);
}

static struct ringtap_error *require_term(const char *terms, const char *key, const char *alias)
{
	AUTO_FREE char *copy = strdup(terms);
	struct term term;

	if (!copy)
		return error_no_memory();
	for (char *rest = copy; next_term(&rest, &term);)
		if (!strcasecmp(term.key, key))
			return NULL;
	return error_advise(error_new(RINGTAP_ERROR_INVALID, "%s needs a value for %s", alias, key),
			    "add the term %s=NUMBER", key);
}

/* A value of "?" in an alias marks a term that the user must supply in `terms`. */
static struct ringtap_error *apply_alias(struct event_spec *spec, const struct pmu *pmu,
					 const char *alias, const char *terms)
{
	AUTO_FREE char *meaning = file_text("%s/events/%s", pmu->folder, alias);
	struct ringtap_error *error = NULL;
	struct term term;

	if (!meaning)
		return error_system(errno, "cannot read %s/events/%s", pmu->folder, alias);
	for (char *rest = meaning; !error && next_term(&rest, &term);)
		error = term.value && !strcmp(term.value, "?")
				? require_term(terms, term.key, alias)
				: apply_term(spec, pmu, &term);
	return error ?: count_unit_read(&spec->count_unit, pmu->folder, alias);
}

/* The alias that the term names, alone or as event=NAME. Or NULL. */
static const char *alias_of(const struct pmu *pmu, const struct term *term)
{
	if (!pmu || (term->value && strcasecmp(term->key, "event") != 0))
		return NULL;
	return name_list_find(&pmu->aliases, term->value ?: term->key);
}

/* As in cpu/inst_retired.any_p/. Any other meaning of the word goes first. */
static bool names_vendor_event(const struct pmu *pmu, const struct term *term)
{
	struct perf_event_attr unused;

	return pmu && !term->value && word_index(term->key, common_terms) < 0 &&
	       !name_list_find(&pmu->formats, term->key) &&
	       !generic_event_find(term->key, &unused) && libpfm_has_event(term->key);
}

static struct ringtap_error *apply_some(struct event_spec *spec, const struct pmu *pmu,
					const char *terms, bool events)
{
	AUTO_FREE char *copy = strdup(terms);
	struct ringtap_error *error = NULL;
	struct term term;

	if (!copy)
		return error_no_memory();
	for (char *rest = copy; !error && next_term(&rest, &term);) {
		const char *alias = alias_of(pmu, &term);
		bool is_event = alias || names_vendor_event(pmu, &term);

		if (is_event != events)
			continue;
		if (alias)
			error = apply_alias(spec, pmu, alias, terms);
		else
			error = is_event ? vendor_name_apply(term.key, pmu, spec)
					 : apply_term(spec, pmu, &term);
	}
	return error;
}

/* Events are applied first, so that the user's own terms override them in any order. */
struct ringtap_error *terms_apply(struct event_spec *spec, const struct pmu *pmu, const char *terms)
{
	return apply_some(spec, pmu, terms, true) ?: apply_some(spec, pmu, terms, false);
}

/* Naming a privilege level, or guest or host, excludes those that are not named. */
static void choose_levels(struct event_spec *spec, const char *letters)
{
	struct perf_event_attr *attr = &spec->attr;

	if (strpbrk(letters, "ukh") && !spec->chose_levels) {
		attr->exclude_user = attr->exclude_kernel = attr->exclude_hv = 1;
		spec->chose_levels = true;
	}
	if (strpbrk(letters, "GH") && !attr->exclude_guest && !attr->exclude_host)
		attr->exclude_guest = attr->exclude_host = 1;
	attr->exclude_user &= !strchr(letters, 'u');
	attr->exclude_kernel &= !strchr(letters, 'k');
	attr->exclude_hv &= !strchr(letters, 'h');
	attr->exclude_guest &= !strchr(letters, 'G');
	attr->exclude_host &= !strchr(letters, 'H');
}

struct ringtap_error *modifiers_apply(struct event_spec *spec, const char *letters)
{
	struct perf_event_attr *attr = &spec->attr;
	unsigned precision = attr->precise_ip;

	if (letters[strspn(letters, MODIFIERS)])
		return error_advise(error_new(RINGTAP_ERROR_INVALID,
					      "'%s' is not a list of modifiers", letters),
				    "use the letters u k h I G H p P S D e, whose case counts");
	for (const char *letter = letters; *letter; letter++)
		precision += *letter == 'p';
	spec->wants_most_precise |= !!strchr(letters, 'P');
	if (precision > 3 && !spec->wants_most_precise)
		return error_advise(
			error_new(RINGTAP_ERROR_INVALID, "ppp is the highest precision"),
			"use the modifier P, which takes the best that there is");
	attr->precise_ip = spec->wants_most_precise ? 3 : precision & 3;
	choose_levels(spec, letters);
	attr->exclude_idle |= !!strchr(letters, 'I');
	if (strchr(letters, 'S'))
		attr->sample_type |= PERF_SAMPLE_READ;
	/* The kernel takes these from a group's leader, and refuses them on the others. */
	attr->pinned |= strchr(letters, 'D') && !spec->follows_leader;
	attr->exclusive |= strchr(letters, 'e') && !spec->follows_leader;
	return NULL;
}
