#include "target/clones.h"

#include "base/procfs.h"
#include "base/thread.h"

/* In CPU time. A clone() may wait for long, but does not compute for long. */
#define CLONE_TIME MILLISECOND

struct suspect {
	int32_t tid;
	uint64_t run_time;
};

/* Within clone() a thread runs, or sleeps in the way that cannot be interrupted. */
static bool is_busy(int32_t tid)
{
	const char state = proc_thread_state(tid);

	return state == 'R' || state == 'D';
}

static uint64_t run_time(int32_t tid)
{
	char times[PROCFS_HEAD_SIZE];

	return strtoull(procfs_head(tid, "schedstat", times), NULL, 10);
}

bool clones_await(const id_list *tids, uint64_t deadline)
{
	AUTO_VECTOR VECTOR(struct suspect) suspects = { 0 };

	vector_for_each(tid, tids)
		if (*tid != gettid() && is_busy(*tid) &&
		    !vector_push(&suspects, (struct suspect){ *tid, run_time(*tid) }))
			return false;
	vector_for_each(suspect, &suspects)
		while (clock_now(CLOCK_MONOTONIC) < deadline && is_busy(suspect->tid) &&
		       run_time(suspect->tid) - suspect->run_time < CLONE_TIME)
			nanosleep(&(struct timespec){ .tv_nsec = MILLISECOND / 2 }, NULL);
	return true;
}
