/* The rounds of `accept` on a made-up rail, and what it reads of a site's own test. */
#include "diagnosis/load/culprits.h"
#include "probes/load/campaign.h"
#include "probes/load/rounds.h"
#include "probes/load/site_output.h"
#include "tests/unit/support/unit.h"

#define FAST 380e9

static const struct load_tuning tuning = { .relative_percent = 30 };

static void assert_round_fits(const struct campaign *campaign)
{
	const struct trials *trials = &campaign->trials;
	unsigned *sent = must_alloc(trials->stations.count, sizeof(*sent));

	for (size_t i = campaign->first; i < trials->transfers.count; i++) {
		const uint32_t *ends = trials->transfers.items[i].ends;

		assert_int_not_equal(ends[DIRECTION_TX], ends[DIRECTION_RX]);
		assert_true(++sent[ends[DIRECTION_TX]] <= MAX_LOAD_PARTNERS);
	}
	free(sent);
}

/* The host `slow` receives at that share of the others' rate. */
static struct campaign run(uint32_t hosts, uint32_t leaf_size, uint32_t slow, double share)
{
	struct campaign campaign = { &tuning, .trials.leaves = hosts };

	for (uint32_t host = 0; host < hosts; host++)
		*array_push(&campaign.trials.stations) = (struct station){ { host, 0 },
									   .leaf = host / leaf_size,
									   .link_mbps = 400000 };
	campaign_begin(&campaign);
	while (campaign_advance(&campaign)) {
		assert_round_fits(&campaign);
		for (size_t i = campaign.first; i < campaign.trials.transfers.count; i++) {
			struct transfer *flow = &campaign.trials.transfers.items[i];

			flow->bits_per_second =
				flow->ends[DIRECTION_RX] == slow ? share * FAST : FAST;
		}
	}
	campaign_conclude(&campaign);
	return campaign;
}

/* Asserts that nothing else is blamed. */
static size_t count_blaming(const struct trials *trials, uint32_t station)
{
	struct culprit *culprits = culprits_find(trials);
	size_t count = 0;

	for (size_t i = 0; i < trials->transfers.count; i++) {
		if (!culprits[i].kind)
			continue;
		assert_int_equal(culprits[i].kind, CULPRIT_PORT);
		assert_int_equal(culprits[i].places[0], station);
		count++;
	}
	free(culprits);
	return count;
}

static void a_slow_port_is_named_in_a_cluster_of_any_shape(void **state)
{
	(void)state;
	for (uint32_t hosts = 3; hosts <= 40; hosts++) {
		for (uint32_t leaf_size = 2; leaf_size <= 32; leaf_size *= 2) {
			struct campaign campaign = run(hosts, leaf_size, 1, 0.1);

			assert_true(count_blaming(&campaign.trials, 1) >= 2);
			trials_free(&campaign.trials);
		}
	}
}

static void a_port_that_is_a_little_slower_is_not(void **state)
{
	struct campaign campaign = run(64, 8, 1, 0.8);

	(void)state;
	assert_int_equal(count_blaming(&campaign.trials, 1), 0);
	array_each(station, &campaign.trials.stations)
		assert_true(station->proven[DIRECTION_RX] && station->proven[DIRECTION_TX]);
	trials_free(&campaign.trials);
}

static void the_largest_cluster_takes_few_rounds(void **state)
{
	struct campaign campaign = run(4096, 32, 77, 0.1);

	(void)state;
	assert_in_range(campaign.rounds, 16, 26);
	trials_free(&campaign.trials);
}

static double figure_in(const char *heading, const char *line)
{
	struct site_output output = { 0 };

	site_output_read(&output, heading);
	site_output_read(&output, line);
	return output.bits_per_second;
}

static void a_sites_figure_is_read_in_its_own_unit(void **state)
{
	const char *row = " 65536      5000             1.5                2.0      0.18";

	(void)state;
	assert_true(figure_in(" #bytes #iterations BW peak[Gb/sec] BW average[Gb/sec]", row) ==
		    2e9);
	assert_true(figure_in(" #bytes #iterations BW peak[MB/sec] BW average[MB/sec]", row) ==
		    16 << 20);
	assert_true(figure_in("", "# Avg bus bandwidth    : 0.5 ") == 4e9);
	assert_true(figure_in(" #bytes #iterations t_min[usec] t_max[usec]", row) == 0);
	assert_true(figure_in("", "# Avg bus bandwidth    : -nan") == 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_slow_port_is_named_in_a_cluster_of_any_shape),
		cmocka_unit_test(a_port_that_is_a_little_slower_is_not),
		cmocka_unit_test(the_largest_cluster_takes_few_rounds),
		cmocka_unit_test(a_sites_figure_is_read_in_its_own_unit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
