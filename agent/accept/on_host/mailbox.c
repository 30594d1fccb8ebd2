#include "agent/accept/on_host/mailbox.h"

#include <errno.h>
#include <event2/buffer.h>
#include <poll.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "agent/accept/orders.h"
#include "common/base/exit_code.h"
#include "common/base/thread.h"

enum {
	LOADING_SILENCE_SECONDS = 3 * HEARTBEAT_SECONDS,
	IDLE_SILENCE_SECONDS = 120, /* the other end may be reading thousands of reports */
};

/* An order is answered before the next is given. */
static _Atomic(char *) waiting;
static sem_t posted;
static _Atomic int64_t loading_since_ns; /* or 0 */

static bool has_fallen_silent(int64_t heard_ns)
{
	int64_t since_ns = loading_since_ns;
	int64_t now_ns = clock_now_ns();

	if (since_ns)
		return now_ns - (since_ns > heard_ns ? since_ns : heard_ns) >
		       LOADING_SILENCE_SECONDS * NS_PER_S;
	return now_ns - heard_ns > IDLE_SILENCE_SECONDS * NS_PER_S;
}

static void post_lines(struct evbuffer *input)
{
	for (char *line; (line = evbuffer_readln(input, NULL, EVBUFFER_EOL_CRLF));) {
		if (!line[0]) {
			free(line);
			continue;
		}
		free(atomic_exchange(&waiting, line));
		sem_post(&posted);
	}
}

static void *read_input(void *unused)
{
	struct evbuffer *input = must(evbuffer_new());
	int64_t heard_ns = clock_now_ns();

	(void)unused;
	while (evbuffer_get_length(input) <= MAX_MESSAGE_BYTES) {
		if (poll(&(struct pollfd){ STDIN_FILENO, POLLIN, 0 }, 1, 500) <= 0) {
			if (has_fallen_silent(heard_ns))
				break;
			continue;
		}
		if (evbuffer_read(input, STDIN_FILENO, -1) <= 0)
			_exit(EXIT_READY);
		heard_ns = clock_now_ns();
		post_lines(input);
	}
	_exit(EXIT_UNKNOWN);
}

int mailbox_open(void)
{
	sem_init(&posted, 0, 0);
	return -thread_start(read_input, NULL);
}

struct json_object *mailbox_take(void)
{
	struct json_object *order;
	char *line;

	while (sem_wait(&posted) < 0 && errno == EINTR)
		;
	line = atomic_exchange(&waiting, NULL);
	order = line ? message_parse(line) : NULL;
	free(line);
	return order;
}

void mailbox_answer(struct json_object *answer)
{
	printf("\n" ANSWER_MARK "%s\n",
	       json_object_to_json_string_ext(answer, JSON_C_TO_STRING_NOSLASHESCAPE));
	fflush(stdout);
	json_object_put(answer);
}

void mailbox_set_loading(bool loading)
{
	loading_since_ns = loading ? clock_now_ns() : 0;
}
