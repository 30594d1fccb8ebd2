/* The stages of an acceptance test. Each does nothing once the test is interrupted. */
#ifndef ROCEGUARD_AGENT_ACCEPT_STAGES_H
#define ROCEGUARD_AGENT_ACCEPT_STAGES_H

#include "agent/accept/roster.h"
#include "diagnosis/load/baseline.h"
#include "probes/load/campaign.h"

struct acceptance {
	struct roster roster;
	const struct baseline *baseline; /* or NULL */
	int64_t started_ns;
	struct episode idle; /* the analysis of the idle checks */
	/* A station's host is a candidate, and its port one of that host's view. */
	struct campaign load;
	struct campaign perftest;
	struct campaign nccl_tests;
	size_t passing_flows;                    /* that were slow once, and not again */
	size_t failed_flows[LOAD_PATTERN_COUNT]; /* that gave no rate */
	struct note first_failure[LOAD_PATTERN_COUNT];
};

/* idle.c: hosts, agreement, cabling and probes. */
void stages_run_idle(struct acceptance *test);
/* stations.c: opens the ports, and makes a station of each that may take load. */
void stations_enlist(struct acceptance *test);
/* load.c */
void stage_run_load(struct acceptance *test);
/* site_tests.c: after the agents have ended, since each may have a node to itself. */
void stage_run_site_tests(struct acceptance *test);
/* results.c: fills an empty episode. */
void acceptance_conclude(struct acceptance *test, struct episode *result);

/* stations.c */
static inline struct candidate *station_host(const struct acceptance *test,
					     const struct station *station)
{
	return &test->roster.hosts.items[station->ref.host];
}
/* NULL once its host has dropped out. */
const struct port_offer *station_offer(const struct acceptance *test,
				       const struct station *station);
void stations_tell_to_open(struct acceptance *test, const struct candidate *host);
void stations_await_offers(struct acceptance *test);
/* Once for each port. */
void candidate_note_untested(struct candidate *host, const char *port, const char *why);

/* progress.c: a line on stderr, with the time so far and an estimate of what is left, if that is
 * above 0. */
void progress_tell(const struct acceptance *test, double seconds_left, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
/* Of the load on a cluster like this one, before any of it has run. */
double progress_guess_load(const struct acceptance *test);

#endif
