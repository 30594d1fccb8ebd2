/* The operator's policy. */
#ifndef ROCEGUARD_POLICIES_FILE_POLICY_H
#define ROCEGUARD_POLICIES_FILE_POLICY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/base/cpu_list.h"
#include "common/base/error.h"
#include "common/http/access.h"
#include "common/http/tls.h"
#include "common/http/token.h"
#include "common/model/finding.h"
#include "common/model/host/setting.h"
#include "common/model/report.h"
#include "common/tuning/load_tuning.h"
#include "common/tuning/probe_tuning.h"
#include "common/tuning/thresholds.h"
#include "policies/file/limits.h"
#include "policies/file/switch_keys.h"
#include "policies/file/waivers.h"

enum {
	MAX_OVERRIDES = 16,
	USUAL_TOOL_SECONDS = 10,
	ADAPTER_DEFAULT = 0xff, /* of cnp_priority */
	SPEED_IGNORED = INT32_MAX,
};

enum profile {
	PROFILE_LOSSLESS,
	PROFILE_LOSSY,
	PROFILE_PFC_ONLY
};

/* What is wanted of one port. */
struct port_policy {
	enum profile profile;
	setting_set ignored;
	uint32_t ignored_keys; /* the keys behind `ignored`, which an override can take back */
	uint32_t given_keys;   /* bit n: the file has enum port_key n, if only to ignore it */
	setting_set named;     /* the file gives these; where numbers, they are in `value` */
	uint32_t value[SETTING_COUNT];
	uint8_t roce_dscp;
	uint8_t roce_priority;
	bool standby;
	uint8_t standby_dscp;
	uint8_t standby_priority;
	uint8_t cnp_dscp;
	uint8_t cnp_priority;
	uint8_t control_dscp;
	uint8_t roce_share;       /* percent of the link, under contention */
	uint32_t lossless_bytes;  /* 0: as the headroom needs */
	uint32_t speed_mbps;      /* the least; 0 if none is given, or SPEED_IGNORED */
	struct cpu_list irq_cpus; /* empty: the adapter's NUMA node */
};

struct policy_override {
	struct patterns match;
	struct port_policy port;
};

struct policy {
	char source[256];                /* the file; or, without one, a word in brackets */
	char digest[POLICY_DIGEST_SIZE]; /* see policy_digest() in parse.c */
	enum intent intent; /* INTENT_NONE leaves it to the ports whether it is INTENT_HOST */
	bool enforce;
	struct patterns match; /* empty: every RoCE port that is up and has an address */
	uint32_t expected_ports;
	struct port_policy port;
	size_t override_count;
	struct policy_override overrides[MAX_OVERRIDES];
	bool ignore_firmware;
	char tool_directory[256]; /* searched first; or empty */
	uint32_t tool_timeout_seconds;
	char peers[4096];                       /* a LIST, for the daemon; or empty */
	enum status severity[FINDING_ID_COUNT]; /* STATUS_PASS: unchanged */
	struct waivers waivers;
	struct switch_policy switches;
	struct switch_names switch_names;
	struct thresholds thresholds;
	struct probe_tuning probes;
	struct load_tuning load;
	struct access access;
	struct tls_paths tls;
	char token_file[256]; /* or empty */
	struct tokens tokens; /* that file's, read after the policy. Never print them */
};

/* The built-in lossless profile. */
void policy_init(struct policy *policy);
struct port_policy port_policy_built_in(void);
/* Returns 0, or -EINVAL with err naming `source` and the line, and *policy untouched. */
int policy_parse(const char *source, const char *text, size_t length, struct policy *policy,
		 struct error *err);
/* Gives warnings and failures the severity that the policy sets for their id, and marks those
 * that it waives at this time. */
void policy_grade(const struct policy *policy, finding_list *findings);
const char *profile_name(enum profile profile);
/* The priorities that the policy makes lossless, and whether it wants congestion control. */
uint8_t port_policy_pfc(const struct port_policy *policy);
bool port_policy_ecn(const struct port_policy *policy);

#endif
