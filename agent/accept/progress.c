#include <math.h>

#include "agent/accept/stages.h"
#include "common/base/log.h"

/* Opening, connecting and counting. */
#define ROUND_OVERHEAD_SECONDS 1.0

enum {
	USUAL_ROUNDS = 11 /* beside those that grow with the cluster */
};

void progress_tell(const struct acceptance *test, double seconds_left, const char *format, ...)
{
	unsigned spent = (unsigned)((clock_now_ns() - test->started_ns) / NS_PER_S);
	char text[400];
	va_list args;

	if (crew_was_interrupted())
		return;
	va_start(args, format);
	text_vformat(text, sizeof(text), format, args);
	va_end(args);
	if (seconds_left > 0)
		TEXT_APPEND(text, "; about %.0f s to go", ceil(seconds_left / 5) * 5);
	log_info("%u:%02u %s", spent / 60, spent % 60, text);
}

double progress_guess_load(const struct acceptance *test)
{
	return (USUAL_ROUNDS + log2((double)test->roster.hosts.count)) *
	       (test->roster.policy->load.seconds + ROUND_OVERHEAD_SECONDS);
}
