/* Reads the bandwidth from what perftest or nccl-tests print, a line at a time. Pure. */
#ifndef ROCEGUARD_PROBES_LOAD_SITE_OUTPUT_H
#define ROCEGUARD_PROBES_LOAD_SITE_OUTPUT_H

/* Start with all zero. */
struct site_output {
	double unit;            /* bits in that of perftest's columns, once its heading has come */
	double bits_per_second; /* of the best message size; 0 until there is one */
	char last_line[120];    /* that has words in it, for when there is no figure */
};

void site_output_read(struct site_output *output, const char *line);

#endif
