#include "agent/command_line.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "agent/commands/commands.h"
#include "agent/state/policy_file.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "config.h"

static const struct command commands[] = {
	{ "show", command_show, "", NULL, "each port's state on one screen (the default command)" },
	{ "check", command_check,
	  "peers load from listen token-file strict timeout brief format verbose", NULL,
	  "is this host ready? With --peers, prove it with RDMA probes" },
	{ "ping", command_ping, "port count timeout token-file", "HOST",
	  "live probes to one peer" },
	{ "trace", command_trace, "port count timeout token-file", "HOST",
	  "the routers that each probe flow to one peer crosses, and what it loses" },
	{ "cables", command_cables, "timeout verbose", NULL,
	  "each port's module, light levels, error ratio and switch port" },
	{ "top", command_top, "once token-file", "[HOST]",
	  "a live screen of the ports, their jobs and the findings" },
	{ "plan", command_plan, "hosts timeout token-file", NULL,
	  "what apply would change, here or on many hosts" },
	{ "apply", command_apply, "force pending timeout", NULL, "make the ports meet the policy" },
	{ "rollback", command_rollback, "force dry-run timeout", NULL, "undo the last apply" },
	{ "hold", command_hold, "off", "[DURATION]",
	  "keep the daemon and the epilog from writing for a time, as in 2h; or show the hold" },
	{ "retire", command_retire, "", "NETDEV",
	  "stop expecting a rail that was taken out of use" },
	{ "clear", command_clear, "", "NETDEV",
	  "after a repair, forget a port's carrier drops and lost routes" },
	{ "init", command_init, "output", NULL, "print a policy drafted from this host" },
	{ "switch-config", command_switch_config, "format switch-ports speed port", NULL,
	  "print the switch settings that match the policy" },
	{ "env", command_env, "format output", NULL,
	  "print the matching NCCL, RCCL and UCX variables" },
	{ "daemon", command_daemon, "peers listen token-file follow verbose", NULL,
	  "watch, probe and serve metrics; in enforce mode, repair drift" },
	{ "metrics", command_metrics, "output timeout", NULL, "print Prometheus text once" },
	{ "fabric", command_fabric,
	  "hosts from since until serve save html repairs token-file strict timeout verbose", NULL,
	  "join the reports of many hosts, and name the cause of their trouble" },
	{ "accept", command_accept,
	  "hosts out launcher remote baseline against perftest nccl-tests force strict timeout "
	  "verbose agent",
	  NULL, "test a whole cluster from a login node, idle and under load" },
	{ "incidents", command_incidents, "hosts job since until timeout token-file verbose",
	  "[HOST]", "what went wrong and when; with --job, whether the network hurt a job" },
	{ "bundle", command_bundle, "timeout", "FILE",
	  "collect what a vendor's support asks for, as one .tar.gz" },
	{ "explain", command_explain, "", "[ID]",
	  "a finding's cause, evidence and fix; or list them" },
};

enum flag_type {
	TYPE_SWITCH,
	TYPE_TEXT,
	TYPE_SECONDS,
	TYPE_COUNT
};

