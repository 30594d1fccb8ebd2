/* The table of commands and flags, and the help that follows from it. */
#ifndef ROCEGUARD_AGENT_COMMAND_LINE_H
#define ROCEGUARD_AGENT_COMMAND_LINE_H

#include <stdbool.h>

#include "agent/options.h"

struct command {
	const char *name;
	command_fn *run;
	const char *flags;   /* those it takes beyond --policy and --json, split by spaces */
	const char *operand; /* its name, in brackets if it is optional; or NULL */
	const char *purpose;
};

/* Returns the command to run; or NULL, having printed help or an error, with *code set. */
const struct command *command_line_parse(int argc, char **argv, struct options *options,
					 enum exit_code *code);

#endif
