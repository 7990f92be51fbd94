/*
 * resolution.c: the parent's side of resolving a run: it answers the child's queries, and goes on if a recording
 * crashes it.
 */

#include <fcntl.h>
#include <stdio.h>

#include "base/file.h"
#include "base/log.h"
#include "base/process/parallel.h"
#include "ingest/child/resolution_child.h"
#include "ingest/child/symbol_content.h"
#include "ingest/pending_run.h"
#include "resolver/symbols/running_kernel.h"

struct resolution {
	struct pending_run *pending;
	/* One of the two is set. */
	struct profile_sink profiles;
	struct summary_sink summaries;
	struct names tests, done;
	struct names searches; /* Those that the manifest has an answer for. */
	struct names asked;    /* Finds the answer to a query that came before. */
	VECTOR(struct buffer) answers;
};

static void resolution_clear(struct resolution *resolution)
{
	names_clear(&resolution->tests);
	names_clear(&resolution->done);
	names_clear(&resolution->searches);
	names_clear(&resolution->asked);
	vector_for_each(answer, &resolution->answers)
		buffer_clear(answer);
	vector_clear(&resolution->answers);
}

static void mark_done(struct resolution *resolution, const char *test)
{
	names_add(&resolution->done, test);
	log_progress("resolved %zu of %zu tests", resolution->done.list.count, resolution->tests.list.count);
}

static struct error *take_profile(void *context, const char *test, const struct profile *profile, const char *error)
{
	struct resolution *resolution = context;
	mark_done(resolution, test);
	return resolution->profiles.take(resolution->profiles.context, test, profile, error);
}

static struct error *take_summary(void *context, const char *test, bool has_samples, const char *error)
{
	struct resolution *resolution = context;
	mark_done(resolution, test);
	return resolution->summaries.take(resolution->summaries.context, test, has_samples, error);
}

