#include "common/model/fleet.h"

#include <string.h>

#include "common/base/text.h"

uint32_t fleet_host_port(const struct fleet_host *host, const char *name)
{
	for (uint32_t port = 0; name[0] && port < host->ports.count; port++)
		if (text_equal(host->ports.items[port].name, name))
			return port;
	return FLEET_NONE;
}

void fleet_describe_window(const struct fleet *fleet, char *out, size_t size)
{
	if (fleet->window_seconds)
		text_format(out, size, "in the last %u s", fleet->window_seconds);
	else
		text_format(out, size, "since probing began, as some reports give no window");
}

const char *host_state_name(enum host_state state)
{
	static const char *const names[] = { "reported", "silent", "stale", "duplicate" };

	return names[state];
}

const char *leaf_source_name(enum leaf_source source)
{
	static const char *const names[] = { "lldp", "ttl", "subnet" };

	return names[source];
}

struct fleet_host fleet_host_silent(const char *name, const char *problem)
{
	struct fleet_host host = { must(strdup(name)), must(strdup("")), .state = HOST_SILENT,
				   .verdict = VERDICT_UNKNOWN };

	TEXT_COPY(host.problem, problem);
	return host;
}

struct fleet_host *fleet_add_silent(struct fleet *fleet, const char *name, const char *problem)
{
	*array_push(&fleet->hosts) = fleet_host_silent(name, problem);
	return &fleet->hosts.items[fleet->hosts.count - 1];
}

static void *duplicate(const void *bytes, size_t size)
{
	return size ? memcpy(must_alloc(1, size), bytes, size) : NULL;
}

/* With no room to spare, as a service keeps ten thousand. */
#define OWN_ITEMS(array)                                                                          \
	((array)->items =                                                                         \
		 duplicate((array)->items, (array)->count * sizeof(__typeof__(*(array)->items))), \
	 (array)->capacity = (array)->count)
#define OWN_TEXT(text) ((text) = must(strdup(text)))

void fleet_host_copy(struct fleet_host *to, const struct fleet_host *from)
{
	*to = *from;
	memset(&to->incidents, 0, sizeof(to->incidents));
	OWN_TEXT(to->name);
	OWN_TEXT(to->hostname);
	OWN_ITEMS(&to->ports);
	OWN_ITEMS(&to->addresses);
	OWN_ITEMS(&to->paths);
	OWN_ITEMS(&to->flows);
	OWN_ITEMS(&to->transfers);
	OWN_ITEMS(&to->symptoms);
	OWN_ITEMS(&to->unchecked);
	array_each(port, &to->ports) {
		OWN_TEXT(port->switch_name);
		OWN_TEXT(port->chassis);
		OWN_TEXT(port->switch_port);
		port->cable = duplicate(port->cable, port->cable ? sizeof(*port->cable) : 0);
	}
	array_each(path, &to->paths)
		OWN_TEXT(path->peer);
	array_each(sent, &to->transfers)
		OWN_TEXT(sent->peer);
	array_each(symptom, &to->symptoms) {
		OWN_TEXT(symptom->name);
		OWN_TEXT(symptom->port_name);
		OWN_TEXT(symptom->peer);
		OWN_TEXT(symptom->summary);
		OWN_TEXT(symptom->fix);
		OWN_ITEMS(&symptom->evidence);
	}
	array_each(note, &to->unchecked)
		OWN_TEXT(*note);
}

void fleet_host_empty(struct fleet_host *host)
{
	array_each(port, &host->ports) {
		free(port->switch_name);
		free(port->chassis);
		free(port->switch_port);
		free(port->cable);
	}
	array_each(path, &host->paths)
		free(path->peer);
	array_each(sent, &host->transfers)
		free(sent->peer);
	array_each(symptom, &host->symptoms) {
		free(symptom->name);
		free(symptom->port_name);
		free(symptom->peer);
		free(symptom->summary);
		free(symptom->fix);
		array_free(&symptom->evidence);
	}
	array_each(incident, &host->incidents)
		array_free(&incident->samples);
	array_each(note, &host->unchecked)
		free(*note);
	array_free(&host->unchecked);
	array_free(&host->ports);
	array_free(&host->addresses);
	array_free(&host->paths);
	array_free(&host->flows);
	array_free(&host->transfers);
	array_free(&host->symptoms);
	array_free(&host->incidents);
}

void fleet_host_free(struct fleet_host *host)
{
	fleet_host_empty(host);
	free(host->name);
	free(host->hostname);
}

void fleet_free(struct fleet *fleet)
{
	array_each(host, &fleet->hosts)
		fleet_host_free(host);
	array_each(leaf, &fleet->leaves)
		array_free(&leaf->ports);
	array_each(router, &fleet->routers)
		array_free(&router->addresses);
	array_free(&fleet->routers);
	array_free(&fleet->router_links);
	array_free(&fleet->hosts);
	array_free(&fleet->leaves);
	array_free(&fleet->leaf_pairs);
}
