#include "exporters/json/load.h"

#include <math.h>

#include "common/json/put.h"

/* Null for a figure that was not measured. */
static void put_figure(struct json_object *object, const char *key, double value, int decimals)
{
	json_put_real(object, key, value > 0 ? value : NAN, decimals);
}

void json_put_port_load(struct json_object *object, const struct fleet_port *port)
{
	const struct port_throughput *throughput = &port->throughput;

	put_figure(object, "bits_per_second", port_throughput_rate(throughput), 0);
	put_figure(object, "tx_bits_per_second", throughput->best[DIRECTION_TX], 0);
	put_figure(object, "rx_bits_per_second", throughput->best[DIRECTION_RX], 0);
	put_figure(object, "loaded_rtt_median_seconds", throughput->rtt_median_seconds, 9);
	put_figure(object, "speed_mbps", strtod(port->traits[TRAIT_SPEED], NULL), 0);
	json_put_text(object, "driver", port->traits[TRAIT_DRIVER]);
	json_put_text(object, "firmware", port->traits[TRAIT_FIRMWARE]);
	json_put_text(object, "serial", port->cable ? port->cable->serial : "");
}

static void put_transfer(struct json_object *object, const struct transfer *transfer, bool in_full)
{
	put_figure(object, "bits_per_second", transfer->bits_per_second, 0);
	if (!in_full)
		return;
	put_figure(object, "rtt_median_seconds", transfer->rtt_median_seconds, 9);
	json_put_measure(object, "cpu_seconds_per_gigabyte", transfer->cpu_seconds);
}

static void put_comparisons(struct json_object *list, const struct fleet *fleet,
			    const comparison_list *comparisons)
{
	array_each(each, comparisons) {
		struct json_object *object = json_push_object(list);
		bool tcp = each->other.pattern == LOAD_TCP;

		json_put_text(object, "host",
			      fleet->hosts.items[each->ends[DIRECTION_TX].host].name);
		json_put_text(object, "port", fleet_port_at(fleet, each->ends[DIRECTION_TX])->name);
		json_put_text(object, "peer",
			      fleet->hosts.items[each->ends[DIRECTION_RX].host].name);
		json_put_text(object, "peer_port",
			      fleet_port_at(fleet, each->ends[DIRECTION_RX])->name);
		put_transfer(json_put_object(object, "rdma"), &each->ours, tcp);
		put_transfer(json_put_object(object, load_pattern_name(each->other.pattern)),
			     &each->other, tcp);
	}
}

struct json_object *load_figures_to_json(const struct fleet *fleet,
					 const struct load_figures *figures)
{
	struct json_object *object = must(json_object_new_object());

	json_put_integer(object, "ports", (int64_t)figures->ports);
	json_put_integer(object, "unproven_ports", (int64_t)figures->unproven);
	json_put_integer(object, "rounds", (int64_t)figures->rounds);
	put_figure(object, "median_bits_per_second", figures->pairs, 0);
	put_figure(object, "bisection_bits_per_second", figures->bisection, 0);
	put_figure(object, "oversubscription", figures->oversubscription, 2);
	put_figure(object, "all_to_all_bits_per_second", figures->all_to_all, 0);
	put_figure(object, "idle_rtt_median_seconds", figures->idle_rtt_seconds, 9);
	put_figure(object, "loaded_rtt_median_seconds", figures->loaded_rtt_seconds, 9);
	put_figure(object, "loaded_rtt_p99_seconds", figures->loaded_rtt_p99_seconds, 9);
	put_comparisons(json_put_array(object, "tcp"), fleet, &figures->tcp);
	put_comparisons(json_put_array(object, "site"), fleet, &figures->site);
	return object;
}
