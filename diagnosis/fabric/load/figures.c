/* What the load adds up to: each port's rates, the bisection, and the comparisons. */
#include <math.h>
#include <sys/param.h>

#include "diagnosis/fabric/causes.h"

typedef ARRAY(double) figure_list;

/* Declares `sent`, which visits each flow whose two ends reported, and `host`, its sender's index.
 */
#define each_transfer(sent, host, fleet)                                  \
	for (uint32_t(host) = 0; (host) < (fleet)->hosts.count; (host)++) \
		array_each(sent, &(fleet)->hosts.items[host].transfers)   \
			if ((sent)->far.port != FLEET_NONE)

/* Frees them. 0 if there are none. */
static double median_of(figure_list *figures)
{
	double median = figures->count ? quantile(figures->items, figures->count, 0.5) : 0;

	array_free(figures);
	return median;
}

static bool is_under_load(const struct transfer *transfer)
{
	return !load_pattern_is_uncontended(transfer->pattern) && transfer->pattern != LOAD_TCP &&
	       transfer->pattern != LOAD_BESIDE_TCP;
}

static void rate_ports(const struct fleet *fleet, struct load_figures *figures)
{
	each_transfer(sent, host, fleet)
	{
		const struct transfer *transfer = &sent->transfer;
		struct port_throughput *ends[] = {
			[DIRECTION_TX] =
				&fleet->hosts.items[host].ports.items[sent->port].throughput,
			[DIRECTION_RX] = &fleet_port_at(fleet, sent->far)->throughput
		};

		figures->rounds = MAX(figures->rounds, (size_t)transfer->round + 1);
		for (enum direction end = 0; end < DIRECTION_COUNT && transfer->pattern != LOAD_TCP;
		     end++) {
			double *best = load_pattern_is_site(transfer->pattern)
					       ? &ends[end]->site_best
					       : &ends[end]->best[end];

			*best = fmax(*best, transfer->bits_per_second);
		}
		if (!is_under_load(transfer))
			continue;
		ends[DIRECTION_TX]->rtt_median_seconds =
			fmax(ends[DIRECTION_TX]->rtt_median_seconds, transfer->rtt_median_seconds);
		figures->loaded_rtt_p99_seconds =
			fmax(figures->loaded_rtt_p99_seconds, transfer->rtt_p99_seconds);
	}
}

static void sum_ports(const struct fleet *fleet, struct load_figures *figures)
{
	figure_list rates = { 0 };
	figure_list idle = { 0 };
	figure_list loaded = { 0 };

	array_each(host, &fleet->hosts) {
		array_each(port, &host->ports) {
			if (port_throughput_rate(&port->throughput) > 0)
				*array_push(&rates) = port_throughput_rate(&port->throughput);
			figures->lossy_ports += port->throughput.loaded && !port->lossless;
			if (port->throughput.rtt_median_seconds > 0) {
				*array_push(&loaded) = port->throughput.rtt_median_seconds;
				*array_push(&idle) = port->probes.rtt_median_seconds;
			}
		}
		array_each(symptom, &host->symptoms)
			figures->unproven += symptom->id == FINDING_LOAD_LOSSLESS &&
					     symptom->status == STATUS_UNKNOWN;
	}
	figures->ports = rates.count;
	figures->pairs = median_of(&rates);
	figures->idle_rtt_seconds = median_of(&idle);
	figures->loaded_rtt_seconds = median_of(&loaded);
}

/* In the first round of halves each half sends to the other, so one way is half the sum. */
static void sum_bisection(const struct fleet *fleet, struct load_figures *figures)
{
	uint32_t round = UINT32_MAX;
	double alone = 0;

	each_transfer(sent, host, fleet) if (sent->transfer.pattern == LOAD_HALVES) round =
		MIN(round, sent->transfer.round);
	each_transfer(sent, host, fleet)
	{
		if (sent->transfer.pattern != LOAD_HALVES || sent->transfer.round != round)
			continue;
		figures->bisection += sent->transfer.bits_per_second / 2;
		alone += fleet->hosts.items[host]
				 .ports.items[sent->port]
				 .throughput.best[DIRECTION_TX] /
			 2;
	}
	figures->oversubscription = figures->bisection > 0 ? alone / figures->bisection : 0;
}

/* In the last round, whose partners are farthest apart. */
static double all_to_all_rate(const struct fleet *fleet)
{
	figure_list sums = { 0 };
	uint32_t round = 0;

	each_transfer(sent, host, fleet) if (sent->transfer.pattern == LOAD_ALL_TO_ALL) round =
		MAX(round, sent->transfer.round);
	array_each(host, &fleet->hosts) {
		for (uint32_t port = 0; round && port < host->ports.count; port++) {
			double sum = 0;

			array_each(sent, &host->transfers)
				if (sent->port == port && sent->transfer.round == round &&
				    sent->transfer.pattern == LOAD_ALL_TO_ALL)
					sum += sent->transfer.bits_per_second;
			if (sum > 0)
				*array_push(&sums) = sum;
		}
	}
	return median_of(&sums);
}

