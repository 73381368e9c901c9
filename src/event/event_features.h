/* The features of a file's header that let other tools decode tracepoints and PMU events. */
#pragma once

#include "event/event_set.h"
#include "format/metadata.h"

/* Each adds nothing unless an event needs it. A lack of memory shows in metadata_failed(). */
void feature_add_tracing_data(struct metadata *metadata, const struct event_set *set);
void feature_add_pmu_mappings(struct metadata *metadata, const struct event_set *set);
