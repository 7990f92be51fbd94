/* code_batch.h: the distinct functions' code of a run that is being written, and its rows in the table `code`. */
#pragma once

#include "base/error.h"
#include "base/names.h"
#include "db/pg/value.h"

struct db;

/* The start of the code's SHA-256. Zeros stand for no code. */
struct code_key {
	uint8_t bytes[DB_UUID_SIZE];
};

/* NULL for zeros. It points into the key. */
struct db_value db_code_key(const struct code_key *key);

struct batched_code {
	struct code_key key;
	size_t start, size; /* In `waiting`. */
	bool must_store;    /* The caller sets it, unless something else already keeps the row. */
};

/* A zeroed batch is empty. */
struct code_batch {
	VECTOR(struct batched_code) list;
	struct names hashes;   /* Numbered like the list. */
	size_t first_waiting;  /* Those before it have been stored. */
	struct buffer waiting; /* The others' bytes. */
};

/* Gives the code's index in the list. Once much is waiting, it stores all of that. */
MUST_USE struct error *code_batch_add(struct db *db, struct code_batch *batch, struct bytes code, uint32_t *index);
/* Adds the rows that must be stored, or locks those that exist against cleanup until the transaction ends. */
MUST_USE struct error *code_batch_store(struct db *db, struct code_batch *batch);
void code_batch_clear(struct code_batch *batch);
