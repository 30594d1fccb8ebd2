/* Words for where a cause lies, or may lie. `index` is the cause's. */
#ifndef ROCEGUARD_DIAGNOSIS_FABRIC_LOCATE_PLACES_H
#define ROCEGUARD_DIAGNOSIS_FABRIC_LOCATE_PLACES_H

#include "diagnosis/fabric/inquiry.h"

/* As in "gpu041 rdma3" or "that leave leaf7". Adds the names to the evidence. */
void place_name(const struct inquiry *inquiry, uint32_t index, char *out, size_t size);
/* Adds `candidates` to the evidence, if it has any. */
void place_add_candidates(const struct inquiry *inquiry, uint32_t index);
/* As in "leaf7", or "subnet 10.0.7.0/24". */
void place_append_leaf(const struct leaf *leaf, char *out, size_t size);

#endif
