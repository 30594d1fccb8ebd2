/* `plan --hosts`: a policy held against the reports of many daemons. It writes nothing. */
#ifndef ROCEGUARD_AGENT_FABRIC_CLUSTER_PLAN_H
#define ROCEGUARD_AGENT_FABRIC_CLUSTER_PLAN_H

#include "agent/options.h"

command_fn cluster_plan;

#endif
