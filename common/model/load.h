/* What the load test measured on one port. Plain data. */
#ifndef ROCEGUARD_COMMON_MODEL_LOAD_H
#define ROCEGUARD_COMMON_MODEL_LOAD_H

#include "common/model/counter.h"
#include "common/model/finding.h"

enum {
	MAX_INCAST_SENDERS = 4,
	/* Both ways with a neighbour, with each host of the incast group, and across the halves. */
	MAX_LOAD_FLOWS = 2 * (1 + MAX_INCAST_SENDERS + 1),
	LOAD_PROBLEM_SIZE = 160,
	RATE_TEXT_SIZE = 24,
};

enum load_pattern {
	LOAD_PAIRS,
	LOAD_INCAST,
	LOAD_HALVES,
	/* The rest are only `accept`'s. */
	LOAD_ACROSS, /* one flow from each leaf to another */
	LOAD_RETEST,
	LOAD_ALL_TO_ALL,
	LOAD_BESIDE_TCP, /* RDMA, on the pairs that then send TCP */
	LOAD_TCP,
	LOAD_PERFTEST, /* the site's own commands */
	LOAD_NCCL_TESTS,
	LOAD_PATTERN_COUNT
};

/* The traffic of one round, one way, between this port and a peer's. */
struct load_flow {
	enum load_pattern pattern;
	uint32_t round;
	enum direction direction;
	char peer[PEER_NAME_SIZE];
	char peer_port[IF_NAMESIZE];     /* empty if none was found */
	uint32_t link_mbps;              /* the slower of the two ports; 0 if unknown */
	double bits_per_second;          /* of payload; NAN if it was not measured */
	double peer_best;                /* the better pair flow of the peer's port; or NAN */
	char problem[LOAD_PROBLEM_SIZE]; /* why it was not measured */
	bool cut_off;                    /* it was not measured, though the ports had connected */
};

/* Counted over the whole test. NAN where the adapter does not tell. */
struct congestion {
	double ecn_marks;     /* on packets that arrived */
	double notifications; /* CNPs that arrived: our own packets were marked */
	double probes;        /* that arrived beside the load, to show marks on any adapter */
	double marked_probes;
	double lost_probes;
	double reordered_probes;           /* overtaken by a later one of their flow */
	double witnesses[DIRECTION_COUNT]; /* the probes that are known to have arrived */
	double packets[DIRECTION_COUNT];   /* of the load's data */
	double pause_frames[DIRECTION_COUNT];
	double gaps[DIRECTION_COUNT]; /* in the sequence: seen here, or reported by the receiver */
	double discards;              /* by this adapter, in the RoCE priority */
	double damaged_frames;
	double ack_timeouts;
	bool reordering; /* the policy says that the fabric reorders packets */
};

struct port_load {
	char port[IF_NAMESIZE];
	char refusal[LOAD_PROBLEM_SIZE]; /* why it took no load; or empty */
	bool changed; /* that was its link, addresses or driver changing during the test */
	uint32_t link_mbps;
	uint8_t priority;
	bool lossless; /* that priority is meant to have PFC */
	bool ecn;
	struct congestion congestion;
	uint32_t flow_count;
	struct load_flow flows[MAX_LOAD_FLOWS];
};

#define load_each_flow(flow, load)                           \
	for (const struct load_flow *(flow) = (load)->flows; \
	     (flow) < (load)->flows + (load)->flow_count; (flow)++)

const char *load_pattern_name(enum load_pattern pattern);
/* No two of its flows share a link, so each should run at its ports' speed. */
bool load_pattern_is_uncontended(enum load_pattern pattern);
bool load_pattern_is_site(enum load_pattern pattern);
/* At least one of its flows was. */
bool load_was_measured(const struct port_load *load);
bool load_was_cut_off(const struct port_load *load);
/* The sum of the measured flows of that pattern and direction, in its best round; or NAN. */
double load_rate(const struct port_load *load, enum load_pattern pattern, enum direction direction);
/* NAN if the speed is unknown. */
double load_link_percent(double bits_per_second, uint32_t link_mbps);
/* "392 Gbit/s", "15.2 Mbit/s"; "-" for NAN. */
struct rate_text {
	char text[RATE_TEXT_SIZE];
};
struct rate_text rate_text(double bits_per_second);

/* The marks that this port saw or was told of; NAN if it could see none. */
double congestion_marks(const struct congestion *congestion);
double congestion_pauses(const struct congestion *congestion);
/* There were marks, pauses or drops. */
bool congestion_arose(const struct congestion *congestion);
/* The probes, or the policy, show that gaps come from reordering. */
bool congestion_is_reordered(const struct congestion *congestion);
/* At least so many packets to or from this port were lost; NAN if it cannot count them. */
double congestion_drops(const struct congestion *congestion);

#endif
