/* The findings that a daemon's watcher leaves for `check`. */
#include "exporters/held_json.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = terminated(data, size);
	struct held held = { 0 };
	bool parsed = held_parse(text, &held);

	assert(held.findings.count <= (parsed ? MAX_HELD : 0) && held.written_ns >= 0);
	array_each(finding, &held.findings) {
		struct evidence item;

		assert(finding->id < FINDING_ID_COUNT && !finding->waived && !finding->essential);
		assert(is_harmless(finding->port) && is_harmless(finding->peer) &&
		       is_harmless(finding->summary) && is_harmless(finding->fix));
		for (size_t cursor = 0; finding_next_evidence(finding, &cursor, &item);)
			assert(is_harmless(item.key) && is_harmless(item.value));
	}
	array_free(&held.findings);
	free(text);
	return 0;
}
