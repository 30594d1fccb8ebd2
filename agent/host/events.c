#include "agent/host/events.h"

#include <errno.h>
#include <linux/ethtool_netlink.h>
#include <linux/genetlink.h>
#include <linux/rtnetlink.h>
#include <string.h>
#include <sys/socket.h>

#include "agent/host/links.h"
#include "agent/host/netlink.h"
#include "common/array.h"
#include "common/log.h"

enum {
	KERNEL_UEVENTS = 1,
	MOST_READS_AT_ONCE = 256
};
enum source {
	SOURCE_ROUTE,
	SOURCE_ETHTOOL,
	SOURCE_UEVENT,
	SOURCE_COUNT
};

struct host_events {
	void (*on_change)(void *context);
	void *context;
	struct mnl_socket *sockets[SOURCE_COUNT];
	struct event *watches[SOURCE_COUNT];
};

/* Containers come and go all day, each with a veth and its link-local address. */
static bool is_about_a_container(const struct nlmsghdr *message, size_t length)
{
	const struct ifaddrmsg *address = mnl_nlmsg_get_payload(message);
	struct link link;

	if (!mnl_nlmsg_ok(message, (int)length))
		return false;
	if (message->nlmsg_type == RTM_NEWADDR || message->nlmsg_type == RTM_DELADDR)
		return address->ifa_scope == RT_SCOPE_LINK;
	if (message->nlmsg_type != RTM_NEWLINK && message->nlmsg_type != RTM_DELLINK)
		return false;
	link_parse(message, &link);
	return strcmp(link.kind, "veth") == 0;
}

static bool matters(const struct host_events *events, int fd, const char *bytes, size_t length)
{
	const struct mnl_socket *uevents = events->sockets[SOURCE_UEVENT];
	const struct mnl_socket *route = events->sockets[SOURCE_ROUTE];

	if (uevents && mnl_socket_get_fd(uevents) == fd)
		return strstr(bytes, "/infiniband") || strstr(bytes, "/module/rdma_cm");
	return !route || mnl_socket_get_fd(route) != fd ||
	       !is_about_a_container((const struct nlmsghdr *)bytes, length);
}

static void on_readable(evutil_socket_t fd, short what, void *context)
{
	struct host_events *events = context;
	bool changed = false;

	(void)what;
	for (unsigned i = 0; i < MOST_READS_AT_ONCE; i++) {
		_Alignas(struct nlmsghdr) char bytes[4096] = "";
		ssize_t length = recv(fd, bytes, sizeof(bytes) - 1, MSG_DONTWAIT);

		if (length < 0) {
			changed = changed || errno == ENOBUFS; /* something was missed */
			break;
		}
		changed = changed || matters(events, fd, bytes, (size_t)length);
	}
	if (changed)
		events->on_change(events->context);
}

static int on_family(const struct nlmsghdr *message, void *context)
{
	const struct nlattr *attributes[CTRL_ATTR_MAX + 1];
	const struct nlattr *fields[CTRL_ATTR_MCAST_GRP_MAX + 1];
	const struct nlattr *group;

	netlink_index(message, sizeof(struct genlmsghdr), attributes, CTRL_ATTR_MAX);
	if (!attributes[CTRL_ATTR_MCAST_GROUPS])
		return MNL_CB_OK;
	mnl_attr_for_each_nested(group, attributes[CTRL_ATTR_MCAST_GROUPS]) {
		netlink_index_nest(group, fields, CTRL_ATTR_MCAST_GRP_MAX);
		if (strcmp(netlink_string(fields[CTRL_ATTR_MCAST_GRP_NAME]),
			   ETHTOOL_MCGRP_MONITOR_NAME) == 0)
			*(int *)context = (int)netlink_number(fields[CTRL_ATTR_MCAST_GRP_ID], 0);
	}
	return MNL_CB_OK;
}

static int ethtool_group(void)
{
	struct netlink_request request;
	struct nlmsghdr *message = netlink_begin(&request, GENL_ID_CTRL, 0);
	struct genlmsghdr *header = mnl_nlmsg_put_extra_header(message, sizeof(*header));
	int group = 0;

	header->cmd = CTRL_CMD_GETFAMILY;
	mnl_attr_put_strz(message, CTRL_ATTR_FAMILY_NAME, ETHTOOL_GENL_NAME);
	netlink_call(NETLINK_GENERIC, message, on_family, &group);
	return group;
}

/* `groups` ends with 0. */
static void subscribe(struct host_events *events, struct event_base *loop, enum source source,
		      int protocol, int *groups)
{
	struct mnl_socket *socket = mnl_socket_open2(protocol, SOCK_CLOEXEC);

	events->sockets[source] = socket;
	if (!socket || mnl_socket_bind(socket, 0, MNL_SOCKET_AUTOPID) < 0) {
		log_warning("cannot follow the kernel's announcements, so changes wait for the "
			    "next poll: %s",
			    strerror(errno));
		return;
	}
	for (; *groups; groups++)
		mnl_socket_setsockopt(socket, NETLINK_ADD_MEMBERSHIP, groups, sizeof(*groups));
	events->watches[source] = must(event_new(loop, mnl_socket_get_fd(socket),
						 EV_READ | EV_PERSIST, on_readable, events));
	event_add(events->watches[source], NULL);
}

struct host_events *host_events_open(struct event_base *loop, void (*on_change)(void *context),
				     void *context)
{
	struct host_events *events = must_alloc(1, sizeof(*events));

	events->on_change = on_change;
	events->context = context;
	subscribe(
		events, loop, SOURCE_ROUTE, NETLINK_ROUTE,
		(int[]){ RTNLGRP_LINK, RTNLGRP_IPV4_IFADDR, RTNLGRP_IPV6_IFADDR, RTNLGRP_DCB, 0 });
	subscribe(events, loop, SOURCE_ETHTOOL, NETLINK_GENERIC, (int[]){ ethtool_group(), 0 });
	subscribe(events, loop, SOURCE_UEVENT, NETLINK_KOBJECT_UEVENT,
		  (int[]){ KERNEL_UEVENTS, 0 });
	return events;
}

void host_events_close(struct host_events *events)
{
	for (enum source source = 0; source < SOURCE_COUNT; source++) {
		if (events->watches[source])
			event_free(events->watches[source]);
		if (events->sockets[source])
			mnl_socket_close(events->sockets[source]);
	}
	free(events);
}
