#include "agent/host/route_memory.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "agent/host/runtime.h"
#include "common/clock.h"
#include "common/text.h"

/* Its text is the time when the route was first missed, or 0, and then the route's prefix. */
struct note_file {
	char name[32 + ADDRESS_TEXT_SIZE];
	char text[32 + ADDRESS_TEXT_SIZE];
	int64_t missed_ns;
	const char *prefix;
};

/* A port that is given another address starts afresh. Returns false if there is no note. */
static bool read_note(uint32_t ifindex, const struct address *source, struct note_file *note)
{
	char netdev[IF_NAMESIZE] = "";
	char address[ADDRESS_TEXT_SIZE];
	char *rest;

	/* By name, which outlives a reload of the driver. */
	if_indextoname(ifindex, netdev);
	address_format(source, false, address, sizeof(address));
	TEXT_FORMAT(note->name, "route-%s-%s-%u", netdev, address, source->prefix_length);
	runtime_read(note->name, note->text, sizeof(note->text));
	note->missed_ns = strtoll(note->text, &rest, 10);
	note->prefix = rest + strspn(rest, " ");
	return rest != note->text && note->missed_ns >= 0;
}

static void write_note(const struct note_file *note, int64_t missed_ns, const char *prefix)
{
	int lock = runtime_lock("routes", 0);
	char text[sizeof(note->text)];

	if (lock < 0)
		return;
	TEXT_FORMAT(text, "%" PRId64 " %s", missed_ns, prefix);
	runtime_write(note->name, text);
	close(lock);
}

void route_memory_update(struct rail_route *route)
{
	char prefix[ADDRESS_TEXT_SIZE] = "";
	struct note_file note;
	bool noted = read_note(route->ifindex, &route->source, &note);

	if (route->has_gateway) {
		if (route->routed.kind != EGRESS_UNASKED)
			address_format(&route->prefix, true, prefix, sizeof(prefix));
		if (!noted || note.missed_ns || !text_equal(prefix, note.prefix))
			write_note(&note, 0, prefix);
	} else if (noted) {
		route->lost.any = true;
		TEXT_COPY(route->lost.prefix, note.prefix);
		if (note.missed_ns)
			route->lost.for_ns = clock_now_ns() - note.missed_ns;
		else
			write_note(&note, clock_now_ns(), note.prefix);
	}
}

unsigned route_memory_clear(const struct port *port)
{
	unsigned lost = 0;

	for (const struct gid *gid = port->gids; gid < port->gids + port->gid_count; gid++) {
		struct note_file note;
		char path[PATH_MAX];

		if (!read_note(gid->ifindex, &gid->address, &note))
			continue;
		runtime_path(note.name, path, sizeof(path));
		lost += unlink(path) == 0 && note.missed_ns;
	}
	return lost;
}
