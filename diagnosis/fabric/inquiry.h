/* What the steps of the analysis share: a graph of ports and paths, and the causes so far. */
#ifndef ROCEGUARD_DIAGNOSIS_FABRIC_INQUIRY_H
#define ROCEGUARD_DIAGNOSIS_FABRIC_INQUIRY_H

#include "common/model/analysis.h"

/* Reports further apart than this do not tell of one moment. */
#define STALE_SECONDS 300.0
/* path.loss looks back a minute, and a report's time is a few seconds old. */
#define RECENT_SECONDS 70.0

/* What can be wrong with a path. Each is located apart, so that one fault does not hide another. */
enum trouble {
	TROUBLE_UNREACHABLE,
	TROUBLE_CLASS,
	TROUBLE_FLOWS,
	TROUBLE_MTU,
	TROUBLE_LOSS,
	TROUBLE_DSCP,
	TROUBLE_ECN,
	TROUBLE_COUNT
};

/* Those before TROUBLE_LOSS, which lose every probe of some kind. */
#define FATAL_TROUBLES ((1U << TROUBLE_LOSS) - 1)

/* A port; or a ghost, which is one that only its peers tell of. */
struct node {
	struct port_ref ref; /* a ghost has no port, and no host unless that is in the fleet */
	const char *host_name;
	const char *port_name;
	uint32_t owner; /* the node that sends its probes: a member's bond, else itself */
	uint32_t rail;
	uint32_t leaf;
	uint32_t plane;
	uint32_t first_edge;
	uint32_t stray_to; /* it is cabled or addressed as that other rail; or FLEET_NONE */
	unsigned troubles; /* bit n: it reports trouble n */
	double onsets[TROUBLE_COUNT]; /* the earliest that it gives for each, by one clock; or 0 */
	uint32_t cause;               /* of whatever goes wrong with its paths; or FLEET_NONE */
};

/* All the paths between two nodes, from either end. */
struct edge {
	uint32_t ends[2];
	uint32_t next[2]; /* the next edge of each end */
	uint32_t pair;    /* in fleet.leaf_pairs; or FLEET_NONE */
	uint8_t routers;  /* on the way; UINT8_MAX if that is not known */
	unsigned troubles;
	unsigned failures; /* those of them that an end reports as more than a warning */
	uint64_t judged;
	uint64_t unsettled;
	uint64_t lost; /* in the latest spells, and not to pause */
	uint64_t recent_sent;
	uint64_t recent_lost;
	uint32_t seconds; /* the longest window of those two; 0 if none is known */
	double pace;      /* probes a second */
	double latest;    /* its latest loss or report, by one clock */
	uint32_t causes[TROUBLE_COUNT];
};

/* What a set of failing paths can have in common, the narrowest first. */
enum scope_kind {
	SCOPE_PORT,
	SCOPE_PAIR,
	SCOPE_UPLINKS,
	SCOPE_LEAF,
	SCOPE_PLANE,
	SCOPE_KIND_COUNT
};

struct scope {
	enum scope_kind kind;
	uint32_t index; /* of the node, the leaf pair, the leaf or the plane */
};

/* A place where a cause may lie. */
struct candidate {
	uint32_t cause;
	struct scope scope;
};

struct inquiry {
	struct fleet *fleet;
	struct analysis *analysis;
	ARRAY(struct node) nodes; /* the ports in order, then the ghosts */
	ARRAY(struct edge) edges;
	uint32_t *first_node;       /* by host, and one more */
	uint32_t *first_path;       /* by host */
	uint32_t *path_edges;       /* by path; FLEET_NONE for one that leads back to its start */
	ARRAY(struct scope) scopes; /* by cause; of SCOPE_KIND_COUNT where none applies */
	ARRAY(struct candidate) candidates; /* of causes that the reports do not narrow to one */
	uint32_t *open_causes; /* by plane: of the failing paths that are not located */
	uint32_t *link_causes; /* by host */
	size_t duplicates;
	size_t outsiders; /* hosts that are probed but not listed */
};

