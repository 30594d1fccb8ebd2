/*
 * lab-flood ADDRESS TOS BYTES-PER-SECOND: sends filler to the RoCE port, which the receiver's
 * Soft-RoCE discards. Unlike a QP, it needs no replies and never retransmits, so it can press on a
 * blocked path for as long as a test likes. It waits whenever the NIC holds its frames.
 */
#include <arpa/inet.h>
#include <err.h>
#include <stdlib.h>
#include <unistd.h>

#define ROCE_UDP_PORT 4791
#define FLOWS 8 /* source ports, enough to cross every spine */
#define FIRST_SOURCE_PORT 40000
#define SOCKET_BYTES 4096
#define PAYLOAD 1400
#define BURST_US 20000

static int open_flow(const struct sockaddr_in *destination, int tos, int flow)
{
	struct sockaddr_in source = {
		AF_INET, htons((uint16_t)(FIRST_SOURCE_PORT + flow)), { 0 }, { 0 }
	};
	int fd = socket(AF_INET, SOCK_DGRAM, 0);
	int size = SOCKET_BYTES, on = 1;

	if (fd < 0 || setsockopt(fd, IPPROTO_IP, IP_TOS, &tos, sizeof(tos)) ||
	    setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &size, sizeof(size)) ||
	    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) ||
	    bind(fd, (const struct sockaddr *)&source, sizeof(source)) ||
	    connect(fd, (const struct sockaddr *)destination, sizeof(*destination)))
		err(EXIT_FAILURE, "cannot open a flow");
	return fd;
}

int main(int argc, char **argv)
{
	struct sockaddr_in destination = { .sin_family = AF_INET,
					   .sin_port = htons(ROCE_UDP_PORT) };
	static const char filler[PAYLOAD];
	int flows[FLOWS];
	long burst;

	if (argc != 4 || inet_pton(AF_INET, argv[1], &destination.sin_addr) != 1)
		errx(2, "usage: lab-flood ADDRESS TOS BYTES-PER-SECOND");
	burst = 1 + strtol(argv[3], NULL, 10) * BURST_US / 1000000 / PAYLOAD;
	for (int flow = 0; flow < FLOWS; flow++)
		flows[flow] = open_flow(&destination, (int)strtol(argv[2], NULL, 10), flow);
	for (long sent = 1;; sent++) {
		/* A failure is a link that is down for the moment. */
		if (send(flows[sent % FLOWS], filler, sizeof(filler), 0) < 0 || sent % burst == 0)
			usleep(BURST_US);
	}
}
