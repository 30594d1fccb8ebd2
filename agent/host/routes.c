#include "agent/host/routes.h"

#include <errno.h>
#include <sys/socket.h>

#include "agent/host/route_message.h"

struct default_search {
	link_list *links;
	ARRAY(uint32_t) main_hops;
	ARRAY(uint32_t) other_hops;
};

static struct address prefix_of(const struct route_message *route)
{
	static const uint8_t everything[16];
	const struct nlattr *destination = route->attributes[RTA_DST];

	return address_make(route->header->rtm_family,
			    destination ? mnl_attr_get_payload(destination) : everything,
			    route->header->rtm_dst_len);
}

static void mark_gateways(const struct route_message *route, const link_list *links)
{
	if (!route->attributes[RTA_GATEWAY] && !route->attributes[RTA_VIA] &&
	    !route->attributes[RTA_MULTIPATH])
		return;
	for (size_t i = 0; i < route->hop_count; i++) {
		struct link *link = links_find(links, route->hops[i]);
		struct routed *routed;

		if (!link)
			continue;
		routed = route->header->rtm_family == AF_INET ? &link->ipv4 : &link->ipv6;
		routed->any = true;
		routed->learnt = routed->learnt || route->header->rtm_protocol > RTPROT_STATIC;
		if (route->hop_count == 1 && routed->count < MAX_ROUTED_PREFIXES)
			routed->prefixes[routed->count++] = prefix_of(route);
	}
}

static int on_default_route(const struct nlmsghdr *message, void *context)
{
	struct default_search *search = context;
	struct route_message route;

	route_parse(message, &route);
	if (route.header->rtm_type != RTN_UNICAST || !route_family_is_ip(route.header->rtm_family))
		return MNL_CB_OK;
	mark_gateways(&route, search->links);
	if (route.header->rtm_dst_len)
		return MNL_CB_OK;
	for (size_t i = 0; i < route.hop_count; i++) {
		if (route.table == RT_TABLE_MAIN)
			*array_push(&search->main_hops) = route.hops[i];
		else
			*array_push(&search->other_hops) = route.hops[i];
	}
	return MNL_CB_OK;
}

int routes_mark_default(link_list *links)
{
	struct default_search search = { .links = links };
	int rc = -EINTR;

	for (unsigned try = 0; try < DUMP_TRIES && rc == -EINTR; try++)
		rc = route_dump(RTM_GETROUTE, sizeof(struct rtmsg), on_default_route, &search);
	if (!search.main_hops.count)
		array_each(hop, &search.other_hops)
			*array_push(&search.main_hops) = *hop;
	array_each(hop, &search.main_hops)
		array_each(link, links)
			link->default_route = link->default_route || link->ifindex == *hop;
	array_free(&search.main_hops);
	array_free(&search.other_hops);
	return rc;
}
