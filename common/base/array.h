/* Memory and growable arrays. Running out of memory ends the process with a message. */
#ifndef ROCEGUARD_COMMON_BASE_ARRAY_H
#define ROCEGUARD_COMMON_BASE_ARRAY_H

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Zeroed memory; never NULL. */
void *must_alloc(size_t count, size_t size);
/* Passes a library's allocation through; never NULL. */
void *must(void *allocated);

/* All zero is the empty array. A push may move the items. */
#define ARRAY(type)              \
	struct {                 \
		type *items;     \
		size_t count;    \
		size_t capacity; \
	}

void *array_grown(void *items, size_t needed, size_t *capacity, size_t item_size);
void *array_zeroed(void *items, size_t index, size_t item_size);

#define array_reserve(array, needed)                                                \
	((array)->items = array_grown((array)->items, (needed), &(array)->capacity, \
				      sizeof(__typeof__(*(array)->items))))

/* Appends a zeroed item and returns its address. */
#define array_push(array)                                                           \
	(array_reserve(array, (array)->count + 1),                                  \
	 (__typeof__((array)->items))array_zeroed((array)->items, (array)->count++, \
						  sizeof(__typeof__(*(array)->items))))

#define array_append(array, more, length)                                          \
	((length) ? (void)(array_reserve(array, (array)->count + (length)),        \
			   memcpy((array)->items + (array)->count, more,           \
				  (length) * sizeof(__typeof__(*(array)->items))), \
			   (array)->count += (length))                             \
		  : (void)0)

/* Takes out the item at that address, keeping the order. */
#define array_remove(array, item) \
	memmove(item, (item) + 1, \
		(size_t)((array)->items + --(array)->count - (item)) * sizeof(*(item)))

#define array_free(array) \
	(free((array)->items), (array)->items = NULL, (array)->count = (array)->capacity = 0)

/* For qsort(): -1, 0 or 1. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
int compare_reals(const void *a, const void *b);
/* Sorts them, and gives the one that has that share, under 1, below it; NAN if there are none. */
double quantile(double *values, size_t count, double share);

#define array_sort(array, compare)                                            \
	((array)->count ? qsort((array)->items, (array)->count,               \
				sizeof(__typeof__(*(array)->items)), compare) \
			: (void)0)

/* Declares `item`, a pointer that visits each element. */
#define array_each(item, array)                                    \
	for (__typeof__(*(array)->items) *(item) = (array)->items; \
	     (item) && (item) < (array)->items + (array)->count; (item)++)

#endif
