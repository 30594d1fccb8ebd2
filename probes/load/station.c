/* Opening and closing a station. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/mempolicy.h>
#include <math.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/text.h"
#include "probes/load/station_private.h"

struct sockaddr_storage station_socket_address(const struct address *address, uint16_t service)
{
	struct sockaddr_in ipv4 = { .sin_family = AF_INET, .sin_port = htons(service) };
	struct sockaddr_in6 ipv6 = { .sin6_family = AF_INET6, .sin6_port = htons(service) };
	struct sockaddr_storage storage = { 0 };

	memcpy(&ipv4.sin_addr, address->bytes + 12, sizeof(ipv4.sin_addr));
	memcpy(&ipv6.sin6_addr, address->bytes, sizeof(ipv6.sin6_addr));
	if (address_is_ipv4(address))
		memcpy(&storage, &ipv4, sizeof(ipv4));
	else
		memcpy(&storage, &ipv6, sizeof(ipv6));
	return storage;
}

bool station_owns(const struct station *station, const struct rdma_cm_id *id)
{
	return id->verbs && id->port_num == station->port.rdma_port &&
	       text_equal(ibv_get_device_name(id->verbs->device), station->port.rdma);
}

static int listen_at(struct station *station, const struct address *address, uint16_t service,
		     struct rdma_cm_id **id, struct error *err)
{
	struct sockaddr_storage local = station_socket_address(address, service);
	char text[ADDRESS_TEXT_SIZE];

	address_format(address, false, text, sizeof(text));
	if (rdma_create_id(station->events, id, NULL, RDMA_PS_TCP) < 0 ||
	    rdma_bind_addr(*id, (struct sockaddr *)&local) < 0 || rdma_listen(*id, 0) < 0)
		return error_system(err, -errno, "rdma_cm cannot listen on %s, port %u", text,
				    service);
	if (!station_owns(station, *id))
		return error_set(err, -ENODEV, "rdma_cm takes %s for another device's", text);
	station->context = (*id)->verbs;
	return 0;
}

static int listen_everywhere(struct station *station, uint16_t service, struct error *err)
{
	struct port_offer offer = { 0 };
	int rc = 0;

	station->events = rdma_create_event_channel();
	if (!station->events || fcntl(station->events->fd, F_SETFL, O_NONBLOCK) < 0)
		return error_system(err, -errno,
				    "cannot open /dev/infiniband/rdma_cm (load rdma_ucm)");
	station_describe(station, &offer);
	for (uint32_t i = 0; rc == 0 && i < offer.address_count; i++)
		rc = listen_at(station, &offer.addresses[i].address, service,
			       &station->listeners[i], err);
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
static struct ibv_mr *register_locally(const struct station *station)
{
	size_t size = sizeof(*station->memory);
	struct ibv_mr *region = ibv_reg_mr(station->domain, station->memory, size,
					   IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_RELAXED_ORDERING);

	return region ? region
		      : ibv_reg_mr(station->domain, station->memory, size, IBV_ACCESS_LOCAL_WRITE);
}

static int register_memory(struct station *station, struct error *err)
{
	station->memory = allocate_near(station->port.numa_node);
	station->domain = ibv_alloc_pd(station->context);
	if (station->domain)
		station->region = register_locally(station);
	if (station->region)
		station->channel = ibv_create_comp_channel(station->context);
	if (!station->channel || fcntl(station->channel->fd, F_SETFL, O_NONBLOCK) < 0)
		return error_system(err, errno ? -errno : -EIO, "cannot set up %s%s",
				    station->port.rdma, errno == ENOMEM ? " (see ulimit -l)" : "");
	return 0;
}

int station_open(const struct port *port, uint16_t service, const char *incarnation,
		 struct station **opened, struct error *err)
{
	struct station *station = must_alloc(1, sizeof(*station));
	int rc = endpoint_open(port, &station->endpoint, err);

	station->port = *port;
	TEXT_COPY(station->incarnation, incarnation);
	if (rc == 0)
		rc = listen_everywhere(station, service, err);
	if (rc == 0)
		rc = register_memory(station, err);
	if (rc < 0)
		station_close(station);
	else
		*opened = station;
	return rc;
}

static void close_links(struct station *station)
{
	struct route *routes[MAX_LOAD_PARTNERS];
	size_t count = 0;

	each_link(link, station) {
		each_connection(connection, link) {
			if (connection->id && connection->id->qp)
				rdma_destroy_qp(connection->id);
			if (connection->id)
				rdma_destroy_id(connection->id);
		}
		if (link->route)
			routes[count++] = link->route;
	}
	if (station->endpoint)
		endpoint_close(station->endpoint, routes, count);
}

void station_close(struct station *station)
{
	if (!station)
		return;
	close_links(station);
	if (station->queue)
		ibv_destroy_cq(station->queue);
	if (station->channel)
		ibv_destroy_comp_channel(station->channel);
	if (station->region)
		ibv_dereg_mr(station->region);
	if (station->domain)
		ibv_dealloc_pd(station->domain);
	if (station->memory)
		munmap(station->memory, sizeof(*station->memory));
	for (size_t i = 0; i < MAX_PORT_GIDS && station->listeners[i]; i++)
		rdma_destroy_id(station->listeners[i]);
	if (station->events)
		rdma_destroy_event_channel(station->events);
	free(station);
}

void station_describe(const struct station *station, struct port_offer *offer)
{
	endpoint_describe(station->endpoint, offer);
}

const char *station_outdated(struct station *station)
{
	endpoint_read_events(station->endpoint);
	endpoint_inspect(station->endpoint);
	return endpoint_outdated(station->endpoint);
}

void station_add(struct station *station, const struct load_partner *partner)
{
	struct load_link *link = &station->links[station->link_count];

	link->index = (uint8_t)station->link_count++;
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

bool station_is_linked(const struct station *station)
{
	for (size_t i = 0; i < station->link_count; i++)
		if (!station->links[i].problem[0])
			return true;
	return false;
}

void station_result(const struct station *station, size_t host, struct load_flow *flow)
{
	for (size_t i = 0; i < station->link_count; i++) {
		const struct load_link *link = &station->links[i];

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

void station_count_probes(const struct station *station, struct congestion *congestion)
{
	congestion->probes = (double)station->probes;
	congestion->marked_probes = (double)station->marked_probes;
	for (size_t i = 0; i < station->link_count; i++) {
		const struct load_link *link = &station->links[i];
		uint32_t mtu = endpoint_mtu_at(station->endpoint, &link->partner.local);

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
