#include "ingest/late_symbols.h"

#include "base/http_client.h"
#include "base/log.h"
#include "db/artifacts.h"
#include "db/db.h"
#include "db/locks.h"
#include "db/queue.h"
#include "ingest/resolution_child.h"
#include "ingest/unpack.h"

struct error *repairs_queue(struct db *db, struct strings build_ids, size_t *count)
{
	AUTO_VECTOR struct id_list runs = { 0 };
	TRY(symbol_wants_met(db, build_ids, &runs));
	vector_for_each(run, &runs) {
		AUTO_JSON payload = json_pack("{sI}", "run", (json_int_t)*run);
		AUTO_FREE char *label = xasprintf("new symbols for run %" PRId64, *run);
		TRY(job_add(db,
			    &(struct job_request){ REPAIR_JOB, payload, label, .housekeeping = true, .coalesce = true },
			    NULL, NULL));
	}
	if (count)
		*count = runs.count;
	return NULL;
}

static struct error *inspect_in_child(struct child *parent)
{
	AUTO_BUFFER message = { 0 };
	for (uint32_t type;;) {
		AUTO_BUFFER facts = { 0 };
		TRY(child_receive(parent, &type, &message));
		symbol_file_pack(buffer_text(&message), &facts);
		child_send(parent, MESSAGE_FOUND, buffer_bytes(&facts));
	}
}

static struct error *inspect(struct intake *intake, struct strings paths)
{
	SCOPED(child) child = NULL;
	AUTO_BUFFER message = { 0 };
	TRY(child_start(inspect_in_child, READER_LIMITS, &child));
	vector_for_each(path, &paths) {
		uint32_t type;
		child_send(child, MESSAGE_TASK, bytes_of_text(*path));
		TRY(error_wrap(child_receive(child, &type, &message), "%s", *path));
		struct unpacker in = { cursor_over(buffer_bytes(&message)) };
		struct symbol_file facts = symbol_file_unpack(&in);
		TRY(unpack_finish(&in, "a child's message"));
		if (*facts.build_id.text) {
			size_t number = intake_blob(intake, *path);
			intake->facts.items[number] = facts;
		}
	}
	return NULL;
}

struct error *late_symbols_add(const struct store *store, struct db *db, struct strings paths,
			       struct added_symbols *out)
{
	SCOPED(intake) intake = NULL;
	SCOPED(transaction) transaction = NULL;
	AUTO_VECTOR struct strings ids = { 0 };
	TRY(intake_new(store, db, manifest_new("symbols", &(struct run_labels){ 0 }), &intake));
	TRY(inspect(intake, paths));
	TRY(intake_hash(intake));
	for (size_t i = 0; i < intake->facts.count; i++) {
		intake->facts.items[i].hash = intake->blobs.items[i].hash;
		vector_push(&ids, intake->facts.items[i].build_id.text);
	}
	*out = (struct added_symbols){ ids.count };
	TRY(db_begin(db, &transaction));
	TRY(artifacts_hold(db));
	TRY(store_add(store, intake->scratch, intake->blobs));
	TRY(symbol_index_add(db, intake->facts, true));
	TRY(repairs_queue(db, ids, &out->runs));
	TRY(db_commit(TAKE(transaction)));
	/* A run that was committed at the same moment could not see these files. */
	return repairs_queue(db, ids, NULL);
}

/* A recording that cannot be read now keeps the profile, or the failure, that it has. */
static struct error *take_repaired(void *writer, const char *test, const struct profile *profile,
				   const char *error UNUSED)
{
	return profile ? run_writer_add_profile(writer, test, profile, NULL) : NULL;
}

struct error *repair_run_job(const struct ingester *ingester, struct db *db, struct job *job)
{
	SCOPED(transaction) transaction = NULL;
	SCOPED(run) run = run_new();
	SCOPED(run_writer) writer = NULL;
	SCOPED(intake) intake = NULL;
	AUTO_JSON stored = NULL;
	struct manifest *manifest = NULL;
	run->id = json_get_integer(job->payload, "run");
	TRY(db_begin(db, &transaction));
	TRY(artifacts_hold(db));
	TRY(lock_for_writing(db));
	TRY(artifacts_lock_manifest(db, run->id, &stored));
	if (stored) {
		TRY(manifest_parse(stored, &manifest));
		TRY(intake_new(ingester->store, db, manifest, &intake));
		TRY(intake_fetch(intake, false));
		TRY(run_writer_reopen(db, run, &writer));
		TRY(intake_resolve(intake, (struct profile_sink){ take_repaired, writer }));
		TRY(intake_hash(intake));
		TRY(run_writer_finish(writer, NULL));
		TRY(ingest_keep_sources(intake, run->id));
	}
	TRY(job_finish(db, job, 0, NULL));
	return db_commit(TAKE(transaction));
}

static void download(const struct ingester *ingester, const char *build_id, const char *kind, const char *path,
		     struct strings *paths)
{
	SCOPED(http_client) client = http_client_new();
	vector_for_each(server, &ingester->debuginfod) {
		AUTO_FREE char *url = xasprintf("%s%sbuildid/%s/%s", *server, text_ends_with(*server, "/") ? "" : "/",
						build_id, kind);
		AUTO_ANSWER answer = { 0 };
		SCOPED(error)
		err = http_send(client,
				&(struct http_call){
					.url = url, .save_path = path, .limit = MOST_ARCHIVE_BYTES, .follow = true },
				&answer);
		if (!err) {
			vector_push(paths, path);
			return;
		}
		if (!error_is(err, ERR_NOT_FOUND))
			log_warning("asking debuginfod: %s", error_text(err));
	}
}

struct error *debuginfod_ask(const struct ingester *ingester, struct db *db, bool *asked)
{
	AUTO_VECTOR struct symbol_wants wants = { 0 };
	if (ingester->debuginfod.count)
		TRY(symbol_wants_claim(db, &wants));
	*asked = wants.count;
	if (!wants.count)
		return NULL;
	SCOPED(scratch) scratch = NULL;
	AUTO_ARENA arena = { 0 };
	AUTO_VECTOR struct strings paths = { 0 };
	TRY(store_scratch(ingester->store, &scratch));
	vector_for_each(want, &wants) {
		const char *id = want->build_id.text, *folder = scratch_folder(scratch);
		download(ingester, id, "debuginfo", arena_printf(&arena, "%s/%s.debug", folder, id), &paths);
		if (want->binary_too)
			download(ingester, id, "executable", arena_printf(&arena, "%s/%s", folder, id), &paths);
	}
	struct added_symbols added;
	return paths.count ? late_symbols_add(ingester->store, db, paths, &added) : NULL;
}
