/* The measures that <ringtap/measure.h> hands out. */
#pragma once

#include <ringtap/measure.h>

const struct ringtap_measure *measure_of_kind(enum ringtap_measure_kind kind);
