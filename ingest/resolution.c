/* resolution.c: the parent's side of resolving a run: it answers the child, and outlives a recording that kills it. */

#include <stdio.h>

#include "base/file.h"
#include "base/log.h"
#include "base/parallel.h"
#include "ingest/intake.h"
#include "ingest/resolution_child.h"

struct resolution {
	struct intake *intake;
	struct profile_sink sink;
	struct names tests, done;
	struct names searches; /* Those that the manifest has an answer for. */
	struct names asked;    /* Build ids, numbered like `answers`. */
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

static struct error *take_outcome(void *context, const char *test, const struct profile *profile, const char *error)
{
	struct resolution *resolution = context;
	names_add(&resolution->done, test);
	log_progress("resolved %zu of %zu tests", resolution->done.list.count, resolution->tests.list.count);
	return resolution->sink.take(resolution->sink.context, test, profile, error);
}

static struct error *note_found(struct resolution *resolution, struct unpacker *in)
{
	struct intake *intake = resolution->intake;
	const char *search = unpack_text(in), *path = unpack_text(in);
	struct symbol_file facts = symbol_file_unpack(in);
	TRY(unpack_finish(in, "a child's message"));
	/* It claims no size and changes as modules come and go, so what is kept is a copy. */
	AUTO_FREE char *copy =
		text_equal(path, RUNNING_KALLSYMS) ? path_join(scratch_folder(intake->scratch), "kallsyms") : NULL;
	if (copy && !file_is_regular(copy))
		TRY(copy_file(path, copy));
	path = copy ?: path;
	size_t number = intake_blob(intake, path), known = resolution->searches.list.count;
	intake->facts.items[number] = facts;
	if (names_add(&resolution->searches, search) == known)
		manifest_add(intake->manifest, ROLE_SYMBOLS, search, path);
	return NULL;
}

static struct error *note_missed(struct resolution *resolution, struct unpacker *in)
{
	struct symbol_want *want = vector_add(&resolution->intake->wants);
	snprintf(want->build_id.text, sizeof want->build_id.text, "%s", unpack_text(in));
	want->binary_too = unpack_number(in);
	return unpack_finish(in, "a child's message");
}

static struct error *list_stored(struct intake *intake, const char *build_id, struct buffer *answer)
{
	AUTO_VECTOR struct symbol_files files = { 0 };
	AUTO_BLOBS blobs = { 0 };
	TRY(symbol_index_find(intake->db, build_id, &files));
	vector_for_each(file, &files)
		vector_push(&blobs, { file->hash });
	TRY(store_fetch(intake->store, intake->scratch, blobs));
	vector_for_each(blob, &blobs)
		if (blob->path)
			pack_text(answer, blob->path);
	return NULL;
}

static struct error *answer_ask(struct resolution *resolution, struct child *child, struct unpacker *in)
{
	const char *build_id = unpack_text(in);
	TRY(unpack_finish(in, "a child's message"));
	size_t number = names_add(&resolution->asked, build_id);
	if (number == resolution->answers.count) {
		struct buffer *answer = vector_add(&resolution->answers);
		TRY(list_stored(resolution->intake, build_id, answer));
	}
	child_send(child, MESSAGE_ASK, buffer_bytes(&resolution->answers.items[number]));
	return NULL;
}

/* *death is why the child ended early, if it did. */
static struct error *run_child(struct resolution *resolution, bool one_by_one, struct error **death)
{
	struct intake *intake = resolution->intake;
	SCOPED(child) child = NULL;
	AUTO_BUFFER message = { 0 };
	struct resolution_task task = { intake->manifest, &intake->search, &resolution->done, one_by_one };
	if (intake->store)
		TRY(symbol_index_extent(intake->db, &task.store_has_files, &task.store_has_uploads));
	resolution_task_pack(&task, &message);
	TRY(child_start(resolution_child, READER_LIMITS, &child));
	child_send(child, MESSAGE_TASK, buffer_bytes(&message));
	while (resolution->done.list.count < resolution->tests.list.count) {
		uint32_t type;
		struct error *err = child_receive(child, &type, &message);
		if (err && child_died(child) && !error_is(err, ERR_PASSING)) {
			*death = err;
			return NULL;
		}
		TRY(err);
		struct unpacker in = { cursor_over(buffer_bytes(&message)) };
		if (type == MESSAGE_OUTCOME)
			TRY(outcome_deliver(buffer_bytes(&message), (struct profile_sink){ take_outcome, resolution }));
		else if (type == MESSAGE_ASK)
			TRY(answer_ask(resolution, child, &in));
		else if (type == MESSAGE_FOUND || type == MESSAGE_MISSED)
			TRY((type == MESSAGE_FOUND ? note_found : note_missed)(resolution, &in));
		else
			return error_new(ERR_SYSTEM, "the child that reads recordings ended before its work did");
	}
	return NULL;
}

static struct error *fail_test(struct resolution *resolution, const struct manifest_file *file, const char *cause)
{
	AUTO_FREE char *message = xasprintf("%s: %s", file->name, cause);
	return take_outcome(resolution, file->test, NULL, message);
}

static const struct manifest_file *first_undone(const struct resolution *resolution)
{
	vector_for_each(file, &resolution->intake->manifest->files)
		if (role_is_recording(file->role) && !names_find(&resolution->done, file->test, NULL))
			return file;
	return NULL;
}

static struct error *resolve_all(struct resolution *resolution)
{
	vector_for_each(file, &resolution->intake->manifest->files) {
		if (file->role == ROLE_SYMBOLS)
			names_add(&resolution->searches, file->name);
		if (file->test)
			names_add(&resolution->tests, file->test);
		if (file->role == ROLE_ABSENT && !names_find(&resolution->done, file->test, NULL))
			TRY(fail_test(resolution, file, "the recording is not in the run's folder"));
	}
	for (bool one_by_one = false; first_undone(resolution); one_by_one = true) {
		SCOPED(error) death = NULL;
		TRY(run_child(resolution, one_by_one, &death));
		if (death && one_by_one)
			TRY(fail_test(resolution, first_undone(resolution), error_text(death)));
	}
	return NULL;
}

struct head_start {
	const struct intake *intake;
	struct blobs blobs;
};

static struct error *prepare_meanwhile(void *argument)
{
	const struct head_start *start = argument;
	return intake_prepare_blobs(start->intake, start->blobs, true);
}

struct error *intake_resolve(struct intake *intake, struct profile_sink sink)
{
	/* Hashing and copying the recordings takes about as long as resolving them. The list grows meanwhile. */
	intake_list_blobs(intake);
	AUTO_BLOBS recordings = { 0 };
	vector_for_each(blob, &intake->blobs)
		blobs_add(&recordings, blob);
	struct side_work preparing = { prepare_meanwhile, &(struct head_start){ intake, recordings } };
	side_work_start(&preparing);

	__attribute__((cleanup(resolution_clear))) struct resolution resolution = { intake, sink };
	struct error *err = side_work_finish(&preparing, resolve_all(&resolution));
	for (size_t i = 0; i < recordings.count; i++) {
		struct blob stale = intake->blobs.items[i];
		intake->blobs.items[i] = recordings.items[i];
		recordings.items[i] = stale;
	}
	return err;
}
