/* The findings of a load test, from what each port measured. Pure. */
#ifndef ROCEGUARD_PROBES_LOAD_JUDGE_H
#define ROCEGUARD_PROBES_LOAD_JUDGE_H

#include "common/load_tuning.h"
#include "common/report.h"

/*
 * Appends load.bandwidth and load.lossless for `report->loads`. If any of them is unknown, so
 * is the verdict, unless something fails.
 */
void load_judge(const struct load_tuning *tuning, struct report *report);
/* The same for a test that could not begin. */
void load_judge_absent(const char *why, const char *fix, struct report *report);

#endif
