/*
 * Process 1 of a guest: runs jobs for the harness, which is at the other end of a virtio-serial
 * port. Each message is a header and its data; channel.py is the other side.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_JOBS 128
#define STREAMS 3
#define CHUNK 32768

enum kind {
	RUN,
	READ,
	WRITE,
	INPUT,
	SIGNAL,
	KILL_ALL,
	STARTED,
	OUTPUT,
	EXITED
};

struct header {
	uint32_t job, kind;
	int32_t value;
	uint32_t length;
};

static struct job {
	uint32_t id;
	pid_t pid; /* 0 once it has exited; what it left behind may still write */
	int pipes[STREAMS];
	char *input;
	size_t input_length;
	bool input_ended;
} jobs[MAX_JOBS];
static int job_count;
static int channel;

static bool write_all(int fd, const char *data, size_t length)
{
	while (length) {
		ssize_t count = write(fd, data, length);

		if (count < 0)
			return false;
		data += count;
		length -= (size_t)count;
	}
	return true;
}

static void receive(void *buffer, size_t length)
{
	for (size_t done = 0; done < length;) {
		ssize_t count = read(channel, (char *)buffer + done, length - done);

		if (count <= 0)
			errx(EXIT_FAILURE, "the harness is gone");
		done += (size_t)count;
	}
}

static void reply(uint32_t job, enum kind kind, int value, const char *data, size_t length)
{
	static char message[sizeof(struct header) + CHUNK];
	struct header header = { job, kind, value, (uint32_t)length };

	memcpy(message, &header, sizeof(header));
	memcpy(message + sizeof(header), data, length);
	if (!write_all(channel, message, sizeof(header) + length))
		err(EXIT_FAILURE, "cannot reach the harness");
}

/* The file jobs exit with an errno. They save the two execs that cat would cost. */
static int read_file(const char *path)
{
	static char data[CHUNK];
	int fd = open(path, O_RDONLY);
	ssize_t count;

	if (fd < 0)
		return errno;
	while ((count = read(fd, data, sizeof(data))) > 0)
		write_all(STDOUT_FILENO, data, (size_t)count);
	return count < 0 ? errno : 0;
}

/* The data is the path, a NUL and the contents. */
static int write_file(const char *data, size_t length, mode_t mode)
{
	size_t skip = strlen(data) + 1;
	int fd = open(data, O_WRONLY | O_CREAT | O_TRUNC, mode);

	return fd >= 0 && write_all(fd, data + skip, length - skip) ? 0 : errno;
}

static int run_job(const struct header *request, const char *data)
{
	uid_t user = (uid_t)request->value;
	sigset_t none;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	setsid();
	if (request->kind == READ)
		return read_file(data);
	if (request->kind == WRITE)
		return write_file(data, request->length, (mode_t)request->value);
	if (user && (setgroups(0, NULL) || setgid(user) || setuid(user)))
		err(126, "cannot become user %u", user);
	execl("/bin/sh", "sh", "-c", data, NULL);
	err(127, "cannot run /bin/sh");
}

static void start(const struct header *request, const char *data)
{
	struct job *job = &jobs[job_count];
	int theirs[STREAMS];

	if (job_count++ == MAX_JOBS)
		errx(EXIT_FAILURE, "more than %d jobs at once", MAX_JOBS);
	*job = (struct job){ .id = request->job };
	for (int stream = 0; stream < STREAMS; stream++) {
		int ends[2];

		if (pipe2(ends, O_CLOEXEC))
			err(EXIT_FAILURE, "cannot make a pipe");
		theirs[stream] = ends[stream != STDIN_FILENO];
		job->pipes[stream] = ends[stream == STDIN_FILENO];
		fcntl(job->pipes[stream], F_SETFL, O_NONBLOCK);
	}
	job->pid = fork();
	if (job->pid < 0)
		err(EXIT_FAILURE, "cannot fork");
	if (!job->pid) {
		for (int stream = 0; stream < STREAMS; stream++)
			dup2(theirs[stream], stream);
		closefrom(STREAMS);
		_exit(run_job(request, data));
	}
	for (int stream = 0; stream < STREAMS; stream++)
		close(theirs[stream]);
	reply(job->id, STARTED, job->pid, "", 0);
}

static void close_stream(struct job *job, int stream)
{
	close(job->pipes[stream]);
	job->pipes[stream] = -1;
}

static void feed(struct job *job)
{
	ssize_t count = write(job->pipes[STDIN_FILENO], job->input, job->input_length);

	if (count < 0 && errno == EAGAIN)
		return;
	if (count > 0) {
		job->input_length -= (size_t)count;
		memmove(job->input, job->input + count, job->input_length);
	}
	if (count < 0 || (job->input_ended && !job->input_length))
		close_stream(job, STDIN_FILENO);
}

