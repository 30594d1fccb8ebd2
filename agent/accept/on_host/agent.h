/* `accept --agent`: what `accept` starts on each host. It writes no setting, and runs no command.
 */
#ifndef ROCEGUARD_AGENT_ACCEPT_ON_HOST_AGENT_H
#define ROCEGUARD_AGENT_ACCEPT_ON_HOST_AGENT_H

#include "agent/options.h"

/* Reads the host, gives up root, and then carries out orders until its input ends. */
enum exit_code accept_agent_run(const struct policy *policy);

#endif
