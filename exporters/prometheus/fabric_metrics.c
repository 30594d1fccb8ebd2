#include "exporters/prometheus/fabric_metrics.h"

enum {
	MOST_CAUSES = 100
};

static const struct metric cause_metric = { "roceguard_fabric_cause", "gauge",
					    "1 for each of the 100 gravest causes that are not "
					    "waived. Its target is the daemon of its host" };
static const struct metric victims_metric = { "roceguard_fabric_cause_victims", "gauge",
					      "The other ports that a cause affects" };
static const struct metric ready_metric = { "roceguard_fabric_ready", "gauge",
					    "1 if nothing fails and every host reports" };
static const struct metric hosts_metric = {
	"roceguard_fabric_hosts", "gauge",
	"Listed hosts, by whether their report is reported, silent or stale"
};
static const struct metric updated_metric = { "roceguard_fabric_updated_timestamp_seconds", "gauge",
					      "When the hosts were last asked" };
static const struct metric reports_metric = {
	"roceguard_fabric_reports_total", "counter",
	"Reports that came whole, because they had changed or grown old"
};

struct place {
	const char *id;
	const char *host;
	const char *port;
	const char *switch_name;
};

static struct place place_of(const struct fleet *fleet, const struct cause *cause)
{
	return (struct place){ finding_kinds[cause->finding.id].name,
			       cause->origin.host == FLEET_NONE
				       ? cause->finding.peer
				       : fleet->hosts.items[cause->origin.host].name,
			       cause->finding.port, cause_switch(fleet, cause) };
}

/* Prometheus refuses a series that comes twice, so the gravest stands for causes that look alike.
 */
static bool repeats(const struct place *places, size_t index)
{
	const struct place *own = &places[index];

	for (const struct place *other = places; other < own; other++)
		if (other->id == own->id && text_equal(other->host, own->host) &&
		    text_equal(other->port, own->port) &&
		    text_equal(other->switch_name, own->switch_name))
			return true;
	return false;
}

/* As Prometheus names an instance. A host's name lacks the port if that is the usual one. */
static void format_target(const char *host, char out[PEER_NAME_SIZE + 8])
{
	const char *colon = strchr(host, ':');

	if (!host[0] || host[0] == '[' || (colon && colon == strrchr(host, ':')))
		text_format(out, PEER_NAME_SIZE + 8, "%s", host);
	else
		text_format(out, PEER_NAME_SIZE + 8, colon ? "[%s]:%d" : "%s:%d", host,
			    DEFAULT_PEER_PORT);
}

static void emit(const struct metric_visitor *visitor, double value, const struct label *labels)
{
	visitor->on_series(visitor->context, &(struct series){ "", labels, value });
}

static void visit_causes(const struct fabric_source *source, const struct metric *metric,
			 const struct metric_visitor *visitor)
{
	struct place places[MOST_CAUSES];
	size_t count = 0;

	visitor->on_metric(visitor->context, metric);
	array_each(cause, &source->analysis->causes) {
		struct place *place = &places[count];
		char target[PEER_NAME_SIZE + 8];

		if (count == MOST_CAUSES)
			break;
		*place = place_of(source->fleet, cause);
		if (cause->finding.waived || repeats(places, count))
			continue;
		count++;
		format_target(place->host, target);
		emit(visitor, metric == &cause_metric ? 1 : (double)cause->victims.count,
		     LABELS({ "id", place->id }, { "host", place->host }, { "port", place->port },
			    { "switch", place->switch_name },
			    { "status", status_name(cause->finding.status) },
			    { "target", target }));
	}
}

static void visit_one(const struct metric_visitor *visitor, const struct metric *metric,
		      double value)
{
	visitor->on_metric(visitor->context, metric);
	emit(visitor, value, (const struct label[]){ { 0 } });
}

void fabric_metrics_visit(const void *context, const struct metric_visitor *visitor)
{
	const struct fabric_source *source = context;
	size_t hosts[HOST_DUPLICATE + 1] = { 0 };

	visit_causes(source, &cause_metric, visitor);
	visit_causes(source, &victims_metric, visitor);
	visit_one(visitor, &ready_metric, source->analysis->verdict == VERDICT_READY);
	array_each(host, &source->fleet->hosts)
		hosts[host->state]++;
	visitor->on_metric(visitor->context, &hosts_metric);
	for (enum host_state state = 0; state < HOST_DUPLICATE; state++)
		emit(visitor, (double)hosts[state], LABELS({ "state", host_state_name(state) }));
	visit_one(visitor, &updated_metric, source->now);
	visit_one(visitor, &reports_metric, (double)source->reports);
}

void fabric_metrics_print(FILE *out, const struct fabric_source *source)
{
	metrics_print_with(out, fabric_metrics_visit, source);
}
