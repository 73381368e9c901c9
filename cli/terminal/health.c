#include "terminal/health.h"

#include <ringtap/figure.h>

#include "terminal/text.h"

void print_label(const char *label)
{
	printf("%-*s ", LABEL_WIDTH - 1, label);
}

void print_field(const char *label, const char *text)
{
	if (!text)
		return;
	print_label(label);
	text_print(stdout, text);
	putchar('\n');
}

uint64_t health_stacks(const struct ringtap_health *health)
{
	return health->whole + health->joined + health->cut + health->unchecked;
}

void health_print_stacks(const struct ringtap_health *health)
{
	uint64_t stacks = health_stacks(health);

	print_label("Stacks");
	if (!stacks) {
		puts("none recorded");
		return;
	}
	if (health->unchecked == stacks) {
		puts("as recorded; the file does not say whether they are whole");
		return;
	}
	printf("%s whole", figure_share(health->whole, stacks).text);
	if (health->joined)
		printf(", %s joined", figure_count(health->joined).text);
	if (health->cut)
		printf(", %s cut", figure_count(health->cut).text);
	if (health->unchecked)
		printf(", %s unchecked", figure_count(health->unchecked).text);
	putchar('\n');
}

void health_print_date(const struct ringtap_recording *recording)
{
	const uint64_t date = ringtap_recording_info(recording)->date;

	if (date)
		print_field("Recorded", ringtap_figure_date(date).text);
}

void health_print_troubles(const struct ringtap_recording *recording)
{
	const struct ringtap_warning *warning;

	for (uint32_t i = 0; (warning = ringtap_recording_warning(recording, i)); i++)
		print_field(warning->label, warning->text);
}

void health_say_troubles(const struct ringtap_recording *recording)
{
	const struct ringtap_warning *warning;

	for (uint32_t i = 0; (warning = ringtap_recording_warning(recording, i)); i++)
		say("%s: %s", warning->label, warning->text);
}

void health_advise_on_losses(const struct ringtap_health *health)
{
	if (health->rings_had_room)
		say("the rings had room, but the kernel itself did not keep up: sample less often");
	else
		say("the rings overflowed: enlarge them with -m, or sample less often");
}

bool health_say_unsampled(const struct ringtap_health *health)
{
	if (health->unsampled)
		say("%s (%s) of the CPU time has no samples, as threads ended between two: raise -F",
		    figure_duration(health->unsampled).text,
		    figure_share(health->unsampled, health->clock_time).text);
	if (health->throttled)
		say("the kernel throttled sampling %s times, and took no samples meanwhile: sample less often",
		    figure_count(health->throttled).text);
	return health->unsampled || health->throttled;
}
