#include "ring/aux.h"

#include <sys/mman.h>

struct ringtap_error *aux_ring_map(struct ringtap_aux *aux, struct ringtap_ring *ring, size_t pages,
				   bool overwrites)
{
	struct perf_event_mmap_page *control = ring->control;
	size_t offset = page_size() + ring->size, size = pages * page_size();

	/* The mapping must match the offset and size in the control page exactly. */
	control->aux_offset = offset;
	control->aux_size = size;
	void *data = mmap(NULL, size, overwrites ? PROT_READ : PROT_READ | PROT_WRITE, MAP_SHARED,
			  ring->fd, (off_t)offset);

	if (data == MAP_FAILED)
		return error_advise(
			error_system(errno, "cannot map an AUX ring of %zu pages", pages),
			"it takes a PMU that traces, and a power of two within the locked-memory limit (ulimit -l)");
	*aux = (struct ringtap_aux){
		.control = control, .data = data, .size = size, .overwrites = overwrites
	};
	return NULL;
}

void aux_ring_unmap(struct ringtap_aux *aux)
{
	if (aux->data)
		munmap((void *)aux->data, aux->size);
	*aux = (struct ringtap_aux){ 0 };
}

/* The ring starts out zeroed, so data at its end means that it has wrapped. */
static bool end_is_written(const struct ringtap_aux *aux, uint64_t head)
{
	for (size_t at = MAX(head, aux->size - MIN(aux->size, 4 * KIB)); at < aux->size; at++)
		if (aux->data[at])
			return true;
	return false;
}

/*
 * Some drivers report a free-running head, and others, such as Intel PT's, an offset in the ring.
 */
static uint64_t free_running_head(struct ringtap_aux *aux, uint64_t head)
{
	if (head >= aux->size)
		return head;
	aux->has_wrapped = aux->has_wrapped || end_is_written(aux, head);
	if (!aux->has_wrapped)
		return head;
	/* The number of wraps since the last read is unknown, so treat the whole ring as new. */
	return align_up(aux->tail, aux->size) + aux->size + head;
}

struct ringtap_aux_batch ringtap_aux_begin(struct ringtap_aux *aux, size_t limit)
{
	/* Acquire, for the same reason as with a forward ring's head. */
	uint64_t head = __atomic_load_n(&aux->control->aux_head, __ATOMIC_ACQUIRE);

	if (aux->overwrites)
		head = free_running_head(aux, head);
	size_t size = MIN(head - aux->tail, MIN(limit, aux->size));
	struct ringtap_aux_batch batch = { .offset = aux->overwrites ? head - size : aux->tail,
					   .size = size };
	size_t start = batch.offset & (aux->size - 1), first = MIN(size, aux->size - start);

	batch.pieces[0] = (struct ringtap_span){ aux->data + start, aux->data + start + first };
	batch.pieces[1] = (struct ringtap_span){ aux->data, aux->data + size - first };
	return batch;
}

void ringtap_aux_end(struct ringtap_aux *aux, const struct ringtap_aux_batch *batch)
{
	aux->tail = batch->offset + batch->size;
	/* Release: the PMU may overwrite these bytes as soon as it sees the tail. */
	if (!aux->overwrites && batch->size)
		__atomic_store_n(&aux->control->aux_tail, aux->tail, __ATOMIC_RELEASE);
}

struct ringtap_error *ringtap_aux_map(struct ringtap_ring *ring, size_t pages,
				      enum ringtap_ring_mode mode, struct ringtap_aux **result)
{
	if (ring->fd < 0 || ring->overwrites)
		return error_advise(
			error_new(RINGTAP_ERROR_INVALID, "that ring cannot have an AUX area"),
			"map it with ringtap_ring_map() and RINGTAP_RING_FORWARD");
	AUTO_FREE struct ringtap_aux *aux = malloc(sizeof(*aux));
	struct ringtap_error *error =
		aux ? aux_ring_map(aux, ring, pages, mode == RINGTAP_RING_OVERWRITE)
		    : error_no_memory();

	if (!error)
		*result = take(aux);
	return error;
}

void ringtap_aux_free(struct ringtap_aux *aux)
{
	if (aux)
		aux_ring_unmap(aux);
	free(aux);
}

int ringtap_aux_push(struct ringtap_aux *aux, ringtap_span_fn *consume, void *context)
{
	struct ringtap_aux_batch batch = ringtap_aux_begin(aux, SIZE_MAX);
	int result = 0;

	batch.size = 0;
	for (size_t i = 0; i < COUNT_OF(batch.pieces) && !result; i++) {
		struct ringtap_span piece = batch.pieces[i];

		if (piece.start != piece.end && !(result = consume(context, piece)))
			batch.size += (size_t)(piece.end - piece.start);
	}
	ringtap_aux_end(aux, &batch);
	return result;
}
