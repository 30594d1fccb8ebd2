#include "diagnosis/past/moments.h"

#include <math.h>

#include "common/base/moment.h"
#include "common/base/name_list.h"
#include "common/base/text.h"
#include "common/json/get.h"

/* By then the probes have shown what they will. */
#define RIPE_SECONDS 60.0
#define MARGIN_SECONDS 0.2
#define GAP_SECONDS 10.0

static void take(const struct retrospect *retrospect, struct past_incident incident,
		 past_incident_list *incidents)
{
	if (incident.ended < retrospect->since)
		return;
	incident.raised = fmax(retrospect->since, incident.raised);
	incident.ended = fmax(incident.raised, fmin(retrospect->until, incident.ended));
	*array_push(incidents) = incident;
}

void moments_take_incidents(struct json_object *digest, const struct retrospect *retrospect,
			    past_incident_list *incidents)
{
	struct json_object *item;
	struct json_object *host;

	json_each(item, json_object_object_get(digest, "incidents")) {
		struct json_object *finding = json_object_object_get(item, "finding");
		double cleared = json_get_time(item, "cleared");

		/* One that began in time and was raised after it is examined all the same. */
		if (json_get_time(finding, "onset") <= retrospect->until)
			take(retrospect,
			     (struct past_incident){
				     json_get_text(item, "host"), json_get_time(item, "raised"),
				     cleared > 0 ? cleared : retrospect->until,
				     .fails = text_equal(json_get_text(finding, "status"),
							 status_name(STATUS_FAIL)) },
			     incidents);
	}
	json_each(host, json_object_object_get(digest, "hosts"))
		json_each(item, json_object_object_get(host, "failing"))
			take(retrospect,
			     (struct past_incident){ json_get_text(host, "name"),
						     json_get_time(item, "from"),
						     json_get_time(item, "to"), .fails = true },
			     incidents);
}

static double last_chance(const struct past_incident *incident)
{
	return fmin(fmax(incident->raised + MARGIN_SECONDS, incident->ended - MARGIN_SECONDS),
		    incident->raised + RIPE_SECONDS);
}

static bool is_raised_at(const struct past_incident *incident, double moment)
{
	return incident->raised <= moment && moment <= fmax(incident->ended, last_chance(incident));
}

double moments_choose(past_incident_list *incidents)
{
	ARRAY(double) starts = { 0 };
	ARRAY(double) ends = { 0 };
	size_t started = 0;
	size_t most = 0;
	double best = 0;

	array_each(incident, incidents) {
		if (incident->examined)
			continue;
		*array_push(&starts) = incident->raised;
		*array_push(&ends) = last_chance(incident);
	}
	array_sort(&starts, compare_reals);
	array_sort(&ends, compare_reals);
	for (size_t ended = 0; ended < ends.count; ended++) {
		while (started < starts.count && starts.items[started] <= ends.items[ended])
			started++;
		best = started - ended > most ? ends.items[ended] : best;
		most = started - ended > most ? started - ended : most;
	}
	array_each(incident, incidents)
		incident->examined = incident->examined || (is_raised_at(incident, best) &&
							    best <= last_chance(incident));
	array_free(&starts);
	array_free(&ends);
	return best;
}

static struct past_cause describe_cause(const struct fleet *fleet, const struct cause *cause,
					const char **host)
{
	struct past_cause past = { .from = cause->onset };

	cause_format_key(fleet, cause, past.key, sizeof(past.key));
	if (cause->origin.host != FLEET_NONE)
		*host = fleet->hosts.items[cause->origin.host].name;
	else if (cause->victims.count)
		*host = fleet->hosts.items[cause->victims.items->host].name;
	return past;
}

/* Its status, and then how much it explains. */
static size_t weight_of(const struct episode *episode, const struct past_cause *cause)
{
	const struct analysis *analysis = &episode->analysis;
	const struct leftover *group =
		cause->leftover ? &analysis->leftovers.items[cause->index] : NULL;
	enum status status =
		group ? fleet_symptom_at(&episode->fleet, group->symptoms.items[0])->status
		      : analysis->causes.items[cause->index].finding.status;

	return status * (SIZE_MAX / 4) +
	       (group ? group->symptoms.count : analysis->causes.items[cause->index].symptoms);
}

/* Returns whether the episode is needed for it. */
static bool add_cause(struct retrospect *retrospect, const struct episode *episode,
		      struct past_cause fresh)
{
	array_each(known, &retrospect->causes) {
		bool clearer;

		if (!text_equal(known->key, fresh.key))
			continue;
		clearer = known->episode != fresh.episode &&
			  weight_of(episode, &fresh) >
				  weight_of(&retrospect->episodes.items[known->episode], known);
		fresh.from = known->from = fmin(known->from, fresh.from);
		fresh.to = known->to = fmax(known->to, fresh.to);
		if (clearer)
			*known = fresh;
		return clearer;
	}
	*array_push(&retrospect->causes) = fresh;
	return true;
}

static void date(struct past_cause *cause, const past_incident_list *incidents, const char *host,
		 double moment)
{
	cause->from = cause->from > 0 ? fmin(cause->from, moment) : moment;
	cause->to = moment;
	array_each(incident, incidents)
		if (is_raised_at(incident, moment) && text_equal(incident->host, host))
			cause->to = fmax(cause->to, incident->ended);
}

