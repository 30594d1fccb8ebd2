#include "common/base/array.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/base/exit_code.h"

void *must(void *allocated)
{
	if (!allocated) {
		fputs("roceguard: out of memory\n", stderr);
		_exit(EXIT_UNKNOWN);
	}
	return allocated;
}

void *must_alloc(size_t count, size_t size)
{
	return must(calloc(count ? count : 1, size));
}

void *array_grown(void *items, size_t needed, size_t *capacity, size_t item_size)
{
	if (items && needed <= *capacity)
		return items;
	*capacity = needed > *capacity * 2 ? needed : *capacity * 2;
	if (*capacity < 4)
		*capacity = 4;
	return must(reallocarray(items, *capacity, item_size));
}

void *array_zeroed(void *items, size_t index, size_t item_size)
{
	return memset((char *)items + index * item_size, 0, item_size);
}

int compare_reals(const void *a, const void *b)
{
	return COMPARE(*(const double *)a, *(const double *)b);
}

double quantile(double *values, size_t count, double share)
{
	if (!count)
		return NAN;
	qsort(values, count, sizeof(*values), compare_reals);
	return values[(size_t)(share * (double)count)];
}
