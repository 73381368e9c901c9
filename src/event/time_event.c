#include "event/time_event.h"

#include "event/words.h"

static const char *const names[] = { "duration_time", "user_time", "system_time", NULL };

const char *time_event_name(enum time_event event)
{
	return names[event - TIME_DURATION];
}

enum time_event time_event_find(const char *name)
{
	return (enum time_event)(word_index(name, names) + TIME_DURATION);
}
