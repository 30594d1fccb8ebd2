#include "probes/detector.h"

#include <math.h>
#include <sys/param.h>

#define LONGEST_PAUSE_BITS (65535.0 * 512)

static double line_bits_per_second(const struct port *port)
{
	return port->speed_mbps ? port->speed_mbps * 1e6 : NAN;
}

double pause_share(const struct port *port, const struct sample *window, enum direction pause)
{
	const struct flow *flow = &window->flows[pause];
	double seconds = flow->pause_seconds;
	double share;

	if (isnan(seconds))
		seconds = flow->pause_frames * LONGEST_PAUSE_BITS / line_bits_per_second(port);
	share = seconds / sample_seconds(window);
	return share > 1 ? 1 : share;
}

double view_span(const struct view *view, double seconds)
{
	return fmax(seconds, 2 * view->refresh_seconds);
}

static double traffic_percent(const struct port *port, const struct sample *window,
			      enum direction pause)
{
	double bytes = flow_moved_bytes(&window->flows[pause]);

	return bytes == 0 ? 0
			  : 100 * 8 * bytes / sample_seconds(window) / line_bits_per_second(port);
}

bool view_moved_under(const struct view *view, const struct sample *window, enum direction pause,
		      double percent)
{
	return traffic_percent(view->port, window, pause) < percent;
}

int64_t view_last_stuck_ns(const struct view *view)
{
	const struct latch *latches = view->all->latches;

	return MAX(MAX(latches[DETECTOR_STORM_SOURCE].fired_ns,
		       latches[DETECTOR_STORM_VICTIM].fired_ns),
		   latches[DETECTOR_STALL].fired_ns);
}

void view_add_pause(const struct view *view, const struct sample *window, enum direction pause,
		    struct finding *finding)
{
	const struct flow *flow = &window->flows[pause];

	finding_add_number(finding, "window_seconds", sample_seconds(window));
	finding_add_number(finding, "priority", flow->priority);
	finding_add_text(finding, "direction", "%s", direction_name(pause));
	finding_add_number(finding,
			   isnan(flow->pause_seconds) ? "pause_percent_at_most" : "pause_percent",
			   100 * pause_share(view->port, window, pause));
	finding_add_number(finding, "pause_frames", flow->pause_frames);
	finding_add_number(finding, "bytes", flow_moved_bytes(flow));
	finding_add_number(finding, "traffic_percent", traffic_percent(view->port, window, pause));
}
