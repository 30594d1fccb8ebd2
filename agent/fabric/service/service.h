/* `fabric --serve`: one thread asks and analyses, and another serves what that last made. */
#ifndef ROCEGUARD_AGENT_FABRIC_SERVICE_SERVICE_H
#define ROCEGUARD_AGENT_FABRIC_SERVICE_SERVICE_H

#include "agent/fabric/fan_out.h"
#include "agent/options.h"

/* Returns only if it cannot start. SIGTERM or SIGINT ends the process. */
enum exit_code service_run(const struct options *options, const struct policy *policy,
			   struct fan_out *fan);

#endif
