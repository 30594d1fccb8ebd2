#include "agent/apply/journal_store.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/host/file.h"
#include "common/text.h"

enum {
	MAX_JOURNAL_BYTES = 64 << 20
};

static const char *const paths[] = {
	[JOURNAL_OPEN] = STATE_DIRECTORY "/transaction.json",
	[JOURNAL_LAST] = STATE_DIRECTORY "/journal.json",
};

void journal_boot_id(char boot_id[BOOT_ID_SIZE])
{
	file_read_text(boot_id, BOOT_ID_SIZE, "/proc/sys/kernel/random/boot_id");
}

bool journal_exists(enum journal_file file)
{
	return file_exists("%s", paths[file]);
}

static int parse(const char *text, struct journal *journal, struct error *err)
{
	struct json_object *root = json_tokener_parse(text);
	int rc = root ? journal_from_json(root, journal, err)
		      : error_set(err, -EBADMSG, "it is not JSON");

	json_object_put(root);
	return rc;
}

int journal_load(enum journal_file file, struct journal *journal, struct error *err)
{
	char boot_id[BOOT_ID_SIZE];
	char *text = NULL;
	size_t length;
	int rc = file_read_whole(paths[file], MAX_JOURNAL_BYTES, &text, &length);

	*journal = (struct journal){ 0 };
	if (rc == -ENOENT)
		rc = 0;
	else if (rc < 0)
		error_system(err, rc, "cannot read %s", paths[file]);
	else if ((rc = parse(text, journal, err)) < 0)
		error_set(err, rc,
			  "cannot use %s: %s; move it away to go on without its old values",
			  paths[file], err->text);
	free(text);
	journal_boot_id(boot_id);
	if (rc < 0 || !text_equal(boot_id, journal->boot_id))
		journal_free(journal);
	TEXT_COPY(journal->boot_id, boot_id);
	return rc;
}

int journal_save(enum journal_file file, const struct journal *journal, struct error *err)
{
	struct json_object *root;
	int rc;

	if (!journal->entries.count) {
		if (unlink(paths[file]) < 0 && errno != ENOENT)
			return error_system(err, -errno, "cannot remove %s", paths[file]);
		return 0;
	}
	if (mkdir(STATE_DIRECTORY, 0755) < 0 && errno != EEXIST)
		return error_system(err, -errno, "cannot make %s for the journal", STATE_DIRECTORY);
	root = journal_to_json(journal);
	rc = file_replace(paths[file],
			  json_object_to_json_string_ext(root, JSON_C_TO_STRING_NOSLASHESCAPE));
	json_object_put(root);
	return rc < 0 ? error_system(err, rc, "cannot write the journal %s", paths[file]) : 0;
}
