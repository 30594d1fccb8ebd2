/* Which host each peer's name stands for. */
#include <netinet/in.h>
#include <string.h>
#include <strings.h>

#include "common/base/text.h"
#include "diagnosis/fabric/inquiry.h"

struct alias {
	const char *name;
	uint32_t host;
};

struct addressed {
	struct address address;
	uint32_t host;
};

struct directory {
	ARRAY(struct alias) names;
	ARRAY(struct alias) hostnames; /* compared without their domains */
	ARRAY(struct addressed) addresses;
};

static int compare_names(const void *a, const void *b)
{
	return strcasecmp(((const struct alias *)a)->name, ((const struct alias *)b)->name);
}

/* Up to the domain or the TCP port, unless the name is an address. */
static size_t label_length(const char *name)
{
	bool address =
		!name[strspn(name, "0123456789.:")] || strchr(name, ':') != strrchr(name, ':');

	return address ? strlen(name) : strcspn(name, ".:");
}

static int compare_labels(const void *a, const void *b)
{
	const char *first = ((const struct alias *)a)->name;
	const char *second = ((const struct alias *)b)->name;
	size_t length = label_length(first);

	return length != label_length(second) ? COMPARE(length, label_length(second))
					      : strncasecmp(first, second, length);
}

static int compare_addresses(const void *a, const void *b)
{
	return memcmp(((const struct addressed *)a)->address.bytes,
		      ((const struct addressed *)b)->address.bytes, sizeof(struct in6_addr));
}

static struct directory directory_of(const struct fleet *fleet)
{
	struct directory directory = { 0 };

	for (uint32_t index = 0; index < fleet->hosts.count; index++) {
		const struct fleet_host *host = &fleet->hosts.items[index];

		*array_push(&directory.names) = (struct alias){ host->name, index };
		*array_push(&directory.hostnames) =
			(struct alias){ host->hostname[0] ? host->hostname : host->name, index };
		array_each(port, &host->ports)
			if (port->addressed)
				*array_push(&directory.addresses) =
					(struct addressed){ port->address, index };
	}
	array_sort(&directory.names, compare_names);
	array_sort(&directory.hostnames, compare_labels);
	array_sort(&directory.addresses, compare_addresses);
	return directory;
}

/* NULL unless exactly one item matches. */
static const void *find_only(const void *key, const void *items, size_t count, size_t size,
			     int (*compare)(const void *, const void *))
{
	const char *first = items;
	const char *found = count ? bsearch(key, items, count, size, compare) : NULL;

	if (!found || (found > first && compare(key, found - size) == 0) ||
	    (found + size < first + count * size && compare(key, found + size) == 0))
		return NULL;
	return found;
}

#define FIND_ONLY(key, array, compare) \
	find_only(key, (array)->items, (array)->count, sizeof(*(array)->items), compare)

/* `address` may be NULL. */
static uint32_t look_up(const struct directory *directory, const char *peer,
			const struct address *address)
{
	struct alias name = { .name = peer };
	const struct alias *alias = FIND_ONLY(&name, &directory->names, compare_names);
	const struct addressed *addressed = NULL;

	if (!alias && address)
		addressed = FIND_ONLY(&(struct addressed){ .address = *address },
				      &directory->addresses, compare_addresses);
	if (addressed)
		return addressed->host;
	if (!alias)
		alias = FIND_ONLY(&name, &directory->hostnames, compare_labels);
	return alias ? alias->host : FLEET_NONE;
}

/* What the host's paths have shown a name to stand for. */
static uint32_t recall(const struct fleet_host *host, const char *peer)
{
	array_each(path, &host->paths)
		if (path->far.host != FLEET_NONE && text_equal(path->peer, peer))
			return path->far.host;
	return FLEET_NONE;
}

static struct port_ref far_end(const struct fleet *fleet, uint32_t host, const char *port)
{
	if (host == FLEET_NONE)
		return (struct port_ref){ FLEET_NONE, FLEET_NONE };
	return (struct port_ref){ host, fleet_host_port(&fleet->hosts.items[host], port) };
}

