#include "base/jobs.h"

#include "base/thread.h"

size_t jobs_width(struct jobs *jobs)
{
	if (!jobs->width)
		jobs->width = MIN(thread_budget(), JOBS_WIDTH_LIMIT);
	return jobs->width;
}

static void work_off(struct jobs *jobs)
{
	pthread_mutex_lock(&jobs->lock);
	while (jobs->begun < jobs->all.count) {
		const struct job job = jobs->all.items[jobs->begun++];

		pthread_mutex_unlock(&jobs->lock);
		job.run(job.argument);
		pthread_mutex_lock(&jobs->lock);
	}
	jobs->running_threads--;
	pthread_mutex_unlock(&jobs->lock);
}

static void *help(void *jobs)
{
	work_off(jobs);
	return NULL;
}

/* Called under the lock. */
static void start_helper(struct jobs *jobs)
{
	if (!vector_reserve(&jobs->threads, jobs->threads.count + 1))
		return;
	struct ringtap_error *error = thread_start(&jobs->threads.items[jobs->threads.count],
						   "ringtap-helper", help, jobs);

	jobs->threads.count += !error;
	jobs->running_threads += !error;
	ringtap_error_free(error);
}

bool jobs_add(struct jobs *jobs, void (*run)(void *argument), void *argument)
{
	pthread_mutex_lock(&jobs->lock);
	const bool is_added = vector_push(&jobs->all, (struct job){ run, argument });

	if (is_added && jobs->running_threads + 1 < jobs_width(jobs))
		start_helper(jobs);
	pthread_mutex_unlock(&jobs->lock);
	return is_added;
}

void jobs_finish(struct jobs *jobs)
{
	pthread_mutex_lock(&jobs->lock);
	jobs->running_threads++;
	pthread_mutex_unlock(&jobs->lock);
	work_off(jobs);
	vector_for_each(thread, &jobs->threads)
		pthread_join(*thread, NULL);
	vector_release(&jobs->threads);
	vector_release(&jobs->all);
	jobs->begun = 0;
}

void jobs_drop(struct jobs *jobs)
{
	pthread_mutex_lock(&jobs->lock);
	jobs->begun = jobs->all.count;
	pthread_mutex_unlock(&jobs->lock);
	jobs_finish(jobs);
}
