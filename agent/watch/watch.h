/* The unprivileged side: counters, probes, detectors and HTTP on one event loop. */
#ifndef ROCEGUARD_AGENT_WATCH_WATCH_H
#define ROCEGUARD_AGENT_WATCH_WATCH_H

#include <stdint.h>

#include "agent/options.h"
#include "common/report.h"
#include "policies/policy.h"

/*
 * The daemon's watcher process. Listens, gives up root, then follows the keeper's policies and
 * reports on `feed_fd` until that closes or SIGTERM comes. EXIT_USAGE means that a restart would
 * not help: a bad --listen or --peers.
 */
enum exit_code watch_forever(const struct options *options, const struct policy *policy,
			     int feed_fd);

/*
 * The measuring part of `check`: samples counters and, with --peers, probes and answers. `report`
 * arrives from observe_host(). Sends the fuller report to `feed_fd` whenever it has learnt more,
 * the last time before `deadline_ns`; all but a complete one have head.incomplete set. Returns
 * EXIT_USAGE, having logged why, or EXIT_READY.
 */
enum exit_code watch_once(const struct options *options, const struct policy *policy,
			  const struct report *report, int64_t deadline_ns, int feed_fd);

#endif
