#include "common/model/analysis.h"

const char *bad_link_fix(const struct bad_link *link)
{
	return link->symptom ? link->symptom->fix
			     : "clean and reseat both ends when the host is next idle";
}

const char *bad_link_standing(const struct bad_link *link)
{
	return link->symptom ? status_name(link->status) : "watch";
}

const char *grade_name(enum grade grade)
{
	static const char *const names[] = { "good", "unproven", "bad" };

	return names[grade];
}

bool *cause_leaves(const struct fleet *fleet, const struct cause *cause)
{
	bool *listed = must_alloc(fleet->leaves.count, sizeof(*listed));

	for (size_t i = 0; i < COUNT_OF(cause->leaves); i++)
		if (cause->leaves[i] != FLEET_NONE)
			listed[cause->leaves[i]] = true;
	if (cause->origin.port != FLEET_NONE &&
	    fleet_port_at(fleet, cause->origin)->leaf != FLEET_NONE)
		listed[fleet_port_at(fleet, cause->origin)->leaf] = true;
	array_each(ref, &cause->victims)
		if (cause->leaves[0] == FLEET_NONE && cause->origin.host == FLEET_NONE &&
		    fleet_port_at(fleet, *ref)->leaf != FLEET_NONE)
			listed[fleet_port_at(fleet, *ref)->leaf] = true;
	return listed;
}

const char *cause_switch(const struct fleet *fleet, const struct cause *cause)
{
	bool *listed = cause_leaves(fleet, cause);
	const char *first = "";
	size_t count = 0;

	for (size_t leaf = 0; leaf < fleet->leaves.count; leaf++)
		if (listed[leaf] && !count++)
			first = fleet->leaves.items[leaf].name;
	free(listed);
	if (cause->place[0])
		return finding_evidence(&cause->finding, "switch");
	return count > 2 || finding_evidence(&cause->finding, "candidates")[0] ? "" : first;
}

void cause_format_key(const struct fleet *fleet, const struct cause *cause, char *out, size_t size)
{
	text_format(out, size, "%s%s", finding_kinds[cause->finding.id].name, cause->place);
	if (cause->origin.host != FLEET_NONE)
		text_append(out, size, " %s %s", fleet->hosts.items[cause->origin.host].name,
			    cause->finding.port);
	for (size_t i = 0; i < COUNT_OF(cause->leaves); i++)
		if (cause->leaves[i] != FLEET_NONE)
			text_append(out, size, " %s", fleet->leaves.items[cause->leaves[i]].name);
}

void analysis_free(struct analysis *analysis)
{
	array_each(cause, &analysis->causes) {
		finding_free(&cause->finding);
		array_free(&cause->victims);
	}
	array_each(leftover, &analysis->leftovers)
		array_free(&leftover->symptoms);
	array_free(&analysis->causes);
	array_free(&analysis->leftovers);
	array_free(&analysis->links);
	array_free(&analysis->load.tcp);
	array_free(&analysis->load.site);
	array_free(&analysis->grades);
	array_free(&analysis->changes);
	array_free(&analysis->measured);
	array_free(&analysis->unchecked);
}