void moments_fold(struct retrospect *retrospect, struct episode *episode,
		  const past_incident_list *incidents, double moment)
{
	const struct analysis *analysis = &episode->analysis;
	bool needed = !retrospect->episodes.count;

	retrospect->failed = retrospect->failed || analysis->verdict == VERDICT_NOT_READY;
	retrospect->doubtful_moments += analysis->verdict == VERDICT_UNKNOWN;
	for (size_t i = 0; i < analysis->causes.count + analysis->leftovers.count; i++) {
		struct past_cause fresh = { .leftover = true };
		const char *host = "";

		if (i < analysis->causes.count) {
			fresh = describe_cause(&episode->fleet, &analysis->causes.items[i], &host);
		} else {
			struct symptom_ref ref =
				analysis->leftovers.items[i - analysis->causes.count]
					.symptoms.items[0];
			const struct symptom *symptom = fleet_symptom_at(&episode->fleet, ref);

			if (symptom->waived ||
			    symptom->status < (symptom->onset > 0 ? STATUS_WARN : STATUS_FAIL))
				continue;
			host = episode->fleet.hosts.items[ref.host].name;
			fresh.from = symptom->onset;
			TEXT_FORMAT(fresh.key, "%s %s", symptom->name, blame_name(symptom->blame));
		}
		fresh.episode = retrospect->episodes.count;
		fresh.index = fresh.leftover ? i - analysis->causes.count : i;
		date(&fresh, incidents, host, moment);
		needed = add_cause(retrospect, episode, fresh) || needed;
	}
	if (needed) {
		*array_push(&retrospect->episodes) = *episode;
		return;
	}
	analysis_free(&episode->analysis);
	fleet_free(&episode->fleet);
}

static int earliest_first(const void *a, const void *b)
{
	const struct past_cause *first = a;
	const struct past_cause *second = b;

	return first->leftover != second->leftover ? COMPARE(first->leftover, second->leftover)
						   : COMPARE(first->from, second->from);
}

/* Returns how many hosts were not watched throughout. */
static size_t note_gaps(struct retrospect *retrospect, struct json_object *digest)
{
	struct name_list gaps = { 0 };
	struct json_object *stretch;
	struct json_object *host;

	json_each(host, json_object_object_get(digest, "hosts")) {
		double missing = retrospect->until - retrospect->since;

		json_each(stretch, json_object_object_get(host, "watched"))
			missing -= fmax(0, json_get_time(stretch, "to") -
						   json_get_time(stretch, "from"));
		if (json_get_text(host, "problem")[0])
			name_list_add(&gaps, "%s (no answer)", json_get_text(host, "name"));
		else if (missing > GAP_SECONDS ||
			 !json_get_length(json_object_object_get(host, "watched")))
			name_list_add(&gaps, "%s for %s", json_get_text(host, "name"),
				      moment_length_text(missing).text);
	}
	if (gaps.count)
		NOTE(&retrospect->whole.unchecked, "nobody was watching %s", name_list_end(&gaps));
	return gaps.count;
}

static size_t gravity_of(const struct analysis *analysis)
{
	size_t gravity = 0;

	array_each(cause, &analysis->causes)
		gravity += 1 + cause->symptoms;
	return gravity + (analysis->verdict == VERDICT_NOT_READY ? SIZE_MAX / 2 : 0);
}

void moments_conclude(struct retrospect *retrospect, struct json_object *digest,
		      const past_incident_list *incidents, size_t moments)
{
	size_t hosts = json_get_length(json_object_object_get(digest, "hosts"));
	struct analysis *whole = &retrospect->whole;
	size_t unwatched = note_gaps(retrospect, digest);
	size_t unexamined = 0;
	size_t failing = 0;
	size_t causes = retrospect->causes.count;
	const struct analysis *gravest;

	array_sort(&retrospect->causes, earliest_first);
	for (size_t i = 0; i < retrospect->episodes.count; i++)
		if (gravity_of(&retrospect->episodes.items[i].analysis) >
		    gravity_of(&retrospect->episodes.items[retrospect->gravest].analysis))
			retrospect->gravest = i;
	gravest = &retrospect->episodes.items[retrospect->gravest].analysis;
	array_each(incident, incidents) {
		unexamined += !incident->examined;
		failing += incident->fails;
	}
	NOTE(&whole->measured, "%zu incident%s on %zu host%s, %s; their reports at %zu moment%s",
	     incidents->count, plural(incidents->count), hosts, plural(hosts),
	     moment_span_text(retrospect->since, retrospect->until).text, moments, plural(moments));
	if (unexamined || json_get_bool(digest, "more"))
		NOTE(&whole->unchecked, "%s%zu more incidents; ask for a shorter time",
		     json_get_bool(digest, "more") ? "over " : "", unexamined);
	if (retrospect->doubtful_moments && !unwatched)
		NOTE(&whole->unchecked,
		     "%zu moment%s for which a host has no full report, or whose cause is not "
		     "known",
		     retrospect->doubtful_moments, plural(retrospect->doubtful_moments));
	whole->verdict = retrospect->failed || failing ? VERDICT_NOT_READY
			 : whole->unchecked.count      ? VERDICT_UNKNOWN
						       : VERDICT_READY;
	if (causes)
		TEXT_FORMAT(whole->headline, "%zu cause%s; the gravest: %s", causes, plural(causes),
			    gravest->headline);
	else if (failing)
		TEXT_FORMAT(whole->headline,
			    "%zu failure%s that the reports of the time do not explain; `roceguard "
			    "incidents` lists them",
			    failing, plural(failing));
	else if (unwatched)
		TEXT_FORMAT(whole->headline,
			    "nothing failed while they were watched, but %zu of %zu hosts were not "
			    "throughout",
			    unwatched, hosts);
	else
		TEXT_FORMAT(whole->headline, "nothing failed on %zu host%s", hosts, plural(hosts));
}
