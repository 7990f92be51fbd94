/* symbol_index.h: the store's ELF files by build id, and the runs that wait for one. Build ids are in hex. */
#pragma once

#include "base/error.h"
#include "base/sha256.h"
#include "resolver/build_id.h"

struct db;

struct symbol_file {
	struct build_id_text build_id; /* Read from the file itself. */
	struct sha256 hash;
	bool has_code, has_symbols;
};

struct symbol_files VECTOR_OF(struct symbol_file);

/* Call it under artifacts_hold(), and late in the transaction: whoever brings the same new file waits for it. */
MUST_USE struct error *symbol_index_add(struct db *db, struct symbol_files files, bool uploaded);
/* Whether it has any file at all, and any that was uploaded by itself. */
MUST_USE struct error *symbol_index_extent(struct db *db, bool *has_files, bool *has_uploads);
/* Appends the files with that id, in the order in which they came. */
MUST_USE struct error *symbol_index_find(struct db *db, const char *build_id, struct symbol_files *out);

struct symbol_want {
	struct build_id_text build_id;
	bool binary_too; /* Otherwise only the debug file is lacking. */
};

struct symbol_wants VECTOR_OF(struct symbol_want);
struct id_list VECTOR_OF(int64_t);

/* Replaces the list of a run that has a manifest. */
MUST_USE struct error *symbol_wants_set(struct db *db, int64_t run, struct symbol_wants wants);
/* Appends the runs that want one of the ids, and have yet to try a file that the index has for it. */
MUST_USE struct error *symbol_wants_met(struct db *db, struct strings build_ids, struct id_list *runs);
/*
 * Appends some wants that debuginfod is due to be asked about, and puts off the next time:
 * by as long as the run has been stored, but at least ten minutes. After a month there is no next time.
 */
MUST_USE struct error *symbol_wants_claim(struct db *db, struct symbol_wants *out);
