#include "exporters/load.h"

#include <math.h>

#include "exporters/json.h"
#include "exporters/terminal.h"

static void put_flow(struct json_object *object, const struct load_flow *flow)
{
	json_put_text(object, "pattern", load_pattern_name(flow->pattern));
	json_put_integer(object, "round", flow->round + 1);
	json_put_text(object, "direction", direction_name(flow->direction));
	json_put_text(object, "peer", flow->peer);
	json_put_real(object, "bits_per_second", flow->bits_per_second, 0);
	json_put_real(object, "link_percent",
		      load_link_percent(flow->bits_per_second, flow->link_mbps), 2);
	if (flow->problem[0])
		json_put_text(object, "problem", flow->problem);
}

static void put_congestion(struct json_object *object, const struct congestion *seen)
{
	const struct {
		const char *key;
		double count;
	} counts[] = {
		{ "ecn_marked_packets", seen->ecn_marks },
		{ "cnps_received", seen->notifications },
		{ "probes", seen->probes },
		{ "marked_probes", seen->marked_probes },
		{ "lost_probes", seen->lost_probes },
		{ "reordered_probes", seen->reordered_probes },
		{ "pause_frames_received", seen->pause_frames[DIRECTION_RX] },
		{ "pause_frames_sent", seen->pause_frames[DIRECTION_TX] },
		{ "drops", congestion_drops(seen) },
		{ "gaps_received", seen->gaps[DIRECTION_RX] },
		{ "gaps_sent", seen->gaps[DIRECTION_TX] },
		{ "discards", seen->discards },
		{ "damaged_frames", seen->damaged_frames },
		{ "ack_timeouts", seen->ack_timeouts },
	};

	for (size_t i = 0; i < COUNT_OF(counts); i++)
		json_put_real(object, counts[i].key, counts[i].count, 0);
}

void load_put_json(struct json_object *object, const struct report *report)
{
	struct json_object *ports = report->loads.count ? json_put_array(object, "load") : NULL;

	array_each(load, &report->loads) {
		struct json_object *port = json_push_object(ports);
		struct json_object *flows;

		json_put_text(port, "port", load->port);
		if (load->refusal[0])
			json_put_text(port, "refused", load->refusal);
		flows = json_put_array(port, "flows");
		load_each_flow(flow, load)
			put_flow(json_push_object(flows), flow);
		put_congestion(json_put_object(port, "congestion"), &load->congestion);
	}
}

static void add_rate(struct grid *grid, double bits_per_second, uint32_t link_mbps)
{
	double percent = load_link_percent(bits_per_second, link_mbps);
	char rate[RATE_TEXT_SIZE];

	load_format_rate(bits_per_second, rate);
	if (isnan(percent))
		grid_add(grid, COLOUR_NONE, "%s", rate);
	else
		grid_add(grid, COLOUR_NONE, "%s %.0f%%", rate, percent);
}

static void add_count(struct grid *grid, double count, enum colour if_any)
{
	if (isnan(count))
		grid_add(grid, COLOUR_DIM, "?");
	else
		grid_add(grid, count > 0 ? if_any : COLOUR_NONE, "%.0f", count);
}

static void add_row(struct grid *grid, const struct port_load *load)
{
	grid_add(grid, COLOUR_BOLD, "%s", load->port);
	add_rate(grid, load_rate(load, LOAD_PAIRS, DIRECTION_TX), load->link_mbps);
	add_rate(grid, load_rate(load, LOAD_PAIRS, DIRECTION_RX), load->link_mbps);
	add_rate(grid, load_rate(load, LOAD_INCAST, DIRECTION_RX), load->link_mbps);
	add_rate(grid, load_rate(load, LOAD_HALVES, DIRECTION_TX), load->link_mbps);
	add_count(grid, congestion_marks(&load->congestion), COLOUR_NONE);
	add_count(grid, congestion_pauses(&load->congestion), COLOUR_NONE);
	add_count(grid, congestion_drops(&load->congestion),
		  load->lossless ? COLOUR_RED : COLOUR_NONE);
}

void load_print(FILE *out, const struct report *report)
{
	static const char *const heading[] = { "LOAD",   "SEND",  "RECEIVE", "INCAST",
					       "HALVES", "MARKS", "PAUSES",  "DROPS" };
	struct grid grid = { .columns = COUNT_OF(heading) };

	array_each(load, &report->loads) {
		if (!load_was_measured(load))
			continue;
		if (!grid.cells.count)
			grid_add_heading(&grid, heading);
		add_row(&grid, load);
	}
	grid_print(out, &grid);
}
