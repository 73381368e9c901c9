#pragma once

#include "annotation/annotation.h"

/* Fills in the spots, and the function's costs. Returns false if memory ran out. */
MUST_CHECK bool spots_gather(struct ringtap_annotation *annotation,
			     const struct ringtap_profile *profile);
