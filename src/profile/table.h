/* Tables: self and total cost for each value of some keys. */
#pragma once

#include "profile/profile.h"

/* Which rows a table has, judged by one frame of each. All zeros keeps all. */
struct row_choice {
	bool (*keeps)(void *context, const struct ringtap_frame *frame);
	void *context;
};

/* As ringtap_table_new(). A sample is the self cost of its innermost frame that has a row. */
MUST_CHECK struct ringtap_error *table_of_chosen_rows(struct ringtap_profile *profile,
						      uint32_t event, uint32_t keys,
						      struct row_choice choice,
						      struct ringtap_table **table);
