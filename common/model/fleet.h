/* The reports of many hosts, cut down to what joining them needs. All its text is safe to print. */
#ifndef ROCEGUARD_COMMON_MODEL_FLEET_H
#define ROCEGUARD_COMMON_MODEL_FLEET_H

#include <stdbool.h>
#include <stdint.h>

#include "common/model/cluster/gist.h"
#include "common/model/cluster/transfer.h"
#include "common/model/report.h"

/* Stands for an index where there is none. */
#define FLEET_NONE UINT32_MAX

enum {
	LOSSY_SOURCE_PORTS = 8
};

/* What should be the same on one rail of every host. */
enum trait {
	TRAIT_DRIVER,
	TRAIT_FIRMWARE,
	TRAIT_SPEED,
	TRAIT_MTU,
	TRAIT_DSCP,
	TRAIT_PRIORITY,
	TRAIT_PFC,
	TRAIT_COUNT
};

struct port_ref {
	uint32_t host; /* in fleet.hosts */
	uint32_t port; /* in that host's ports */
};

/* The probes of the paths that start at a port, or that share anything else. */
struct probe_totals {
	uint32_t
		seconds; /* how far back they reach; 0 if an older version counted from its start */
	uint64_t sent;   /* in the RoCE class; 0 if nothing was measured */
	uint64_t lost;
	double rtt_median_seconds; /* 0 if unknown. Of several paths: their median */
	double rtt_p99_seconds;    /* of several paths: the worst */
};

struct fleet_cable {
	char vendor[MODULE_TEXT_SIZE]; /* these three are empty if the module was not read */
	char part[MODULE_TEXT_SIZE];
	char serial[MODULE_TEXT_SIZE];
	struct link_quality quality;
};

struct fleet_port {
	char name[IF_NAMESIZE];
	char parent[IF_NAMESIZE];
	enum port_kind kind; /* members and VLANs have no probes of their own */
	uint32_t rail;
	bool admin_up;
	bool carrier;
	bool addressed;
	bool lossless;          /* its RoCE class is meant to be */
	struct address address; /* its first IPv4 one, if it has any */
	struct {
		char device[RDMA_NAME_SIZE];
		uint32_t port;
		uint32_t gid_index; /* of that address */
	} verbs;
	char traits[TRAIT_COUNT][32]; /* empty if unknown */
	char *switch_name;            /* from LLDP; these three are empty without it */
	char *chassis;
	char *switch_port;
	struct fleet_cable *cable;          /* NULL if its report tells nothing of it */
	double pause_peak[DIRECTION_COUNT]; /* share of the time, lately; NAN if unknown */
	double paused_percent;              /* by its switch, in the last seconds; 0 if unknown */
	struct port_throughput throughput;  /* the analysis adds its rates */

	/* The rest is set by the analysis. */
	uint32_t leaf; /* in fleet.leaves; or FLEET_NONE */
	struct probe_totals probes;
	enum status status; /* the worst of its symptoms */
	uint32_t cause;     /* in analysis.causes: the first that it is part of; or FLEET_NONE */
	bool culprit;       /* of that cause; otherwise a victim */
};

struct fleet_address {
	struct address address;
	uint32_t port;
};

struct fleet_path {
	uint32_t port;
	char *peer; /* as this host lists it */
	char peer_port[IF_NAMESIZE];
	struct address source;
	struct address destination;
	uint8_t arrival_ttl; /* 0 if it never answered */
	struct probe_totals probes;
	/* These two are of all its probes, not just the recent ones. */
	uint64_t judged;    /* answered or lost */
	uint64_t unsettled; /* under way, or set aside */
	/* The latest spell of loss. Of an older version: all its losses, at no known time. */
	uint64_t spell_lost;
	double last_loss;
	uint16_t lossy_source_ports[LOSSY_SOURCE_PORTS]; /* the worst first; 0 ends them */
	enum trace_state trace;
	double counted_since; /* of its flows; 0 if they count nothing */

	struct port_ref far; /* set by the analysis; FLEET_NONE where no report tells */
};

/* Load that one of a host's ports sent. */
struct fleet_transfer {
	uint32_t port;
	char *peer;
	char peer_port[IF_NAMESIZE]; /* empty: that of the same rail */
	struct transfer transfer;    /* but for its ends */
	struct port_ref far;         /* set by the analysis; FLEET_NONE where no report tells */
};

/* A finding of one host that does not pass. No text is NULL. */
struct symptom {
	enum finding_id id; /* FINDING_ID_COUNT if a newer version raised it */
	enum status status;
	enum blame blame;
	bool waived;   /* shown, but not counted */
	bool of_job;   /* the same */
	bool unrouted; /* its host had no route for the probes */
	uint32_t port; /* or FLEET_NONE */
	double onset;  /* Unix seconds by the host's clock; 0 if unknown */
	char *name;    /* of the id */
	char *port_name;
	char *peer;
	char *summary;
	char *fix;
	evidence_bytes evidence;
	/* Set by the analysis; FLEET_NONE where there is none. */
	struct port_ref far; /* the peer, and its port */
	uint32_t cause;      /* the one that explains it */
};

struct pause_sample {
	double time; /* of its end: Unix seconds by the host's clock */
	double seconds;
	double share[DIRECTION_COUNT]; /* of the time paused (RX) and pausing (TX); or NAN */
};

/* From a daemon's flight recorder. Only some hosts are asked for theirs. */
struct pause_incident {
	enum finding_id id; /* one of pfc.* */
	char port[IF_NAMESIZE];
	double onset;                       /* by the host's clock */
	double cleared;                     /* 0 while it lasts */
	ARRAY(struct pause_sample) samples; /* oldest first */
};

