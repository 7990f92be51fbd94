/* symbol_batch.h: the distinct symbols of a run that is being written, and their rows in the table `symbol`. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "model/profile.h"

struct db;

struct batched_symbol {
	int64_t id;
	const char *name, *raw_name; /* The second is NULL if it is the same. */
	const char *source_file;     /* As in the table. */
	struct aliases aliases;
	bool must_store; /* The caller sets it, unless something else already keeps the row. */
};

/* A zeroed batch is empty. */
struct symbol_batch {
	VECTOR(struct batched_symbol) list;
	struct arena arena;
	struct kh_symbol_index_s *index;
	struct buffer scratch;
	size_t bytes; /* Of all the names. */
};

/* The symbol's index in the list. */
uint32_t symbol_batch_add(struct symbol_batch *batch, const struct profile_symbol *symbol);
/* Adds the rows that must be stored, or locks those that exist against cleanup until the transaction ends. */
MUST_USE struct error *symbol_batch_store(struct db *db, struct symbol_batch *batch);
void symbol_batch_clear(struct symbol_batch *batch);

/* For migrations: sets the identities of the next few thousand rows after *id, and moves that on. */
MUST_USE struct error *symbols_identify_some(struct db *db, int64_t *id, bool *done);
