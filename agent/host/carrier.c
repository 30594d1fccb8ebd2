#include "agent/host/carrier.h"

#include <linux/rtnetlink.h>
#include <sys/socket.h>

#include "agent/host/netlink.h"
#include "common/clock.h"

static uint32_t ipv6_stamp(const struct nlattr *by_family)
{
	const struct nlattr *families[AF_INET6 + 1] = { 0 };
	const struct nlattr *ipv6[IFLA_INET6_MAX + 1] = { 0 };
	const struct ifla_cacheinfo *times;

	if (by_family)
		netlink_index_nest(by_family, families, AF_INET6);
	if (families[AF_INET6])
		netlink_index_nest(families[AF_INET6], ipv6, IFLA_INET6_MAX);
	if (!ipv6[IFLA_INET6_CACHEINFO])
		return 0;
	times = mnl_attr_get_payload(ipv6[IFLA_INET6_CACHEINFO]);
	return times->tstamp;
}

static int on_link(const struct nlmsghdr *message, void *context)
{
	const struct ifinfomsg *info = mnl_nlmsg_get_payload(message);
	const struct nlattr *attributes[IFLA_MAX + 1];
	struct carrier_look *look = context;

	netlink_index(message, sizeof(*info), attributes, IFLA_MAX);
	look->admin_up = info->ifi_flags & IFF_UP;
	look->drops = (uint32_t)netlink_number(attributes[IFLA_CARRIER_DOWN_COUNT], 0);
	look->ipv6_stamp = ipv6_stamp(attributes[IFLA_AF_SPEC]);
	return MNL_CB_OK;
}

int carrier_read(uint32_t ifindex, struct carrier_look *look)
{
	struct netlink_request request;
	struct nlmsghdr *message = netlink_begin(&request, RTM_GETLINK, 0);
	struct ifinfomsg *info = mnl_nlmsg_put_extra_header(message, sizeof(*info));

	*look = (struct carrier_look){ .at_ns = clock_now_ns(), .ifindex = ifindex };
	info->ifi_index = (int)ifindex;
	mnl_attr_put_u32(message, IFLA_EXT_MASK, RTEXT_FILTER_SKIP_STATS);
	return netlink_call(NETLINK_ROUTE, message, on_link, look);
}

static int on_address(const struct nlmsghdr *message, void *context)
{
	const struct ifaddrmsg *info = mnl_nlmsg_get_payload(message);
	const struct nlattr *attributes[IFA_MAX + 1];
	struct carrier_look *look = context;
	const struct ifa_cacheinfo *times;

	if (info->ifa_family != AF_INET6 || info->ifa_index != look->ifindex ||
	    info->ifa_scope != RT_SCOPE_LINK)
		return MNL_CB_OK;
	netlink_index(message, sizeof(*info), attributes, IFA_MAX);
	if (attributes[IFA_CACHEINFO]) {
		times = mnl_attr_get_payload(attributes[IFA_CACHEINFO]);
		look->link_local_stamp = times->cstamp;
	}
	return MNL_CB_OK;
}

void carrier_read_link_local(struct carrier_look *look)
{
	struct netlink_request request;
	struct nlmsghdr *message = netlink_begin(&request, RTM_GETADDR, NLM_F_DUMP);
	struct ifaddrmsg *info = mnl_nlmsg_put_extra_header(message, sizeof(*info));

	info->ifa_family = AF_INET6;
	netlink_call(NETLINK_ROUTE, message, on_address, look);
}