enum host_state {
	HOST_REPORTED,
	HOST_SILENT,   /* no report, or one that cannot be read */
	HOST_STALE,    /* a report of another time, which is not used */
	HOST_DUPLICATE /* another name or an older report of a host; the analysis drops these */
};

struct fleet_host {
	char *name;         /* as it was listed; for a file, as the report has it */
	char *hostname;     /* as the report has it; empty if there is none */
	bool named_by_file; /* which cannot be read, so its peers may call it otherwise */
	enum host_state state;
	char problem[160]; /* why it is not HOST_REPORTED; it then has no ports, paths or symptoms
			    */
	bool left_alone;   /* it is silent only because it was busy */
	enum verdict verdict;
	bool incomplete;
	char gist[GIST_SIZE]; /* of a daemon's brief report; or empty */
	double time;          /* of the report, by the host's clock; 0 if it has none */
	double collected;     /* by the collector's clock; 0 if that is not known */
	double clock_offset;  /* subtract it from the host's times; 0 unless the clock is far out */
	ARRAY(struct fleet_port) ports;
	ARRAY(struct fleet_address) addresses; /* all but the link-local ones */
	ARRAY(struct fleet_path) paths;
	traced_flow_list flows; /* those that were traced; their instants are Unix time */
	ARRAY(struct fleet_transfer) transfers;
	ARRAY(struct symptom) symptoms;
	ARRAY(struct pause_incident) incidents;
	ARRAY(char *) unchecked;
};

/* How it is known which ports share a leaf. */
enum leaf_source {
	LEAF_BY_LLDP,
	LEAF_BY_TTL,    /* no router, or fewer routers, lie between them than between others */
	LEAF_BY_SUBNET, /* they share a subnet, which may span many switches */
};

struct leaf {
	char name[72]; /* its own by LLDP, else made up */
	enum leaf_source source;
	uint32_t rail;  /* of most of its ports; or FLEET_NONE */
	uint32_t plane; /* from 0; leaves share one if probes pass between them */
	ARRAY(struct port_ref) ports;
	uint32_t cause; /* the first that blames this leaf or a way from it; or FLEET_NONE */
};

/* The paths between two leaves, in both directions. Only pairs that were probed have one. */
struct leaf_pair {
	uint32_t leaves[2];         /* the lower index first */
	struct probe_totals probes; /* counts only */
	uint32_t cause;             /* that explains loss between them; or FLEET_NONE */
};

/* One that traces met. */
struct router {
	char name[96]; /* from the policy or LLDP; else its first address, or a port on it */
	ARRAY(struct address) addresses;
	unsigned tier;  /* 0 for a leaf */
	uint32_t group; /* the same for routers that links join */
	uint32_t leaf;  /* that it is, in fleet.leaves; or FLEET_NONE */
	uint32_t cause; /* that blames it; or FLEET_NONE */
};

struct router_link {
	uint32_t ends[2]; /* the lower index first */
	uint32_t flows;   /* traced across it; 0 for a link that is only presumed */
	uint32_t cause;
};

/* All zero is empty. */
struct fleet {
	ARRAY(struct fleet_host) hosts; /* the analysis sorts them by name, gpu9 before gpu10 */
	bool listed;                    /* the user named the hosts; otherwise the reports do */
	double now;                     /* Unix seconds, for telling the reports' age; or 0 */
	const struct switch_names *switch_names; /* or NULL */

	/* The rest is set by the analysis. */
	double time;             /* Unix seconds: when most reports were made */
	double latest;           /* when the newest was */
	uint32_t window_seconds; /* the longest of any path's probes; 0 if any is not known */
	uint32_t rails;          /* one more than the highest rail */
	uint32_t planes;
	ARRAY(struct leaf) leaves;
	ARRAY(struct leaf_pair) leaf_pairs;
	ARRAY(struct router) routers;
	ARRAY(struct router_link) router_links; /* in the order of their ends */
};

static inline struct fleet_port *fleet_port_at(const struct fleet *fleet, struct port_ref ref)
{
	return &fleet->hosts.items[ref.host].ports.items[ref.port];
}

/* By its name, else its chassis; empty without LLDP. */
static inline const char *fleet_port_switch(const struct fleet_port *port)
{
	return port->switch_name[0] ? port->switch_name : port->chassis;
}

/* The index of the port of that name; or FLEET_NONE. */
uint32_t fleet_host_port(const struct fleet_host *host, const char *name);
/* As in "in the last 60 s". */
void fleet_describe_window(const struct fleet *fleet, char *out, size_t size);
const char *host_state_name(enum host_state state);
const char *leaf_source_name(enum leaf_source source);
/* Gives a host that has its verdict the rest of a report whose instants are Unix time. It takes the
 * evidence away. */
void fleet_host_take_report(struct fleet_host *host, struct report *report);
/* It takes the evidence away. */
void fleet_host_take_finding(struct fleet_host *host, struct finding *finding);
void fleet_host_add_transfer(struct fleet_host *host, uint32_t port, const char *peer,
			     const char *peer_port, const struct transfer *transfer);
/* Of a host that no analysis has changed, into one that is all zero. It leaves out incidents. */
void fleet_host_copy(struct fleet_host *to, const struct fleet_host *from);
/* A host without a report. */
struct fleet_host fleet_host_silent(const char *name, const char *problem);
/* Appends one. The result is valid until the next append. */
struct fleet_host *fleet_add_silent(struct fleet *fleet, const char *name, const char *problem);

/* Frees its ports, paths, symptoms and incidents, and keeps the rest. */
void fleet_host_empty(struct fleet_host *host);
void fleet_host_free(struct fleet_host *host);
void fleet_free(struct fleet *fleet);

#endif
