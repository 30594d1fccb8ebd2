/* The command line. */
#ifndef ROCEGUARD_AGENT_OPTIONS_H
#define ROCEGUARD_AGENT_OPTIONS_H

#include <stdbool.h>

#include "common/base/exit_code.h"
#include "policies/file/policy.h"

#define DEFAULT_LISTEN ":14791"

/* Strings are NULL and numbers 0 where the flag is absent. */
struct options {
	const char *policy_path;
	const char *peers;
	const char *listen;
	const char *operand; /* the word after the command */
	const char *port;    /* --port NETDEV */
	const char *hosts;
	const char *from;
	const char *since;
	const char *until;
	const char *job;
	const char *save;
	const char *html;
	const char *repairs;
	const char *format;
	const char *output;
	const char *token_file;
	const char *switch_ports;
	const char *serve;
	const char *out;
	const char *launcher;
	const char *remote;
	const char *baseline;
	const char *against;
	const char *perftest;
	const char *nccl_tests;
	double timeout_seconds;
	unsigned speed_gbps;
	unsigned count;
	bool json;
	bool brief;
	bool strict;
	bool load;
	bool force;
	bool pending;
	bool dry_run;
	bool off;
	bool once;
	bool verbose;
	bool agent;
	bool follow;
};

/* A command gets a policy that is already loaded and valid. */
typedef enum exit_code command_fn(const struct options *options, const struct policy *policy);

#endif
