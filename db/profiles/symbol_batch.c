#include "db/profiles/symbol_batch.h"

#include "base/hash.h"
#include "base/packing.h"
#include "base/sha256.h"
#include "base/text.h"
#include "db/pg/columns.h"
#include "model/identity.h"

enum { IDENTIFIED_AT_ONCE = 20000 };

KHASH_INIT(symbol_index, int64_t, uint32_t, 1, hash_u64, kh_int64_hash_equal)

/* The start of a SHA-256: of the name, then a zero byte and the raw name if that differs, then anything else it has. */
static int64_t id_of(const struct batched_symbol *symbol, struct buffer *scratch)
{
	bool has_more = symbol->source_file || symbol->aliases.count;
	scratch->size = 0;
	buffer_add_text(scratch, symbol->name);
	if (symbol->raw_name || has_more) {
		buffer_add_byte(scratch, 0);
		buffer_add_text(scratch, symbol->raw_name ?: "");
	}
	if (has_more) {
		buffer_add_byte(scratch, 0);
		pack_text(scratch, symbol->source_file);
		vector_for_each(alias, &symbol->aliases)
			pack_text(scratch, *alias);
	}
	struct sha256 hash = sha256_of(buffer_bytes(scratch));
	hash.text[2 * sizeof(int64_t)] = '\0';
	return (int64_t)strtoull(hash.text, NULL, 16);
}

uint32_t symbol_batch_add(struct symbol_batch *batch, const struct profile_symbol *symbol)
{
	struct batched_symbol row = { .name = symbol->name,
				      .raw_name = text_equal(symbol->name, symbol->raw_name) ? NULL : symbol->raw_name,
				      .source_file = symbol->is_global ? "" : symbol->source_file,
				      .aliases = symbol->aliases };
	int64_t id = id_of(&row, &batch->scratch);
	int is_new;
	batch->index = batch->index ?: kh_init(symbol_index);
	khint_t slot = kh_put(symbol_index, batch->index, id, &is_new);
	if (is_new) {
		kh_val(batch->index, slot) = (uint32_t)batch->list.count;
		vector_push(&batch->list, { .id = id,
					    .name = arena_text(&batch->arena, symbol->name),
					    .raw_name = arena_text(&batch->arena, row.raw_name),
					    .source_file = arena_text(&batch->arena, row.source_file),
					    .aliases = aliases_copy(&batch->arena, row.aliases) });
		batch->bytes += batch->scratch.size;
	}
	return kh_val(batch->index, slot);
}

/* The value of the column `identity`, which lives in `scratch`. */
static struct db_value identity_of(const char *name, struct buffer *scratch)
{
	scratch->size = 0;
	symbol_identity(name, scratch);
	return db_text(text_equal(buffer_text(scratch), name) ? NULL : buffer_text(scratch));
}

/* An array's literal, since unnest() would flatten an array of arrays. It lives in `scratch`. */
static struct db_value aliases_of(const struct batched_symbol *symbol, struct buffer *scratch)
{
	scratch->size = 0;
	vector_for_each(alias, &symbol->aliases) {
		AUTO_FREE char *spelled = text_as_utf8(*alias);
		buffer_add_text(scratch, scratch->size ? "\",\"" : "{\"");
		for (const char *at = spelled; *at; at++) {
			if (*at == '"' || *at == '\\')
				buffer_add_byte(scratch, '\\');
			buffer_add_byte(scratch, (uint8_t)*at);
		}
	}
	buffer_add_text(scratch, "\"}");
	return db_text(symbol->aliases.count ? buffer_text(scratch) : NULL);
}

