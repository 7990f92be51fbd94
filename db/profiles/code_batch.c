#include "db/profiles/code_batch.h"

#include "base/sha256.h"
#include "db/frames.h"
#include "db/pg/columns.h"

enum { MOST_WAITING_BYTES = 64 << 20, COPY_BYTES = 8 << 20 };

struct db_value db_code_key(const struct code_key *key)
{
	static const struct code_key none;
	return memcmp(key, &none, sizeof none) == 0 ? db_null(DB_UUID)
						    : db_uuid((struct bytes){ key->bytes, sizeof key->bytes });
}

static uint8_t hex_digit(char digit)
{
	return (uint8_t)(digit <= '9' ? digit - '0' : digit - 'a' + 10);
}

static struct code_key key_of(const struct sha256 *hash)
{
	struct code_key key;
	for (size_t i = 0; i < sizeof key.bytes; i++)
		key.bytes[i] = (uint8_t)(hex_digit(hash->text[2 * i]) << 4 | hex_digit(hash->text[2 * i + 1]));
	return key;
}

struct error *code_batch_add(struct db *db, struct code_batch *batch, struct bytes code, uint32_t *index)
{
	struct sha256 hash = sha256_of(code);
	*index = (uint32_t)names_add(&batch->hashes, hash.text);
	if (*index < batch->list.count)
		return NULL;
	vector_push(&batch->list, { .key = key_of(&hash), .start = batch->waiting.size, .size = code.size });
	buffer_add(&batch->waiting, code.data, code.size);
	if (batch->waiting.size < MOST_WAITING_BYTES)
		return NULL;
	for (size_t i = batch->first_waiting; i < batch->list.count; i++)
		batch->list.items[i].must_store = true;
	return code_batch_store(db, batch);
}

/* Gives the list's indexes of those that must be stored and are not. */
static struct error *lock_existing(struct db *db, const struct code_batch *batch, struct rows **missing)
{
	/* A row that cleanup is about to delete counts as missing. The key is not unique, so nothing waits for it. */
	static const char sql[] =
		"SELECT index"
		" FROM unnest($1, $2) wanted(index, key)"
		" WHERE (SELECT true FROM code WHERE code.key = wanted.key LIMIT 1 FOR KEY SHARE SKIP LOCKED) IS NULL";
	AUTO_DB_COLUMNS wanted = DB_COLUMNS(DB_I64, DB_UUID);
	for (size_t i = batch->first_waiting; i < batch->list.count; i++)
		if (batch->list.items[i].must_store)
			db_columns_add_row(&wanted,
					   DB_ARGS(db_i64((int64_t)i), db_code_key(&batch->list.items[i].key)));
	return wanted.arrays[0].count
		       ? db_query(db, sql, DB_ARGS(db_column(&wanted, 0), db_column(&wanted, 1)), missing)
		       : NULL;
}

struct error *code_batch_store(struct db *db, struct code_batch *batch)
{
	static const char copy[] = "COPY code (key, packed) FROM STDIN (FORMAT binary)";
	SCOPED(rows) missing = NULL;
	AUTO_COMPRESSOR compressor = { 0 };
	AUTO_BUFFER rows = { 0 };
	TRY(lock_existing(db, batch, &missing));
	for (size_t i = 0; missing && i < rows_count(missing); i++) {
		const struct batched_code *code = &batch->list.items[rows_i64(missing, i, 0)];
		struct bytes plain = { batch->waiting.data + code->start, code->size };
		db_copy_row(&rows, DB_ARGS(db_code_key(&code->key), db_bytes(frame_compress(&compressor, plain))));
		if (rows.size >= COPY_BYTES)
			TRY(db_copy(db, copy, &rows));
	}
	batch->first_waiting = batch->list.count;
	batch->waiting.size = 0;
	return db_copy(db, copy, &rows);
}

void code_batch_clear(struct code_batch *batch)
{
	vector_clear(&batch->list);
	names_clear(&batch->hashes);
	buffer_clear(&batch->waiting);
	batch->first_waiting = 0;
}
