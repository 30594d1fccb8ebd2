#include "agent/load/load_test.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "agent/load/port_threads.h"
#include "agent/load/rendezvous.h"
#include "agent/monitor/report_pipe.h"
#include "common/base/random.h"
#include "common/base/text.h"
#include "diagnosis/load/judge.h"
#include "diagnosis/path/timing.h"

#define LEAST_DEFAULT_TIMEOUT_SECONDS 120
/* Shares of --timeout. A dead host's neighbours end their probes before the others start. */
#define IDLE_SHARE 0.4
#define WAITING_SHARE 0.5
/* For counters that lag a second, and for the report. */
#define CLOSING_NS (1500 * NS_PER_MS)
/* A host with nothing to send stays this long, for partners that have yet to read why. */
#define LINGER_NS (500 * NS_PER_MS)
/* After the last round, for probes that took a slower path than the data. */
#define STRAGGLERS_NS (300 * NS_PER_MS)

struct load_test {
	const struct options *options;
	const struct policy *policy;
	host_list hosts;
	size_t self;
	struct report report;
	struct host_offer offer;
	loaded_port_list ports; /* in the order of the offer's */
	bool progress;

	struct event_base *loop;
	struct background *background;
	struct load_endpoint_round round; /* or, while connecting, only a deadline */
};

double load_test_default_timeout(const struct policy *policy)
{
	int64_t rounds_ns = load_round_over_by_ns(MAX_LOAD_ROUNDS - 1, policy->load.seconds);

	return fmax(LEAST_DEFAULT_TIMEOUT_SECONDS, ceil((double)(rounds_ns + CLOSING_NS) /
							(double)NS_PER_S / (1 - WAITING_SHARE)));
}

static int64_t after_share(const struct options *options, int64_t deadline_ns, double share)
{
	return deadline_ns - seconds_to_ns(options->timeout_seconds * (1 - share));
}

int64_t load_test_idle_deadline_ns(const struct options *options, int64_t deadline_ns)
{
	return after_share(options, deadline_ns, IDLE_SHARE);
}

struct load_test *load_test_new(const struct options *options, const struct policy *policy,
				const struct peer_list *peer_list, const struct report *idle)
{
	struct load_test *test = must_alloc(1, sizeof(*test));

	test->options = options;
	test->policy = policy;
	test->self = peer_list->self;
	test->progress = isatty(STDERR_FILENO);
	host_list_copy(&test->hosts, &peer_list->hosts);
	report_copy(&test->report, idle);
	TEXT_COPY(test->offer.host, idle->head.host);
	TEXT_FORMAT(test->offer.incarnation, "%016" PRIx64, random_bits());
	return test;
}

static void connect_port(struct loaded_port *port, void *context)
{
	const struct load_test *test = context;

	if (load_endpoint_is_linked(port->endpoint))
		load_endpoint_connect(port->endpoint, test->round.deadline_ns);
}

static void run_round(struct loaded_port *port, void *context)
{
	const struct load_test *test = context;

	if (load_endpoint_is_linked(port->endpoint))
		load_endpoint_run(port->endpoint, &test->round);
}

static void linger(struct loaded_port *port, void *context)
{
	(void)context;
	load_endpoint_linger(port->endpoint, clock_now_ns() + STRAGGLERS_NS);
}

/* This thread answers HTTP meanwhile. Returns whether any port still has a link. */
static bool on_all_ports(struct load_test *test, port_work_fn *work)
{
	port_threads_run(&(struct port_threads){ test->loop, test->background, &test->ports }, work,
			 test);
	array_each(port, &test->ports)
		if (port->endpoint && load_endpoint_is_linked(port->endpoint))
			return true;
	return false;
}

static void plan_flow(const struct load_test *test, struct loaded_port *port, struct load_flow flow,
		      size_t host)
{
	flow.bits_per_second = flow.peer_best = NAN;
	host_format(&test->hosts.items[host], flow.peer);
	loaded_port_add_flow(port, &flow, host);
}

static void plan_flows(const struct load_test *test, struct loaded_port *port)
{
	for (unsigned round = 0; round < load_round_count(test->hosts.count); round++) {
		struct load_round part = load_round_of(test->hosts.count, test->self, round);
		struct load_flow flow = { part.pattern, round, .direction = DIRECTION_TX };

		if (part.target != NO_HOST)
			plan_flow(test, port, flow, part.target);
		flow.direction = DIRECTION_RX;
		for (size_t i = 0; i < part.source_count; i++)
			plan_flow(test, port, flow, part.sources[i]);
	}
}

static void add_link(const struct load_test *test, size_t index, size_t host,
		     const struct rendezvous *rendezvous)
{
	struct loaded_port *port = &test->ports.items[index];
	struct load_partner partner = { .host = host,
					.service = rendezvous_port_of(&test->hosts.items[host]),
					.calls_us = host < test->self };
	const char *problem;
	const struct host_offer *peer = rendezvous_partner(rendezvous, host, &problem);

	if (peer)
		problem = load_partner_find(&test->offer, &test->offer.ports.items[index], peer,
					    &partner);
	if (!problem)
		load_endpoint_add(port->endpoint, &partner);
	for (uint32_t i = 0; i < port->result.flow_count; i++) {
		if (port->flow_hosts[i] != host)
			continue;
		TEXT_COPY(port->result.flows[i].problem, problem ? problem : "");
		TEXT_COPY(port->result.flows[i].peer_port, partner.port.name);
	}
}

