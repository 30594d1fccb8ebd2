#include "agent/accept/crew.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/accept/orders.h"
#include "host/system/child.h"
#include "host/system/privilege.h"

/* For a program to end by itself once its input has, and then once it is told to. */
#define GRACE_NS (2 * NS_PER_S)

enum {
	TICK_US = 20000,
	CANNOT_RUN = 126,
	SIGNALLED = 128,
};

struct member {
	struct crew *crew;
	pid_t pid;                /* 0 once it has been reaped */
	struct bufferevent *talk; /* its stdin and stdout; NULL once that has ended */
	struct bufferevent *errors;
	bool awaited;
	bool dismissed;
	char last_words[200];
};

struct crew {
	struct crew_listener listener;
	struct event_base *loop;
	struct event *tick;
	int64_t beaten_ns;
	size_t awaited;
	ARRAY(struct member) members;
};

static const int stop_signals[] = { SIGINT, SIGTERM, SIGHUP };
static volatile sig_atomic_t interrupted;

static void on_signal(int number)
{
	(void)number;
	interrupted = true;
}

bool crew_was_interrupted(void)
{
	return interrupted;
}

static size_t index_of(const struct member *member)
{
	return (size_t)(member - member->crew->members.items);
}

static void set_awaited(struct member *member, bool awaited)
{
	member->crew->awaited += (size_t)awaited - member->awaited;
	member->awaited = awaited;
}

static void hang_up(struct bufferevent **stream)
{
	if (*stream) {
		shutdown(bufferevent_getfd(*stream), SHUT_WR);
		bufferevent_free(*stream);
	}
	*stream = NULL;
}

static void on_output(struct bufferevent *stream, void *context)
{
	struct member *member = context;
	const struct crew_listener *listener = &member->crew->listener;

	for (char *line; member->talk && (line = evbuffer_readln(bufferevent_get_input(stream),
								 NULL, EVBUFFER_EOL_CRLF));) {
		if (listener->on_line(listener->context, index_of(member), line))
			set_awaited(member, false);
		free(line);
	}
	if (member->talk &&
	    evbuffer_get_length(bufferevent_get_input(stream)) > MAX_MESSAGE_BYTES) {
		TEXT_COPY(member->last_words, "it sent a line of over 8 MiB");
		hang_up(&member->talk);
	}
}

/* srun follows a task's own complaint with one that only gives its exit code. */
static void on_errors(struct bufferevent *stream, void *context)
{
	struct evbuffer *input = bufferevent_get_input(stream);
	struct member *member = context;

	for (char *line; (line = evbuffer_readln(input, NULL, EVBUFFER_EOL_ANY)); free(line))
		if (line[0] && !(member->last_words[0] && strstr(line, ": task 0: Exited")))
			TEXT_COPY(member->last_words, line);
	if (evbuffer_get_length(input) > BUFSIZ)
		evbuffer_drain(input, SIZE_MAX);
}

static void on_closed(struct bufferevent *stream, short what, void *context)
{
	struct member *member = context;

	/* What it said before it stopped reading has yet to be read. */
	if (what & BEV_EVENT_READING)
		hang_up(stream == member->talk ? &member->talk : &member->errors);
}

static void end(struct member *member, int status)
{
	const struct crew_listener *listener = &member->crew->listener;

	member->pid = 0;
	hang_up(&member->talk);
	hang_up(&member->errors);
	set_awaited(member, false);
	if (!member->dismissed)
		listener->on_end(listener->context, index_of(member),
				 &(struct ending){ status, member->last_words });
}

static void reap(struct member *member)
{
	int status;

	if (member->talk || !member->pid || waitpid(member->pid, &status, WNOHANG) != member->pid)
		return;
	/* An ssh master may keep the stream open, so its end is not waited for. */
	if (member->errors) {
		evbuffer_unfreeze(bufferevent_get_input(member->errors), 0);
		evbuffer_read(bufferevent_get_input(member->errors),
			      bufferevent_getfd(member->errors), -1);
		on_errors(member->errors, member);
	}
	end(member, WIFEXITED(status) ? WEXITSTATUS(status) : SIGNALLED + WTERMSIG(status));
}