/* Declares `item`, a pointer that visits each edge of a node. */
#define each_node_edge(item, inquiry, node)                                                       \
	for (struct edge * (item) = graph_edge(inquiry, (inquiry)->nodes.items[node].first_edge); \
	     (item); (item) = graph_edge(inquiry, (item)->next[(item)->ends[1] == (node)]))

static inline struct edge *graph_edge(const struct inquiry *inquiry, uint32_t index)
{
	return index == FLEET_NONE ? NULL : &inquiry->edges.items[index];
}

static inline struct edge *graph_path_edge(const struct inquiry *inquiry, uint32_t host,
					   size_t path)
{
	return graph_edge(inquiry, inquiry->path_edges[inquiry->first_path[host] + path]);
}

/* NULL unless the reference names a port. */
static inline struct node *graph_node(const struct inquiry *inquiry, struct port_ref ref)
{
	if (ref.host == FLEET_NONE || ref.port == FLEET_NONE)
		return NULL;
	return &inquiry->nodes.items[inquiry->first_node[ref.host] + ref.port];
}

static inline struct node *edge_end(const struct inquiry *inquiry, const struct edge *edge, int end)
{
	return &inquiry->nodes.items[edge->ends[end]];
}

/* roll_call.c: sorts the hosts, sets stale and repeated reports aside, and finds each peer. */
void roll_call(struct inquiry *inquiry);
/* As in "12 minutes". */
void span_format(double seconds, char *out, size_t size);
/* peers.c: finds the far end of each path and symptom. */
void peers_resolve(struct fleet *fleet);
/* Counts the peers that are not in the fleet. Unless its hosts were listed, adds them to it. */
size_t peers_take_strangers(struct fleet *fleet);
/* graph.c */
void graph_build(struct inquiry *inquiry);
/* An array of that many times FLEET_NONE. */
uint32_t *indices_new(size_t count);
/* topology.c: leaves, planes and stray ports. */
void topology_build(struct inquiry *inquiry);
/* leaves.c */
void leaves_find(struct inquiry *inquiry);
struct leaf *leaf_add(struct fleet *fleet, enum leaf_source source, uint32_t *index);
struct address subnet_of(struct address address);
/* ttl_leaves.c: for the ports that are left. */
void ttl_leaves_find(struct inquiry *inquiry);
/* troubles.c: marks the edges that symptoms speak of, and later hands those their causes. */
void troubles_mark(struct inquiry *inquiry);
void troubles_explain(struct inquiry *inquiry);
/* TROUBLE_COUNT if it is none. */
enum trouble trouble_of(const struct symptom *symptom);
extern const enum finding_id trouble_ids[TROUBLE_COUNT];

/* Each adds causes: pauses.c, addresses.c, outliers.c, dead_links.c, localise.c and pressure.c. */
void pauses_find(struct inquiry *inquiry);
void duplicate_addresses_find(struct inquiry *inquiry);
void outliers_find(struct inquiry *inquiry);
void dead_links_find(struct inquiry *inquiry);
void localise(struct inquiry *inquiry);
void pressure_find(struct inquiry *inquiry);
/* path_causes.c: words the causes that localise() found. */
void path_causes_describe(struct inquiry *inquiry);
/* load/: slow_causes.c and lossy_causes.c add causes and word them; figures.c adds up the rates. */
void slow_causes_find(struct inquiry *inquiry);
void lossy_causes_find(struct inquiry *inquiry);
void load_figures_note(struct inquiry *inquiry);
/* coverage.c: the probe totals, and what was and was not measured. */
void coverage_note(struct inquiry *inquiry);
/* worst_links.c: call once the causes are ranked. */
void worst_links_rank(struct inquiry *inquiry);
/* Whether its report could hide a storm's source. */
bool host_is_doubtful(const struct fleet_host *host);

#endif
