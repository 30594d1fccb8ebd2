/* IPv4 and IPv6 addresses in one form: IPv4 is mapped (::ffff:a.b.c.d), as in a GID. */
#ifndef ROCEGUARD_COMMON_BASE_ADDRESS_H
#define ROCEGUARD_COMMON_BASE_ADDRESS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/socket.h>

enum {
	ADDRESS_TEXT_SIZE = 52
};

struct address {
	uint8_t bytes[16];
	uint8_t prefix_length; /* within its own family: up to 32 for IPv4 */
};

/* `bytes` holds 4 or 16 bytes, by `family`. */
struct address address_make(int family, const void *bytes, unsigned prefix_length);
struct sockaddr_storage address_to_socket(const struct address *address, uint16_t port);
/* As a single host. False for NULL, and for what is neither IPv4 nor IPv6. */
bool address_of_socket(const struct sockaddr *given, struct address *address);
/* "10.0.0.1", "10.0.0.0/24" or the IPv6 forms. Returns 0 or -EINVAL. */
int address_parse(const char *text, struct address *address);
void address_format(const struct address *address, bool with_prefix, char *out, size_t size);
struct address_text {
	char text[ADDRESS_TEXT_SIZE];
};
struct address_text address_text(const struct address *address, bool with_prefix);
bool address_is_ipv4(const struct address *address);
/* How many bits follow its prefix. */
unsigned address_host_bits(const struct address *address);
bool address_is_link_local(const struct address *address);
/* Ignores the prefix lengths. */
bool address_equal(const struct address *a, const struct address *b);
bool address_in_subnet(const struct address *address, const struct address *subnet);

#endif
