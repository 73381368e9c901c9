#include "event/tracepoint.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>

#include "base/file.h"
#include "event/words.h"

static struct ringtap_error *visit_system(struct tracepoint tracepoint, const char *pattern,
					  tracepoint_visitor *visit, void *context)
{
	AUTO(name_list_release) name_list names = { 0 };
	char path[PATH_MAX], full_name[2 * NAME_MAX + 2];

	snprintf(path, sizeof(path), "%s/events", tracepoint.root);
	if (!name_list_read(&names, path, tracepoint.system))
		return error_no_memory();
	vector_for_each(name, &names) {
		if (fnmatch(pattern, *name, FNM_CASEFOLD))
			continue;
		/*
		 * An entry without an id is a control file, or an event that only ftrace can use.
		 */
		snprintf(path, sizeof(path), "%s/events/%s/%s/id", tracepoint.root,
			 tracepoint.system, *name);
		if (faccessat(AT_FDCWD, path, F_OK, AT_EACCESS))
			continue;
		snprintf(full_name, sizeof(full_name), "%s:%s", tracepoint.system, *name);
		tracepoint.name = *name;
		tracepoint.full_name = full_name;
		struct ringtap_error *error = visit(context, &tracepoint);

		if (error)
			return error;
	}
	return NULL;
}

struct ringtap_error *tracepoints_visit(const char *root, const char *systems, const char *names,
					tracepoint_visitor *visit, void *context)
{
	AUTO(name_list_release) name_list all = { 0 };
	struct ringtap_error *error = NULL;

	if (!name_list_read(&all, root, "events"))
		return error_no_memory();
	vector_for_each(system, &all)
		if (!error && !fnmatch(systems, *system, FNM_CASEFOLD))
			error = visit_system((struct tracepoint){ .root = root, .system = *system },
					     names, visit, context);
	return error;
}

static struct ringtap_error *read_part(const struct tracepoint *tracepoint, const char *part,
				       char **text)
{
	*text = file_text("%s/events/%s/%s/%s", tracepoint->root, tracepoint->system,
			  tracepoint->name, part);
	if (*text)
		return NULL;
	return errno == EACCES ? tracefs_unreadable(tracepoint->root)
			       : error_system(errno, "cannot read the %s of %s", part,
					      tracepoint->full_name);
}

static struct ringtap_error *read_id(const struct tracepoint *tracepoint, uint64_t *id)
{
	AUTO_FREE char *text = NULL;
	struct ringtap_error *error = read_part(tracepoint, "id", &text);

	if (error || word_number(text, id))
		return error;
	return error_new(RINGTAP_ERROR_FORMAT, "the id of %s is no number", tracepoint->full_name);
}

static struct ringtap_error *describe(struct event_spec *spec, const struct tracepoint *tracepoint)
{
	spec->system = strdup(tracepoint->system);
	return spec->system ? read_part(tracepoint, "format", &spec->format) : error_no_memory();
}

static struct ringtap_error *add_one(void *context, const struct tracepoint *tracepoint)
{
	uint64_t id = 0;
	struct ringtap_error *error = read_id(tracepoint, &id);

	if (error)
		return error;
	struct event_spec *spec = events_append(context);

	if (!spec || !(spec->name = strdup(tracepoint->full_name)))
		return error_no_memory();
	spec->attr.type = PERF_TYPE_TRACEPOINT;
	spec->attr.config = id;
	return describe(spec, tracepoint);
}

struct ringtap_error *tracepoint_add(struct ringtap_events *events, const char *name,
				     bool *is_there)
{
	AUTO_FREE char *root = NULL;
	struct ringtap_error *error = tracefs_find(NULL, &root);
	char system[NAME_MAX], path[PATH_MAX];

	if (error)
		return error;
	snprintf(system, sizeof(system), "%.*s", (int)strcspn(name, ":"), name);
	const struct tracepoint tracepoint = { root, system, name + strlen(system) + 1, name };

	snprintf(path, sizeof(path), "%s/events/%s/%s", root, system, tracepoint.name);
	*is_there = !faccessat(AT_FDCWD, path, F_OK, AT_EACCESS) || errno != ENOENT;
	return *is_there ? add_one(events, &tracepoint) : NULL;
}

static struct ringtap_error *offer_one(void *context, const struct tracepoint *tracepoint)
{
	struct nearest *nearest = context;

	nearest_offer_as(nearest,
			 strchr(nearest->word, ':') ? tracepoint->full_name : tracepoint->name,
			 tracepoint->full_name);
	return NULL;
}

struct ringtap_error *tracepoints_offer(const char *root, struct nearest *nearest)
{
	return tracepoints_visit(root, "*", "*", offer_one, nearest);
}

struct ringtap_error *tracepoints_add(struct ringtap_events *events, const char *root,
				      const char *systems, const char *names)
{
	size_t before = events->specs.count;
	struct ringtap_error *error = tracepoints_visit(root, systems, names, add_one, events);
	char word[NEAREST_NAME_SIZE];
	struct nearest nearest = { .word = word };

	if (error || events->specs.count > before)
		return error;
	if ((error = tracefs_check_contents(root)))
		return error;
	/* `perf probe` creates its events in these systems. */
	if (!strcmp(systems, "probe") || starts_with(systems, "probe_") ||
	    starts_with(systems, "sdt_"))
		return error_advise(
			error_new(RINGTAP_ERROR_NOT_FOUND, "perf probe has not made '%s:%s'",
				  systems, names),
			"ringtap sets probes itself: give kprobe:FUNCTION or uprobe:PATH:FUNCTION as the event");
	snprintf(word, sizeof(word), "%s:%s", systems, names);
	error = tracepoints_offer(root, &nearest);
	if (!error && !nearest.count) {
		nearest.word = names;
		error = tracepoints_offer(root, &nearest);
	}
	return error
		       ?: nearest_advise(&nearest,
					 error_new(RINGTAP_ERROR_NOT_FOUND,
						   "no tracepoint matches '%s:%s'", systems, names),
					 "see what there is with: ringtap list tracepoint");
}

static struct ringtap_error *describe_if_same(void *context, const struct tracepoint *tracepoint)
{
	struct event_spec *spec = context;
	uint64_t id = 0;

	if (spec->system)
		return NULL;
	struct ringtap_error *error = read_id(tracepoint, &id);

	return error || id != spec->attr.config ? error : describe(spec, tracepoint);
}

struct ringtap_error *tracepoint_describe(struct event_spec *spec, const char *root)
{
	struct ringtap_error *error = tracepoints_visit(root, "*", "*", describe_if_same, spec);

	if (error || spec->format)
		return error;
	return error_advise(error_new(RINGTAP_ERROR_NOT_FOUND, "no tracepoint has the id %llu",
				      spec->attr.config),
			    "name it instead, as in sched:sched_switch");
}
