/* What a fleet's reports say together: few causes for many symptoms. */
#ifndef ROCEGUARD_COMMON_MODEL_ANALYSIS_H
#define ROCEGUARD_COMMON_MODEL_ANALYSIS_H

#include "common/base/text.h"
#include "common/model/fleet.h"

struct cause {
	struct finding finding; /* one of fabric.*; its onset_ns is 0 */
	double onset;           /* Unix seconds; 0 if unknown */
	struct port_ref origin; /* the host, and the port, that it blames; each may be FLEET_NONE */
	uint32_t leaves[2]; /* the leaf that it blames or two with loss between; or FLEET_NONE */
	char place[200];    /* the router or link that traces name; else empty */
	ARRAY(struct port_ref) victims; /* other ports whose symptoms it explains, in order */
	size_t victim_hosts;
	size_t symptoms; /* how many it explains */
};

struct symptom_ref {
	uint32_t host;
	uint32_t symptom;
};

/* Symptoms of one id, status and blame that no cause explains. */
struct leftover {
	ARRAY(struct symptom_ref) symptoms; /* at least one, in the order of hosts */
	size_t hosts;
};

/* A link that a technician should see to, or that is far worse than its peers. */
struct bad_link {
	struct port_ref port;
	enum status status;            /* STATUS_PASS if it only stands out */
	const struct symptom *symptom; /* the gravest of its cable's; NULL for such a one */
	char summary[320];
	/* Its peers are the links of the same speed, FEC mode and part. Their medians, or NAN: */
	double usual_ratio;
	double usual_rx_watts;
	double badness; /* only for ranking */
};

/* One pair's flow, and the one that it is held against. */
struct comparison {
	struct port_ref ends[DIRECTION_COUNT];
	struct transfer ours;
	struct transfer other; /* by TCP, or by the site's own test */
};

typedef ARRAY(struct comparison) comparison_list;

/* Rates are bits a second, and any figure is 0 if it was not measured. */
struct load_figures {
	size_t ports;       /* that carried load */
	size_t unproven;    /* of those: lossless by intent, but not shown to be */
	size_t lossy_ports; /* not meant to be lossless */
	size_t rounds;
	double pairs;            /* the median port's */
	double bisection;        /* one way, over all rails */
	double oversubscription; /* what its senders reach alone, divided by that */
	double all_to_all;       /* what the median port sends */
	double idle_rtt_seconds; /* the median port's */
	double loaded_rtt_seconds;
	double loaded_rtt_p99_seconds; /* the worst flow's */
	comparison_list tcp;
	comparison_list site; /* the slowest first */
};

/* What `accept` makes of a host. */
enum grade {
	GRADE_GOOD,
	GRADE_UNPROVEN, /* it was not fully tested, or a switch's fault reaches it */
	GRADE_BAD,
};

struct host_grade {
	enum grade grade;
	char reason[200]; /* unless it is good */
};

/* All zero is empty. Hosts that gave no usable report are in the fleet, with their state. */
struct analysis {
	enum verdict verdict;
	char headline[256];               /* the answer in one sentence */
	ARRAY(struct cause) causes;       /* the gravest first */
	ARRAY(struct leftover) leftovers; /* the gravest first */
	ARRAY(struct bad_link) links;     /* the worst first */
	size_t reported;                  /* hosts */
	size_t missing;                   /* hosts that are silent or stale */
	struct load_figures load;
	ARRAY(struct host_grade) grades; /* by host, from `accept`; else empty */
	ARRAY(struct note) changes;      /* since its baseline */
	ARRAY(struct note) measured;
	ARRAY(struct note) unchecked; /* what a pass does not cover */
};

/* Appends a sentence to `measured` or `unchecked`. */
#define NOTE(list, ...) TEXT_FORMAT(array_push(list)->text, __VA_ARGS__)

static inline const struct symptom *fleet_symptom_at(const struct fleet *fleet,
						     struct symptom_ref ref)
{
	return &fleet->hosts.items[ref.host].symptoms.items[ref.symptom];
}

/* What to do about it. */
const char *bad_link_fix(const struct bad_link *link);
/* Its finding's status, or "watch". */
const char *bad_link_standing(const struct bad_link *link);
const char *grade_name(enum grade grade);
/* By leaf, for the caller to free: those that it blames; else its origin's, or its victims'. */
bool *cause_leaves(const struct fleet *fleet, const struct cause *cause);
/* The first of at most two of those, or the router that traces name; empty if it is in doubt. */
const char *cause_switch(const struct fleet *fleet, const struct cause *cause);
/* The same from one analysis to the next, for as long as it has that id and place. */
void cause_format_key(const struct fleet *fleet, const struct cause *cause, char *out, size_t size);
void analysis_free(struct analysis *analysis);

#endif
