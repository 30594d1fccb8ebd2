/* The run of `check` and `ping`: how much each lane sends, and when this host may leave. */
#include <event2/http.h>
#include <event2/keyvalq_struct.h>
#include <inttypes.h>
#include <math.h>
#include <sys/param.h>

#include "common/base/text.h"
#include "diagnosis/path/timing.h"
#include "probes/mesh/mesh.h"
#include "probes/mesh/mesh_private.h"

/* Kept free before the deadline: for the caller to report, and for the last probes to settle. */
#define REPORT_MARGIN_NS (500 * NS_PER_MS)
#define SETTLE_MARGIN_NS (2 * NS_PER_S)
/* From mesh_stop(): time to finish a diagnosis. */
#define STOPPING_NS (8 * NS_PER_S)
/* How long a lane bears with pauses and stalls, and a run with a peer that has gone away. */
#define PATIENCE_NS (8 * NS_PER_S)
/* Ping waits this long for a reply before it sends the next probe all the same. */
#define LIVE_PATIENCE_NS (5 * NS_PER_MS)
/* How long a check that loses probes may go on for its traces. */
#define TRACING_NS (10 * NS_PER_S)
/* A visitor asks every second. */
#define VISIT_NS (5 * NS_PER_S)

enum {
	CHECK_RATE = 2500,
	PLENTY_OF_LOSSES = 50, /* more would not change the verdict */
	MAX_VISITORS = 256,
	PATIENT_REFUSALS = 12, /* 3 s of requests: time for the peer to hear our refusal too */
};

void bounded_run_start(struct mesh *mesh, int64_t now_ns)
{
	int64_t end_ns = mesh->config.deadline_ns - REPORT_MARGIN_NS;

	mesh->end_ns = end_ns;
	mesh->stop_ns = latest_of(end_ns - SETTLE_MARGIN_NS, now_ns + (end_ns - now_ns) / 2);
}

void mesh_stop(struct mesh *mesh)
{
	int64_t now_ns = clock_now_ns();

	mesh->stop_ns = earliest_of(mesh->stop_ns, now_ns);
	mesh->end_ns = earliest_of(mesh->end_ns, now_ns + STOPPING_NS);
}

bool lane_is_measured(const struct lane *lane)
{
	const struct track *track = &lane->track;
	uint64_t trusted = track->settled - track->settled_at_doubt;

	return trusted >= (track->first_doubt_ns ? DIAGNOSIS_PROBES : ROCE_CELLS);
}

static bool is_hopeless(const struct rail *rail, const struct lane *lane, int64_t now_ns)
{
	const struct track *track = &lane->track;
	int64_t blocked_ns =
		rail->endpoint ? endpoint_blocked_since(rail->endpoint, PROBE_CLASS_ROCE) : 0;

	return track->last_doubt_ns - track->first_doubt_ns >= PATIENCE_NS ||
	       (blocked_ns && now_ns - blocked_ns >= PATIENCE_NS) || lane_is_stranded(lane) ||
	       lane_leads_nowhere(lane);
}

/* A check that fails traces its flows, and then probes them again. */
static bool is_tracing(const struct mesh *mesh, const struct lane *lane, int64_t now_ns)
{
	const struct routes *routes = lane->track.routes;

	return routes && routes->counted_since_ns && mesh->config.run == MESH_CHECK &&
	       now_ns < earliest_of(mesh->stop_ns, routes->counted_since_ns + TRACING_NS) &&
	       routes_state(routes) <= TRACE_DONE;
}

static bool is_failing(const struct rail *rail)
{
	const struct lane *lane;

	TAILQ_FOREACH(lane, &rail->lanes, link)
		if (lane->track.diagnosis.fault != FAULT_NONE)
			return true;
	return rail->totals.loss.raised;
}

static bool awaits_replies(const struct rail *rail)
{
	const struct lane *lane;

	TAILQ_FOREACH(lane, &rail->lanes, link)
		if (!lane->complete && lane->track.pending.count)
			return true;
	return false;
}

/* Returns whether the lane must wait for its traces. */
static bool follow_traces(const struct mesh *mesh, const struct rail *rail, struct lane *lane,
			  uint64_t quota, int64_t now_ns)
{
	struct track *track = &lane->track;
	uint64_t sent = track->path.classes[PROBE_CLASS_ROCE].sent;

	if (!is_tracing(mesh, lane, now_ns))
		return false;
	if (!is_failing(rail) && !mesh->config.tracing)
		return awaits_replies(rail);
	if (!lane->traced_at && routes_are_mapped(track->routes))
		lane->traced_at = sent;
	/* Only a fresh reply tells where a trace must stop. */
	if (now_ns - track->last_sent_ns >= PROBE_OVERDUE_NS && !routes_are_settled(track->routes))
		track->goal = MAX(track->goal, sent + 1);
	if (lane->traced_at)
		track->goal = MAX(track->goal, lane->traced_at + quota);
	return !lane->traced_at || !routes_are_settled(track->routes);
}

