/* A pairing's events, threads and records. openings.c has the intervals. */
#include "interval/pairing.h"

#include <ctype.h>
#include <stdio.h>

/* An event's name may go on with modifiers or terms. */
static bool is_named(const char *event, const char *name)
{
	const size_t length = strcspn(name, "*");

	return !strncmp(event, name, length) &&
	       (name[length] || !(isalnum((unsigned char)event[length]) || event[length] == '_'));
}

static const struct part *part_of(const struct rules *rules, const struct ringtap_event *event)
{
	if (event->attr->type != PERF_TYPE_TRACEPOINT)
		return NULL;
	for (const struct part *part = rules->parts; part->event; part++)
		if (is_named(event->name, part->event))
			return part;
	return NULL;
}

bool pairing_has_event(const struct pairing *pairing, const char *name)
{
	const struct ringtap_event *event;

	for (uint32_t i = 0; (event = ringtap_source_event(pairing->source, i)); i++)
		if (is_named(event->name, name))
			return true;
	return false;
}

static struct ringtap_event *find_opening_event(struct pairing *pairing)
{
	struct ringtap_source *source = pairing->source;
	struct ringtap_event *event;

	for (uint32_t i = 0; (event = source->operations->event(source, i)); i++) {
		const struct part *part = part_of(pairing->rules, event);

		pairing->event = i;
		if (part && part->opens)
			return event;
	}
	return NULL;
}

/* The next sample after one that is left out could end another interval. */
static struct ringtap_error *check_every_hit(const struct pairing *pairing)
{
	const uint64_t needed = PERF_SAMPLE_RAW | PERF_SAMPLE_TIME | PERF_SAMPLE_TID;
	const struct ringtap_event *event;

	for (uint32_t i = 0; (event = ringtap_source_event(pairing->source, i)); i++)
		if (part_of(pairing->rules, event) &&
		    (event->attr->freq || event->attr->sample_period != 1 ||
		     (event->attr->sample_type & needed) != needed))
			return error_advise(
				error_new(
					RINGTAP_ERROR_INVALID,
					"%s lacks some hits of %s or their fields, so they cannot be paired",
					pairing->source->name, event->name),
				"record again, without `frequency` or `period`");
	return NULL;
}

struct ringtap_error *pairing_bind(struct pairing *pairing, struct ringtap_source *source)
{
	const struct rules *rules = pairing->rules;

	pairing->source = source;
	pairing->left_out = source->clock && pairing->options.leaves_out_self ? getpid() : 0;
	struct ringtap_event *event = find_opening_event(pairing);

	if (!event)
		return error_advise(error_new(RINGTAP_ERROR_NOT_FOUND, "%s does not hold %s",
					      source->name, rules->subject),
				    "record it with: ringtap %s record", rules->command);
	struct ringtap_error *error = check_every_hit(pairing);

	if (error || (!pairing->own && (error = rules->begin(pairing))))
		return error;
	event->field_measure = &rules->measure;
	/* Each overwrite ring reaches back to another time, until a span says when all do. */
	source->is_in_gap |= event->attr->write_backward;
	return NULL;
}

static struct role *role_of(struct pairing *pairing, uint32_t event)
{
	if (!vector_extend(&pairing->roles, event + (size_t)1))
		return NULL;
	struct role *role = &pairing->roles.items[event];

	if (likely(role->is_known))
		return role;
	const struct part *part =
		part_of(pairing->rules, ringtap_source_event(pairing->source, event));

	if (part && !source_find_format(pairing->source, event, &role->format))
		return NULL;
	role->is_known = true;
	role->part = role->format ? part : NULL;
	for (size_t i = 0; role->part && i < PART_FIELDS && role->part->fields[i]; i++)
		role->fields[i] = number_field_find(role->format, role->part->fields[i]);
	return role;
}

