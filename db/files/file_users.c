#include "db/files/file_users.h"

#include "db/files/artifacts.h"
#include "db/pg/db.h"

/* Of the manifests' entries. */
struct file_names {
	struct db_array hashes, roles, names;
};

static void file_names_clear(struct file_names *names)
{
	db_array_clear(&names->hashes);
	db_array_clear(&names->roles);
	db_array_clear(&names->names);
}

static void add_names(const json_t *manifest, struct hashes sorted, struct file_names *out)
{
	size_t index;
	json_t *file;
	json_array_foreach(json_object_get(manifest, "files"), index, file) {
		struct sha256 hash;
		if (!sha256_parse(json_get_text(file, "hash"), &hash) || !hashes_contain(sorted, &hash))
			continue;
		db_array_add(&out->hashes, db_text(hash.text));
		db_array_add(&out->roles, db_text(json_get_text(file, "role")));
		db_array_add(&out->names, db_text(json_get_text(file, "name")));
	}
}

static struct error *find_names(struct db *db, struct hashes hashes, struct file_names *out)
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

struct error *file_users_list(struct db *db, struct hashes hashes, json_t **out)
{
	static const char sql[] =
		"WITH given AS (SELECT hex, decode(hex, 'hex') AS hash FROM unnest($1) AS hex),"
		" listed AS (SELECT DISTINCT ON (hex) * FROM unnest($2, $3, $4) entry(hex, role, name))"
		" SELECT hex AS hash, role, name,"
		"  (SELECT min(build_id) FROM symbol_file WHERE hash = given.hash) AS build_id,"
		"  (SELECT coalesce(json_agg(json_build_object('id', run.id, 'machine', machine.name, 'order', run_order.name)"
		"    ORDER BY run.id), '[]')"
		"   FROM " RUN_ARTIFACTS(
			"given.hash") " kept"
				      "   JOIN run ON run.id = run_id"
				      "   JOIN machine ON machine.id = machine_id"
				      "   JOIN run_order ON run_order.id = order_id) AS runs,"
				      "  (SELECT coalesce(json_agg(job_id ORDER BY job_id), '[]') FROM job_artifact WHERE hash = given.hash) AS jobs"
				      " FROM given"
				      " LEFT JOIN listed USING (hex)"
				      " ORDER BY name, hex";
	__attribute__((cleanup(file_names_clear))) struct file_names names = { .hashes.type = DB_TEXT,
									       .roles.type = DB_TEXT,
									       .names.type = DB_TEXT };
	AUTO_DB_ARRAY array = db_array_of_hashes(hashes);
	TRY(find_names(db, hashes, &names));
	return db_query_objects(
		db, sql,
		DB_ARGS(db_array(&array), db_array(&names.hashes), db_array(&names.roles), db_array(&names.names)),
		out);
}
