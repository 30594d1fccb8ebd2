#include "agent/accept/roster.h"

#include "common/base/log.h"
#include "common/json/fleet.h"
#include "common/json/get.h"
#include "config.h"
#include "diagnosis/path/timing.h"

/* On Debian, sbin is not on a user's PATH. */
#define AGENT_SCRIPT "PATH=$PATH:/usr/local/sbin:/usr/sbin; exec %s accept --agent"

enum {
	NOT_FOUND = 127, /* a shell's exit code */
	MOST_LOGGED = 8, /* hosts that drop out; the result lists all */
};

static size_t index_of(const struct roster *roster, const struct candidate *host)
{
	return (size_t)(host - roster->hosts.items);
}

size_t roster_count_left(const struct roster *roster)
{
	size_t left = 0;

	array_each(host, &roster->hosts)
		left += !host->gone;
	return left;
}

void roster_drop(struct roster *roster, struct candidate *host, const char *format, ...)
{
	va_list args;

	if (host->gone)
		return;
	host->gone = true;
	host->view.state = HOST_SILENT;
	host->view.verdict = VERDICT_UNKNOWN;
	fleet_host_empty(&host->view);
	va_start(args, format);
	text_vformat(host->view.problem, sizeof(host->view.problem), format, args);
	va_end(args);
	crew_dismiss(roster->crew, index_of(roster, host));
	if (roster->hosts.count - roster_count_left(roster) <= MOST_LOGGED &&
	    !crew_was_interrupted())
		log_warning("%s is out: %s", host->view.name, host->view.problem);
}

static void take_greeting(struct roster *roster, struct candidate *host,
			  struct json_object *greeting)
{
	const char *version = json_get_text(greeting, "version");

	host->greeted = true;
	if (!text_equal(version, PACKAGE_VERSION) ||
	    json_get_count(greeting, "orders", INT32_MAX) != ORDERS_VERSION)
		roster_drop(
			roster, host,
			"its roceguard is another version, %.40s, than this one, " PACKAGE_VERSION,
			version);
}

static bool on_line(void *context, size_t member, const char *line)
{
	struct roster *roster = context;
	struct candidate *host = &roster->hosts.items[member];
	struct json_object *answer;
	bool greeted = host->greeted;

	if (!text_starts_with(line, ANSWER_MARK))
		return false;
	answer = message_parse(line + strlen(ANSWER_MARK));
	if (!answer || !crew_awaits(roster->crew, member))
		roster_drop(roster, host, "its answer cannot be read, or was not asked for");
	else if (!greeted)
		take_greeting(roster, host, answer);
	else if (roster->on_answer)
		roster->on_answer(roster, host, codec_reader(answer, JSON_EXACT), roster->context);
	json_object_put(answer);
	return greeted;
}

static void on_end(void *context, size_t member, const struct ending *ending)
{
	struct roster *roster = context;
	struct candidate *host = &roster->hosts.items[member];
	const char *words = ending->last_words;

	host->view.left_alone = !host->greeted && launcher_was_refused(ending);
	if (host->view.left_alone)
		roster_drop(
			roster, host,
			roster->launcher.srun
				? "Slurm did not give it, as when a job has it or it is drained: %s"
				: "the login was refused: %s",
			words);
	else if (host->greeted)
		roster_drop(roster, host, "it left while it was %s, with exit code %d%s%s",
			    roster->doing, ending->status, words[0] ? ": " : "", words);
	else if (ending->status == NOT_FOUND)
		roster_drop(roster, host, "roceguard is not installed there: %s", words);
	else if (strstr(words, "unknown command accept"))
		roster_drop(roster, host, "its roceguard is an older version, which lacks accept");
	else
		roster_drop(roster, host, "it could not be started: %s",
			    words[0] ? words : "the launcher ended without a word");
}

