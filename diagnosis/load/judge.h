/* The findings of a load test, from what each port measured. Pure. */
#ifndef ROCEGUARD_DIAGNOSIS_LOAD_JUDGE_H
#define ROCEGUARD_DIAGNOSIS_LOAD_JUDGE_H

#include "common/model/report.h"
#include "common/tuning/load_tuning.h"

/*
 * Appends load.bandwidth and load.lossless for `report->loads`. If any of them is unknown, so
 * is the verdict, unless something fails.
 */
void load_judge(const struct load_tuning *tuning, struct report *report);
/* Only load.lossless, for `accept`, which compares the rates of all hosts itself. */
void load_judge_losslessness(const struct load_tuning *tuning, struct report *report);
/* The same for a test that could not begin. */
void load_judge_absent(const char *why, const char *fix, struct report *report);

/* All ports may be equally slow. Without congestion, it was not the fabric that held them back. */
bool load_never_filled(double bits_per_second, uint32_t link_mbps, bool congested);
/* Each appends a load.bandwidth that is unknown. The first's summary ends for the rate to follow.
 */
struct finding *load_note_unfilled(finding_list *findings, const char *port);
struct finding *load_note_untested(finding_list *findings, const char *port, const char *why,
				   const char *fix);

#endif
