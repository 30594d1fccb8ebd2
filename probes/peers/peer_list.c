#include "probes/peers/peer_list.h"

#include <errno.h>
#include <ifaddrs.h>
#include <netinet/in.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "common/base/address.h"
#include "common/base/clock.h"
#include "common/base/digest.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "host/system/file.h"
#include "probes/mesh/schedule.h"
#include "probes/peers/directories.h"

#define FETCH_TIMEOUT_NS (10 * NS_PER_S)
#define RETRY_NS NS_PER_S
/* Every host asks one controller. */
#define SLURM_PERIOD_NS (300 * NS_PER_S)
#define SLURM_RETRY_NS (60 * NS_PER_S)

/* One reading of the LIST. It has copies of all it needs, since it runs on a thread. */
struct peer_list_reading {
	struct peer_list *peer_list; /* NULL once the result is not wanted */
	char *source;
	char *text; /* NULL until it is read */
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
	struct address each;

	for (; own; own = own->ifa_next)
		if (address_of_socket(own->ifa_addr, &each) && address_equal(&each, address))
			return true;
	return false;
}

static size_t find_self(const struct peer_list_reading *reading)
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

static int read_file(struct peer_list_reading *reading, const char *path)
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

static int read_source(struct peer_list_reading *reading)
{
	const char *name = host_list_dns_name(reading->source);
	int rc;

	if (reading->source[0] == '@')
		return read_file(reading, reading->source + 1);
	rc = name ? directory_ask_dns(name, &reading->text, &reading->problem)
		  : directory_ask_slurm(&reading->text, &reading->problem);
	reading->length = rc < 0 ? 0 : strlen(reading->text);
	return rc;
}

static void read_list(void *context)
{
	struct peer_list_reading *reading = context;
	uint64_t before = reading->digest;

	if (!reading->text)
		reading->error = read_source(reading);
	if (reading->error)
		return;
	reading->digest = digest_more(DIGEST_START, reading->text, reading->length);
	if (reading->digest == before)
		return;
	reading->error =
		host_list_parse(reading->text, reading->length, &reading->hosts, &reading->problem);
	reading->fresh = !reading->error;
	reading->self = find_self(reading);
}

static void place_alias(struct peer_list *peer_list)
{
	char name[PEER_NAME_SIZE];

	for (size_t i = 0; peer_list->alias[0] && peer_list->self == peer_list->hosts.count &&
			   i < peer_list->self;
	     i++) {
		host_format(&peer_list->hosts.items[i], name);
		if (text_equal(name, peer_list->alias))
			peer_list->self = i;
	}
}

static void note_failure(struct peer_list *peer_list, const char *problem)
{
	const char *source = peer_list->source;

	/* A URL may hold a password. */
	if (host_list_is_url(source))
		error_set(&peer_list->problem, 0, "the peers' URL: %s", problem);
	else
		error_set(&peer_list->problem, 0, "%s: %s", source[0] == '@' ? source + 1 : "peers",
			  problem);
	if (peer_list->failures++ == 0 && peer_list->read_ns)
		log_warning("%s%s", peer_list->problem.text,
			    peer_list->loaded ? "; the last good list stays in force" : "");
}

static void take_result(struct peer_list *peer_list, struct peer_list_reading *reading)
{
	host_list old = peer_list->hosts;

	peer_list->reading = NULL;
	if (reading->error) {
		note_failure(peer_list, reading->problem.text);
		return;
	}
	peer_list->failures = 0;
	peer_list->loaded = true;
	peer_list->spent = reading->spent;
	if (!reading->fresh)
		return;
	peer_list->hosts = reading->hosts;
	peer_list->self = reading->self;
	peer_list->digest = reading->digest;
	reading->hosts = old;
	place_alias(peer_list);
}

static void on_read(void *context)
{
	struct peer_list_reading *reading = context;

	if (reading->peer_list)
		take_result(reading->peer_list, reading);
	host_list_free(&reading->hosts);
	free(reading->source);
	free(reading->text);
	free(reading);
}

/* `text` is NULL if it has yet to be read. */
static struct peer_list_reading *new_reading(struct peer_list *peer_list, const char *text,
					     size_t length)
{
	struct peer_list_reading *reading = must_alloc(1, sizeof(*reading));

	reading->peer_list = peer_list;
	reading->source = must(strdup(peer_list->source));
	/* On its own thread it may hang: the next reading then waits, and threads do not gather. */
	reading->read = file_read_whole;
	reading->own_port = peer_list->own_port;
	reading->digest = peer_list->digest;
	TEXT_COPY(reading->own_name, peer_list->own_name);
	if (text)
		reading->text = memcpy(must_alloc(length + 1, 1), text, length);
	reading->length = length;
	peer_list->reading = reading;
	return reading;
}

