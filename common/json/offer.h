/* The body of /v1/ports and of /v1/load. Readers skip members that they do not know. */
#ifndef ROCEGUARD_COMMON_JSON_OFFER_H
#define ROCEGUARD_COMMON_JSON_OFFER_H

#include "common/base/error.h"
#include "common/json/codec.h"
#include "common/model/offer.h"

enum {
	MAX_OFFER_BYTES = 256 * 1024
};

void code_port_offer(struct codec at, struct port_offer *port);
void code_offer(struct codec at, struct host_offer *offer);
struct json_object *offer_to_json(const struct host_offer *offer);
/* Fills an empty offer. Returns 0, or -EINVAL with err set and the offer empty. */
int offer_parse(const char *text, struct host_offer *offer, struct error *err);

#endif
