/* Asks the daemons of a LIST, many at once, until a deadline. */
#ifndef ROCEGUARD_AGENT_FABRIC_FAN_OUT_H
#define ROCEGUARD_AGENT_FABRIC_FAN_OUT_H

#include "common/base/error.h"
#include "policies/file/policy.h"
#include "probes/peers/hosts.h"
#include "probes/peers/http_result.h"

struct fan_out;

enum {
	TARGET_SIZE = 160
};

typedef ARRAY(uint32_t) host_indices;

struct fan_out_round {
	const char *target;        /* what follows /v1/ */
	const host_indices *hosts; /* NULL: all */
	int64_t deadline_ns;
	/* Called once for each host, also if it never answers. */
	void (*on_answer)(void *context, uint32_t host, const struct http_result *result);
	void *context;
	/* Or NULL. It stands in for `target`. */
	void (*target_for)(void *context, uint32_t host, char target[TARGET_SIZE]);
	int64_t patience_ns; /* a service's, with one host; 0 for a command, which shows its
				progress */
};

/* It sets *fan in any case. Returns 0; -EINVAL if the LIST is bad; or -EAGAIN if its source does
 * not answer, which is no fault of the user's. */
int fan_out_open(const char *flag, const char *list, const struct policy *policy,
		 int64_t deadline_ns, struct fan_out **fan, struct error *err);
const host_list *fan_out_hosts(const struct fan_out *fan);
/* Has the LIST read again now and then. Returns whether fan_out_hosts() has just changed. */
bool fan_out_follow_list(struct fan_out *fan, int64_t period_ns);
/* From now, for a --timeout that may be 0. */
int64_t fan_out_deadline_ns(double timeout_seconds);
/* It shows its progress if that takes over a second. */
void fan_out_ask(struct fan_out *fan, const struct fan_out_round *round);
/* Accepts NULL. */
void fan_out_close(struct fan_out *fan);

#endif
