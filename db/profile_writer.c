#include "db/profile_writer.h"

#include <zstd.h>

#include "base/names.h"
#include "base/sha256.h"
#include "base/text.h"
#include "db/blobs.h"
#include "db/pg/db.h"
#include "model/profile_pack.h"

enum { FLUSH_BYTES = 8 << 20 };
/* Names wait in memory for the end of the run. A night of 2,000 profiles has about 10 MiB. */
enum { MOST_NAME_BYTES = 256 << 20 };
enum table { EVENTS, BINARIES, TOTALS, UNRESOLVED, DETAILS, TABLES };

static const char *const copy_statements[TABLES] = {
	[EVENTS] = "COPY profile_event FROM STDIN (FORMAT binary)",
	[BINARIES] = "COPY profile_binary FROM STDIN (FORMAT binary)",
	[TOTALS] = "COPY symbol_total FROM STDIN (FORMAT binary)",
	[UNRESOLVED] = "COPY profile_unresolved FROM STDIN (FORMAT binary)",
	[DETAILS] = "COPY profile_detail FROM STDIN (FORMAT binary)",
};

/* A row of `profile`, which waits for the ids of its run and test. */
struct heading {
	int64_t id;
	size_t test;
	bool incomplete, has_code, has_stacks;
	double threshold;
	uint64_t lost;
	const char *origin, *file, *error;
	struct db_array notes;
};

struct profile_writer {
	struct db *db;
	struct arena arena;
	VECTOR(struct heading) headings;
	VECTOR(int64_t) spare_ids;
	struct buffer rows[TABLES];
	struct names paths, symbols; /* The ids that have been seen, in hex. */
	struct db_array path_ids, path_texts, symbol_ids, symbol_paths, symbol_names, symbol_raw_names;
	/* Code is compressed and sent only if the database lacks it. */
	struct names code_seen;
	struct db_array code_keys;
	struct buffer code;
	VECTOR(struct waiting_code {
		uint8_t key[DB_UUID_SIZE];
		size_t start, size;
	}) waiting;
	ZSTD_CCtx *zstd;
};

struct profile_writer *profile_writer_new(struct db *db)
{
	struct profile_writer *writer = NEW(struct profile_writer);
	writer->db = db;
	writer->path_ids.type = writer->symbol_ids.type = writer->symbol_paths.type = DB_I64;
	writer->path_texts.type = writer->symbol_names.type = writer->symbol_raw_names.type = DB_TEXT;
	writer->code_keys.type = DB_UUID;
	writer->zstd = allocated(ZSTD_createCCtx());
	return writer;
}

void profile_writer_free(struct profile_writer *writer)
{
	if (!writer)
		return;
	struct db_array *arrays[] = { &writer->path_ids,     &writer->path_texts,   &writer->symbol_ids,
				      &writer->symbol_paths, &writer->symbol_names, &writer->symbol_raw_names,
				      &writer->code_keys };
	for (size_t i = 0; i < COUNT_OF(arrays); i++)
		db_array_clear(arrays[i]);
	for (enum table table = 0; table < TABLES; table++)
		buffer_clear(&writer->rows[table]);
	vector_for_each(heading, &writer->headings)
		db_array_clear(&heading->notes);
	vector_clear(&writer->headings);
	vector_clear(&writer->spare_ids);
	vector_clear(&writer->waiting);
	names_clear(&writer->paths);
	names_clear(&writer->symbols);
	names_clear(&writer->code_seen);
	buffer_clear(&writer->code);
	arena_clear(&writer->arena);
	ZSTD_freeCCtx(writer->zstd);
	free(writer);
}

/* `count` bytes of the hash from its start. */
static void hash_bytes(const struct sha256 *hash, uint8_t *out, size_t count)
{
	for (size_t i = 0; i < count; i++)
		out[i] = (uint8_t)strtoul((char[]){ hash->text[2 * i], hash->text[2 * i + 1], '\0' }, NULL, 16);
}

