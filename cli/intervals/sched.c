/* `ringtap sched`: how long threads waited for a CPU, and who woke them. */
#include <string.h>

#include "intervals/tables.h"
#include "terminal/names.h"

enum {
	USUAL_THREADS = 5, /* whose longest wait is shown with its stack */
	USUAL_FRAMES = 24,
	THREAD_WIDTH = 24
};

struct sched {
	struct watch watch; /* first, so that its pointer converts */
	bool is_history;
	bool has_summary;
	bool shows_stacks;
	bool has_heading;
};

static const struct flag flags[] = {
	{ 'g', NULL, NULL, "timehist: show each waker's stack" },
	{ 's', "summary", NULL, "timehist: show only the table of latency" },
	{ 'S', "with-summary", NULL, "timehist: show that table too" },
	{ 'E', "entries", "N", "Show only the N threads that waited longest" },
	{ 0 },
};

static const struct usage usage = {
	.command = "sched",
	.synopsis = "record|latency|timehist [FLAGS] [--] [COMMAND [ARGUMENTS]]",
	.summary =
		"Shows how long threads waited for a CPU, and who woke them. 'latency' sums the waits up\nfor each thread, and 'timehist' lists them. Both watch a command or a target, or else\nread perf.data. 'record' takes the flags of 'ringtap record'.",
	.flags = { flags, watch_flags, watch_target_flags },
	.examples = "sudo ringtap sched latency -- ./server\n"
		    "sudo ringtap sched record -a -- sleep 5\n"
		    "ringtap sched timehist -g -t 4211",
	.lacking = " -C -I -M -V -n -w --CPU --cpu --cpu-visual --idle-hist --migrations --next"
		   " --pids --sort --state --wakeups ",
	.takes_arguments = true,
};

static bool take_flag(struct watch *watch, int key)
{
	struct sched *sched = (struct sched *)watch;

	if (key == 'E')
		return parse_count("-E", optarg, 1, UINT32_MAX, &watch->entries);
	if (!sched->is_history)
		return refuse("-g, -s and -S are flags of timehist",
			      "leave them out: latency shows its table and the wakers' stacks");
	sched->shows_stacks |= key == 'g';
	sched->has_summary |= key != 'g';
	watch->has_lines &= key != 's';
	return true;
}

static bool prepare(struct watch *watch)
{
	const struct sched *sched = (struct sched *)watch;

	if (sched->has_summary)
		return watch_add_tally(watch, true, true);
	return !(watch->entries || watch->shows_histograms) ||
	       refuse("-E and --histogram belong to the summary", "add -s or -S");
}

static json_t *describe_wait(const struct sched *sched, const struct ringtap_sample *sample)
{
	const struct ringtap_interval *wait = ringtap_sample_interval(sample);
	const bool is_interrupt = wait->is_woken_by_interrupt;
	json_t *object = json_of_interval(sample), *waker = json_null();

	if (wait->waker) {
		const struct field fields[] = {
			{ "interrupt", json_boolean(is_interrupt) },
			{ "tid", is_interrupt ? json_null() : json_integer(wait->waker->tid) },
			{ "comm", string_of(is_interrupt ? NULL : wait->waker->comm) },
		};

		waker = object_of(fields, COUNT_OF(fields));
		if (sched->shows_stacks)
			waker = json_with_stack(waker, wait->waker, sched->watch.max_stack,
						is_interrupt);
	}
	object = object_with(object, "ran", number_of(wait->ran));
	object = object_with(object, "slept", number_of(wait->slept));
	return object_with(object, "waker", waker);
}

static void print_milliseconds(uint64_t nanoseconds, bool is_known)
{
	if (is_known)
		printf(" %10.3f", (double)nanoseconds / 1e6);
	else
		printf(" %10s", "-");
}

static void print_waker(bool is_interrupt, const char *comm, int32_t tid)
{
	if (is_interrupt)
		fputs("an interrupt", stdout);
	else
		thread_print(comm, tid);
}