static struct comparison compare(const struct fleet *fleet, uint32_t host,
				 const struct fleet_transfer *other)
{
	enum load_pattern pattern =
		other->transfer.pattern == LOAD_TCP ? LOAD_BESIDE_TCP : LOAD_PAIRS;
	struct comparison comparison = {
		.ends = { [DIRECTION_TX] = { host, other->port }, [DIRECTION_RX] = other->far },
		.ours = transfer_new(0, 0, pattern, 0),
		.other = other->transfer,
	};

	array_each(sent, &fleet->hosts.items[host].transfers)
		if (sent->port == other->port && sent->far.host == other->far.host &&
		    sent->transfer.pattern == pattern)
			comparison.ours = sent->transfer;
	return comparison;
}

static int slowest_first(const void *a, const void *b)
{
	const struct transfer *first = &((const struct comparison *)a)->other;
	const struct transfer *second = &((const struct comparison *)b)->other;

	return first->pattern != second->pattern
		       ? COMPARE(first->pattern, second->pattern)
		       : COMPARE(first->bits_per_second, second->bits_per_second);
}

static void note_comparisons(const struct fleet *fleet, struct analysis *analysis)
{
	const comparison_list *site = &analysis->load.site;
	const struct comparison *best = NULL;

	array_each(each, &analysis->load.tcp)
		if (!best || each->ours.bits_per_second > best->ours.bits_per_second)
			best = each;
	if (best)
		NOTE(&analysis->measured,
		     "RDMA against one TCP stream, %s to %s: %s against %s; round trip %.0f "
		     "against %.0f us; %.3g against %.3g CPU seconds a GB",
		     fleet->hosts.items[best->ends[DIRECTION_TX].host].name,
		     fleet->hosts.items[best->ends[DIRECTION_RX].host].name,
		     rate_text(best->ours.bits_per_second).text,
		     rate_text(best->other.bits_per_second).text,
		     fmax(0, best->ours.rtt_median_seconds) * 1e6,
		     fmax(0, best->other.rtt_median_seconds) * 1e6, best->ours.cpu_seconds,
		     best->other.cpu_seconds);
	for (size_t start = 0, end; start < site->count; start = end) {
		for (end = start + 1;
		     end < site->count &&
		     site->items[end].other.pattern == site->items[start].other.pattern;)
			end++;
		NOTE(&analysis->measured, "the site's %s on %zu pair%s: median %s, slowest %s",
		     load_pattern_name(site->items[start].other.pattern), end - start,
		     plural(end - start),
		     rate_text(site->items[(start + end) / 2].other.bits_per_second).text,
		     rate_text(site->items[start].other.bits_per_second).text);
	}
}

static void note(struct analysis *analysis)
{
	const struct load_figures *figures = &analysis->load;

	NOTE(&analysis->measured, "load on %zu port%s in %zu rounds: the median port reaches %s",
	     figures->ports, plural(figures->ports), figures->rounds,
	     rate_text(figures->pairs).text);
	if (figures->all_to_all > 0)
		TEXT_APPEND(analysis->measured.items[analysis->measured.count - 1].text,
			    ", and %s in all-to-all", rate_text(figures->all_to_all).text);
	if (figures->bisection > 0)
		NOTE(&analysis->measured,
		     "bisection bandwidth %s each way; oversubscription %.1f to 1",
		     rate_text(figures->bisection).text, figures->oversubscription);
	if (figures->loaded_rtt_seconds > 0)
		NOTE(&analysis->measured,
		     "the median port's round trip is %.0f us when idle, and %.0f us under load; "
		     "the worst 99th percentile %.0f us",
		     figures->idle_rtt_seconds * 1e6, figures->loaded_rtt_seconds * 1e6,
		     figures->loaded_rtt_p99_seconds * 1e6);
}

void load_figures_note(struct inquiry *inquiry)
{
	const struct fleet *fleet = inquiry->fleet;
	struct load_figures *figures = &inquiry->analysis->load;

	rate_ports(fleet, figures);
	sum_ports(fleet, figures);
	if (!figures->ports)
		return;
	sum_bisection(fleet, figures);
	figures->all_to_all = all_to_all_rate(fleet);
	each_transfer(sent, host, fleet)
	{
		if (sent->transfer.pattern == LOAD_TCP)
			*array_push(&figures->tcp) = compare(fleet, host, sent);
		else if (load_pattern_is_site(sent->transfer.pattern))
			*array_push(&figures->site) = compare(fleet, host, sent);
	}
	array_sort(&figures->site, slowest_first);
	note(inquiry->analysis);
	note_comparisons(fleet, inquiry->analysis);
}