/* A text's id is the start of its hash. True if it has not been seen. */
static bool look_up(struct names *seen, const char *text, int64_t *id)
{
	struct sha256 hash = sha256_of(bytes_of_text(text));
	size_t count = seen->list.count;
	hash.text[2 * sizeof *id] = '\0';
	*id = (int64_t)strtoull(hash.text, NULL, 16);
	return names_add(seen, hash.text) == count;
}

static int64_t path_id(struct profile_writer *writer, const char *path)
{
	int64_t id;
	if (look_up(&writer->paths, path, &id)) {
		db_array_add(&writer->path_ids, db_i64(id));
		db_array_add(&writer->path_texts, db_text(path));
	}
	return id;
}

static int64_t symbol_id(struct profile_writer *writer, int64_t binary, const struct profile_symbol *symbol)
{
	int64_t id;
	AUTO_FREE char *text =
		xasprintf("%" PRId64 " %zu %s%s", binary, strlen(symbol->name), symbol->name, symbol->raw_name);
	if (look_up(&writer->symbols, text, &id)) {
		db_array_add(&writer->symbol_ids, db_i64(id));
		db_array_add(&writer->symbol_paths, db_i64(binary));
		db_array_add(&writer->symbol_names, db_text(symbol->name));
		db_array_add(&writer->symbol_raw_names,
			     db_text(text_equal(symbol->name, symbol->raw_name) ? NULL : symbol->raw_name));
	}
	return id;
}

/* The first event always has its row, so that no position goes missing. */
#define for_each_cost(event, costs)                                    \
	for (size_t event = 0; event < profile->events.count; event++) \
		if (event == 0 || !cost_is_zero((costs)[event]))
#define SAMPLES(cost) db_i64((int64_t)(cost).samples)
#define POSITION(item, vector) db_i32((int32_t)((item) - (vector).items))

static void add_totals(struct profile_writer *writer, struct db_value id, const struct profile *profile)
{
	struct buffer *rows = writer->rows;
	vector_for_each(event, &profile->events)
		db_copy_row(&rows[EVENTS],
			    DB_ARGS(id, db_i16((int16_t)(event - profile->events.items)), db_text(event->name),
				    SAMPLES(event->total), db_u64(event->total.period), SAMPLES(event->below_threshold),
				    db_u64(event->below_threshold.period)));
	AUTO_VECTOR VECTOR(int64_t) paths = { 0 };
	vector_for_each(binary, &profile->binaries)
		vector_push(&paths, path_id(writer, binary->path));
	vector_for_each(binary, &profile->binaries)
		for_each_cost(event, binary->costs) db_copy_row(
			&rows[BINARIES], DB_ARGS(id, db_i64(paths.items[binary - profile->binaries.items]),
						 SAMPLES(binary->costs[event]), POSITION(binary, profile->binaries),
						 db_i16((int16_t)event), db_u64(binary->costs[event].period),
						 db_text(binary->build_id)));
	vector_for_each(symbol, &profile->symbols) {
		int64_t name = symbol_id(writer, paths.items[symbol->binary], symbol);
		for_each_cost(event, symbol->costs) db_copy_row(
			&rows[TOTALS], DB_ARGS(id, db_i64(name), SAMPLES(symbol->costs[event]),
					       POSITION(symbol, profile->symbols), db_i32((int32_t)symbol->binary),
					       db_i16((int16_t)event), db_u64(symbol->costs[event].period)));
	}
	vector_for_each(row, &profile->unresolved)
		for_each_cost(event, row->costs)
			db_copy_row(&rows[UNRESOLVED],
				    DB_ARGS(id, SAMPLES(row->costs[event]), POSITION(row, profile->unresolved),
					    row->binary == NO_BINARY ? db_null(DB_I32) : db_i32((int32_t)row->binary),
					    db_i16((int16_t)event), db_u64(row->costs[event].period),
					    db_text(unresolved_reason_name(row->reason))));
}