static void begin(const struct load_test *test, size_t index, const struct rendezvous *rendezvous)
{
	size_t partners[MAX_LOAD_PARTNERS];
	size_t count = load_partners(test->hosts.count, test->self, partners);

	if (!loaded_port_begin(&test->ports.items[index]))
		return;
	plan_flows(test, &test->ports.items[index]);
	for (size_t i = 0; i < count; i++)
		add_link(test, index, partners[i], rendezvous);
}

static void end(struct loaded_port *port)
{
	if (!port->endpoint)
		return;
	loaded_port_count(port);
	for (uint32_t i = 0; i < port->result.flow_count; i++)
		load_endpoint_result(port->endpoint, port->flow_hosts[i], &port->result.flows[i]);
}

static void run_rounds(struct load_test *test, int64_t start_ns, int64_t end_ns)
{
	unsigned count = load_round_count(test->hosts.count);
	double seconds = test->policy->load.seconds;
	bool linked;

	test->round.deadline_ns = earliest_of(start_ns + LOAD_CONNECT_NS, end_ns);
	linked = on_all_ports(test, connect_port);
	for (unsigned number = 0; linked && number < count; number++) {
		int64_t over_ns = start_ns + load_round_over_by_ns(number, seconds);
		struct load_round part = load_round_of(test->hosts.count, test->self, number);

		test->round = (struct load_endpoint_round){
			.number = number,
			.pattern = part.pattern,
			.targets = { part.target },
			.target_count = part.target != NO_HOST,
			.source_count = part.source_count,
			.witnessed = part.pattern != LOAD_PAIRS,
			.duration_ns = seconds_to_ns(seconds),
			.deadline_ns = earliest_of(over_ns, end_ns),
		};
		memcpy(test->round.sources, part.sources, sizeof(part.sources));
		if (clock_now_ns() + test->round.duration_ns >= end_ns)
			return;
		if (test->progress)
			fprintf(stderr, "\r\033[Kload: round %u of %u, %s\r", number + 1, count,
				load_pattern_name(part.pattern));
		linked = on_all_ports(test, run_round);
	}
}

static void answer_until(const struct load_test *test, int64_t until_ns)
{
	int ms = clock_ms_until(until_ns);

	event_base_loopexit(test->loop, &(struct timeval){ ms / 1000, ms % 1000 * 1000L });
	event_base_dispatch(test->loop);
}

static void measure(struct load_test *test, const struct rendezvous *rendezvous, int64_t start_ns,
		    int64_t deadline_ns)
{
	int64_t lag_ns = 0;
	int64_t counted_ns;

	for (size_t i = 0; i < test->ports.count; i++) {
		begin(test, i, rendezvous);
		lag_ns = latest_of(lag_ns, loaded_port_lag_ns(&test->ports.items[i]));
	}
	run_rounds(test, start_ns, deadline_ns - CLOSING_NS);
	counted_ns = clock_now_ns() + lag_ns;
	on_all_ports(test, linger);
	answer_until(test, latest_of(start_ns + LINGER_NS, counted_ns));
	array_each(port, &test->ports) {
		end(port);
		*array_push(&test->report.loads) = port->result;
	}
	load_judge(&test->policy->load, &test->report);
}

static void meet_and_measure(struct load_test *test, int64_t deadline_ns)
{
	const struct options *options = test->options;
	struct rendezvous_config config = {
		.policy = test->policy,
		.listen = options->listen ? options->listen : DEFAULT_LISTEN,
		.hosts = &test->hosts,
		.self = test->self,
		.offer = &test->offer,
		.latest_start_ns = after_share(options, deadline_ns, WAITING_SHARE),
		.progress = test->progress,
	};
	struct error err;
	struct rendezvous *rendezvous = rendezvous_new(test->loop, &config, &err);
	int64_t start_ns;

	if (!rendezvous) {
		load_judge_absent(err.text,
				  "wait for the other load test on this host, or free the TCP port",
				  &test->report);
		return;
	}
	loaded_ports_choose(&test->report, false, &test->ports);
	array_each(port, &test->ports)
		loaded_port_open(port, rendezvous_port_of(&test->hosts.items[test->self]),
				 &test->offer);
	start_ns = rendezvous_hold(rendezvous);
	if (start_ns)
		measure(test, rendezvous, start_ns, deadline_ns);
	else
		load_judge_absent("the other hosts began before this one was ready",
				  "start check --load on all hosts at once, or raise --timeout",
				  &test->report);
	rendezvous_free(rendezvous);
}

static void run(struct load_test *test, int64_t deadline_ns)
{
	struct report *report = &test->report;
	struct error err;

	if (test->hosts.count < 2 || test->self == test->hosts.count) {
		load_judge_absent("the list must name this host and at least one other",
				  "give all hosts the same list, with each by its host name or one "
				  "of its addresses",
				  report);
		return;
	}
	test->loop = must(event_base_new());
	test->background = background_new(test->loop, &err);
	if (test->background) {
		meet_and_measure(test, deadline_ns);
		background_free(test->background);
	} else {
		load_judge_absent(err.text, "raise ulimit -n", report);
	}
	event_base_free(test->loop);
}

void load_test_finish(struct load_test *test, int64_t deadline_ns, int pipe_fd)
{
	finding_list *findings = &test->report.findings;
	size_t graded = findings->count;

	run(test, deadline_ns);
	policy_grade(test->policy, &(finding_list){ .items = findings->items + graded,
						    .count = findings->count - graded });
	if (test->progress)
		fputs("\r\033[K", stderr);
	report_pipe_send(pipe_fd, &test->report);
	loaded_ports_free(&test->ports);
	array_free(&test->offer.ports);
	report_free(&test->report);
	host_list_free(&test->hosts);
	free(test);
}
