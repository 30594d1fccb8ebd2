/* Opening and closing an endpoint. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/mempolicy.h>
#include <math.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/base/text.h"
#include "probes/load/endpoint.h"
#include "probes/load/endpoint_private.h"

bool load_endpoint_owns(const struct load_endpoint *endpoint, const struct rdma_cm_id *id)
{
	return id->verbs && id->port_num == endpoint->port.rdma_port &&
	       text_equal(ibv_get_device_name(id->verbs->device), endpoint->port.rdma);
}

static int listen_at(struct load_endpoint *endpoint, const struct address *address,
		     uint16_t service, struct rdma_cm_id **id, struct error *err)
{
	struct sockaddr_storage local = address_to_socket(address, service);
	struct address_text text = address_text(address, false);

	if (rdma_create_id(endpoint->events, id, NULL, RDMA_PS_TCP) < 0 ||
	    rdma_bind_addr(*id, (struct sockaddr *)&local) < 0 || rdma_listen(*id, 0) < 0)
		return error_system(err, -errno, "rdma_cm cannot listen on %s, port %u", text.text,
				    service);
	if (!load_endpoint_owns(endpoint, *id))
		return error_set(err, -ENODEV, "rdma_cm takes %s for another device's", text.text);
	endpoint->context = (*id)->verbs;
	return 0;
}

static int listen_everywhere(struct load_endpoint *endpoint, uint16_t service, struct error *err)
{
	struct port_offer offer = { 0 };
	int rc = 0;

	endpoint->events = rdma_create_event_channel();
	if (!endpoint->events || fcntl(endpoint->events->fd, F_SETFL, O_NONBLOCK) < 0)
		return error_system(err, -errno,
				    "cannot open /dev/infiniband/rdma_cm (load rdma_ucm)");
	load_endpoint_describe(endpoint, &offer);
	for (uint32_t i = 0; rc == 0 && i < offer.address_count; i++)
		rc = listen_at(endpoint, &offer.addresses[i].address, service,
			       &endpoint->listeners[i], err);
	return rc;
}

/* On the adapter's node if that is allowed: the link between sockets is slower than four rails. */
static struct load_memory *allocate_near(int32_t node)
{
	void *memory = mmap(NULL, sizeof(struct load_memory), PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		return must(NULL);
	if (node >= 0 && node < LONG_BIT)
		syscall(SYS_mbind, memory, sizeof(struct load_memory), MPOL_PREFERRED,
			&(unsigned long){ 1UL << node }, LONG_BIT + 1, 0);
	return memory;
}

/* Strict PCIe ordering costs bandwidth on some processors. Not every driver takes the hint. */
static struct ibv_mr *register_locally(const struct load_endpoint *endpoint)
{
	size_t size = sizeof(*endpoint->memory);
	struct ibv_mr *region = ibv_reg_mr(endpoint->domain, endpoint->memory, size,
					   IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_RELAXED_ORDERING);

	return region ? region
		      : ibv_reg_mr(endpoint->domain, endpoint->memory, size,
				   IBV_ACCESS_LOCAL_WRITE);
}

static int register_memory(struct load_endpoint *endpoint, struct error *err)
{
	endpoint->memory = allocate_near(endpoint->port.numa_node);
	endpoint->domain = ibv_alloc_pd(endpoint->context);
	if (endpoint->domain)
		endpoint->region = register_locally(endpoint);
	if (endpoint->region)
		endpoint->channel = ibv_create_comp_channel(endpoint->context);
	if (!endpoint->channel || fcntl(endpoint->channel->fd, F_SETFL, O_NONBLOCK) < 0)
		return error_system(err, errno ? -errno : -EIO, "cannot set up %s%s",
				    endpoint->port.rdma, errno == ENOMEM ? " (see ulimit -l)" : "");
	return 0;
}

int load_endpoint_open(const struct port *port, uint16_t service, const char *incarnation,
		       struct load_endpoint **opened, struct error *err)
{
	struct load_endpoint *endpoint = must_alloc(1, sizeof(*endpoint));
	int rc = endpoint_open(port, &endpoint->endpoint, err);