/* After a doubt a lane starts over, or the losses set aside would flatter the rest. */
static uint64_t goal_of(const struct mesh *mesh, const struct rail *rail, const struct lane *lane,
			uint64_t quota, int64_t now_ns)
{
	const struct track *track = &lane->track;
	bool named = track->diagnosis.fault != FAULT_NONE;

	if (now_ns >= mesh->stop_ns)
		return !named && (track->aged || diagnosis_is_open(&track->diagnosis))
			       ? DIAGNOSIS_PROBES
			       : 0;
	if (mesh->config.run == MESH_PING)
		return UINT64_MAX;
	if (named || is_hopeless(rail, lane, now_ns))
		return 0;
	if (track->random_losses >= PLENTY_OF_LOSSES)
		return DIAGNOSIS_PROBES;
	return track->settled_at_doubt + quota;
}

static void complete(struct rail *rail, struct lane *lane, int64_t now_ns)
{
	lane->complete = true;
	track_finish(&lane->track);
	loss_window_advance(&rail->totals.loss, (unsigned)rail->setting->tuning.loss_count, now_ns);
}

static unsigned lanes_to(const struct rail *rail, const struct peer *peer)
{
	const struct lane *lane;
	unsigned count = 0;

	TAILQ_FOREACH(lane, &rail->lanes, link)
		count += lane->peer == peer;
	return count;
}

static unsigned count_peers(const struct mesh *mesh, bool only_answered)
{
	const struct peer *peer;
	unsigned count = 0;

	TAILQ_FOREACH(peer, &mesh->peers, link)
		count += !peer->is_self && (peer->offer_ns || !only_answered);
	return count;
}

static bool has_lost(const struct mesh *mesh)
{
	const struct rail *rail;

	TAILQ_FOREACH(rail, &mesh->rails, link)
		if (rail->totals.stats.classes[PROBE_CLASS_ROCE].lost)
			return true;
	return false;
}

/* Ping has one probe under way on a path, so that none queues behind another. */
static struct pace pace_of(const struct mesh *mesh, double sharers)
{
	double live_rate = mesh->setting.tuning.ping_rate * CONTROL_EVERY / (CONTROL_EVERY - 1);

	if (mesh->config.run == MESH_PING)
		return (struct pace){ .extra_rate = fmax(mesh->setting.pace.extra_rate,
							 live_rate * sharers),
				      .window = 1,
				      .patience_ns = LIVE_PATIENCE_NS };
	/* A full window is load to a link that is very slow, and its pauses would hide that. */
	return (struct pace){ .extra_rate = CHECK_RATE,
			      .window = mesh->config.tracing && !has_lost(mesh)
						? 1
						: (unsigned)ceil(PORT_WINDOW / sharers) };
}

/* Returns whether the lane still has work. */
static bool advance_lane(struct mesh *mesh, struct rail *rail, struct lane *lane, int64_t now_ns)
{
	double sharers = fmax(1, count_peers(mesh, false) * lanes_to(rail, lane->peer));
	double quota = fmax(DIAGNOSIS_PROBES, ceil(mesh->setting.tuning.check_probes / sharers));
	struct track *track = &lane->track;

	mesh->setting.pace = pace_of(mesh, sharers);
	track->goal = goal_of(mesh, rail, lane, (uint64_t)quota, now_ns);
	if (!follow_traces(mesh, rail, lane, (uint64_t)quota, now_ns) && !track->pending.count &&
	    !pacer_wants_extra(track))
		complete(rail, lane, now_ns);
	return !lane->complete && (lane->paired || track->pending.count);
}

static void advance_peer(struct mesh *mesh, struct peer *peer, int64_t now_ns)
{
	bool awaited = !peer->offer_ns || peer->poll.failures || peer->starting;
	bool gone =
		(peer->offer_ns && peer->poll.failures && now_ns - peer->offer_ns >= PATIENCE_NS) ||
		peer->poll.refusals >= PATIENT_REFUSALS;
	bool busy = false;
	struct rail *rail;
	struct lane *lane;

	peer_each_lane(lane, rail, peer) {
		if (!lane->complete)
			busy = advance_lane(mesh, rail, lane, now_ns) || busy;
	}
	if (now_ns < mesh->stop_ns &&
	    (mesh->config.run == MESH_PING ? !peer->is_self : awaited && !gone))
		busy = true;
	if (busy && now_ns < mesh->end_ns)
		return;
	peer->done = true;
	peer->missed = (peer->poll.failures || !peer->offer_ns) && bounded_run_can_probe(mesh);
	peer_each_lane(lane, rail, peer)
		complete(rail, lane, now_ns);
}