static uint32_t port_of_rail(const struct fleet_host *host, uint32_t rail)
{
	array_each(port, &host->ports)
		if (port->rail == rail && port_kind_has_rdma(port->kind))
			return (uint32_t)(port - host->ports.items);
	return FLEET_NONE;
}

static void resolve_host(const struct fleet *fleet, const struct directory *directory,
			 struct fleet_host *host)
{
	array_each(path, &host->paths)
		path->far.host = look_up(directory, path->peer, &path->destination);
	array_each(path, &host->paths) {
		if (path->far.host == FLEET_NONE)
			path->far.host = recall(host, path->peer);
		path->far = far_end(fleet, path->far.host, path->peer_port);
	}
	array_each(sent, &host->transfers) {
		uint32_t far = recall(host, sent->peer);

		sent->far = far_end(fleet,
				    far == FLEET_NONE ? look_up(directory, sent->peer, NULL) : far,
				    sent->peer_port);
		if (!sent->peer_port[0] && sent->far.host != FLEET_NONE)
			sent->far.port = port_of_rail(&fleet->hosts.items[sent->far.host],
						      host->ports.items[sent->port].rail);
	}
	array_each(symptom, &host->symptoms) {
		uint32_t far = symptom->peer[0] ? recall(host, symptom->peer) : FLEET_NONE;

		if (far == FLEET_NONE && symptom->peer[0])
			far = look_up(directory, symptom->peer, NULL);
		symptom->far = far_end(fleet, far, evidence_value(&symptom->evidence, "peer_port"));
	}
}

void peers_resolve(struct fleet *fleet)
{
	struct directory directory = directory_of(fleet);

	array_each(host, &fleet->hosts)
		resolve_host(fleet, &directory, host);
	array_free(&directory.names);
	array_free(&directory.hostnames);
	array_free(&directory.addresses);
}

/* The one unreadable file whose name no peer goes by; or NULL. */
static struct fleet_host *only_unclaimed_file(const struct fleet *fleet)
{
	bool *probed = must_alloc(fleet->hosts.count + 1, sizeof(*probed));
	struct fleet_host *found = NULL;
	size_t count = 0;

	array_each(host, &fleet->hosts)
		array_each(path, &host->paths)
			if (path->far.host != FLEET_NONE)
				probed[path->far.host] = true;
	array_each(host, &fleet->hosts) {
		if (host->named_by_file && !probed[host - fleet->hosts.items]) {
			found = host;
			count++;
		}
	}
	free(probed);
	return count == 1 ? found : NULL;
}

/* One host without a report and one file without a host are not two hosts. */
static void add_strangers(struct fleet *fleet, const struct alias *strangers, size_t count)
{
	struct fleet_host *file = count == 1 ? only_unclaimed_file(fleet) : NULL;
	char problem[sizeof(file->problem)];

	if (!file) {
		for (size_t i = 0; i < count; i++)
			fleet_add_silent(fleet, strangers[i].name,
					 "others probe it, but there is no report of it");
		return;
	}
	TEXT_FORMAT(problem, "taken to be %s.json; %s", file->name, file->problem);
	TEXT_COPY(file->problem, problem);
	free(file->name);
	file->name = must(strdup(strangers->name));
}

size_t peers_take_strangers(struct fleet *fleet)
{
	ARRAY(struct alias) strangers = { 0 };
	size_t count = 0;

	array_each(host, &fleet->hosts) {
		array_each(path, &host->paths)
			if (path->far.host == FLEET_NONE)
				array_push(&strangers)->name = path->peer;
		array_each(symptom, &host->symptoms)
			if (symptom->peer[0] && symptom->far.host == FLEET_NONE &&
			    symptom->id == FINDING_PEER_SILENT)
				array_push(&strangers)->name = symptom->peer;
	}
	array_sort(&strangers, compare_names);
	array_each(stranger, &strangers)
		if (!count || compare_names(&strangers.items[count - 1], stranger) != 0)
			strangers.items[count++] = *stranger;
	if (!fleet->listed)
		add_strangers(fleet, strangers.items, count);
	array_free(&strangers);
	return count;
}
