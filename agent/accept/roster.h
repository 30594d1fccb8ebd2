/* The hosts of an acceptance test: their agents, their latest reports, and who has dropped out. */
#ifndef ROCEGUARD_AGENT_ACCEPT_ROSTER_H
#define ROCEGUARD_AGENT_ACCEPT_ROSTER_H

#include "agent/accept/launcher.h"
#include "agent/accept/orders.h"
#include "agent/fabric/judgement.h"
#include "agent/options.h"
#include "probes/peers/hosts.h"

struct candidate {
	struct listed_host listed;
	bool reference;
	bool greeted;
	struct fleet_host view; /* silent until it reports, and once it has dropped out */
	bool gone;
	struct host_offer offer; /* of its latest endpoints */
	finding_list findings;   /* what we find of it, and its own report lacks */
};

struct roster;

typedef void answer_fn(struct roster *roster, struct candidate *host, struct codec answer,
		       void *context);

struct roster {
	const struct options *options;
	const struct policy *policy;
	struct launcher launcher;
	ARRAY(struct candidate) hosts;
	struct crew *crew;
	const char *doing; /* as in "it hung while it was probing" */
	answer_fn *on_answer;
	void *context;
};

/* Starts the agents, and waits for their first reports. */
void roster_start(struct roster *roster);
/* Ends the agents. */
void roster_stop(struct roster *roster);
void roster_free(struct roster *roster);

/* Releases the order. */
void roster_tell(struct roster *roster, const struct candidate *host, struct json_object *order);
/* The same for all that are left. */
void roster_tell_all(struct roster *roster, struct json_object *order);
/* Until all have answered; those that have not in that time drop out. `on_answer` may be NULL. */
void roster_await(struct roster *roster, int64_t patience_ns, const char *doing,
		  answer_fn *on_answer, void *context);
/* Replaces the host's view. */
answer_fn roster_take_report;
void roster_drop(struct roster *roster, struct candidate *host, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
size_t roster_count_left(const struct roster *roster);

/* Fills an empty episode with copies of the views, in the roster's order. */
void roster_copy(const struct roster *roster, struct episode *episode);
/* That host in an analysed fleet; or NULL. */
const struct fleet_host *roster_find(const struct fleet *fleet, const struct candidate *host);

#endif
