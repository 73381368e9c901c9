/* The list of what a recording lacks. Every report and export shows this list, and has no other. */
#include <ringtap/figure.h>
#include <stdarg.h>

#include "recording/recording.h"

enum {
	UNFOLLOWED_SHOWN = 8
};

/* Returns false if memory ran out, as do the functions that call it. */
PRINTF_LIKE(4)
static bool add_warning(struct ringtap_recording *recording, const char *kind, const char *label,
			const char *format, ...)
{
	struct ringtap_warning warning = { .kind = kind, .label = label };
	va_list arguments;

	va_start(arguments, format);
	warning.text = intern_vformat(&recording->texts, format, arguments);
	va_end(arguments);
	return warning.text && vector_push(&recording->warnings, warning);
}

static const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

static const char *cause_of_losses(const struct ringtap_recording *recording)
{
	vector_for_each(event, &recording->events)
		if ((*event)->attr->write_backward)
			return "came while the rings paused for a snapshot: smaller rings pause for less";
	return recording->health.rings_had_room
		       ? "skipped by the kernel, though the rings had room: sample less often"
		       : "could not be stored by the kernel: sample less often, or use larger rings";
}

static bool warn_of_lost_samples(struct ringtap_recording *recording)
{
	const struct ringtap_health *health = &recording->health;
	const uint64_t taken = health->samples + health->lost + health->dropped;

	if (health->lost &&
	    !add_warning(recording, "lost", "Lost", "%s%s sample%s (%s) %s",
			 health->lost_is_exact ? "" : "at least ",
			 ringtap_figure_count(health->lost).text, plural(health->lost),
			 ringtap_figure_share(health->lost, taken).text,
			 cause_of_losses(recording)))
		return false;
	return !health->dropped ||
	       add_warning(
		       recording, "dropped", "Dropped",
		       "%s sample%s (%s) outran the output: use a faster disk, or sample less often",
		       ringtap_figure_count(health->dropped).text, plural(health->dropped),
		       ringtap_figure_share(health->dropped, taken).text);
}

static bool warn_of_lost_sideband(struct ringtap_recording *recording)
{
	const uint64_t count = recording->health.lost_sideband;

	return !count ||
	       add_warning(
		       recording, "lost_sideband", "Lost", "%s record%s of %s",
		       ringtap_figure_count(count).text, plural(count),
		       recording->source.waiting_event
			       ? "context switches, threads and mappings: that time shows as [lost]"
			       : "threads and mappings: some names may be missing");
}

static bool warn_of_unsampled_time(struct ringtap_recording *recording)
{
	const struct ringtap_health *health = &recording->health;

	return !health->unsampled ||
	       add_warning(
		       recording, "unsampled", "Lost",
		       "%s (%s) of the CPU time, in threads that ended between two samples: sample more often",
		       ringtap_figure_duration(health->unsampled).text,
		       ringtap_figure_share(health->unsampled, health->clock_time).text);
}

static bool warn_of_throttling(struct ringtap_recording *recording)
{
	const uint64_t count = recording->health.throttled;

	return !count ||
	       add_warning(
		       recording, "throttled", "Throttled",
		       "%s time%s by the kernel, so some time went unsampled: sample less often",
		       ringtap_figure_count(count).text, plural(count));
}

static bool warn_if_unfinished(struct ringtap_recording *recording)
{
	return recording->info.finished ||
	       add_warning(recording, "unfinished", "Unfinished",
			   "the recorder was killed or is still running, or the file was cut");
}

static bool warn_of_damage(struct ringtap_recording *recording)
{
	const struct perf_file *file = &recording->file;
	const uint64_t samples = recording->info.damaged_samples;
	const struct {
		bool applies;
		const char *text;
	} damages[] = {
		{ file->has_damaged_gzip,
		  "the gzip around the file is cut or corrupt, so what it gave may be wrong" },
		{ file->is_damaged, "a record is cut or corrupt, and all after it is missing" },
		{ file->has_damaged_tables || file->outline.lacks_footer,
		  "the names or stacks that the file stores are cut or corrupt, so some may be missing" },
	};

	for (size_t i = 0; i < COUNT_OF(damages); i++)
		if (damages[i].applies &&
		    !add_warning(recording, "damaged", "Damaged", "%s", damages[i].text))
			return false;
	return !samples || add_warning(recording, "damaged", "Damaged",
				       "%s sample%s could not be decoded: copy the file again",
				       ringtap_figure_count(samples).text, plural(samples));
}

bool recording_note_unfollowed(struct ringtap_recording *recording, const struct note *note)
{
	AUTO(buffer_release) struct buffer text = { 0 };
	struct cursor name = note->payload;

	if (recording->unfollowed.count == UNFOLLOWED_SHOWN)
		return ++recording->more_unfollowed;
	buffer_printf(&text, "%.15s (process %d) %s", cursor_string(&name), note->pid,
		      unfollowed_text((enum unfollowed_cause)note->value));
	const char *kept = text.failed ? NULL : intern_text(&recording->texts, (char *)text.bytes);

	return kept && vector_push(&recording->unfollowed, kept);
}

static bool warn_of_unfollowed(struct ringtap_recording *recording)
{
	vector_for_each(text, &recording->unfollowed)
		if (!add_warning(recording, "unfollowed", "Missing", "%s", *text))
			return false;
	return !recording->more_unfollowed ||
	       add_warning(recording, "unfollowed", "Missing", "%zu more program%s, likewise",
			   recording->more_unfollowed, plural(recording->more_unfollowed));
}

bool recording_list_warnings(struct ringtap_recording *recording)
{
	recording->warnings.count = 0;
	return warn_of_lost_samples(recording) && warn_of_unsampled_time(recording) &&
	       warn_of_lost_sideband(recording) && warn_of_unfollowed(recording) &&
	       warn_of_throttling(recording) && warn_if_unfinished(recording) &&
	       warn_of_damage(recording);
}

const struct ringtap_warning *ringtap_recording_warning(const struct ringtap_recording *recording,
							uint32_t index)
{
	return index < recording->warnings.count ? &recording->warnings.items[index] : NULL;
}