bool bounded_run_can_probe(const struct mesh *mesh)
{
	const struct rail *rail;

	TAILQ_FOREACH(rail, &mesh->rails, link)
		if (rail->offer.state != OFFER_DOWN)
			return true;
	return false;
}

void bounded_run_advance(struct mesh *mesh, int64_t now_ns)
{
	const struct peer_list *peer_list = &mesh->peer_list;
	bool judged = peer_list->loaded || peer_list->failures >= SILENT_FAILURES ||
		      now_ns >= mesh->stop_ns;
	struct peer *peer;

	if (!bounded_run_can_probe(mesh))
		mesh->stop_ns = earliest_of(mesh->stop_ns, now_ns);
	TAILQ_FOREACH(peer, &mesh->peers, link) {
		if (!peer->done)
			advance_peer(mesh, peer, now_ns);
		judged = judged && peer->done;
	}
	mesh->judged = judged;
}

static struct visitor *find_visitor(const struct mesh *mesh, const char *id)
{
	array_each(visitor, &mesh->visitors)
		if (text_equal(visitor->id, id))
			return visitor;
	return NULL;
}

static void note_visitor(struct mesh *mesh, const char *id, bool done, int64_t now_ns)
{
	struct visitor *visitor = id ? find_visitor(mesh, id) : NULL;

	if (id && !visitor && mesh->visitors.count < MAX_VISITORS)
		visitor = array_push(&mesh->visitors);
	if (!visitor)
		return;
	TEXT_COPY(visitor->id, id);
	visitor->seen_ns = now_ns;
	visitor->done = visitor->done || done;
}

void bounded_run_note_visit(struct mesh *mesh, const char *query, int64_t now_ns)
{
	struct evkeyvalq fields;

	if (!query || evhttp_parse_query_str(query, &fields) < 0)
		return;
	note_visitor(mesh, evhttp_find_header(&fields, "check"), false, now_ns);
	note_visitor(mesh, evhttp_find_header(&fields, "done"), true, now_ns);
	evhttp_clear_headers(&fields);
}

/* A peer that is checking too is about to ask for our answers, if it has not yet. */
static bool may_leave(const struct peer *peer)
{
	const struct mesh *mesh = peer->mesh;
	const struct visitor *visitor = find_visitor(mesh, peer->poll.offer.incarnation);

	if (!peer->offer_ns || peer->poll.failures || peer->is_self)
		return true;
	if (!peer->told || peer->poll.fetch)
		return false;
	return !mesh->config.answer || !peer->poll.offer.checking || (visitor && visitor->done);
}

const struct peer_list *mesh_peer_list(const struct mesh *mesh)
{
	return &mesh->peer_list;
}

bool mesh_judged(const struct mesh *mesh)
{
	return mesh->judged;
}

bool mesh_finished(const struct mesh *mesh)
{
	int64_t now_ns = clock_now_ns();
	const struct peer *peer;

	if (!mesh->judged || now_ns >= mesh->end_ns)
		return mesh->judged;
	TAILQ_FOREACH(peer, &mesh->peers, link)
		if (!may_leave(peer))
			return false;
	array_each(visitor, &mesh->visitors)
		if (!visitor->done && now_ns - visitor->seen_ns < VISIT_NS)
			return false;
	return true;
}

void mesh_progress(const struct mesh *mesh, char *out, size_t size)
{
	const struct peer *peer;
	const struct rail *rail;
	uint64_t sent = 0;

	TAILQ_FOREACH(rail, &mesh->rails, link)
		sent += rail->totals.stats.classes[PROBE_CLASS_ROCE].sent;
	text_format(out, size, "%u of %u peers up, %" PRIu64 " probes sent",
		    count_peers(mesh, true), count_peers(mesh, false), sent);
	if (mesh->judged)
		text_append(out, size, "; answering until the peers finish");
	TAILQ_FOREACH(peer, &mesh->peers, link) {
		if (!peer->done && peer->poll.failures) {
			text_append(out, size, "; waiting for %s", peer->name);
			break;
		}
	}
}
