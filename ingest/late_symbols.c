#include "ingest/late_symbols.h"

#include "base/log.h"
#include "base/net/http_client.h"
#include "db/files/artifacts.h"
#include "db/files/released_files.h"
#include "db/pg/db.h"
#include "ingest/child/symbol_content.h"
#include "ingest/child/unpack.h"
#include "ingest/upkeep/repair.h"

static struct error *add_elf_files(struct pending_run *pending, struct strings paths, struct names *ids)
{
	SCOPED(child) child = NULL;
	vector_for_each(path, &paths) {
		struct symbol_content content;
		TRY(error_wrap(symbol_content_read(&child, *path, &content), "%s", *path));
		if (*content.build_id.text) {
			pending_file(pending, *path)->content = content;
			names_add(ids, content.build_id.text);
		}
	}
	return NULL;
}

struct error *late_symbols_add(const struct store *store, struct db *db, struct strings paths,
			       struct added_symbols *out)
{
	SCOPED(pending_run) pending = NULL;
	SCOPED(transaction) transaction = NULL;
	AUTO_NAMES ids = { 0 };
	TRY(pending_run_new(store, db, manifest_new("symbols", &(struct run_labels){ 0 }), &pending));
	TRY(add_elf_files(pending, paths, &ids));
	TRY(pending_run_hash(pending));
	*out = (struct added_symbols){ .files = pending->files.count };
	TRY(db_begin(db, &transaction));
	TRY(artifacts_hold(db));
	TRY(pending_run_store(pending));
	TRY(ingest_note_lost_files_found(pending));
	TRY(ingest_index_files(pending, true));
	TRY(released_files_withdraw(db, pending->announcement));
	TRY(repairs_queue(db, ids.list, 0, &out->runs));
	TRY(db_commit(TAKE(transaction)));
	/* Again, for runs whose transactions overlapped this one. */
	return repairs_queue(db, ids.list, 0, NULL);
}

static void download(const struct ingest_config *config, const char *build_id, const char *kind, const char *path,
		     struct strings *paths)
{
	SCOPED(http_client) client = http_client_new();
	vector_for_each(server, &config->debuginfod) {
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

struct error *debuginfod_ask(const struct ingest_config *config, struct db *db, struct symbol_wants wants)
{
	SCOPED(scratch) scratch = NULL;
	AUTO_ARENA arena = { 0 };
	AUTO_VECTOR struct strings paths = { 0 };
	TRY(store_scratch(config->store, &scratch));
	vector_for_each(want, &wants) {
		const char *id = want->build_id.text, *folder = scratch_folder(scratch);
		download(config, id, "debuginfo", arena_printf(&arena, "%s/%s.debug", folder, id), &paths);
		if (want->binary_too)
			download(config, id, "executable", arena_printf(&arena, "%s/%s", folder, id), &paths);
	}
	struct added_symbols added;
	return paths.count ? late_symbols_add(config->store, db, paths, &added) : NULL;
}
