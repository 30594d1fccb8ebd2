/* What the mesh has found, and what it could not look at. */
#include <errno.h>
#include <string.h>

#include "common/base/text.h"
#include "diagnosis/path/findings.h"
#include "probes/mesh/mesh.h"
#include "probes/mesh/mesh_private.h"

/* One finding stands for all paths to a peer that have the same fault, across rails or along one.
 */
struct told {
	enum finding_id id;
	const struct peer *peer;
	bool cross_rail;
	bool unrouted;
};

typedef ARRAY(struct told) told_list;

static bool is_news(told_list *told, struct told fresh)
{
	array_each(old, told)
		if (old->id == fresh.id && old->peer == fresh.peer &&
		    old->cross_rail == fresh.cross_rail && old->unrouted == fresh.unrouted)
			return false;
	*array_push(told) = fresh;
	return true;
}

static void describe_crossing(const struct lane *lane, bool unrouted, struct finding *finding)
{
	TEXT_APPEND(finding->summary, "; across rails, to its %s", lane->track.path.peer_port);
	finding_add_number(finding, "cross_rail", 1);
	if (unrouted)
		TEXT_FORMAT(
			finding->fix,
			"add a route to the other rails through a router on %s; if jobs keep to "
			"their rails (NCCL_CROSS_NIC=0), drop \"cross_rail\" from the policy",
			finding->port);
	else if (finding->id == FINDING_PATH_UNREACHABLE)
		TEXT_COPY(finding->fix,
			  "check that the fabric routes between these rails, and that "
			  "the peer has a route back");
}

static void report_lane(const struct rail *rail, const struct lane *lane, told_list *told,
			struct report *report)
{
	finding_list own = { 0 };
	struct path *path;
	struct path_context context = {
		.dscp = rail->port.wanted.classes.roce_dscp,
		.priority = rail->port.wanted.classes.roce_priority,
		.by_pcp = rail->port.wanted.classes.by_pcp,
		.one_path = rail->port.datagram_quirks & DATAGRAMS_FROM_ONE_PORT,
		.route_error = lane->route.unrouted ? -ENETUNREACH : lane->route.error,
	};

	for (unsigned flow = 0; rail->endpoint && flow < ROCE_FLOWS; flow++)
		context.source_ports[flow] = endpoint_source_port(rail->endpoint, flow);
	path = array_push(&report->paths);
	*path = lane->track.path;
	memcpy(path->source_ports, context.source_ports, sizeof(context.source_ports));
	path_findings_add(&lane->track, &context, &own);
	array_each(finding, &own) {
		bool unrouted = finding->id == FINDING_PATH_UNREACHABLE &&
				context.route_error == -ENETUNREACH;

		if (lane->cross_rail)
			describe_crossing(lane, unrouted, finding);
		if (is_news(told,
			    (struct told){ finding->id, lane->peer, lane->cross_rail, unrouted }))
			findings_add(&report->findings, finding);
	}
	findings_free(&own);
}

static void report_unmeasured(const struct rail *rail, const struct lane *lane,
			      struct report *report)
{
	const struct path *path = &lane->track.path;
	const char *cause = "time ran out";
	struct finding *finding;

	if (path_findings_find(&report->findings, FINDING_PATH_LOSS, path->port, path->peer))
		return;
	if (lane->route.error && !lane->route.route)
		cause = strerror(-lane->route.error);
	else if (!lane->paired)
		cause = "a port or the peer went away";
	else if (lane->track.paused_before_ns || rail->paused_ns)
		cause = "the priority was paused";
	else if (lane->track.first_doubt_ns)
		cause = "one of the hosts kept stalling";
	finding = finding_unknown(&report->findings, FINDING_PATH_LOSS, path->port,
				  "to %s: not measured: %s", path->peer, cause);
	TEXT_COPY(finding->peer, path->peer);
	TEXT_COPY(finding->fix, "see the other findings on both hosts, and check again");
	finding_add_number(finding, "roce_sent", (double)path->classes[PROBE_CLASS_ROCE].sent);
}

/* The probes of a bounded run that a pass can rest on. */
static struct loss_count count_trusted(const struct rail *rail, struct report *report)
{
	struct loss_count count = { 0 };
	const struct lane *lane;

	TAILQ_FOREACH(lane, &rail->lanes, link) {
		if (lane_leads_nowhere(lane))
			continue;
		if (lane_is_measured(lane)) {
			count.probes += lane->track.settled - lane->track.settled_at_doubt;
			count.lost += lane->track.random_losses;
		} else if (lane->complete) {
			report_unmeasured(rail, lane, report);
		}
	}
	return count;
}

static void report_loss(const struct mesh *mesh, const struct rail *rail, struct report *report)
{
	const struct traffic_classes *classes = &rail->port.wanted.classes;
	const struct loss_window *window = &rail->totals.loss;
	struct loss_count count = loss_window_total(window);
	const struct lane *lane;

	if (window->raised) {
		struct finding *finding =
			path_findings_add_loss(window, rail->port.name, &report->findings);

		/* The daemon probes beside jobs, and a lossy class drops by design when it is full.
		 */
		if (!mesh_is_bounded(mesh) && !(classes->pfc >> classes->roce_priority & 1))
			finding->status = STATUS_WARN;
		return;
	}
	TAILQ_FOREACH(lane, &rail->lanes, link)
		if (lane->track.diagnosis.fault != FAULT_NONE && !lane_leads_nowhere(lane))
			return;
	if (mesh_is_bounded(mesh))
		count = count_trusted(rail, report);
	if (count.probes >= ROCE_CELLS)
		path_findings_add_pass(count, rail->port.name, &report->findings);
}

