/*
 * A second thread for a large file. It reads, unpacks and sorts the next batch of records while the
 * caller's thread delivers the last. It goes only as far as the records change nothing that the two
 * share, and leaves the rest of the file to the caller's thread. All zeros has not begun.
 */
#pragma once

#include <pthread.h>
#include <semaphore.h>

#include "base/error.h"
#include "recording/order.h"

struct batch {
	VECTOR(struct ordered_record) records; /* each holds a reference to its chunk */
	uint64_t position;		       /* in the file, once they were read */
};

struct forerunner {
	struct batch coming;
	struct ringtap_error *error;
	/* The thread writes what lies before this, and the caller what lies behind: no cache line
	 * has both. */
	char gap[128];
	enum {
		FORERUNNER_UNUSED,
		FORERUNNER_RUNS,  /* the thread owns the file, the order and `coming` */
		FORERUNNER_RESTS, /* it has made its last batch, which is `given` */
		FORERUNNER_DONE,
	} state;
	pthread_t thread;
	sem_t is_filled, is_taken; /* of `coming` */
	bool must_end;
	struct batch given;
	size_t next;
};

struct ringtap_recording;

/* The next record of the batch, or NULL. It is valid until forerunner_advance(). */
static inline const struct ordered_record *forerunner_take(struct forerunner *forerunner)
{
	const struct ordered_record *records = forerunner->given.records.items;

	if (likely(forerunner->next + ORDER_PREFETCH < forerunner->given.records.count))
		ordered_record_prefetch(&records[forerunner->next + ORDER_PREFETCH]);
	return forerunner->next < forerunner->given.records.count ? &records[forerunner->next++]
								  : NULL;
}

static inline bool forerunner_is_at_work(const struct forerunner *forerunner)
{
	return forerunner->state == FORERUNNER_RUNS || forerunner->state == FORERUNNER_RESTS;
}

/* Begins if that is worth it and safe. Call it when no record is ready. */
bool forerunner_begin(struct ringtap_recording *recording);
/* Replaces a batch that has been taken with the next, or gives the file back. */
MUST_CHECK struct ringtap_error *forerunner_advance(struct ringtap_recording *recording);
void forerunner_release(struct forerunner *forerunner);
