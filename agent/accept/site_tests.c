/* Runs the site's own perftest or nccl-tests command on the pairs of our load. */
#include "agent/accept/stages.h"
#include "probes/load/site_output.h"

#define MOST_SECONDS "300"
#define PATIENCE_NS (360 * NS_PER_S)
/* Without a terminal, nothing else would end it when its launcher goes: its input's end does. */
#define WATCH_INPUT                                                                                \
	"exec 3<&0; (while read -r _; do :; done; kill 0) <&3 >/dev/null 2>&1 & trap \"kill $!\" " \
	"EXIT; exec 3<&-; "
/* A client may be started before its server, which it does not wait for. */
#define DEFINE_RUN                                                                            \
	"run() { flow=$1 tries=$2 RAIL=$3 DEVICE=$4; export RAIL DEVICE; shift 4; "           \
	"until out=$(timeout --foreground " MOST_SECONDS                                      \
	" sh -c \"$test \\\"\\$@\\\"\" sh \"$@\" 2>&1) || "                                   \
	"[ $((tries -= 1)) = 0 ] || ! echo \"$out\" | grep -q \"t connect to\"; do sleep 1; " \
	"done; "                                                                              \
	"echo \"$out\" | sed \"s/^/$flow /\"; }; "

enum {
	PERFTEST_PORT = 18515,
	CLIENT_TRIES = 60,
	ECT = 2,
};

struct site_round {
	struct acceptance *test;
	struct campaign *campaign;
	struct crew *crew;
	struct site_output *outputs; /* by flow of the round */
	size_t flows;
};

static const struct station *end_of(const struct site_round *round, size_t flow, enum direction end)
{
	const struct trials *trials = &round->campaign->trials;

	return transfer_end(trials, &trials->transfers.items[round->campaign->first + flow], end);
}

/* Each line starts with its flow's number; a server's, with one past all. */
static bool on_perftest_line(void *context, size_t member, const char *line)
{
	const struct site_round *round = context;
	char *text;
	size_t flow = strtoul(line, &text, 10);

	if (text > line && flow < round->flows &&
	    end_of(round, flow, DIRECTION_TX)->ref.host == member)
		site_output_read(&round->outputs[flow], text);
	return false;
}

static void on_perftest_end(void *context, size_t member, const struct ending *ending)
{
	const struct site_round *round = context;

	for (size_t flow = 0; flow < round->flows; flow++) {
		if (end_of(round, flow, DIRECTION_TX)->ref.host != member)
			continue;
		if (!round->outputs[flow].last_line[0])
			TEXT_COPY(round->outputs[flow].last_line, ending->last_words);
	}
}

/* Our options follow the site's own, and the client's end with its server. */
static void print_perftest(FILE *out, const struct site_round *round, size_t flow,
			   enum direction end)
{
	const struct station *station = end_of(round, flow, end);
	const struct fleet_port *port =
		&station_host(round->test, station)->view.ports.items[station->ref.port];
	const struct port_offer *offer = station_offer(round->test, station);
	bool client = end == DIRECTION_TX;

	fprintf(out, "run %zu %d %u ", client ? flow : round->flows, client ? CLIENT_TRIES : 1,
		port->rail);
	print_quoted(out, port->verbs.device);
	fputs(" -d ", out);
	print_quoted(out, port->verbs.device);
	fprintf(out, " -i %u -x %u -p %u", port->verbs.port, port->verbs.gid_index,
		PERFTEST_PORT + station->rail);
	if (offer && offer->dscp != OFFER_UNKNOWN)
		fprintf(out, " --tclass=%d", offer->dscp << 2 | ECT);
	else if (offer && offer->priority != OFFER_UNKNOWN)
		fprintf(out, " --sl=%d", offer->priority);
	putc(' ', out);
	if (client)
		print_quoted(
			out,
			station_host(round->test, end_of(round, flow, DIRECTION_RX))->listed.name);
	fputs(" & all=\"$all $!\"; ", out);
}

static void start_perftest(struct site_round *round, uint32_t host)
{
	const struct roster *roster = &round->test->roster;
	char *script = NULL;
	size_t length;
	FILE *out = must(open_memstream(&script, &length));
	bool any = false;

	fputs(WATCH_INPUT DEFINE_RUN "all= test=", out);
	print_quoted(out, roster->options->perftest);
	fputs("; ", out);
	for (size_t flow = 0; flow < round->flows; flow++) {
		for (enum direction end = 0; end < DIRECTION_COUNT; end++) {
			if (end_of(round, flow, end)->ref.host == host) {
				print_perftest(out, round, flow, end);
				any = true;
			}
		}
	}
	fputs("wait $all", out);
	fclose(out);
	if (any)
		launcher_start(&roster->launcher, round->crew, host,
			       roster->hosts.items[host].listed.name, script);
	free(script);
}