	endpoint->port = *port;
	TEXT_COPY(endpoint->incarnation, incarnation);
	if (rc == 0)
		rc = listen_everywhere(endpoint, service, err);
	if (rc == 0)
		rc = register_memory(endpoint, err);
	if (rc < 0)
		load_endpoint_close(endpoint);
	else
		*opened = endpoint;
	return rc;
}

static void close_links(struct load_endpoint *endpoint)
{
	struct route *routes[MAX_LOAD_PARTNERS];
	size_t count = 0;

	each_link(link, endpoint) {
		each_connection(connection, link) {
			if (connection->id && connection->id->qp)
				rdma_destroy_qp(connection->id);
			if (connection->id)
				rdma_destroy_id(connection->id);
		}
		if (link->route)
			routes[count++] = link->route;
	}
	if (endpoint->endpoint)
		endpoint_close(endpoint->endpoint, routes, count);
}

void load_endpoint_close(struct load_endpoint *endpoint)
{
	if (!endpoint)
		return;
	close_links(endpoint);
	if (endpoint->queue)
		ibv_destroy_cq(endpoint->queue);
	if (endpoint->channel)
		ibv_destroy_comp_channel(endpoint->channel);
	if (endpoint->region)
		ibv_dereg_mr(endpoint->region);
	if (endpoint->domain)
		ibv_dealloc_pd(endpoint->domain);
	if (endpoint->memory)
		munmap(endpoint->memory, sizeof(*endpoint->memory));
	for (size_t i = 0; i < MAX_PORT_GIDS && endpoint->listeners[i]; i++)
		rdma_destroy_id(endpoint->listeners[i]);
	if (endpoint->events)
		rdma_destroy_event_channel(endpoint->events);
	free(endpoint);
}

void load_endpoint_describe(const struct load_endpoint *endpoint, struct port_offer *offer)
{
	endpoint_describe(endpoint->endpoint, offer);
}

const char *load_endpoint_outdated(struct load_endpoint *endpoint)
{
	endpoint_read_events(endpoint->endpoint);
	endpoint_inspect(endpoint->endpoint);
	return endpoint_outdated(endpoint->endpoint);
}

void load_endpoint_add(struct load_endpoint *endpoint, const struct load_partner *partner)
{
	struct load_link *link = &endpoint->links[endpoint->link_count];

	link->index = (uint8_t)endpoint->link_count++;
	link->partner = *partner;
	link->shape = load_shape_for(partner->link_mbps);
	link->peer_best = NAN;
	for (unsigned round = 0; round < MAX_LOAD_ROUNDS; round++)
		link->rates[DIRECTION_RX][round] = link->rates[DIRECTION_TX][round] = NAN;
	each_connection(connection, link)
		*connection = (struct connection){ .link = link, .credit = link->shape.window };
}

void link_break(struct load_link *link, const char *format, ...)
{
	va_list args;

	if (link->problem[0])
		return;
	va_start(args, format);
	text_vformat(link->problem, sizeof(link->problem), format, args);
	va_end(args);
	each_connection(connection, link)
		if (connection->id && connection->id->qp)
			rdma_disconnect(connection->id);
}

bool load_endpoint_is_linked(const struct load_endpoint *endpoint)
{
	for (size_t i = 0; i < endpoint->link_count; i++)
		if (!endpoint->links[i].problem[0])
			return true;
	return false;
}

void load_endpoint_result(const struct load_endpoint *endpoint, size_t host, struct load_flow *flow)
{
	for (size_t i = 0; i < endpoint->link_count; i++) {
		const struct load_link *link = &endpoint->links[i];

		if (link->partner.host != host)
			continue;
		flow->link_mbps = link->partner.link_mbps;
		flow->bits_per_second = link->rates[flow->direction][flow->round];
		flow->peer_best = link->peer_best;
		flow->cut_off = link->connected && isnan(flow->bits_per_second);
		if (isnan(flow->bits_per_second))
			TEXT_COPY(flow->problem, link->problem[0] ? link->problem
								  : "--timeout cut the test short");
	}
}

void load_endpoint_sent(const struct load_endpoint *endpoint, size_t host, unsigned round,
			struct transfer *transfer)
{
	double trips[KEPT_ROUND_TRIPS];

	for (size_t i = 0; i < endpoint->link_count; i++) {
		const struct load_link *link = &endpoint->links[i];
		size_t count = MIN(link->replies.arrived, KEPT_ROUND_TRIPS);

		if (link->partner.host != host || isnan(link->rates[DIRECTION_TX][round]))
			continue;
		memcpy(trips, link->round_trips, sizeof(trips));
		transfer->bits_per_second = link->rates[DIRECTION_TX][round];
		transfer->weakest = link->weakest;
		transfer->rtt_median_seconds = quantile(trips, count, 0.5);
		transfer->rtt_p99_seconds = quantile(trips, count, 0.99);
	}
}

void load_endpoint_count_probes(const struct load_endpoint *endpoint, struct congestion *congestion)
{
	congestion->probes += (double)endpoint->probes;
	congestion->marked_probes += (double)endpoint->marked_probes;
	for (size_t i = 0; i < endpoint->link_count; i++) {
		const struct load_link *link = &endpoint->links[i];
		uint32_t mtu = endpoint_mtu_at(endpoint->endpoint, &link->partner.local);

		/* On a link that broke, those that are missing may have found nobody there. */
		if (link->unfinished_flows)
			continue;
		congestion->lost_probes +=
			witness_missing(&link->requests) + witness_missing(&link->replies);
		congestion->reordered_probes += link->requests.reordered + link->replies.reordered;
		congestion->witnesses[DIRECTION_RX] += link->requests.arrived;
		congestion->witnesses[DIRECTION_TX] += link->replies.arrived;
		for (enum direction each = 0; mtu && each < DIRECTION_COUNT; each++)
			congestion->packets[each] += link->flow_bytes[each] / mtu;
	}
}