/* /proc/kallsyms reports no size and changes as modules are loaded, and the vdso is no file. Else *copy stays NULL. */
static struct error *copy_from_kernel(struct pending_run *pending, const char *path, char **copy)
{
	bool is_vdso = text_equal(path, RUNNING_VDSO);
	if (!is_vdso && !text_equal(path, RUNNING_KALLSYMS))
		return NULL;
	*copy = path_join(scratch_folder(pending->scratch), path_name(path));
	if (file_is_regular(*copy))
		return NULL;
	if (!is_vdso)
		return copy_file(path, *copy);
	AUTO_CLOSE int fd = open(*copy, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	return fd < 0 ? error_errno("creating %s", *copy) : file_write_fd(fd, *copy, running_vdso());
}

static struct error *add_found_file(struct resolution *resolution, struct unpacker *in)
{
	struct pending_run *pending = resolution->pending;
	const char *search = unpack_text(in), *path = unpack_text(in);
	struct symbol_content content = pending->store ? symbol_content_unpack(in) : (struct symbol_content){ 0 };
	TRY(unpack_finish(in, "a child's message"));
	AUTO_FREE char *copy = NULL;
	TRY(copy_from_kernel(pending, path, &copy));
	path = copy ?: path;
	pending_file(pending, path)->content = content;
	size_t known = resolution->searches.list.count;
	if (names_add(&resolution->searches, search) == known)
		manifest_add(pending->manifest, ROLE_SYMBOLS, search, path);
	return NULL;
}

static struct error *add_missing_build_id(struct resolution *resolution, struct unpacker *in)
{
	struct symbol_want *want = vector_add(&resolution->pending->wants);
	snprintf(want->build_id.text, sizeof want->build_id.text, "%s", unpack_text(in));
	want->binary_too = unpack_number(in);
	return unpack_finish(in, "a child's message");
}

static struct error *list_stored(struct pending_run *pending, const struct symbol_query *query, struct buffer *answer)
{
	AUTO_VECTOR struct hashes hashes = { 0 };
	TRY(symbol_index_find(pending->db, query, &hashes));
	AUTO_BLOBS blobs = blobs_of_hashes(hashes);
	TRY(pending_run_add_stored(pending, blobs));
	vector_for_each(blob, &blobs) {
		if (blob->state == BLOB_STORED) {
			pack_text(answer, blob->path);
			vector_push(&pending->offered, blob->hash);
			continue;
		}
		AUTO_FREE char *warning =
			xasprintf("a stored file with the build id %s is %s: send it again, or see `db check`",
				  query->build_id, blob->state == BLOB_DAMAGED ? "damaged" : "missing");
		names_add(&pending->warnings, warning);
	}
	return NULL;
}

static struct error *answer_query(struct resolution *resolution, struct child *child, struct unpacker *in)
{
	struct symbol_query query = { .build_id = unpack_text(in) };
	query.least_functions = (int64_t)unpack_index(in, INT64_MAX);
	query.or_lines = unpack_number(in);
	TRY(unpack_finish(in, "a child's message"));
	AUTO_FREE char *key = xasprintf("%s %" PRId64 " %d", query.build_id, query.least_functions, query.or_lines);
	size_t number = names_add(&resolution->asked, key);
	if (number == resolution->answers.count)
		TRY(list_stored(resolution->pending, &query, vector_add(&resolution->answers)));
	child_send(child, MESSAGE_QUERY, buffer_bytes(&resolution->answers.items[number]));
	return NULL;
}

/* *crash is why the child ended early, if it did. */
static struct error *run_child(struct resolution *resolution, bool one_by_one, struct error **crash)
{
	struct pending_run *pending = resolution->pending;
	SCOPED(child) child = NULL;
	AUTO_BUFFER message = { 0 };
	struct resolution_task task = {
		.manifest = pending->manifest,
		.search = &pending->search,
		.done = &resolution->done,
		.mode = { .files_only = resolution->summaries.take,
			  .one_by_one = one_by_one,
			  .has_store = pending->store },
	};
	if (pending->store)
		TRY(symbol_index_has_files(pending->db, &task.mode.asks_store, &task.mode.asks_store_for_lines));
	/*
	 * Looking in the store for source lines costs a query for nearly every binary without DWARF, and seldom finds
	 * any unless debug files were uploaded. So the child looks only if some were, or if this is a repair.
	 */
	task.mode.asks_store_for_lines |= pending->is_repair;
	resolution_task_pack(&task, &message);
	TRY(child_start(resolution_child, READER_LIMITS, &child));
	child_send(child, MESSAGE_TASK, buffer_bytes(&message));
	while (resolution->done.list.count < resolution->tests.list.count) {
		uint32_t type;
		struct error *err = child_receive(child, &type, &message);
		if (err && child_died(child) && !error_is(err, ERR_TRANSIENT)) {
			*crash = err;
			return NULL;
		}
		TRY(err);
		struct unpacker in = { .cursor = cursor_over(buffer_bytes(&message)) };
		if (type == MESSAGE_OUTCOME && !task.mode.files_only)
			TRY(outcome_deliver(buffer_bytes(&message),
					    (struct profile_sink){ .take = take_profile, .context = resolution }));
		else if (type == MESSAGE_SUMMARY && task.mode.files_only)
			TRY(outcome_deliver_summary(
				buffer_bytes(&message),
				(struct summary_sink){ .take = take_summary, .context = resolution }));
		else if (type == MESSAGE_QUERY)
			TRY(answer_query(resolution, child, &in));
		else if (type == MESSAGE_FOUND || type == MESSAGE_MISSED)
			TRY((type == MESSAGE_FOUND ? add_found_file : add_missing_build_id)(resolution, &in));
		else
			return error_new(ERR_SYSTEM, "the child that reads recordings ended before its work did");
	}
	return NULL;
}

static struct error *fail_test(struct resolution *resolution, const struct manifest_file *file, const char *cause)
{
	AUTO_FREE char *message = xasprintf("%s: %s", file->name, cause);
	if (resolution->summaries.take)
		return take_summary(resolution, file->test, false, message);
	return take_profile(resolution, file->test, NULL, message);
}

static const struct manifest_file *first_unresolved(const struct resolution *resolution)
{
	vector_for_each(file, &resolution->pending->manifest->files)
		if (role_is_recording(file->role) && !names_find(&resolution->done, file->test, NULL))
			return file;
	return NULL;
}

static struct error *resolve_all(struct resolution *resolution)
{
	vector_for_each(file, &resolution->pending->manifest->files) {
		if (file->role == ROLE_SYMBOLS)
			names_add(&resolution->searches, file->name);
		if (file->test)
			names_add(&resolution->tests, file->test);
		if (file->role == ROLE_ABSENT && !names_find(&resolution->done, file->test, NULL))
			TRY(fail_test(resolution, file, "the recording is not in the run's folder, or is unreadable"));
	}
	for (bool one_by_one = false; first_unresolved(resolution); one_by_one = true) {
		SCOPED(error) crash = NULL;
		TRY(run_child(resolution, one_by_one, &crash));
		if (crash && one_by_one)
			TRY(fail_test(resolution, first_unresolved(resolution), error_text(crash)));
	}
	return NULL;
}

struct file_preparation {
	const struct pending_run *pending;
	struct pending_files files;
};

static struct error *prepare_files(void *argument)
{
	const struct file_preparation *preparation = argument;
	return pending_run_prepare_files(preparation->pending, preparation->files);
}

static struct error *run_resolution(struct resolution *resolution)
{
	struct pending_run *pending = resolution->pending;
	/*
	 * Hashing and compressing the recordings takes about as long as resolving them, so a second thread does it
	 * meanwhile. That thread gets a copy of the list of files, because resolving appends to the list.
	 */
	pending_run_list_files(pending);
	AUTO_VECTOR struct pending_files copies = { 0 };
	vector_for_each(file, &pending->files)
		vector_push(&copies, *file);
	struct side_work preparing = { .run = prepare_files,
				       .context = &(struct file_preparation){ .pending = pending, .files = copies } };
	side_work_start(&preparing);

	struct error *err = side_work_finish(&preparing, resolve_all(resolution));
	resolution_clear(resolution);
	/* The second thread left its results in the `blob` of each copy. Resolving does not touch that field. */
	for (size_t i = 0; i < copies.count; i++)
		pending->files.items[i].blob = copies.items[i].blob;
	return err;
}

struct error *pending_run_resolve(struct pending_run *pending, struct profile_sink sink)
{
	return run_resolution(&(struct resolution){ .pending = pending, .profiles = sink });
}

struct error *pending_run_find_files(struct pending_run *pending, struct summary_sink sink)
{
	return run_resolution(&(struct resolution){ .pending = pending, .summaries = sink });
}