static bool take_sample(struct watch *watch, const struct ringtap_sample *sample, bool *is_counted)
{
	struct sched *sched = (struct sched *)watch;
	const struct ringtap_interval *wait = ringtap_sample_interval(sample);
	char thread[64];

	*is_counted = wait;
	if (!wait || !watch->has_lines)
		return true;
	if (watch->json)
		return json_print_line(describe_wait(sched, sample));
	if (!sched->has_heading)
		printf("%15s %4s  %-*s %10s %10s %10s  %s\n", "Time (s)", "CPU", THREAD_WIDTH,
		       "Thread", "Ran (ms)", "Slept (ms)", "Wait (ms)", "Woken by");
	sched->has_heading = true;
	snprintf(thread, sizeof(thread), "%.40s/%d", sample->comm, sample->tid);
	printf("%15.6f ", (double)(sample->time + sample->period) / 1e9);
	printf(sample->cpu < 0 ? "   -  " : "%4d  ", sample->cpu);
	printf("%*s", (int)(THREAD_WIDTH - name_print(thread, THREAD_WIDTH)), "");
	print_milliseconds(wait->ran, wait->ran);
	print_milliseconds(wait->slept, wait->slept);
	print_milliseconds(sample->period, wait->state == RINGTAP_INTERVAL_WHOLE ||
						   wait->state == RINGTAP_INTERVAL_OPEN);
	fputs("  ", stdout);
	if (wait->waker)
		print_waker(wait->is_woken_by_interrupt, wait->waker->comm, wait->waker->tid);
	else
		fputs(wait->state == RINGTAP_INTERVAL_NO_START ? "(not seen)" : "(preempted)",
		      stdout);
	puts(wait->state == RINGTAP_INTERVAL_OPEN ? "; it still waits" : "");
	return !sched->shows_stacks || !wait->waker ||
	       stack_print_of(wait->waker, watch->max_stack, wait->is_woken_by_interrupt);
}

static void write_thread(const struct ringtap_tally_row *row, char *text, size_t size)
{
	snprintf(text, size, "%s/%d", row->comm, row->tid);
}

static void print_longest(const struct watch *watch, const struct ringtap_tally_row *row)
{
	const struct ringtap_tally_stack *stack = row->most_stack;

	putchar('\n');
	thread_print(row->comm, row->tid);
	printf(" waited longest at %.6f s, for %s, ", (double)row->most_at / 1e9,
	       figure_duration(row->most).text);
	fputs(stack->is_waker ? "woken by " : "after it was preempted", stdout);
	if (stack->is_waker)
		print_waker(stack->is_interrupt, stack->comm, stack->tid);
	putchar('\n');
	stack_print(stack->frames, stack->count, stack->is_cut, watch->max_stack ?: USUAL_FRAMES);
}

static bool sum_up(struct watch *watch)
{
	const struct tally_table table = { "Thread", "Waits", write_thread, .counts_ends = true };
	const struct ringtap_tally_row *row;

	if (!watch->threads)
		return true;
	if (watch->json)
		return json_print_summary(
			watch,
			&(struct field){ "threads", json_of_rows(watch, &table, watch->threads) },
			1);
	fputs(watch->has_lines ? "\n" : "", stdout);
	if (!table_print(watch, &table, watch->threads))
		puts("No thread waited for a CPU.");
	for (size_t i = 0;
	     i < (watch->entries ?: USUAL_THREADS) && (row = ringtap_tally_row(watch->threads, i));
	     i++)
		if (row->most_stack)
			print_longest(watch, row);
	return true;
}

int command_sched(int argc, char **argv)
{
	static const char *const actions[] = { "record", "latency", "timehist", NULL };
	const int action = watch_find_action(&usage, actions, argc, argv);
	const bool is_history = action == 2;
	struct sched sched = { .watch = { .usage = &usage,
					  .take_flag = take_flag,
					  .prepare = prepare,
					  .take_sample = take_sample,
					  .sum_up = sum_up,
					  .has_lines = is_history,
					  .choice = interval_choice_of(RINGTAP_INTERVAL_CPU_WAIT) },
			       .is_history = is_history,
			       .has_summary = !is_history };

	if (action < 0)
		return action == FLAGS_HELP ? 0 : STATUS_USAGE;
	return action ? watch_run(&sched.watch, argc - 1, argv + 1)
		      : record_intervals(argc, argv, 1, RINGTAP_INTERVAL_CPU_WAIT);
}