static const struct flag {
	const char *name;
	const char *value; /* its name in help */
	enum flag_type type;
	size_t offset;
	const char *purpose;
} flags[] = {
#define AT(field) offsetof(struct options, field)
	{ "peers", "LIST", TYPE_TEXT, AT(peers),
	  "as in a,b:14792,gpu[001-128]; or @FILE, dns+NAME, slurm or a discovery URL" },
	{ "load", "", TYPE_SWITCH, AT(load), "then fill the links, to test bandwidth and PFC" },
	{ "hosts", "LIST", TYPE_TEXT, AT(hosts),
	  "as in gpu[001-128]; or @FILE, dns+NAME, slurm or a discovery URL" },
	{ "out", "DIR", TYPE_TEXT, AT(out), "where the page, the JSON and the lists of hosts go" },
	{ "launcher", "LAUNCHER", TYPE_TEXT, AT(launcher), "ssh (the default) or srun" },
	{ "remote", "COMMAND", TYPE_TEXT, AT(remote),
	  "how a host runs roceguard, as in \"sudo -n roceguard\"" },
	{ "baseline", "DIR", TYPE_TEXT, AT(baseline),
	  "say what has changed since the run that wrote it" },
	{ "against", "LIST", TYPE_TEXT, AT(against),
	  "good hosts, of which up to four join as partners" },
	{ "perftest", "COMMAND", TYPE_TEXT, AT(perftest),
	  "also run this on each pair of ports, as in \"ib_write_bw --use_cuda=\\$RAIL\"" },
	{ "nccl-tests", "COMMAND", TYPE_TEXT, AT(nccl_tests),
	  "also run this here for each pair of hosts, which it finds in $HOSTS" },
	{ "agent", "", TYPE_SWITCH, AT(agent), "what accept starts on each host; not for typing" },
	{ "serve", "ADDR:PORT", TYPE_TEXT, AT(serve),
	  "keep the answer current, and serve it; a port alone is on loopback" },
	{ "from", "PATH", TYPE_TEXT, AT(from),
	  "fabric: read the reports in PATH/*.json; check: judge that bundle" },
	{ "since", "TIME", TYPE_TEXT, AT(since),
	  "from then on: 02:00, \"2031-03-31 02:00\" or 2h" },
	{ "until", "TIME", TYPE_TEXT, AT(until), "up to then" },
	{ "job", "JOB", TYPE_TEXT, AT(job), "a Slurm job's number, or a pod's UID" },
	{ "once", "", TYPE_SWITCH, AT(once), "print one screen as text" },
	{ "save", "DIR", TYPE_TEXT, AT(save), "keep the collected reports there, for --from" },
	{ "html", "FILE", TYPE_TEXT, AT(html), "also write the result as one web page" },
	{ "repairs", "FILE", TYPE_TEXT, AT(repairs), "also write the links to mend, as CSV" },
	{ "listen", "ADDR:PORT", TYPE_TEXT, AT(listen),
	  "where peers and scrapes connect (default " DEFAULT_LISTEN ")" },
	{ "token-file", "FILE", TYPE_TEXT, AT(token_file),
	  "the shared token for /v1/, in place of the policy's token_file" },
	{ "follow", "", TYPE_SWITCH, AT(follow),
	  "reload when the policy or the token file changes" },
	{ "strict", "", TYPE_SWITCH, AT(strict), "count warn and unknown as fail" },
	{ "force", "", TYPE_SWITCH, AT(force),
	  "go on even with a busy port; apply: or against the switch, or the host's own set-up" },
	{ "pending", "", TYPE_SWITCH, AT(pending),
	  "only if changes are pending, and there is no hold" },
	{ "dry-run", "", TYPE_SWITCH, AT(dry_run),
	  "show what would be restored, and write nothing" },
	{ "off", "", TYPE_SWITCH, AT(off), "end the hold, a rollback's too" },
	{ "port", "NETDEV", TYPE_TEXT, AT(port), "for this port only" },
	{ "format", "NAME", TYPE_TEXT, AT(format),
	  "check: npd; env: shell, plain, nccl, rccl, ucx; switch-config: table, cumulus, "
	  "cumulus-5.14, sonic" },
	{ "switch-ports", "LIST", TYPE_TEXT, AT(switch_ports),
	  "as in swp1-32,swp49 or Ethernet0-248:8" },
	{ "speed", "GBPS", TYPE_COUNT, AT(speed_gbps),
	  "the links' speed in Gbit/s, for the headroom" },
	{ "count", "N", TYPE_COUNT, AT(count), "stop after N seconds of probing" },
	{ "output", "FILE", TYPE_TEXT, AT(output),
	  "write this file atomically, and print nothing; env keeps its other lines" },
	{ "timeout", "SECONDS", TYPE_SECONDS, AT(timeout_seconds), "stop waiting after this long" },
	{ "brief", "", TYPE_SWITCH, AT(brief), "print one line: the verdict and its cause" },
	{ "verbose", "", TYPE_SWITCH, AT(verbose), "say more" },
	{ "policy", "FILE", TYPE_TEXT, AT(policy_path), "default " DEFAULT_POLICY_PATH },
	{ "json", "", TYPE_SWITCH, AT(json), "print the result as JSON" },
#undef AT
};

static bool takes(const struct command *command, const struct flag *flag)
{
	char names[256];
	char name[32];

	TEXT_FORMAT(names, " policy json %s ", command ? command->flags : "");
	TEXT_FORMAT(name, " %s ", flag->name);
	return strstr(names, name);
}

static void print_help(const struct command *command)
{
	if (command) {
		printf("Usage: roceguard %s [FLAG...]%s%s\n%s\n", command->name,
		       command->operand ? " " : "", command->operand ? command->operand : "",
		       command->purpose);
	} else {
		puts("Usage: roceguard [COMMAND] [FLAG...]\nConfigures RoCEv2 ports, and proves "
		     "with RDMA probes that they are lossless.\n");
		for (size_t i = 0; i < COUNT_OF(commands); i++)
			printf("  %-14s %s\n", commands[i].name, commands[i].purpose);
	}
	putchar('\n');
	for (const struct flag *flag = flags; flag < flags + COUNT_OF(flags); flag++)
		if (takes(command, flag))
			printf("  --%s %-*s %s\n", flag->name, 17 - (int)strlen(flag->name),
			       flag->value, flag->purpose);
	printf("  --%-18s %s\n", "help",
	       command ? "this text" : "this text; after a command, its own flags");
	if (!command)
		printf("  --%-18s %s\n", "version", "print the version");
	if (command && (command->run == command_fabric || command->run == command_accept))
		puts("\nExit: 0 nothing fails, 1 something fails, whoever is to blame, 2 bad usage "
		     "or "
		     "policy,\n3 unknown. See roceguard(8).");
	else
		puts("\nExit: 0 ready or done, 1 this host is at fault, 2 bad usage or policy, "
		     "3 unknown,\n4 the fault is elsewhere, 5 a change was deferred. See "
		     "roceguard(8).");
}

