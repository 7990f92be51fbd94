#include "db/files/file_users.h"

#include "db/files/artifacts.h"
#include "db/pg/columns.h"

/* Adds a row of hash, role and name for each of the manifest's files that is among `sorted`. */
static void add_names(const json_t *manifest, struct hashes sorted, struct db_columns *out)
{
	size_t index;
	json_t *file;
	json_array_foreach(json_object_get(manifest, "files"), index, file) {
		struct sha256 hash;
		if (sha256_parse(json_get_text(file, "hash"), &hash) && hashes_contain(sorted, &hash))
			db_columns_add_row(out, DB_ARGS(db_text(hash.text), db_text(json_get_text(file, "role")),
							db_text(json_get_text(file, "name"))));
	}
}

/* Reads the manifests of each file's latest run, and of its jobs. */
static struct error *find_names(struct db *db, struct hashes hashes, struct db_columns *out)
{
	/* clang-format off */
	static const char find[] =
		"WITH given(wanted) AS " HASHES("$1")
		" SELECT (SELECT max(run_id) FROM " RUN_ARTIFACTS("wanted") " kept), NULL::bigint FROM given"
		" UNION"
		" SELECT NULL, job_id FROM given JOIN job_artifact ON hash = wanted";
	/* clang-format on */
	static const char load[] =
		"SELECT (SELECT packed_manifest FROM run_source WHERE run_id = $1), (SELECT payload FROM job WHERE id = $2)";
	AUTO_DB_ARRAY array = db_array_of_hashes(hashes);
	AUTO_VECTOR struct hashes sorted = { 0 };
	SCOPED(rows) users = NULL;
	vector_for_each(hash, &hashes)
		vector_push(&sorted, *hash);
	vector_sort(&sorted, sha256_compare);
	TRY(db_query(db, find, DB_ARGS(db_array(&array)), &users));
	for (size_t i = 0; i < rows_count(users); i++) {
		SCOPED(rows) stored = NULL;
		AUTO_JSON manifest = NULL;
		TRY(db_query(db, load, DB_ARGS(db_id(rows_i64(users, i, 0)), db_id(rows_i64(users, i, 1))), &stored));
		if (rows_is_null(stored, 0, 0))
			manifest = rows_json(stored, 0, 1);
		else
			TRY(manifest_unpack(rows_bytes(stored, 0, 0), &manifest));
		add_names(manifest, sorted, out);
	}
	return NULL;
}

enum { HASH, ROLE, NAME, PACKED, BUILD_ID, RUN_IDS, MACHINES, ORDERS, JOB_IDS };

static void read_file_users(const struct rows *rows, size_t row, struct file_users_list *list)
{
	struct file_users *file = vector_add(&list->files);
	struct arena *arena = &list->arena;
	sha256_parse(rows_text(rows, row, HASH), &file->hash);
	file->role = arena_text(arena, rows_text(rows, row, ROLE));
	file->name = arena_text(arena, rows_text(rows, row, NAME));
	file->packed_recordings = rows_i64(rows, row, PACKED);
	file->build_id = arena_text(arena, rows_text(rows, row, BUILD_ID));
	struct items machines = rows_items(rows, row, MACHINES), orders = rows_items(rows, row, ORDERS);
	for (struct items ids = rows_items(rows, row, RUN_IDS); ids.left;)
		vector_push(&file->runs, { .id = items_i64(&ids),
					   .machine = items_text(&machines, arena),
					   .order = items_text(&orders, arena) });
	for (struct items ids = rows_items(rows, row, JOB_IDS); ids.left;)
		vector_push(&file->jobs, items_i64(&ids));
}

struct error *file_users_load(struct db *db, struct hashes hashes, struct file_users_list *out)
{
	/* clang-format off */
	static const char sql[] =
		"WITH given AS (SELECT hex, decode(hex, 'hex') AS hash FROM unnest($1) AS hex),"
		" listed AS ("
		"  SELECT hex, (array_agg(role ORDER BY name))[1] AS role, min(name) AS name,"
		"   count(DISTINCT name) FILTER (WHERE role = 'packed_recording') AS packed"
		"  FROM unnest($2, $3, $4) entry(hex, role, name)"
		"  GROUP BY hex)"
		" SELECT hex, role, name, packed,"
		"  (SELECT min(build_id) FROM symbol_file WHERE hash = given.hash),"
		"  runs.ids, runs.machines, runs.orders,"
		"  (SELECT array_agg(job_id ORDER BY job_id) FROM job_artifact WHERE hash = given.hash)"
		" FROM given"
		" LEFT JOIN listed USING (hex),"
		" LATERAL ("
		"  SELECT array_agg(run.id ORDER BY run.id) AS ids,"
		"   array_agg(machine.name ORDER BY run.id) AS machines,"
		"   array_agg(run_order.name ORDER BY run.id) AS orders"
		"  FROM " RUN_ARTIFACTS("given.hash") " kept"
		"  JOIN run ON run.id = run_id"
		"  JOIN machine ON machine.id = machine_id"
		"  JOIN run_order ON run_order.id = order_id) runs"
		" ORDER BY name, hex";
	/* clang-format on */
	AUTO_DB_ARRAY array = db_array_of_hashes(hashes);
	AUTO_DB_COLUMNS names = DB_COLUMNS(DB_TEXT, DB_TEXT, DB_TEXT);
	SCOPED(rows) rows = NULL;
	TRY(find_names(db, hashes, &names));
	TRY(db_query(db, sql,
		     DB_ARGS(db_array(&array), db_column(&names, 0), db_column(&names, 1), db_column(&names, 2)),
		     &rows));
	for (size_t i = 0; i < rows_count(rows); i++)
		read_file_users(rows, i, out);
	return NULL;
}

void file_users_list_clear(struct file_users_list *list)
{
	vector_for_each(file, &list->files) {
		vector_clear(&file->runs);
		vector_clear(&file->jobs);
	}
	vector_clear(&list->files);
	arena_clear(&list->arena);
}