static void add_code(struct profile_writer *writer, struct bytes code, struct db_array *keys)
{
	struct sha256 hash = sha256_of(code);
	struct waiting_code waiting = { .start = writer->code.size, .size = code.size };
	hash_bytes(&hash, waiting.key, sizeof waiting.key);
	struct db_value key = db_uuid((struct bytes){ waiting.key, sizeof waiting.key });
	db_array_add(keys, key);
	size_t seen = writer->code_seen.list.count;
	if (names_add(&writer->code_seen, hash.text) < seen)
		return;
	db_array_add(&writer->code_keys, key);
	buffer_add(&writer->code, code.data, code.size);
	vector_push(&writer->waiting, waiting);
}

static void add_detail(struct profile_writer *writer, struct heading *heading, const struct profile *profile)
{
	AUTO_DB_ARRAY keys = { .type = DB_UUID };
	vector_for_each(symbol, &profile->symbols) {
		heading->has_code |= symbol->code.size > 0;
		if (symbol->code.size)
			add_code(writer, symbol->code, &keys);
		else
			db_array_add(&keys, db_null(DB_UUID));
	}
	AUTO_BUFFER packed = { 0 };
	AUTO_BUFFER hits = { 0 };
	AUTO_BUFFER stacks = { 0 };
	profile_pack_hits(profile, &packed);
	blob_shrink(writer->zstd, buffer_bytes(&packed), &hits);
	if (heading->has_stacks) {
		packed.size = 0;
		profile_pack_stacks(profile, &packed);
		blob_shrink(writer->zstd, buffer_bytes(&packed), &stacks);
	}
	db_copy_row(&writer->rows[DETAILS],
		    DB_ARGS(db_i64(heading->id), db_array(&keys), db_bytes(buffer_bytes(&hits)),
			    heading->has_stacks ? db_bytes(buffer_bytes(&stacks)) : db_null(DB_BYTES)));
}

static struct error *flush_code(struct profile_writer *writer)
{
	static const char sql[] = "SELECT n - 1 FROM unnest($1) WITH ORDINALITY given(key, n)"
				  " WHERE (SELECT true FROM code WHERE code.key = given.key LIMIT 1) IS NULL";
	SCOPED(rows) lacking = NULL;
	TRY(db_query(writer->db, sql, DB_ARGS(db_array(&writer->code_keys)), &lacking));
	AUTO_BUFFER rows = { 0 };
	AUTO_BUFFER frame = { 0 };
	for (size_t i = 0; i < rows_count(lacking); i++) {
		const struct waiting_code *code = &writer->waiting.items[rows_i64(lacking, i, 0)];
		struct bytes plain = { writer->code.data + code->start, code->size };
		db_copy_row(&rows, DB_ARGS(db_uuid((struct bytes){ code->key, sizeof code->key }),
					   db_bytes(blob_shrink(writer->zstd, plain, &frame))));
	}
	db_array_reset(&writer->code_keys);
	writer->code.size = writer->waiting.count = 0;
	return rows.size ? db_copy(writer->db, "COPY code FROM STDIN (FORMAT binary)", &rows) : NULL;
}

static struct error *flush(struct profile_writer *writer, size_t least)
{
	for (enum table table = 0; table < TABLES; table++)
		if (writer->rows[table].size >= least)
			TRY(db_copy(writer->db, copy_statements[table], &writer->rows[table]));
	return writer->code.size >= least ? flush_code(writer) : NULL;
}

