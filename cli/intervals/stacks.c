/* The stacks of intervals, as text. */
#include <string.h>

#include "intervals/tables.h"
#include "terminal/names.h"
#include "terminal/text.h"

#define INDENT "        "

size_t stack_overhead(const struct ringtap_frame *const *frames, size_t count)
{
	size_t skipped = 0;

	while (skipped + 1 < count && frames[skipped]->flags & RINGTAP_FRAME_KERNEL &&
	       (!strncmp(frames[skipped]->function, "perf_trace_", strlen("perf_trace_")) ||
		!strncmp(frames[skipped]->function, "__traceiter_", strlen("__traceiter_"))))
		skipped++;
	return skipped;
}

bool stack_of(const struct ringtap_sample *sample, bool kernel_only, struct ringtap_stack *shown)
{
	const size_t labels = ringtap_sample_interval(sample) != NULL;
	const struct ringtap_stack *stack;

	*shown = (struct ringtap_stack){ 0 };
	if (!sample->chain_length)
		return true;
	if (failed(ringtap_sample_stack(sample, &stack)))
		return false;
	shown->frames = stack->frames + labels;
	while (labels + shown->count < stack->count &&
	       (!kernel_only || shown->frames[shown->count]->flags & RINGTAP_FRAME_KERNEL))
		shown->count++;
	return true;
}

void stack_print(const struct ringtap_frame *const *frames, size_t count, bool is_cut,
		 uint64_t most)
{
	const size_t first = stack_overhead(frames, count);

	for (size_t i = first; i < count; i++) {
		if (most && i - first == most) {
			printf(INDENT "... %zu more\n", count - i);
			return;
		}
		fputs(INDENT, stdout);
		name_print_function(frames[i], SIZE_MAX);
		if (!(frames[i]->flags & (RINGTAP_FRAME_KERNEL | RINGTAP_FRAME_UNNAMED))) {
			fputs("  ", stdout);
			text_print(stdout, frames[i]->binary);
		}
		putchar('\n');
	}
	if (is_cut)
		puts(INDENT "[cut]");
}

bool stack_print_of(const struct ringtap_sample *sample, uint64_t most, bool kernel_only)
{
	struct ringtap_stack stack;

	if (!stack_of(sample, kernel_only, &stack))
		return false;
	stack_print(stack.frames, stack.count, !kernel_only && sample->stack == RINGTAP_STACK_CUT,
		    most);
	return true;
}

void thread_print(const char *comm, int32_t tid)
{
	text_print(stdout, comm);
	printf("/%d", tid);
}
