/* What a policy would change on another host, as far as that host's report shows. Pure. */
#ifndef ROCEGUARD_POLICIES_PLAN_PREVIEW_H
#define ROCEGUARD_POLICIES_PLAN_PREVIEW_H

#include "common/model/host/plan.h"
#include "policies/file/policy.h"

typedef const struct adapter *adapter_fn(const struct port *port);

/* How many of its RoCE ports the policy takes. */
unsigned plan_preview_count(const struct policy *policy, const struct report *report);
/* Returns the settings on which the policy has a view that the report cannot be held against. */
setting_set plan_preview(const struct policy *policy, const struct report *report,
			 adapter_fn *adapter_of, change_list *changes);

#endif
