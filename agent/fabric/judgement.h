/* A fleet's analysis under the local policy, for `fabric` and `accept` alike. */
#ifndef ROCEGUARD_AGENT_FABRIC_JUDGEMENT_H
#define ROCEGUARD_AGENT_FABRIC_JUDGEMENT_H

#include <stdio.h>

#include "common/model/past/retrospect.h"
#include "policies/file/policy.h"

void episode_analyse(struct episode *episode, const struct policy *policy, bool strict);
void episode_free(struct episode *episode);
/* 1 for any failure, whoever is to blame. */
enum exit_code verdict_exit_code(enum verdict verdict);
/* Each is an output_fn for an episode. */
void episode_print_page(FILE *out, const void *episode);
void episode_print_json(FILE *out, const void *episode);

#endif
