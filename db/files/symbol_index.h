/* symbol_index.h: the store's ELF files by the build id inside them. Build ids are in hex. */
#pragma once

#include "base/error.h"
#include "base/names.h"
#include "base/sha256.h"
#include "db/pg/value.h"
#include "model/build_id.h"

struct db;

/* SQL for a build id as the index keeps it: padded with zeros, as old recorders do. */
#define PADDED_ID(id) "rpad(" id ", 40, '0')"

/* What a file offers to the resolver. */
struct symbol_content {
	struct build_id_text build_id; /* Empty unless it is ELF and has one. */
	bool has_code, has_lines;
	int64_t functions; /* Names for code in its .symtab. */
};

struct symbol_file {
	struct sha256 hash;
	struct symbol_content content;
	bool uploaded; /* It was uploaded without a run, and stays even if no run uses it. */
};

struct symbol_files VECTOR_OF(struct symbol_file);

/*
 * Adds to `new_ids` the build ids of the files that the index lacked. Call it under artifacts_hold(), and late in the
 * transaction: another transaction that adds the same file waits for this one to end.
 */
MUST_USE struct error *symbol_index_add(struct db *db, struct symbol_files files, struct names *new_ids);
MUST_USE struct error *symbol_index_forget(struct db *db, struct hashes hashes);
/* Whether it has any file at all, and any that was uploaded by itself. */
MUST_USE struct error *symbol_index_has_files(struct db *db, bool *has_files, bool *has_uploads);

struct symbol_query {
	const char *build_id;
	int64_t least_functions;
	bool or_lines; /* A file with source lines will do too. */
};

/* Appends the files that fit, in the order in which they came. Of many with one id, it gives only the fullest. */
MUST_USE struct error *symbol_index_find(struct db *db, const struct symbol_query *query, struct hashes *out);

/* For db/: adds the values of a query's one column. */
MUST_USE struct error *query_build_ids(struct db *db, const char *sql, struct db_args args, struct names *ids);