/* Those that are found need not be stored any more. */
static struct error *lock_existing(struct db *db, struct symbol_batch *batch)
{
	static const char sql[] = "SELECT found.id"
				  " FROM unnest($1) wanted,"
				  " LATERAL (SELECT id FROM symbol WHERE id = wanted FOR KEY SHARE) found";
	AUTO_DB_ARRAY ids = { .type = DB_I64 };
	vector_for_each(symbol, &batch->list)
		if (symbol->must_store)
			db_array_add(&ids, db_i64(symbol->id));
	if (!ids.count)
		return NULL;
	SCOPED(rows) found = NULL;
	TRY(db_query(db, sql, DB_ARGS(db_array(&ids)), &found));
	for (size_t i = 0; i < rows_count(found); i++) {
		khint_t slot = kh_get(symbol_index, batch->index, rows_i64(found, i, 0));
		batch->list.items[kh_val(batch->index, slot)].must_store = false;
	}
	return NULL;
}

/* *all_added is false if another run added some at the same time. Those are not locked yet. */
static struct error *add_missing(struct db *db, struct symbol_batch *batch, bool *all_added)
{
	/* Sorted, so that runs with new names in common cannot deadlock. */
	static const char sql[] =
		"INSERT INTO symbol (id, name, raw_name, identity, source_file, aliases)"
		" SELECT id, name, raw_name, identity, source_file, aliases::text[]"
		" FROM unnest($1, $2, $3, $4, $5, $6) fresh(id, name, raw_name, identity, source_file, aliases)"
		" ORDER BY 1"
		" ON CONFLICT DO NOTHING";
	AUTO_DB_COLUMNS rows = DB_COLUMNS(DB_I64, DB_TEXT, DB_TEXT, DB_TEXT, DB_TEXT, DB_TEXT);
	AUTO_BUFFER aliases = { 0 };
	vector_for_each(symbol, &batch->list)
		if (symbol->must_store)
			db_columns_add_row(&rows,
					   DB_ARGS(db_i64(symbol->id), db_text(symbol->name), db_text(symbol->raw_name),
						   identity_of(symbol->name, &batch->scratch),
						   db_text(symbol->source_file), aliases_of(symbol, &aliases)));
	uint64_t added = 0, count = rows.arrays[0].count;
	if (count)
		TRY(db_exec(db, sql,
			    DB_ARGS(db_column(&rows, 0), db_column(&rows, 1), db_column(&rows, 2), db_column(&rows, 3),
				    db_column(&rows, 4), db_column(&rows, 5)),
			    &added));
	*all_added = added == count;
	return NULL;
}

struct error *symbol_batch_store(struct db *db, struct symbol_batch *batch)
{
	for (bool all_added = false; !all_added;) {
		TRY(lock_existing(db, batch));
		TRY(add_missing(db, batch, &all_added));
	}
	return NULL;
}

void symbol_batch_clear(struct symbol_batch *batch)
{
	vector_clear(&batch->list);
	arena_clear(&batch->arena);
	kh_destroy(symbol_index, batch->index);
	buffer_clear(&batch->scratch);
	*batch = (struct symbol_batch){ 0 };
}

struct error *symbols_identify_some(struct db *db, int64_t *id, bool *done)
{
	static const char list[] = "SELECT id, name, identity FROM symbol WHERE id >= $1 ORDER BY id LIMIT $2";
	static const char update[] = "UPDATE symbol"
				     " SET identity = fresh.identity"
				     " FROM unnest($1, $2) fresh(id, identity)"
				     " WHERE symbol.id = fresh.id";
	SCOPED(rows) rows = NULL;
	AUTO_DB_COLUMNS changes = DB_COLUMNS(DB_I64, DB_TEXT);
	AUTO_BUFFER scratch = { 0 };
	TRY(db_query(db, list, DB_ARGS(db_i64(*id), db_i32(IDENTIFIED_AT_ONCE)), &rows));
	for (size_t i = 0; i < rows_count(rows); i++) {
		struct db_value identity = identity_of(rows_text(rows, i, 1), &scratch);
		*id = rows_i64(rows, i, 0);
		if (!text_equal(identity.text, rows_text(rows, i, 2)))
			db_columns_add_row(&changes, DB_ARGS(db_i64(*id), identity));
	}
	*done = rows_count(rows) < IDENTIFIED_AT_ONCE;
	return db_exec_columns(db, update, &changes);
}
