#include "agent/watch/counter_reader.h"

#include <errno.h>
#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <rdma/rdma_netlink.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "agent/host/file.h"
#include "agent/host/netlink.h"
#include "agent/vendors/counter_names.h"
#include "common/text.h"

enum {
	BUFFER_BYTES = 2 << 20, /* 65,535 names; pages that stay unused cost nothing */
	GUARD_BYTES = 1 << 16,
	ATTEMPTS = 3,
};

struct counter_reader {
	int socket_fd;
	struct ethtool_gstrings *names;
	struct ethtool_stats *values;
	struct ethtool_gstrings *names_after;
};

/* The kernel writes as many entries as there are now. Too many end in EFAULT, not an overrun. */
static void *guarded_buffer(void)
{
	void *buffer = mmap(NULL, BUFFER_BYTES + GUARD_BYTES, PROT_NONE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (buffer == MAP_FAILED || mprotect(buffer, BUFFER_BYTES, PROT_READ | PROT_WRITE) < 0)
		return must(NULL);
	madvise(buffer, BUFFER_BYTES, MADV_NOHUGEPAGE);
	return buffer;
}

struct counter_reader *counter_reader_new(void)
{
	struct counter_reader *reader = must_alloc(1, sizeof(*reader));

	reader->socket_fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	reader->names = guarded_buffer();
	reader->values = guarded_buffer();
	reader->names_after = guarded_buffer();
	return reader;
}

void counter_reader_free(struct counter_reader *reader)
{
	close(reader->socket_fd);
	munmap(reader->names, BUFFER_BYTES + GUARD_BYTES);
	munmap(reader->values, BUFFER_BYTES + GUARD_BYTES);
	munmap(reader->names_after, BUFFER_BYTES + GUARD_BYTES);
	free(reader);
}

static int call_ethtool(const struct counter_reader *reader, const struct port *port, void *command)
{
	struct ifreq request = { .ifr_data = command };

	TEXT_COPY(request.ifr_name, port->name);
	return ioctl(reader->socket_fd, SIOCETHTOOL, &request) < 0 ? -errno : 0;
}

static int fetch_names(const struct counter_reader *reader, const struct port *port,
		       struct ethtool_gstrings *names)
{
	*names = (struct ethtool_gstrings){ .cmd = ETHTOOL_GSTRINGS, .string_set = ETH_SS_STATS };
	return call_ethtool(reader, port, names);
}

/* After a rename the name may be another netdev's. */
static bool still_named(const struct counter_reader *reader, const struct port *port)
{
	struct ifreq request = { 0 };

	TEXT_COPY(request.ifr_name, port->name);
	return ioctl(reader->socket_fd, SIOCGIFINDEX, &request) == 0 &&
	       (uint32_t)request.ifr_ifindex == port->ifindex;
}

/* The list can change between two calls, even at one length: -EAGAIN if it did. */
static int fetch_list(const struct counter_reader *reader, const struct port *port, int64_t *at_ns)
{
	const struct ethtool_gstrings *names = reader->names;
	int rc = fetch_names(reader, port, reader->names);

	*reader->values = (struct ethtool_stats){ .cmd = ETHTOOL_GSTATS };
	if (rc == 0)
		rc = call_ethtool(reader, port, reader->values);
	*at_ns = clock_now_ns();
	if (rc == 0)
		rc = fetch_names(reader, port, reader->names_after);
	if (rc < 0)
		return rc;
	if (reader->values->n_stats != names->len || reader->names_after->len != names->len ||
	    memcmp(names->data, reader->names_after->data, (size_t)names->len * ETH_GSTRING_LEN) !=
		    0)
		return -EAGAIN;
	return still_named(reader, port) ? 0 : -ENODEV;
}

static void read_netdev(const struct counter_reader *reader, const struct port *port,
			struct counter_reading *reading)
{
	const struct counter_names *names = netdev_counter_names(port->driver);
	int rc = -EAGAIN;

	if (!names)
		return;
	for (int attempt = 0; attempt < ATTEMPTS && rc == -EAGAIN; attempt++)
		rc = fetch_list(reader, port, &reading->at_ns);
	reading->error = rc == -EOPNOTSUPP ? 0 : -rc;
	for (size_t i = 0; rc == 0 && i < reader->names->len; i++) {
		char name[ETH_GSTRING_LEN + 1] = { 0 };

		memcpy(name, reader->names->data + i * ETH_GSTRING_LEN, ETH_GSTRING_LEN);
		counter_names_take(names, name, reader->values->data[i], reading);
	}
}

struct rdma_read {
	const struct counter_names *names;
	struct counter_reading *reading;
};

static int on_rdma_counters(const struct nlmsghdr *message, void *context)
{
	const struct rdma_read *read = context;
	const struct nlattr *table[RDMA_NLDEV_ATTR_MAX + 1];
	const struct nlattr *list;
	const struct nlattr *entry;

	netlink_index(message, 0, table, RDMA_NLDEV_ATTR_MAX);
	list = table[RDMA_NLDEV_ATTR_STAT_HWCOUNTERS];
	if (!list)
		return MNL_CB_OK;
	mnl_attr_for_each_nested(entry, list) {
		netlink_index_nest(entry, table, RDMA_NLDEV_ATTR_MAX);
		counter_names_take(read->names,
				   netlink_string(table[RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY_NAME]),
				   netlink_number(table[RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY_VALUE],
						  UINT64_MAX),
				   read->reading);
	}
	return MNL_CB_OK;
}

/* The kernel gives one errno for "no counters" and for a failure: both leave them absent. */
static void read_rdma(const struct port *port, struct counter_reading *reading)
{
	struct rdma_read read = { rdma_counter_names(port->rdma_driver), reading };
	struct netlink_request request;
	struct nlmsghdr *message = netlink_begin(
		&request, RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, RDMA_NLDEV_CMD_STAT_GET), 0);

	if (!read.names)
		return;
	mnl_attr_put_u32(message, RDMA_NLDEV_ATTR_DEV_INDEX, port->rdma_index);
	mnl_attr_put_u32(message, RDMA_NLDEV_ATTR_PORT_INDEX, port->rdma_port);
	netlink_call(NETLINK_RDMA, message, on_rdma_counters, &read);
}

static void read_carrier(const struct port *port, struct counter_reading *reading)
{
	unsigned slot = counter_slot(
		(struct counter_key){ COUNTER_CARRIER_DROPS, DIRECTION_RX, ALL_PRIORITIES });

	reading->narrow[COUNTER_CARRIER_DROPS] = true;
	reading->raw.sources[slot] =
		file_read_number(&reading->raw.value[slot], "/sys/class/net/%s/carrier_down_count",
				 port->name) == 0;
}

void counter_reader_read(struct counter_reader *reader, const struct port *port,
			 struct counter_reading *reading)
{
	int64_t start_ns = clock_now_ns();

	*reading = (struct counter_reading){ .ifindex = port->ifindex,
					     .rdma_index = port->rdma_index };
	if (port_has_hardware(port)) {
		read_netdev(reader, port, reading);
		read_carrier(port, reading);
	}
	if (port_has_rdma(port))
		read_rdma(port, reading);
	reading->cost_ns = clock_now_ns() - start_ns;
	if (!reading->at_ns)
		reading->at_ns = start_ns + reading->cost_ns;
}