static int find_command(const char *name, const struct command **command, struct error *err)
{
	const char *closest = NULL;

	for (*command = commands; *command < commands + COUNT_OF(commands); ++*command) {
		if (text_equal(name, (*command)->name))
			return 0;
		text_keep_closest(name, (*command)->name, &closest);
	}
	*command = NULL;
	if (closest)
		return error_set(err, -EINVAL, "unknown command %s; did you mean %s?", name,
				 closest);
	return error_set(err, -EINVAL, "unknown command %s; see roceguard --help", name);
}

static int store(const struct flag *flag, const char *value, struct options *options,
		 struct error *err)
{
	void *field = (char *)options + flag->offset;
	uint64_t count = 0;
	char *end;

	if (flag->type == TYPE_SWITCH) {
		*(bool *)field = true;
		return value ? error_set(err, -EINVAL, "--%s takes no value", flag->name) : 0;
	}
	if (!value || !value[0] || text_starts_with(value, "--"))
		return error_set(err, -EINVAL, "--%s needs %s", flag->name, flag->value);
	if (flag->type == TYPE_TEXT) {
		if (*(const char **)field)
			return error_set(err, -EINVAL, "--%s is given twice", flag->name);
		*(const char **)field = value;
	} else if (flag->type == TYPE_COUNT) {
		if (text_to_u64(value, INT32_MAX, &count) < 0 || !count)
			return error_set(err, -EINVAL, "--%s needs a whole number above 0, not %s",
					 flag->name, value);
		*(unsigned *)field = (unsigned)count;
	} else {
		*(double *)field = strtod(value, &end);
		if (*end || !(*(double *)field >= 1 && *(double *)field <= 86400))
			return error_set(err, -EINVAL, "--%s needs 1 to 86400 seconds, not %s",
					 flag->name, value);
	}
	return 0;
}

struct parser {
	char **word;
	struct options *options;
	const struct command *command;
	bool given[COUNT_OF(flags)];
	bool help;
	bool version;
	struct error err;
};

/* Not getopt_long, whose abbreviations would break as flags are added. */
static int take_flag(struct parser *parser)
{
	const char *word = *parser->word + strspn(*parser->word, "-");
	const char *equals = strchr(word, '=');
	const char *closest = NULL;
	char name[64];

	TEXT_FORMAT(name, "%.*s", (int)strcspn(word, "="), word);
	for (const struct flag *flag = flags; flag < flags + COUNT_OF(flags); flag++) {
		const char *value = equals ? equals + 1 : NULL;

		text_keep_closest(name, flag->name, &closest);
		if (!text_equal(name, flag->name) || word != *parser->word + 2)
			continue;
		if (!equals && flag->type != TYPE_SWITCH && parser->word[1])
			value = *++parser->word;
		parser->given[flag - flags] = true;
		return store(flag, value, parser->options, &parser->err);
	}
	if (!closest)
		return error_set(&parser->err, -EINVAL, "unknown flag %s; see roceguard --help",
				 *parser->word);
	return error_set(&parser->err, -EINVAL, "unknown flag %s; did you mean --%s?",
			 *parser->word, closest);
}

static int take_word(struct parser *parser)
{
	const char *word = *parser->word;

	if (text_equal(word, "--help") || text_equal(word, "-h") ||
	    (!parser->command && text_equal(word, "help")))
		parser->help = true;
	else if (text_equal(word, "--version"))
		parser->version = true;
	else if (word[0] == '-')
		return take_flag(parser);
	else if (!parser->command)
		return find_command(word, &parser->command, &parser->err);
	else if (parser->command->operand && !parser->options->operand)
		parser->options->operand = word;
	else
		return error_set(&parser->err, -EINVAL,
				 "unexpected word %s; see roceguard %s --help", word,
				 parser->command->name);
	return 0;
}

static int check_fit(struct parser *parser)
{
	const struct command *command = parser->command;

	for (size_t i = 0; i < COUNT_OF(flags); i++)
		if (parser->given[i] && !takes(command, &flags[i]))
			return error_set(&parser->err, -EINVAL,
					 "%s takes no --%s; see roceguard %s --help", command->name,
					 flags[i].name, command->name);
	if (command->operand && command->operand[0] != '[' && !parser->options->operand)
		return error_set(&parser->err, -EINVAL, "%s needs %s", command->name,
				 command->operand);
	return 0;
}

const struct command *command_line_parse(int argc, char **argv, struct options *options,
					 enum exit_code *code)
{
	struct parser parser = { .options = options };
	int rc = 0;

	*code = EXIT_READY;
	for (parser.word = argv + 1; parser.word < argv + argc && rc == 0; parser.word++)
		rc = take_word(&parser);
	if (rc == 0 && (parser.help || parser.version)) {
		if (parser.help)
			print_help(parser.command);
		else
			puts(PACKAGE_STRING);
		return NULL;
	}
	if (!parser.command)
		parser.command = &commands[0];
	if (rc == 0 && check_fit(&parser) == 0)
		return parser.command;
	log_error("%s", parser.err.text);
	*code = EXIT_USAGE;
	return NULL;
}
