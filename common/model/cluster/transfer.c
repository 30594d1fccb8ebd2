#include "common/model/cluster/transfer.h"

#include <math.h>

struct transfer transfer_new(uint32_t sender, uint32_t receiver, enum load_pattern pattern,
			     uint32_t round)
{
	return (struct transfer){
		.ends = { [DIRECTION_RX] = receiver, [DIRECTION_TX] = sender },
		.pattern = pattern,
		.round = round,
		.bits_per_second = NAN,
		.weakest = NAN,
		.rtt_median_seconds = NAN,
		.rtt_p99_seconds = NAN,
		.cpu_seconds = NAN,
	};
}

double port_throughput_rate(const struct port_throughput *throughput)
{
	double slower = fmin(throughput->best[DIRECTION_RX], throughput->best[DIRECTION_TX]);

	return slower > 0 ? slower
			  : fmax(throughput->best[DIRECTION_RX], throughput->best[DIRECTION_TX]);
}
