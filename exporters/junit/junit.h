/* An acceptance test as JUnit XML, for a CI server. What was not shown is skipped, never passed. */
#ifndef ROCEGUARD_EXPORTERS_JUNIT_JUNIT_H
#define ROCEGUARD_EXPORTERS_JUNIT_JUNIT_H

#include <stdio.h>

#include "common/model/analysis.h"

/* The analysis has grades. */
void junit_print(FILE *out, const struct fleet *fleet, const struct analysis *analysis);

#endif