static struct error *next_id(struct profile_writer *writer, int64_t *id)
{
	static const char sql[] = "SELECT nextval('profile_id_seq') FROM generate_series(1, 64) ORDER BY 1 DESC";
	SCOPED(rows) rows = NULL;
	if (!writer->spare_ids.count)
		TRY(db_query(writer->db, sql, DB_NO_ARGS, &rows));
	for (size_t i = 0; rows && i < rows_count(rows); i++)
		vector_push(&writer->spare_ids, rows_i64(rows, i, 0));
	*id = writer->spare_ids.items[--writer->spare_ids.count];
	return NULL;
}

struct error *profile_writer_add(struct profile_writer *writer, size_t test, const struct profile *profile,
				 const char *error)
{
	struct heading *heading = vector_add(&writer->headings);
	*heading = (struct heading){ .test = test, .error = arena_text(&writer->arena, error), .notes.type = DB_TEXT };
	TRY(next_id(writer, &heading->id));
	if (!profile)
		return NULL;
	heading->incomplete = profile->incomplete;
	heading->has_stacks = profile->calls.count > 0;
	heading->threshold = profile->threshold;
	heading->lost = profile->lost;
	heading->origin = profile_origin_name(profile->origin);
	heading->file = arena_text(&writer->arena, profile->file);
	heading->notes = db_array_of_texts(profile->notes);
	add_totals(writer, db_i64(heading->id), profile);
	if (writer->path_texts.items.size + writer->symbol_names.items.size + writer->symbol_raw_names.items.size >
	    MOST_NAME_BYTES)
		return error_new(ERR_LIMIT, "the names of the run's functions take more than the limit of %d MiB",
				 MOST_NAME_BYTES >> 20);
	add_detail(writer, heading, profile);
	return flush(writer, FLUSH_BYTES);
}

/* Sorted, and table after table, so that runs with new names in common wait for each other but cannot deadlock. */
static struct error *add_names(struct profile_writer *writer)
{
	static const char paths[] =
		"INSERT INTO binary_path SELECT * FROM unnest($1, $2) ORDER BY 1 ON CONFLICT DO NOTHING";
	static const char symbols[] =
		"INSERT INTO symbol SELECT * FROM unnest($1, $2, $3, $4) ORDER BY 1 ON CONFLICT DO NOTHING";
	TRY(db_exec(writer->db, paths, DB_ARGS(db_array(&writer->path_ids), db_array(&writer->path_texts)), NULL));
	return db_exec(writer->db, symbols,
		       DB_ARGS(db_array(&writer->symbol_ids), db_array(&writer->symbol_paths),
			       db_array(&writer->symbol_names), db_array(&writer->symbol_raw_names)),
		       NULL);
}

struct error *profile_writer_finish(struct profile_writer *writer, int64_t run, const int64_t *test_ids)
{
	static const char count[] =
		"UPDATE run SET (profiles, failed_profiles) ="
		" (SELECT count(origin), count(error) FROM profile WHERE run_id = $1) WHERE id = $1";
	if (!writer->headings.count)
		return NULL;
	AUTO_BUFFER rows = { 0 };
	AUTO_DB_ARRAY tests = { .type = DB_I32 };
	vector_for_each(row, &writer->headings) {
		struct db_value test = db_i32((int32_t)test_ids[row->test]);
		db_array_add(&tests, test);
		db_copy_row(&rows, DB_ARGS(db_i64(row->id), db_i64(run), test, db_bool(row->incomplete),
					   db_bool(row->has_code), db_bool(row->has_stacks), db_double(row->threshold),
					   db_u64(row->lost), db_text(row->origin), db_text(row->file),
					   db_array(&row->notes), db_text(row->error)));
	}
	TRY(flush(writer, 1));
	TRY(add_names(writer));
	TRY(db_exec(writer->db, "DELETE FROM profile WHERE run_id = $1 AND test_id = ANY ($2)",
		    DB_ARGS(db_i64(run), db_array(&tests)), NULL));
	TRY(db_copy(writer->db, "COPY profile FROM STDIN (FORMAT binary)", &rows));
	return db_exec(writer->db, count, DB_ARGS(db_i64(run)), NULL);
}
