/* FNV-1a: tells whether bytes have changed, and guards nothing. */
#ifndef ROCEGUARD_COMMON_BASE_DIGEST_H
#define ROCEGUARD_COMMON_BASE_DIGEST_H

#include <stddef.h>
#include <stdint.h>

#define DIGEST_START UINT64_C(0xcbf29ce484222325)

static inline uint64_t digest_more(uint64_t digest, const void *bytes, size_t length)
{
	for (size_t i = 0; i < length; i++)
		digest = (digest ^ ((const uint8_t *)bytes)[i]) * UINT64_C(0x100000001b3);
	return digest;
}

#endif
