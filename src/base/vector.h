/* Typed arrays that grow. All zeros is an empty vector. Growing moves the items. */
#pragma once

#include "base/base.h"

#define VECTOR(type)                                                                               \
	struct {                                                                                   \
		type *items;                                                                       \
		size_t count;                                                                      \
		size_t capacity;                                                                   \
	}

MUST_CHECK bool vector_grow(void *items, size_t *capacity, size_t needed, size_t item_size);

/*
 * Makes room for `needed` items in all. Like vector_push() and vector_extend(), it returns false if
 * memory ran out.
 */
#define vector_reserve(vector, needed)                                                             \
	((needed) <= (vector)->capacity ||                                                         \
	 vector_grow(&(vector)->items, &(vector)->capacity, needed, sizeof(*(vector)->items)))

#define vector_push(vector, ...)                                                                   \
	(vector_reserve(vector, (vector)->count + 1) &&                                            \
	 ((vector)->items[(vector)->count] = (__VA_ARGS__), ++(vector)->count))

/* Appends zeroed items until there are at least `needed`. */
#define vector_extend(vector, needed)                                                              \
	((needed) <= (vector)->count ||                                                            \
	 (vector_reserve(vector, needed) &&                                                        \
	  (memset((vector)->items + (vector)->count, 0,                                            \
		  ((needed) - (vector)->count) * sizeof(*(vector)->items)),                        \
	   (vector)->count = (needed), true)))

#define vector_last(vector) (&(vector)->items[(vector)->count - 1])

#define vector_for_each(item, vector)                                                              \
	for (__typeof__(*(vector)->items) *(item) = (vector)->items;                               \
	     (item) && (item) < (vector)->items + (vector)->count; (item)++)

#define vector_sort(vector, compare)                                                               \
	((vector)->count                                                                           \
		 ? qsort((vector)->items, (vector)->count, sizeof(*(vector)->items), compare)      \
		 : (void)0)

#define vector_release(vector) (free((vector)->items), (void)memset(vector, 0, sizeof(*(vector))))

/* AUTO_VECTOR VECTOR(int) numbers = { 0 }: the items are the first member, so this frees them. */
#define AUTO_VECTOR AUTO_FREE