void roster_await(struct roster *roster, int64_t patience_ns, const char *doing,
		  answer_fn *on_answer, void *context)
{
	roster->doing = doing;
	roster->on_answer = on_answer;
	roster->context = context;
	crew_wait(roster->crew, clock_now_ns() + patience_ns);
	array_each(host, &roster->hosts) {
		if (!crew_awaits(roster->crew, index_of(roster, host)))
			continue;
		if (host->greeted)
			roster_drop(roster, host, "it hung, or was cut off, while it was %s",
				    doing);
		else
			roster_drop(roster, host, "it did not answer in %.0f s. %s",
				    (double)patience_ns / NS_PER_S,
				    crew_last_words(roster->crew, index_of(roster, host)));
	}
}

void roster_take_report(struct roster *roster, struct candidate *host, struct codec answer,
			void *context)
{
	struct fleet_host fresh = { 0 };
	struct error err;

	(void)context;
	if (fleet_host_read(code_object(answer, "report").object, &fresh, &err) < 0) {
		roster_drop(roster, host, "its report cannot be read: %s", err.text);
		return;
	}
	free(fresh.name);
	fresh.name = must(strdup(host->view.name));
	/* A later report of the same idle checks keeps their date, or its clock would seem slow. */
	fresh.collected = fresh.time > host->view.time + 1 ? clock_unix_seconds(clock_now_ns())
							   : host->view.collected;
	fleet_host_free(&host->view);
	host->view = fresh;
}

static void take_first_report(struct roster *roster, struct candidate *host, struct codec answer,
			      void *context)
{
	const char *busy = json_get_text(answer.object, "busy");

	roster_take_report(roster, host, answer, context);
	if (!busy[0] || roster->options->force)
		return;
	host->view.left_alone = true;
	roster_drop(roster, host, "it was left alone, as %s; --force tests it all the same", busy);
}

void roster_start(struct roster *roster)
{
	const char *remote = roster->options->remote ? roster->options->remote : "roceguard";
	char *script;

	roster->crew =
		crew_new(roster->hosts.count, &(struct crew_listener){ on_line, on_end, roster });
	roster->doing = "reading its ports";
	if (asprintf(&script, AGENT_SCRIPT, remote) < 0)
		must(NULL);
	array_each(host, &roster->hosts)
		if (!crew_was_interrupted())
			launcher_start(&roster->launcher, roster->crew, index_of(roster, host),
				       host->listed.name, script);
	free(script);
	roster_await(roster, seconds_to_ns(2 * roster->launcher.patience_seconds), roster->doing,
		     take_first_report, NULL);
}

void roster_tell(struct roster *roster, const struct candidate *host, struct json_object *order)
{
	if (!host->gone)
		crew_tell(roster->crew, index_of(roster, host),
			  json_object_to_json_string_ext(order, JSON_C_TO_STRING_NOSLASHESCAPE));
	json_object_put(order);
}

void roster_tell_all(struct roster *roster, struct json_object *order)
{
	array_each(host, &roster->hosts)
		roster_tell(roster, host, json_object_get(order));
	json_object_put(order);
}

void roster_copy(const struct roster *roster, struct episode *episode)
{
	episode->fleet.listed = true;
	array_each(host, &roster->hosts)
		fleet_host_copy(array_push(&episode->fleet.hosts), &host->view);
}

static int compare_name(const void *name, const void *host)
{
	return strverscmp(name, ((const struct fleet_host *)host)->name);
}

const struct fleet_host *roster_find(const struct fleet *fleet, const struct candidate *host)
{
	return bsearch(host->view.name, fleet->hosts.items, fleet->hosts.count,
		       sizeof(*fleet->hosts.items), compare_name);
}

void roster_stop(struct roster *roster)
{
	if (roster->crew)
		crew_free(roster->crew);
	roster->crew = NULL;
}

void roster_free(struct roster *roster)
{
	roster_stop(roster);
	array_each(host, &roster->hosts) {
		free(host->listed.name);
		fleet_host_free(&host->view);
		array_free(&host->offer.ports);
		findings_free(&host->findings);
	}
	array_free(&roster->hosts);
}
