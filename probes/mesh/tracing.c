/* Chooses the lanes that are traced, sends what the tracer asks for, and hands back the answers. */
#include <errno.h>
#include <net/if.h>
#include <unistd.h>

#include "common/base/log.h"
#include "common/base/random.h"
#include "common/base/text.h"
#include "host/routes/route_query.h"
#include "probes/mesh/mesh_private.h"
#include "probes/trace/packet.h"

/* ICMP that is later than this is taken never to come. */
#define LATE_ECHO_NS (2 * NS_PER_S)

/* One flow's latest trace packet. */
struct asking {
	struct lane *lane;
	struct event *event; /* NULL unless it is under way */
	unsigned hop;
	uint32_t token;
	int64_t asked_ns;
	int64_t missed_ns;
};

static void hang_up(struct asking *asking)
{
	int fd = asking->event ? event_get_fd(asking->event) : -1;

	if (fd < 0)
		return;
	event_free(asking->event);
	close(fd);
	asking->event = NULL;
}

void tracing_drop(struct lane *lane)
{
	for (unsigned flow = 0; lane->askings && flow < ROCE_FLOWS; flow++)
		hang_up(&lane->askings[flow]);
	free(lane->askings);
	free(lane->track.routes);
	lane->askings = NULL;
	lane->track.routes = NULL;
}

static void on_echo(evutil_socket_t fd, short what, void *context)
{
	struct asking *asking = context;
	unsigned flow = (unsigned)(asking - asking->lane->askings);
	struct routes *routes = asking->lane->track.routes;
	int64_t now_ns = clock_now_ns();
	struct address router;
	enum echo echo = trace_packet_receive(fd, asking->token, &router);

	if (echo == ECHO_NONE && !(what & EV_TIMEOUT) && now_ns - asking->asked_ns < TRACE_WAIT_NS)
		return;
	hang_up(asking);
	if (echo == ECHO_UNQUOTED && now_ns - asking->missed_ns < LATE_ECHO_NS) {
		/* It may answer the packet before: let both die away, and ask again. */
		routes->flows[flow].asking = false;
		for (unsigned hop = 0; hop < MAX_HOPS; hop++)
			routes->flows[flow].hops[hop].retry_ns = now_ns + LATE_ECHO_NS;
		return;
	}
	asking->missed_ns = echo == ECHO_NONE ? now_ns : asking->missed_ns;
	routes_note_hop(routes, flow, asking->hop, echo == ECHO_NONE ? NULL : &router,
			asking->asked_ns, now_ns);
}

static int send_packet(const struct rail *rail, const struct lane *lane, struct question question,
		       uint32_t token)
{
	char netdev[IF_NAMESIZE] = "";
	struct flow_header header = {
		.netdev = netdev,
		.source = lane->track.path.source,
		.destination = lane->track.path.destination,
		.source_port = endpoint_source_port(rail->endpoint, question.flow),
		.destination_port = ROCE_UDP_PORT,
		.tos = endpoint_tos(rail->endpoint, PROBE_CLASS_ROCE),
		.flow_label = endpoint_flow_label(rail->endpoint, question.flow),
		.destination_qp = lane->remote.qp[PROBE_CLASS_ROCE],
	};

	if (!if_indextoname(lane->ifindex, netdev))
		return -errno;
	return trace_packet_send(&header, (uint8_t)(question.hop + 1), token);
}

static void ask(const struct rail *rail, struct lane *lane, struct question question,
		int64_t now_ns)
{
	struct asking *asking = &lane->askings[question.flow];
	struct routes *routes = lane->track.routes;
	uint32_t token = (uint32_t)random_bits();
	int fd;

	if (asking->event)
		asking->missed_ns = now_ns;
	hang_up(asking);
	fd = send_packet(rail, lane, question, token);
	if (fd < 0) {
		log_debug("%s: no trace: %s", rail->port.name, strerror(-fd));
		routes_note_hop(routes, question.flow, question.hop, NULL, now_ns, now_ns);
		if (fd == -EDOM || fd == -EPERM)
			routes->obstacle = fd == -EDOM ? TRACE_ODD_TTL : TRACE_REFUSED;
		return;
	}
	*asking = (struct asking){ lane, NULL, question.hop, token, now_ns, asking->missed_ns };
	asking->event =
		must(event_new(rail->setting->loop, fd, EV_READ | EV_PERSIST, on_echo, asking));
	event_add(asking->event, &(struct timeval){ .tv_usec = TRACE_WAIT_NS / NS_PER_US });
}

