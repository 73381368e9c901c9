/* Saying why a query found nothing. */
#pragma once

#include "reading/clauses.h"

/* Names each of --ignore and --fold that matched no function. */
void say_idle_patterns(struct ringtap_query *query);
/* After no sample has passed. `given` has a bit for each clause that the user gave. */
void say_why_nothing_passed(struct ringtap_query *query, unsigned given,
			    const struct ringtap_recording_facts *facts);
