#include "bot/bisect/notebook.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>

#include "base/file.h"
#include "base/sha256.h"
#include "views/json_reading.h"

#define FILE_NAME "notebook.json"
enum { LARGEST_NOTEBOOK = 256 << 20 };

static char *folder_of_task(const char *parent, struct strings task)
{
	AUTO_BUFFER text = { 0 };
	vector_for_each(word, &task)
		buffer_add(&text, *word, strlen(*word) + 1);
	return xasprintf("%s/bisect-%.12s", parent, sha256_of(buffer_bytes(&text)).text);
}

struct error *notebook_open(const char *parent, struct strings task, struct notebook **out)
{
	SCOPED(notebook) notebook = NEW(struct notebook);
	notebook->lock = -1;
	AUTO_FREE char *named = folder_of_task(parent, task);
	TRY(folder_create(named, 0700));
	notebook->folder = realpath(named, NULL);
	if (!notebook->folder)
		return error_errno("%s", named);
	AUTO_FREE char *lock = path_join(named, "lock");
	AUTO_FREE char *path = path_join(named, FILE_NAME);
	notebook->lock = open(lock, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	if (notebook->lock < 0 || flock(notebook->lock, LOCK_EX | LOCK_NB) != 0)
		return errno == EAGAIN ? error_new(ERR_CONFLICT, "this bisection is running already, in %s", named)
				       : error_errno("%s", named);
	AUTO_BUFFER text = { 0 };
	notebook->is_resumed = file_is_regular(path);
	if (notebook->is_resumed)
		TRY(error_about(file_read(path, LARGEST_NOTEBOOK, &text)
					?: json_parse(buffer_bytes(&text), &notebook->entries),
				path));
	else
		notebook->entries = json_object();
	*out = TAKE(notebook);
	return NULL;
}

void notebook_free(struct notebook *notebook)
{
	if (!notebook)
		return;
	auto_close(&notebook->lock);
	json_decref(notebook->entries);
	free(notebook->folder);
	free(notebook);
}

const json_t *notebook_get(const struct notebook *notebook, const char *key)
{
	return json_object_get(notebook->entries, key);
}

struct error *notebook_put(struct notebook *notebook, const char *key, json_t *value)
{
	AUTO_FREE char *path = path_join(notebook->folder, FILE_NAME);
	AUTO_BUFFER text = { 0 };
	json_put(notebook->entries, key, value);
	json_write(notebook->entries, &text);
	return file_replace(path, buffer_bytes(&text));
}

bool notebook_get_change(const struct notebook *notebook, const char *key, struct paired_change *out)
{
	const json_t *entry = notebook_get(notebook, key);
	if (entry)
		*out = (struct paired_change){ .pairs = count_at(entry, "pairs"),
					       .before = number_at(entry, "before"),
					       .after = number_at(entry, "after"),
					       .ratio = number_at(entry, "after") / number_at(entry, "before"),
					       .low = number_at(entry, "low"),
					       .high = number_at(entry, "high"),
					       .confusion = number_at(entry, "confusion"),
					       .verdict = verdict_named(json_get_text(entry, "verdict")),
					       .finding = finding_named(json_get_text(entry, "finding")),
					       .is_sure = flag_at(entry, "sure"),
					       .is_processor_time = flag_at(entry, "processor") };
	return entry;
}

struct error *notebook_put_change(struct notebook *notebook, const char *key, const struct paired_change *change)
{
	return notebook_put(notebook, key,
			    json_pack("{sI sf sf sf sf sf ss ss sb sb}", "pairs", (json_int_t)change->pairs, "before",
				      change->before, "after", change->after, "low", change->low, "high", change->high,
				      "confusion", change->confusion, "verdict", verdict_name(change->verdict),
				      "finding", finding_name(change->finding), "sure", change->is_sure, "processor",
				      change->is_processor_time));
}