static void on_tick(evutil_socket_t fd, short what, void *context)
{
	struct crew *crew = context;
	bool beats = clock_now_ns() - crew->beaten_ns >= HEARTBEAT_SECONDS * NS_PER_S;

	(void)fd;
	(void)what;
	array_each(member, &crew->members) {
		reap(member);
		if (beats && member->talk)
			bufferevent_write(member->talk, "\n", 1);
	}
	if (beats)
		crew->beaten_ns = clock_now_ns();
}

struct crew *crew_new(size_t members, const struct crew_listener *listener)
{
	struct crew *crew = must_alloc(1, sizeof(*crew));

	privilege_raise_descriptors();
	crew->listener = *listener;
	crew->loop = must(event_base_new());
	crew->tick = must(event_new(crew->loop, -1, EV_PERSIST, on_tick, crew));
	event_add(crew->tick, &(struct timeval){ .tv_usec = TICK_US });
	while (crew->members.count < members)
		array_push(&crew->members)->crew = crew;
	/* Under nohup, a hang-up stays ignored. */
	for (size_t i = 0; i < COUNT_OF(stop_signals); i++)
		if (signal(stop_signals[i], on_signal) == SIG_IGN && stop_signals[i] == SIGHUP)
			signal(SIGHUP, SIG_IGN);
	return crew;
}

/* Returns the program's end of it, or -1. */
static int open_stream(struct member *member, bufferevent_data_cb on_read,
		       struct bufferevent **stream)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return -1;
	evutil_make_socket_nonblocking(ends[0]);
	*stream = must(bufferevent_socket_new(member->crew->loop, ends[0], BEV_OPT_CLOSE_ON_FREE));
	bufferevent_setcb(*stream, on_read, NULL, on_closed, member);
	bufferevent_enable(*stream, EV_READ);
	return ends[1];
}

void crew_start(struct crew *crew, size_t index, const char *const argv[])
{
	struct member *member = &crew->members.items[index];
	struct child child = { argv, .inherited_fd = STDOUT_FILENO, .users_own = true };
	int talk = open_stream(member, on_output, &member->talk);
	int errors = talk < 0 ? -1 : open_stream(member, on_errors, &member->errors);
	int rc = errors < 0 ? -errno
			    : child_start(&child, (int[]){ talk, talk, errors }, &member->pid);

	if (talk >= 0)
		close(talk);
	if (errors >= 0)
		close(errors);
	set_awaited(member, true);
	if (rc == 0)
		return;
	TEXT_FORMAT(member->last_words, "cannot run %s here: %s", argv[0], strerror(-rc));
	end(member, CANNOT_RUN);
}

void crew_tell(struct crew *crew, size_t index, const char *line)
{
	struct member *member = &crew->members.items[index];

	set_awaited(member, member->pid);
	member->last_words[0] = '\0';
	if (member->talk)
		evbuffer_add_printf(bufferevent_get_output(member->talk), "%s\n", line);
}

void crew_dismiss(struct crew *crew, size_t index)
{
	struct member *member = &crew->members.items[index];

	member->dismissed = true;
	set_awaited(member, false);
	hang_up(&member->talk);
}

void crew_wait(struct crew *crew, int64_t deadline_ns)
{
	while (crew->awaited && !interrupted && clock_now_ns() < deadline_ns)
		event_base_loop(crew->loop, EVLOOP_ONCE);
}

bool crew_awaits(const struct crew *crew, size_t member)
{
	return crew->members.items[member].awaited;
}

const char *crew_last_words(const struct crew *crew, size_t member)
{
	return crew->members.items[member].last_words;
}

/* 0 sends no signal. */
static void end_all(struct crew *crew, int signal)
{
	int64_t deadline_ns = clock_now_ns() + GRACE_NS;

	array_each(member, &crew->members)
		if (member->pid)
			kill(-member->pid, signal);
	array_each(member, &crew->members)
		while (member->pid && clock_now_ns() < deadline_ns)
			event_base_loop(crew->loop, EVLOOP_ONCE);
}

void crew_free(struct crew *crew)
{
	for (size_t member = 0; member < crew->members.count; member++)
		crew_dismiss(crew, member);
	end_all(crew, 0);
	end_all(crew, SIGTERM);
	end_all(crew, SIGKILL);
	array_each(member, &crew->members)
		hang_up(&member->errors);
	array_free(&crew->members);
	event_free(crew->tick);
	event_base_free(crew->loop);
	free(crew);
}
