#include "agent/mesh/roster.h"

#include <errno.h>
#include <ifaddrs.h>
#include <netinet/in.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "agent/host/file.h"
#include "common/address.h"
#include "common/clock.h"
#include "common/log.h"
#include "common/text.h"
#include "probes/schedule.h"

#define FETCH_TIMEOUT_NS (10 * NS_PER_S)
#define RETRY_NS NS_PER_S

/* One reading of the LIST. It has copies of all it needs, since it runs on a thread. */
struct roster_reading {
	struct roster *roster; /* NULL once the result is not wanted */
	char *source;
	char *text; /* NULL until a file is read */
	size_t length;
	int (*read)(const char *path, size_t limit, char **text, size_t *length);
	char own_name[72];
	uint16_t own_port;
	uint64_t digest; /* of the text in force, then of this one */

	bool fresh;
	bool spent;
	host_list hosts;
	size_t self;
	int error;
	struct error problem;
};

/* FNV-1a. */
static uint64_t digest_of(const char *text, size_t length)
{
	uint64_t digest = UINT64_C(0xcbf29ce484222325);

	for (size_t i = 0; i < length; i++)
		digest = (digest ^ (uint8_t)text[i]) * UINT64_C(0x100000001b3);
	return digest;
}

/* Either name may lack its domain. */
static bool same_name(const char *a, const char *b)
{
	size_t label = strcspn(a, ".");

	if (a[label] && strchr(b, '.'))
		return strcasecmp(a, b) == 0;
	return label == strcspn(b, ".") && strncasecmp(a, b, label) == 0;
}

static bool is_own_address(const struct address *address, const struct ifaddrs *own)
{
	for (; own; own = own->ifa_next) {
		int family = own->ifa_addr ? own->ifa_addr->sa_family : AF_UNSPEC;
		const void *bytes = NULL;
		struct address each;

		if (family == AF_INET)
			bytes = &((const struct sockaddr_in *)own->ifa_addr)->sin_addr;
		else if (family == AF_INET6)
			bytes = &((const struct sockaddr_in6 *)own->ifa_addr)->sin6_addr;
		else
			continue;
		each = address_make(family, bytes, 0);
		if (address_equal(&each, address))
			return true;
	}
	return false;
}

static size_t find_self(const struct roster_reading *reading)
{
	struct ifaddrs *own = NULL;
	size_t index;

	if (getifaddrs(&own) < 0)
		own = NULL;
	for (index = 0; index < reading->hosts.count; index++) {
		const struct listed_host *host = &reading->hosts.items[index];
		struct address address;

		if (host->port == reading->own_port &&
		    (address_parse(host->name, &address) == 0
			     ? is_own_address(&address, own)
			     : same_name(host->name, reading->own_name)))
			break;
	}
	if (own)
		freeifaddrs(own);
	return index;
}

static int read_file(struct roster_reading *reading, const char *path)
{
	int rc = reading->read(path, MAX_HOST_LIST_BYTES, &reading->text, &reading->length);
	struct stat status;

	if (rc == -EFBIG)
		return error_set(&reading->problem, rc, "the list is larger than 4 MiB");
	if (rc < 0)
		return error_set(&reading->problem, rc, "%s", file_strerror(rc));
	reading->spent = stat(path, &status) == 0 && !S_ISREG(status.st_mode);
	return 0;
}

static void read_list(void *context)
{
	struct roster_reading *reading = context;
	uint64_t before = reading->digest;

	if (!reading->text)
		reading->error = read_file(reading, reading->source + 1);
	if (reading->error)
		return;
	reading->digest = digest_of(reading->text, reading->length);
	if (reading->digest == before)
		return;
	reading->error =
		host_list_parse(reading->text, reading->length, &reading->hosts, &reading->problem);
	reading->fresh = !reading->error;
	reading->self = find_self(reading);
}

static void place_alias(struct roster *roster)
{
	char name[PEER_NAME_SIZE];

	for (size_t i = 0;
	     roster->alias[0] && roster->self == roster->hosts.count && i < roster->self; i++) {
		host_format(&roster->hosts.items[i], name);
		if (text_equal(name, roster->alias))
			roster->self = i;
	}
}

static void note_failure(struct roster *roster, const char *problem)
{
	const char *source = roster->source;

	/* A URL may hold a password. */
	if (host_list_is_url(source))
		error_set(&roster->problem, 0, "the peers' URL: %s", problem);
	else
		error_set(&roster->problem, 0, "%s: %s", source[0] == '@' ? source + 1 : "peers",
			  problem);
	if (roster->failures++ == 0 && roster->read_ns)
		log_warning("%s%s", roster->problem.text,
			    roster->loaded ? "; the last good list stays in force" : "");
}

