/* Which hosts of an analysed fleet may run jobs, after an acceptance test. Pure. */
#ifndef ROCEGUARD_DIAGNOSIS_FABRIC_LOAD_GRADES_H
#define ROCEGUARD_DIAGNOSIS_FABRIC_LOAD_GRADES_H

#include "common/model/analysis.h"

/* Also makes a headline that is unknown say what was not shown. */
void fleet_grade_hosts(const struct fleet *fleet, struct analysis *analysis, bool strict);

#endif
