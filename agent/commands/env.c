#include <errno.h>
#include <string.h>
#include <strings.h>

#include "agent/commands/commands.h"
#include "agent/host/job_files.h"
#include "agent/observe.h"
#include "common/log.h"
#include "common/text.h"
#include "exporters/json.h"
#include "policies/job_env.h"
#include "policies/job_rules.h"

static const struct format {
	const char *name;
	bool nccl;
	bool ucx;
	bool shell;
	size_t longest_line; /* beyond it, the library cuts the line */
} formats[] = {
	{ "shell", true, true, true, SIZE_MAX }, { "plain", true, true, false, SIZE_MAX },
	{ "nccl", true, false, false, 1023 },    { "rccl", true, false, false, 1023 },
	{ "ucx", false, true, false, 198 },
};

static const struct format *find_format(const struct options *options)
{
	if (!options->format)
		return formats;
	for (size_t i = 0; i < COUNT_OF(formats); i++)
		if (strcasecmp(options->format, formats[i].name) == 0)
			return &formats[i];
	return NULL;
}

static bool belongs(const struct format *format, const struct job_assignment *variable)
{
	return variable->library == LIBRARY_UCX ? format->ucx : format->nccl;
}

static int check_lengths(const struct format *format, const struct job_env *env, struct error *err)
{
	array_each(variable, &env->variables)
		if (belongs(format, variable) &&
		    strlen(variable->name) + 1 + strlen(variable->value) > format->longest_line)
			return error_set(
				err, -E2BIG,
				"%s is too long for a line of that file: use --format shell",
				variable->name);
	return 0;
}

static void print_export(const struct job_assignment *variable)
{
	bool number = !variable->value[strspn(variable->value, "-0123456789")];

	printf("export %s=%s", variable->name, number ? "" : "'");
	for (const char *at = variable->value; *at; at++)
		printf(*at == '\'' ? "'\\%c'" : "%c", *at);
	puts(number ? "" : "'");
}

static void print_env(const struct format *format, bool json, const struct job_env *env)
{
	struct json_object *object = must(json_object_new_object());
	struct json_object *variables;

	json_put_integer(object, "schema", 1);
	variables = json_put_object(object, "variables");
	array_each(variable, &env->variables) {
		if (!belongs(format, variable))
			continue;
		if (json)
			json_put_text(variables, variable->name, variable->value);
		else if (format->shell)
			print_export(variable);
		else
			printf("%s=%s\n", variable->name, variable->value);
	}
	if (json)
		json_print(stdout, object);
	else
		json_object_put(object);
}

static enum exit_code print_for(const struct format *format, bool json, const port_list *ports)
{
	struct job_config *present = job_read_configs();
	struct job_env env = { 0 };
	struct error err;
	int rc = job_env_make(ports, present, &env, &err);

	if (rc == 0)
		rc = check_lengths(format, &env, &err);
	array_each(note, &env.notes)
		log_warning("%s", note->text);
	if (rc == 0)
		print_env(format, json, &env);
	else
		log_error("%s", err.text);
	job_env_free(&env);
	free(present);
	return rc == 0 ? EXIT_READY : EXIT_USAGE;
}

enum exit_code command_env(const struct options *options, const struct policy *policy)
{
	const struct format *format = find_format(options);
	enum exit_code code = EXIT_UNKNOWN;
	struct report report = { 0 };
	struct survey survey;

	if (!format) {
		log_error("--format needs shell, plain, nccl, rccl or ucx, not %s",
			  options->format);
		return EXIT_USAGE;
	}
	survey_take(policy, 0, &survey);
	survey_report(policy, &survey, &report);
	if (!survey.host.devices.count)
		log_error("%s; %s", survey.host.no_ports.reason, survey.host.no_ports.fix);
	else if (job_may_use_infiniband(policy, &report))
		log_error("this host has InfiniBand ports too, and these variables would take jobs "
			  "off them; if that is meant, list the RoCE ports in ports.match");
	else
		code = print_for(format, options->json, &report.ports);
	survey_free(&survey);
	report_free(&report);
	return code;
}