static void report_idle_rail(const struct mesh *mesh, const struct rail *rail,
			     struct report *report)
{
	const char *name = rail->port.name;
	struct finding *finding;

	if (rail->offer.state == OFFER_UP && !TAILQ_EMPTY(&mesh->peers))
		report_note_unchecked(report, "paths from %s: no peer has a port up to reach",
				      name);
	if (rail->offer.state != OFFER_DOWN)
		return;
	if (!rail->error || rail->error == -ENETDOWN) {
		report_note_unchecked(report, "paths from %s: %s", name,
				      rail->port.observed.lacks_provider
					      ? "no libibverbs provider fits its driver"
					      : "no link or no usable GID");
		return;
	}
	finding = finding_unknown(&report->findings, FINDING_PATH_LOSS, name, "no probes: %s",
				  rail->problem.text);
	TEXT_COPY(finding->fix, "make ibv_devinfo work for this user");
	finding_add_text(finding, "device", "%s", rail->port.rdma);
}

/* Its probes go to whichever host answered ARP last, so their loss says nothing of the fabric. */
static bool is_ambiguous(const struct lane *lane, const duplicate_list *duplicates)
{
	return duplicates_have(duplicates, &lane->track.path.source) ||
	       duplicates_have(duplicates, &lane->track.path.destination);
}

static void note_blind_spots(const struct port *port, struct report *report)
{
	if (port->datagram_quirks & DATAGRAMS_WITHOUT_ECN && port->wanted.classes.ecn)
		report_note_unchecked(
			report,
			"ECN on the way out from %s ports: their driver clears it in probes",
			port->adapter);
	if (port->datagram_quirks & DATAGRAMS_FROM_ONE_PORT)
		report_note_unchecked(report,
				      "all but one ECMP path from %s ports to each peer: their "
				      "probes have one UDP source port",
				      port->adapter);
	if (port->datagram_quirks & DATAGRAMS_ON_PRIORITY_0)
		report_note_unchecked(report,
				      "stalls and switch watchdogs on %s ports: their probes leave "
				      "on priority 0, past any pause",
				      port->adapter);
}

static void report_rail(const struct mesh *mesh, const struct rail *rail,
			const duplicate_list *duplicates, struct report *report)
{
	const struct lane *lane;
	told_list told = { 0 };
	bool ambiguous = false;
	bool probed = false;

	*array_push(&report->probes) = lanes_stats(rail);
	TAILQ_FOREACH(lane, &rail->lanes, link) {
		ambiguous = ambiguous || is_ambiguous(lane, duplicates);
		if (lane_leads_nowhere(lane) || is_ambiguous(lane, duplicates))
			continue;
		probed = true;
		report_lane(rail, lane, &told, report);
		if (lane->track.routes)
			routes_report(lane->track.routes, mesh->config.tracing, report);
		if (lane_is_stranded(lane))
			report_unmeasured(rail, lane, report);
	}
	array_free(&told);
	if (ambiguous)
		return;
	if (probed)
		note_blind_spots(&rail->port, report);
	else
		report_idle_rail(mesh, rail, report);
	if (probed || rail->offer.state != OFFER_DOWN)
		report_loss(mesh, rail, report);
}

static bool is_silent(const struct peer *peer)
{
	return peer->done ? peer->missed : peer->poll.failures >= SILENT_FAILURES;
}

static void report_peer(const struct peer *peer, struct report *report)
{
	struct finding *finding;

	array_each(own, &peer->findings)
		findings_add(&report->findings, own);
	if (!is_silent(peer))
		return;
	finding = finding_unknown(
		&report->findings, FINDING_PEER_SILENT, NULL, "%s does not answer: %s", peer->name,
		peer->poll.problem.text[0] ? peer->poll.problem.text : "time ran out");
	TEXT_COPY(finding->peer, peer->name);
	TEXT_FORMAT(finding->fix,
		    "run roceguard daemon, or check --peers, on %s, and open its TCP port %u",
		    peer->host.name, peer->host.port);
	finding_add_number(finding, "failed_requests", peer->poll.failures);
	if (!peer->poll.refusals)
		return;
	TEXT_FORMAT(finding->fix,
		    tls_is_on() ? "give this host and %s valid certificates from one authority, or "
				  "the same token file"
				: "give this host and %s the same roceguard version and token "
				  "file, or with no "
				  "token add this host to \"allow\" in its policy; then reload "
				  "their daemons",
		    peer->host.name);
	finding_add_number(finding, "refused_requests", peer->poll.refusals);
}

void mesh_report(const struct mesh *mesh, struct report *report)
{
	size_t others = peer_list_others(&mesh->peer_list);
	const struct rail *rail;
	const struct peer *peer;
	duplicate_list duplicates = { 0 };
	size_t probed = 0;

	addresses_report(mesh, &duplicates, &report->findings);
	TAILQ_FOREACH(rail, &mesh->rails, link)
		report_rail(mesh, rail, &duplicates, report);
	array_free(&duplicates);
	TAILQ_FOREACH(peer, &mesh->peers, link) {
		report_peer(peer, report);
		probed++;
	}
	if (mesh->judged)
		coverage_report(mesh, report);
	if (mesh->peer_list.failures)
		report_note_unchecked(report, "changes of peers: %s", mesh->peer_list.problem.text);
	if (probed < others)
		report_note_unchecked(report, "paths to %zu of the %zu listed peers%s",
				      others - probed, others,
				      mesh_is_bounded(mesh) ? "" : ", until their turn comes");
	if (!probed && !mesh_is_bounded(mesh))
		report_note_unchecked(report, "paths to other hosts: no peers are listed");
}