static void take_result(struct roster *roster, struct roster_reading *reading)
{
	host_list old = roster->hosts;

	roster->reading = NULL;
	if (reading->error) {
		note_failure(roster, reading->problem.text);
		return;
	}
	roster->failures = 0;
	roster->loaded = true;
	roster->spent = reading->spent;
	if (!reading->fresh)
		return;
	roster->hosts = reading->hosts;
	roster->self = reading->self;
	roster->digest = reading->digest;
	reading->hosts = old;
	place_alias(roster);
}

static void on_read(void *context)
{
	struct roster_reading *reading = context;

	if (reading->roster)
		take_result(reading->roster, reading);
	host_list_free(&reading->hosts);
	free(reading->source);
	free(reading->text);
	free(reading);
}

/* `text` is NULL for a file. */
static struct roster_reading *new_reading(struct roster *roster, const char *text, size_t length)
{
	struct roster_reading *reading = must_alloc(1, sizeof(*reading));

	reading->roster = roster;
	reading->source = must(strdup(roster->source));
	/* On its own thread it may hang: the next reading then waits, and threads do not gather. */
	reading->read = file_read_whole;
	reading->own_port = roster->own_port;
	reading->digest = roster->digest;
	TEXT_COPY(reading->own_name, roster->own_name);
	if (text)
		reading->text = memcpy(must_alloc(length + 1, 1), text, length);
	reading->length = length;
	roster->reading = reading;
	return reading;
}

static struct roster_reading *new_local_reading(struct roster *roster)
{
	const char *source = roster->source;

	return new_reading(roster, source[0] == '@' ? NULL : source, strlen(source));
}

static void on_fetched(void *context, const struct http_result *result)
{
	struct roster *roster = context;

	roster->fetch = NULL;
	if (result->problem)
		note_failure(roster, result->problem);
	else
		jobs_start(roster->jobs, read_list, on_read,
			   new_reading(roster, result->body, result->length));
}

void roster_refresh(struct roster *roster, int64_t period_ns, int64_t now_ns)
{
	const char *source = roster->source;
	bool changes = (source[0] == '@' && !roster->spent) || host_list_is_url(source);

	if (roster->fetch || roster->reading || (roster->read_ns && !changes) ||
	    now_ns - roster->read_ns < (roster->loaded && roster->read_ns ? period_ns : RETRY_NS))
		return;
	roster->read_ns = now_ns;
	if (host_list_is_url(source))
		roster->fetch =
			http_fetch_without_token(roster->client, source, MAX_HOST_LIST_BYTES,
						 FETCH_TIMEOUT_NS, on_fetched, roster);
	else
		jobs_start(roster->jobs, read_list, on_read, new_local_reading(roster));
}

static void abandon(struct roster *roster)
{
	http_fetch_cancel(roster->fetch);
	if (roster->reading)
		roster->reading->roster = NULL;
	roster->fetch = NULL;
	roster->reading = NULL;
	free(roster->source);
}

void roster_switch(struct roster *roster, const char *source)
{
	if (roster->source && text_equal(roster->source, source))
		return;
	abandon(roster);
	roster->source = must(strdup(source));
	roster->read_ns = 0;
	roster->spent = false;
	roster->failures = 0;
}

int roster_open(struct roster *roster, const char *source, struct error *err)
{
	struct roster_reading *reading;

	roster_switch(roster, source);
	if (host_list_is_url(source))
		return 0;
	reading = new_local_reading(roster);
	reading->read = file_read_named;
	read_list(reading);
	on_read(reading);
	roster->read_ns = clock_now_ns();
	return roster->failures ? error_set(err, -EINVAL, "%s", roster->problem.text) : 0;
}

void roster_close(struct roster *roster)
{
	abandon(roster);
	host_list_free(&roster->hosts);
}

void roster_learn_alias(struct roster *roster, const char *name)
{
	TEXT_COPY(roster->alias, name);
	place_alias(roster);
}

size_t roster_others(const struct roster *roster)
{
	return roster->hosts.count - (roster->self < roster->hosts.count);
}

size_t roster_choose(const struct roster *roster, uint64_t round, unsigned fanout,
		     const struct listed_host *chosen[MAX_FANOUT])
{
	bool listed = roster->self < roster->hosts.count;
	size_t ring = roster_others(roster) + 1;
	/* Hosts that are not listed spread themselves around the ring. */
	size_t self = listed ? roster->self
			     : digest_of(roster->own_name, strlen(roster->own_name)) % ring;
	size_t positions[MAX_FANOUT];
	size_t count = schedule_peers(ring, self, round, fanout, positions);

	for (size_t i = 0; i < count; i++)
		chosen[i] = &roster->hosts.items[positions[i] - (!listed && positions[i] > self)];
	return count;
}