/* Empty data ends the input. */
static void add_input(struct job *job, const char *data, size_t length)
{
	job->input = realloc(job->input, job->input_length + length + 1);
	if (!job->input)
		err(EXIT_FAILURE, "cannot hold a job's input");
	memcpy(job->input + job->input_length, data, length);
	job->input_length += length;
	job->input_ended = !length;
	feed(job);
}

static bool relay(struct job *job, int stream)
{
	static char data[CHUNK];
	ssize_t count = read(job->pipes[stream], data, sizeof(data));

	if (count > 0)
		reply(job->id, OUTPUT, stream, data, (size_t)count);
	else if (!count)
		close_stream(job, stream);
	return count > 0;
}

static void handle_request(void)
{
	struct header request;
	char *data;

	receive(&request, sizeof(request));
	data = calloc(1, (size_t)request.length + 1);
	if (!data)
		err(EXIT_FAILURE, "cannot hold a request");
	receive(data, request.length);
	if (request.kind <= WRITE)
		start(&request, data);
	else if (request.kind == KILL_ALL)
		kill(-1, SIGKILL);
	for (struct job *job = jobs; job < jobs + job_count; job++) {
		if (job->id != request.job || !job->pid)
			continue;
		if (request.kind == INPUT)
			add_input(job, data, request.length);
		else if (request.kind == SIGNAL && request.value > 0)
			kill(job->pid, request.value);
		/* A negative signal is for the group, which a job that has just begun lacks. */
		else if (request.kind == SIGNAL && kill(-job->pid, -request.value))
			kill(job->pid, -request.value);
	}
	free(data);
}

static void finish(struct job *job, int status)
{
	/* A pipe holds two chunks. */
	for (int stream = STDOUT_FILENO; stream < STREAMS; stream++)
		if (relay(job, stream))
			relay(job, stream);
	close_stream(job, STDIN_FILENO);
	free(job->input);
	job->pid = 0;
	reply(job->id, EXITED, WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status), "", 0);
}

static void reap(int signals)
{
	struct signalfd_siginfo unused;
	int status;
	pid_t pid;

	if (read(signals, &unused, sizeof(unused)) < 0)
		return;
	while ((pid = waitpid(-1, &status, WNOHANG)) > 0)
		for (struct job *job = jobs; job < jobs + job_count; job++)
			if (job->pid == pid)
				finish(job, status);
}

static void forget_finished(void)
{
	for (int i = job_count - 1; i >= 0; i--)
		if (!jobs[i].pid && jobs[i].pipes[STDOUT_FILENO] < 0 &&
		    jobs[i].pipes[STDERR_FILENO] < 0)
			jobs[i] = jobs[--job_count];
}

static void serve(int signals)
{
	static struct pollfd watched[2 + MAX_JOBS * STREAMS];
	struct pollfd *streams = watched + 2;
	int count = job_count * STREAMS;

	watched[0] = (struct pollfd){ .fd = channel, .events = POLLIN };
	watched[1] = (struct pollfd){ .fd = signals, .events = POLLIN };
	for (int i = 0; i < count; i++) {
		const struct job *job = &jobs[i / STREAMS];
		bool is_input = i % STREAMS == STDIN_FILENO;

		streams[i].fd = is_input && !job->input_length ? -1 : job->pipes[i % STREAMS];
		streams[i].events = is_input ? POLLOUT : POLLIN;
	}
	if (poll(watched, (nfds_t)count + 2, -1) < 0)
		return;
	for (int i = 0; i < count; i++) {
		if (streams[i].revents && i % STREAMS == STDIN_FILENO)
			feed(&jobs[i / STREAMS]);
		else if (streams[i].revents)
			relay(&jobs[i / STREAMS], i % STREAMS);
	}
	if (watched[1].revents)
		reap(signals);
	forget_finished();
	if (watched[0].revents)
		handle_request();
}

int main(int argc, char **argv)
{
	sigset_t blocked;
	int signals;

	if (argc != 2)
		errx(2, "usage: agent PORT");
	channel = open(argv[1], O_RDWR | O_CLOEXEC);
	if (channel < 0)
		err(EXIT_FAILURE, "cannot open %s", argv[1]);
	sigemptyset(&blocked);
	sigaddset(&blocked, SIGCHLD);
	sigaddset(&blocked, SIGPIPE);
	sigprocmask(SIG_BLOCK, &blocked, NULL);
	signals = signalfd(-1, &blocked, SFD_CLOEXEC);
	reply(0, STARTED, 1, "", 0);
	for (;;)
		serve(signals);
}
