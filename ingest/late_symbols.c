#include "ingest/late_symbols.h"

#include "base/log.h"
#include "base/net/http_client.h"
#include "db/files/artifacts.h"
#include "db/pg/db.h"
#include "ingest/child/symbol_content.h"
#include "ingest/child/unpack.h"
#include "ingest/upkeep/repair.h"

static struct error *add_elf_files(struct intake *intake, struct strings paths, struct names *ids)
{
	SCOPED(child) child = NULL;
	vector_for_each(path, &paths) {
		struct symbol_content content;
		TRY(error_wrap(symbol_content_read(&child, *path, &content), "%s", *path));
		if (*content.build_id.text) {
			intake_file(intake, *path)->content = content;
			names_add(ids, content.build_id.text);
		}
	}
	return NULL;
}

struct error *late_symbols_add(const struct store *store, struct db *db, struct strings paths,
			       struct added_symbols *out)
{
	SCOPED(intake) intake = NULL;
	SCOPED(transaction) transaction = NULL;
	AUTO_NAMES ids = { 0 };
	TRY(intake_new(store, db, manifest_new("symbols", &(struct run_labels){ 0 }), &intake));
	TRY(add_elf_files(intake, paths, &ids));
	TRY(intake_hash(intake));
	*out = (struct added_symbols){ .files = intake->files.count };
	TRY(db_begin(db, &transaction));
	TRY(artifacts_hold(db));
	TRY(intake_store(intake));
	TRY(ingest_note_stored(intake));
	TRY(ingest_index_files(intake, true));
	TRY(repairs_queue(db, ids.list, 0, &out->runs));
	TRY(db_commit(TAKE(transaction)));
	/* A run that was committed at the same moment could not see these files. */
	return repairs_queue(db, ids.list, 0, NULL);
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

struct error *debuginfod_ask(const struct ingester *ingester, struct db *db, struct symbol_wants wants)
{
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
