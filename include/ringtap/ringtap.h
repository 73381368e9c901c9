/* All of libringtap. Each level can also be used, and included, without those after it. */
#ifndef RINGTAP_RINGTAP_H
#define RINGTAP_RINGTAP_H

#include <ringtap/descriptor.h>
#include <ringtap/ring.h>

#include <ringtap/counters.h>
#include <ringtap/session.h>
#include <ringtap/source.h>

#include <ringtap/annotation.h>
#include <ringtap/diff.h>
#include <ringtap/figure.h>
#include <ringtap/file.h>
#include <ringtap/graph.h>
#include <ringtap/interval.h>
#include <ringtap/measure.h>
#include <ringtap/profile.h>
#include <ringtap/query.h>
#include <ringtap/recorder.h>
#include <ringtap/recording.h>
#include <ringtap/schema.h>
#include <ringtap/tally.h>

#endif
