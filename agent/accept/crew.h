/* Programs that run side by side, one for each host, and are talked to a line at a time. */
#ifndef ROCEGUARD_AGENT_ACCEPT_CREW_H
#define ROCEGUARD_AGENT_ACCEPT_CREW_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct crew;

/* How a program ended. */
struct ending {
	int status;             /* as a shell gives it */
	const char *last_words; /* its last line on stderr; or empty */
};

struct crew_listener {
	/* Returns whether that is all that the member was awaited for. */
	bool (*on_line)(void *context, size_t member, const char *line);
	/* Not for one that was dismissed. */
	void (*on_end)(void *context, size_t member, const struct ending *ending);
	void *context;
};

/* While there is a crew, SIGINT, SIGTERM and SIGHUP only interrupt it. */
struct crew *crew_new(size_t members, const struct crew_listener *listener);
/* Ends its programs' input, and then the programs. */
void crew_free(struct crew *crew);
/* It is then awaited. argv[0] is found by the PATH. */
void crew_start(struct crew *crew, size_t member, const char *const argv[]);
/* It is then awaited again. */
void crew_tell(struct crew *crew, size_t member, const char *line);
void crew_dismiss(struct crew *crew, size_t member);
/* Until none is awaited, the deadline comes or a signal does. */
void crew_wait(struct crew *crew, int64_t deadline_ns);
bool crew_awaits(const struct crew *crew, size_t member);
const char *crew_last_words(const struct crew *crew, size_t member);
/* Any crew of this process was. */
bool crew_was_interrupted(void);

#endif
