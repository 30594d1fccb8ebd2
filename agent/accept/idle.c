/* The stages of an acceptance test that send no load. */
#include "agent/accept/stages.h"
#include "common/base/name_list.h"
#include "common/json/put.h"

#define SLACK_NS (15 * NS_PER_S)
#define USUAL_PROBING_SECONDS 10.0

static void analyse(struct acceptance *test)
{
	struct roster *roster = &test->roster;

	episode_free(&test->idle);
	test->idle = (struct episode){ 0 };
	roster_copy(roster, &test->idle);
	episode_analyse(&test->idle, roster->policy, false);
	/* As when two names lead to one host. */
	array_each(host, &roster->hosts) {
		const struct fleet_host *seen = roster_find(&test->idle.fleet, host);

		if (seen && seen->state != HOST_REPORTED)
			roster_drop(roster, host, "%s", seen->problem);
	}
}

static void start_hosts(struct acceptance *test, double later_seconds)
{
	struct roster *roster = &test->roster;
	size_t failing = 0;

	progress_tell(test, later_seconds, "starting %zu host%s through %s", roster->hosts.count,
		      plural(roster->hosts.count), roster->launcher.srun ? "srun" : "ssh");
	roster_start(roster);
	analyse(test);
	array_each(host, &roster->hosts)
		failing += host->view.verdict == VERDICT_NOT_READY;
	progress_tell(test, 0,
		      "1/5 hosts: %zu of %zu take part, and %zu of those fail their own checks",
		      roster_count_left(roster), roster->hosts.count, failing);
}

static void tell_agreement(const struct acceptance *test, double later_seconds)
{
	const struct cause *first = NULL;

	array_each(cause, &test->idle.analysis.causes)
		if (!first && cause->finding.id == FINDING_FABRIC_OUTLIER)
			first = cause;
	progress_tell(test, later_seconds, "2/5 agreement: %s",
		      first ? first->finding.summary
			    : "no host stands out in its hardware or settings");
}

static void hear_switches(struct acceptance *test, double later_seconds)
{
	size_t heard = 0;
	size_t ports = 0;

	roster_tell_all(&test->roster, order_writer(ORDER_LISTEN).object);
	roster_await(&test->roster, LISTENING_NS + SLACK_NS, "listening for LLDP",
		     roster_take_report, NULL);
	array_each(host, &test->roster.hosts) {
		array_each(port, &host->view.ports) {
			ports += port->kind != PORT_BOND && port->kind != PORT_VLAN;
			heard += fleet_port_switch(port)[0] != '\0';
		}
	}
	progress_tell(test, later_seconds, "3/5 cabling: %zu of %zu ports heard their switch",
		      heard, ports);
}

static char *list_peers(const struct roster *roster)
{
	char *peers = NULL;
	size_t length;
	FILE *out = must(open_memstream(&peers, &length));

	array_each(host, &roster->hosts)
		if (!host->gone)
			fprintf(out, "%s,", host->view.name);
	fclose(out);
	return peers;
}

static void probe(struct acceptance *test)
{
	struct roster *roster = &test->roster;
	char *peers = list_peers(roster);

	array_each(host, &roster->hosts) {
		struct codec order = order_writer(ORDER_PROBE);

		json_put_text(order.object, "peers", peers);
		json_put_integer(order.object, "port", host->listed.port);
		roster_tell(roster, host, order.object);
	}
	free(peers);
	roster_await(roster, PROBING_NS + SLACK_NS, "probing", roster_take_report, NULL);
}

void stages_run_idle(struct acceptance *test)
{
	double after_listening = USUAL_PROBING_SECONDS + progress_guess_load(test);
	double after_starting = (double)LISTENING_NS / NS_PER_S + after_listening;

	start_hosts(test, after_starting);
	if (!roster_count_left(&test->roster))
		return;
	tell_agreement(test, after_starting);
	hear_switches(test, after_listening);
	if (roster_count_left(&test->roster) > 1)
		probe(test);
	analyse(test);
	progress_tell(test, progress_guess_load(test), "4/5 idle probes: %s",
		      test->idle.analysis.headline);
}
