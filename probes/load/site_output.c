#include "probes/load/site_output.h"

#include <math.h>

#include "common/base/array.h"
#include "common/base/text.h"

#define PERFTEST_HEADING "BW average["
#define NCCL_TOTAL "# Avg bus bandwidth"

enum {
	AVERAGE_COLUMN = 3 /* after the size, the iterations and the peak */
};

/* Older versions write MB and mean MiB. */
static double unit_of(const char *name)
{
	return text_starts_with(name, "Gb/sec") ? 1e9 : 8.0 * (1 << 20);
}

/* NAN unless the line starts with so many numbers, and one more. */
static double number_in(const char *line, unsigned column)
{
	double value = NAN;

	for (unsigned at = 0; at <= column; at++) {
		char *end;

		value = strtod(line, &end);
		if (end == line || !strchr(" \t", *end) || !isfinite(value))
			return NAN;
		line = end;
	}
	return value;
}

void site_output_read(struct site_output *output, const char *line)
{
	const char *heading = strstr(line, PERFTEST_HEADING);
	const char *total = strstr(line, NCCL_TOTAL);
	double rate = number_in(line, AVERAGE_COLUMN) * output->unit;

	if (heading)
		output->unit = unit_of(heading + strlen(PERFTEST_HEADING));
	if (total && strchr(total, ':'))
		rate = number_in(strchr(total, ':') + 1, 0) * 8e9;
	output->bits_per_second = fmax(output->bits_per_second, rate);
	if (line[strspn(line, " \t-#")])
		TEXT_COPY(output->last_line, line + strspn(line, " \t"));
}
