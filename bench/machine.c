/*
 * machine stacks|plain RINGS SAMPLES FILE: how many samples a second one reader sustains.
 *
 * It samples itself for a moment, adds rings to that session until there are RINGS, and plays the
 * kernel for them with copies of those samples. A real recorder drains them into FILE. It prints
 * the samples that were kept, those that were shed, the whole stacks, and the reader's CPU seconds.
 */
#include <ringtap/recorder.h>

#include <stdio.h>
#include <sys/mman.h>

#include "base/thread.h"
#include "capture/session.h"

enum {
	RING_SIZE = 1 << 20,
	DEPTH = 40,
	/* In each ring and pass: a tenth of a second at the default rate, or what fits. */
	BATCH = 400
};

struct machine {
	struct ringtap_session *session;
	size_t first_made_up; /* among the session's stations */
	struct buffer samples;
	size_t sample_count;
	size_t next; /* an offset in `samples` */
};

static void require(bool holds, const char *problem)
{
	if (!holds) {
		fprintf(stderr, "machine: %s\n", problem);
		exit(1);
	}
}

static void check(struct ringtap_error *error)
{
	if (error)
		require(false, ringtap_error_message(error));
}

__attribute__((noinline)) static void descend(int depth)
{
	volatile unsigned locals[48] = { 0 };

	if (depth)
		descend(depth - 1);
	for (unsigned i = 0; i < (depth ? 1 : 100000); i++)
		locals[i % COUNT_OF(locals)] += i;
}

static void keep_samples(struct machine *machine, struct ringtap_ring *ring)
{
	ringtap_ring_begin(ring);
	for (struct ringtap_span span; ringtap_ring_next(ring, &span);) {
		for (const struct perf_event_header *record; (record = ringtap_span_next(&span));) {
			if (record->type == PERF_RECORD_SAMPLE) {
				buffer_add(&machine->samples, record, record->size);
				machine->sample_count++;
			}
		}
	}
	ringtap_ring_end(ring);
}

static void capture(struct machine *machine)
{
	check(ringtap_session_start(machine->session));
	for (int i = 0; machine->sample_count < 256; i++) {
		descend(DEPTH - 8 + i % 16);
		vector_for_each(station, &machine->session->tap.rings.stations)
			keep_samples(machine, (*station)->rings[RING_SAMPLES]);
	}
	check(ringtap_session_enable(machine->session, NULL, false));
	require(!machine->samples.failed, "out of memory");
}

static void add_rings(struct machine *machine, size_t count)
{
	struct ring_set *rings = &machine->session->tap.rings;
	size_t size = page_size() + RING_SIZE;

	machine->first_made_up = rings->stations.count;
	for (size_t i = 0; i < count; i++) {
		void *mapping = mmap(NULL, size, PROT_READ | PROT_WRITE,
				     MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

		require(mapping != MAP_FAILED && ring_set_add(rings, (int)i, -1), "out of memory");
		check(ringtap_ring_adopt(mapping, size, RINGTAP_RING_FORWARD,
					 &(*vector_last(&rings->stations))->rings[RING_SAMPLES]));
	}
}

/* Returns false if the ring is as full as the kernel lets it get before it wakes the reader. */
static bool write_sample(struct machine *machine, struct ringtap_ring *ring, uint64_t time)
{
	unsigned char *record = machine->samples.bytes + machine->next;
	unsigned char *data = (unsigned char *)ring->control + page_size();
	size_t size = ((struct perf_event_header *)record)->size;
	size_t at = ring->control->data_head % RING_SIZE, before_end = MIN(size, RING_SIZE - at);

	if (ring->control->data_head - ring->control->data_tail + size >= RING_SIZE / 2)
		return false;
	memcpy(record + tap_event(&machine->session->tap, 0)->layout.sample_time_at, &time, 8);
	memcpy(data + at, record, before_end);
	memcpy(data, record + before_end, size - before_end);
	ring->control->data_head += size;
	machine->next = (machine->next + size) % machine->samples.size;
	return true;
}

/* The rings take turns in time, which is the most work for the merge. Returns how many it wrote. */
static uint64_t fill_rings(struct machine *machine)
{
	const struct ring_set *rings = &machine->session->tap.rings;
	uint64_t start = tap_now(&machine->session->tap), count = 0;

	for (int round = 0; round < BATCH; round++)
		for (size_t i = machine->first_made_up; i < rings->stations.count; i++)
			count +=
				write_sample(machine, rings->stations.items[i]->rings[RING_SAMPLES],
					     start + count);
	usleep(1000); /* The youngest samples would wait for the next pass. */
	return count;
}

int main(int count, char **words)
{
	require(count == 5, "usage: machine stacks|plain RINGS SAMPLES FILE");
	struct ringtap_session_options options = {
		.size = sizeof(options),
		.self = true,
		.no_inherit = true,
		.call_graph = strcmp(words[1], "stacks") == 0 ? RINGTAP_CALL_GRAPH_DWARF
							      : RINGTAP_CALL_GRAPH_NONE,
		.readers = RINGTAP_GROUPING_ALL,
	};
	struct ringtap_recorder_options output = { .size = sizeof(output), .path = words[4] };
	struct machine machine = { 0 };
	struct ringtap_recorder *recorder;
	uint64_t spent = 0;

	check(ringtap_session_open(&options, &machine.session));
	capture(&machine);
	add_rings(&machine, strtoul(words[2], NULL, 10));
	check(ringtap_recorder_open(machine.session, &output, &recorder));
	check(ringtap_recorder_start(recorder));
	for (uint64_t written = 0, wanted = strtoull(words[3], NULL, 10); written < wanted;) {
		written += fill_rings(&machine);
		spent -= clock_now(CLOCK_THREAD_CPUTIME_ID);
		check(ringtap_recorder_drain(recorder));
		spent += clock_now(CLOCK_THREAD_CPUTIME_ID);
	}
	check(ringtap_recorder_finish(recorder));
	struct ringtap_health health = session_counts(machine.session);

	printf("%lu %lu %lu %f\n", health.samples, health.dropped, health.whole,
	       (double)spent / (double)SECOND);
	ringtap_recorder_close(recorder);
	ringtap_session_close(machine.session);
	buffer_release(&machine.samples);
	return 0;
}