static struct peer_list_reading *new_local_reading(struct peer_list *peer_list)
{
	const char *source = peer_list->source;

	return new_reading(peer_list, host_list_is_literal(source) ? source : NULL, strlen(source));
}

static void on_fetched(void *context, const struct http_result *result)
{
	struct peer_list *peer_list = context;

	peer_list->fetch = NULL;
	if (result->problem)
		note_failure(peer_list, result->problem);
	else
		background_start(peer_list->background, read_list, on_read,
				 new_reading(peer_list, result->body, result->length));
}

void peer_list_refresh(struct peer_list *peer_list, int64_t period_ns, int64_t now_ns)
{
	const char *source = peer_list->source;
	bool changes = !host_list_is_literal(source) && !peer_list->spent;
	int64_t wait_ns = peer_list->loaded && peer_list->read_ns ? period_ns : RETRY_NS;

	if (peer_list->read_ns && host_list_is_slurm(source))
		wait_ns = MAX(wait_ns, peer_list->loaded ? SLURM_PERIOD_NS : SLURM_RETRY_NS);
	if (peer_list->fetch || peer_list->reading || (peer_list->read_ns && !changes) ||
	    now_ns - peer_list->read_ns < wait_ns)
		return;
	peer_list->read_ns = now_ns;
	if (host_list_is_url(source))
		peer_list->fetch =
			http_fetch_without_token(peer_list->client, source, MAX_HOST_LIST_BYTES,
						 FETCH_TIMEOUT_NS, on_fetched, peer_list);
	else
		background_start(peer_list->background, read_list, on_read,
				 new_local_reading(peer_list));
}

static void abandon(struct peer_list *peer_list)
{
	http_fetch_cancel(peer_list->fetch);
	if (peer_list->reading)
		peer_list->reading->peer_list = NULL;
	peer_list->fetch = NULL;
	peer_list->reading = NULL;
	free(peer_list->source);
}

void peer_list_switch(struct peer_list *peer_list, const char *source)
{
	if (peer_list->source && text_equal(peer_list->source, source))
		return;
	abandon(peer_list);
	peer_list->source = must(strdup(source));
	peer_list->read_ns = 0;
	peer_list->spent = false;
	peer_list->failures = 0;
}

int peer_list_open(struct peer_list *peer_list, const char *source, struct error *err)
{
	struct peer_list_reading *reading;

	peer_list_switch(peer_list, source);
	/* What the network must answer may come later. */
	if (source[0] != '@' && !host_list_is_literal(source))
		return 0;
	reading = new_local_reading(peer_list);
	reading->read = file_read_named;
	read_list(reading);
	on_read(reading);
	peer_list->read_ns = clock_now_ns();
	return peer_list->failures ? error_set(err, -EINVAL, "%s", peer_list->problem.text) : 0;
}

void peer_list_close(struct peer_list *peer_list)
{
	abandon(peer_list);
	host_list_free(&peer_list->hosts);
}

void peer_list_learn_alias(struct peer_list *peer_list, const char *name)
{
	TEXT_COPY(peer_list->alias, name);
	place_alias(peer_list);
}

size_t peer_list_others(const struct peer_list *peer_list)
{
	return peer_list->hosts.count - (peer_list->self < peer_list->hosts.count);
}

size_t peer_list_choose(const struct peer_list *peer_list, uint64_t round, unsigned fanout,
			const struct listed_host *chosen[MAX_FANOUT])
{
	bool listed = peer_list->self < peer_list->hosts.count;
	size_t ring = peer_list_others(peer_list) + 1;
	/* Hosts that are not listed spread themselves around the ring. */
	size_t self = listed ? peer_list->self
			     : digest_more(DIGEST_START, peer_list->own_name,
					   strlen(peer_list->own_name)) %
				       ring;
	size_t positions[MAX_FANOUT];
	size_t count = schedule_peers(ring, self, round, fanout, positions);

	for (size_t i = 0; i < count; i++)
		chosen[i] =
			&peer_list->hosts.items[positions[i] - (!listed && positions[i] > self)];
	return count;
}