static enum trace_state obstacle_of(const struct rail *rail)
{
	if (rail->port.kind == PORT_BOND)
		return TRACE_BOND;
	return endpoint_source_port(rail->endpoint, 0) ? TRACE_NONE : TRACE_NO_SOURCE_PORT;
}

static bool has_odd_hop_limit(const struct lane *lane)
{
	const struct path *path = &lane->track.path;
	unsigned limit = route_hop_limit(
		&(struct route_query){ path->source, path->destination, .ifindex = lane->ifindex });

	return limit && !ttl_is_usual(limit);
}

static bool crosses_spine(const struct lane *lane)
{
	return lane->track.path.arrival_ttl && routers_passed(lane->track.path.arrival_ttl) >= 3;
}

/* Nothing shows that an IPv4 and an IPv6 address are one router's, so one family stands for both.
 */
static bool has_ipv4_twin(const struct rail *rail, const struct lane *lane)
{
	const struct lane *other;

	TAILQ_FOREACH(other, &rail->lanes, link)
		if (other->peer == lane->peer && address_is_ipv4(&other->track.path.source) &&
		    !address_is_ipv4(&lane->track.path.source) && crosses_spine(other) &&
		    text_equal(other->track.path.peer_port, lane->track.path.peer_port))
			return true;
	return false;
}

static void choose(const struct mesh *mesh, const struct rail *rail, struct lane *lane,
		   int64_t now_ns)
{
	enum trace_state obstacle = obstacle_of(rail);
	struct track *track = &lane->track;

	if (!mesh->config.tracing && mesh->config.run == MESH_PING)
		return;
	if (mesh->config.run != MESH_PING &&
	    (has_ipv4_twin(rail, lane) || (!track->routes && (obstacle || !crosses_spine(lane))))) {
		tracing_drop(lane);
		track->path.trace = crosses_spine(lane)       ? obstacle
				    : track->path.arrival_ttl ? TRACE_NO_SPINE
							      : TRACE_NONE;
		return;
	}
	if (!track->routes) {
		track->routes = must_alloc(1, sizeof(*track->routes));
		track->routes->obstacle =
			obstacle || !has_odd_hop_limit(lane) ? obstacle : TRACE_ODD_TTL;
		lane->askings = must_alloc(ROCE_FLOWS, sizeof(*lane->askings));
	}
	if (mesh->config.tracing)
		routes_stir(track->routes, true, now_ns);
}

struct traced_lane {
	const struct rail *rail;
	struct lane *lane;
};

bool tracing_advance(struct mesh *mesh, int64_t now_ns)
{
	ARRAY(struct traced_lane) lanes = { 0 };
	ARRAY(struct routes *) paths = { 0 };
	struct track *tracks[MOST_RAIL_LANES];
	struct question question;
	bool asked = false;
	struct rail *rail;
	struct lane *lane;

	TAILQ_FOREACH(rail, &mesh->rails, link) {
		if (!rail->endpoint || rail->offer.state != OFFER_UP)
			continue;
		TAILQ_FOREACH(lane, &rail->lanes, link) {
			choose(mesh, rail, lane, now_ns);
			/* A sound check is not to be slowed. */
			if (!lane->track.routes || !lane->paired || lane->complete ||
			    (mesh_is_bounded(mesh) && !lane->track.routes->counted_since_ns))
				continue;
			*array_push(&lanes) = (struct traced_lane){ rail, lane };
			*array_push(&paths) = lane->track.routes;
		}
		hunt_advance(&rail->hunt, tracks, lanes_tracks(rail, tracks), now_ns);
	}
	while (paths.count &&
	       tracer_next(&mesh->tracer, paths.items, paths.count, now_ns, &question)) {
		ask(lanes.items[question.path].rail, lanes.items[question.path].lane, question,
		    clock_now_ns());
		asked = true;
	}
	array_free(&lanes);
	array_free(&paths);
	return asked;
}