static bool has_client_running(const struct site_round *round)
{
	for (size_t flow = 0; flow < round->flows; flow++)
		if (!round->outputs[flow].last_line[0] &&
		    crew_awaits(round->crew, end_of(round, flow, DIRECTION_TX)->ref.host))
			return true;
	return false;
}

/* A server whose client has failed would wait on. */
static void run_perftest(struct site_round *round)
{
	size_t hosts = round->test->roster.hosts.count;
	int64_t deadline_ns = clock_now_ns() + PATIENCE_NS;

	round->crew = crew_new(hosts,
			       &(struct crew_listener){ on_perftest_line, on_perftest_end, round });
	for (uint32_t host = 0; host < hosts; host++)
		start_perftest(round, host);
	while (has_client_running(round) && !crew_was_interrupted() && clock_now_ns() < deadline_ns)
		crew_wait(round->crew, clock_now_ns() + NS_PER_S / 4);
	crew_wait(round->crew, clock_now_ns() + NS_PER_S);
}

static bool on_nccl_line(void *context, size_t flow, const char *line)
{
	site_output_read(&((struct site_round *)context)->outputs[flow], line);
	return false;
}

static void on_nccl_end(void *context, size_t flow, const struct ending *ending)
{
	struct site_output *output = &((struct site_round *)context)->outputs[flow];

	/* It prints its figures even if the data came out wrong. */
	if (ending->status) {
		output->bits_per_second = 0;
		TEXT_FORMAT(output->last_line, "exit code %d. %s", ending->status,
			    ending->last_words);
	}
}

/* On this host, since the command has its own mpirun or srun. */
static void run_nccl_tests(struct site_round *round)
{
	static const char script[] = WATCH_INPUT "sh -c \"$0\" </dev/null";

	round->crew =
		crew_new(round->flows, &(struct crew_listener){ on_nccl_line, on_nccl_end, round });
	for (size_t flow = 0; flow < round->flows; flow++) {
		char hosts[2 * PEER_NAME_SIZE];

		TEXT_FORMAT(
			hosts, "HOSTS=%s,%s",
			station_host(round->test, end_of(round, flow, DIRECTION_TX))->listed.name,
			station_host(round->test, end_of(round, flow, DIRECTION_RX))->listed.name);
		crew_start(round->crew, flow,
			   (const char *const[]){ "env", hosts, "sh", "-c", script,
						  round->test->roster.options->nccl_tests, NULL });
	}
	crew_wait(round->crew, clock_now_ns() + PATIENCE_NS);
}

static void take_figure(const struct site_round *round, size_t flow)
{
	struct transfer *transfer =
		&round->campaign->trials.transfers.items[round->campaign->first + flow];
	const struct station *sender = end_of(round, flow, DIRECTION_TX);
	const struct site_output *output = &round->outputs[flow];
	struct candidate *host = station_host(round->test, sender);
	char why[200];

	if (output->bits_per_second > 0) {
		transfer->bits_per_second = output->bits_per_second;
		return;
	}
	TEXT_FORMAT(why, "the site's %s with %s gave no figure: %s",
		    load_pattern_name(transfer->pattern),
		    station_host(round->test, end_of(round, flow, DIRECTION_RX))->view.name,
		    output->last_line[0] ? output->last_line : "it did not end in time");
	candidate_note_untested(host, host->view.ports.items[sender->ref.port].name, why);
}

static void run_site_test(struct acceptance *test, struct campaign *campaign,
			  enum load_pattern pattern)
{
	campaign_begin_site(campaign, &test->load, pattern);
	while (!crew_was_interrupted() && campaign_advance(campaign)) {
		struct site_round round = {
			test, campaign, .flows = campaign->trials.transfers.count - campaign->first
		};

		progress_tell(test, 0, "the site's %s: round %u of %u", load_pattern_name(pattern),
			      campaign->step, campaign->step + campaign_rounds_left(campaign));
		round.outputs = must_alloc(round.flows, sizeof(*round.outputs));
		(pattern == LOAD_PERFTEST ? run_perftest : run_nccl_tests)(&round);
		crew_free(round.crew);
		for (size_t flow = 0; flow < round.flows; flow++)
			take_figure(&round, flow);
		free(round.outputs);
	}
	campaign_conclude(campaign);
}

void stage_run_site_tests(struct acceptance *test)
{
	if (test->roster.options->perftest)
		run_site_test(test, &test->perftest, LOAD_PERFTEST);
	if (test->roster.options->nccl_tests)
		run_site_test(test, &test->nccl_tests, LOAD_NCCL_TESTS);
}