const char *pairing_name(struct pairing *pairing, const char *format, ...)
{
	char name[256], both[2 * sizeof(name) + 2];
	va_list arguments;
	uint32_t number;

	va_start(arguments, format);
	vsnprintf(name, sizeof(name), format, arguments);
	va_end(arguments);
	const int size = snprintf(both, sizeof(both), "%s%c[%s]", name, 0, name);

	return intern(&pairing->names, both, (size_t)size, &number)
		       ? intern_at(&pairing->names, number)
		       : NULL;
}

struct track *pairing_track(struct pairing *pairing, int32_t pid, int32_t tid, int32_t cpu)
{
	const uint64_t key = tid > 0 ? (uint32_t)tid : (uint64_t)((uint32_t)cpu + 1) << 32;
	struct track *track = map_pointer(&pairing->tracks, key);

	if (likely(track) || !(track = calloc(1, pairing->rules->track_size)))
		return track;
	track->pid = pid;
	track->tid = tid;
	if (!map_set_pointer(&pairing->tracks, key, track))
		free(take(track));
	return track;
}

static void track_free(const struct rules *rules, struct track *track)
{
	if (rules->release_track)
		rules->release_track(track);
	vector_for_each(opening, &track->openings) {
		vector_release(&opening->start.chain);
		vector_release(&opening->waker.chain);
	}
	vector_release(&track->openings);
	free(track);
}

static void end_track(struct pairing *pairing, int32_t tid)
{
	struct track *track = tid > 0 ? map_pointer(&pairing->tracks, (uint32_t)tid) : NULL;

	if (!track)
		return;
	while (track->depth)
		pairing_abandon(pairing, track->openings.items, RINGTAP_INTERVAL_NO_END);
	map_remove(&pairing->tracks, (uint32_t)tid);
	track_free(pairing->rules, track);
}

/* A thread that runs a new program takes its process's id, once all the others have ended. */
static bool follow_exec(struct pairing *pairing, int32_t pid)
{
	if (map_pointer(&pairing->tracks, (uint32_t)pid))
		return true;
	map_for_each(slot, &pairing->tracks) {
		struct track *track = slot->pointer;

		if (track->pid != pid || track->tid <= 0)
			continue;
		if (!map_set_pointer(&pairing->tracks, (uint32_t)pid, track))
			return false;
		map_remove(&pairing->tracks, (uint32_t)track->tid);
		track->tid = pid;
		break;
	}
	return true;
}

bool pairing_take(struct pairing *pairing, const struct ringtap_record *record, bool *is_taken)
{
	const uint32_t type = record->header->type;

	pairing->latest = MAX(pairing->latest, record->time);
	*is_taken = false;
	if (likely(record->sample)) {
		struct role *role = role_of(pairing, record->sample->event);

		*is_taken = role && role->part;
		return role && (!role->part || pairing->rules->take_sample(
						       pairing, role, sample_of(record->sample)));
	}
	if (type == PERF_RECORD_LOST || type == PERF_RECORD_THROTTLE ||
	    type == PERF_RECORD_UNTHROTTLE)
		pairing->source->last_loss = pairing->latest;
	/* A fork without a time describes a thread that was there already. */
	if ((type == PERF_RECORD_FORK || type == PERF_RECORD_EXIT) && record->time)
		end_track(pairing, ringtap_source_sideband(pairing->source, record)->tid);
	if (type == PERF_RECORD_COMM && record->header->misc & PERF_RECORD_MISC_COMM_EXEC &&
	    !follow_exec(pairing, ringtap_source_sideband(pairing->source, record)->pid))
		return false;
	return !pairing->rules->take_record || pairing->rules->take_record(pairing, record);
}

void pairing_release(struct pairing *pairing)
{
	if (!pairing->rules)
		return;
	map_for_each(slot, &pairing->tracks)
		track_free(pairing->rules, slot->pointer);
	if (pairing->own)
		pairing->rules->release(pairing);
	map_release(&pairing->tracks);
	vector_release(&pairing->roles);
	intern_release(&pairing->names);
	free((void *)pairing->options.calls);
	*pairing = (struct pairing){ 0 };
}
