#include "views/lists.h"

#include "db/machine.h"
#include "db/pg/db.h"

struct error *baselines_list(struct db *db, struct rows **out)
{
	static const char sql[] = "SELECT baseline.name, suite.name suite, run_order.name \"order\""
				  " FROM baseline"
				  " JOIN suite ON suite.id = suite_id"
				  " JOIN run_order ON run_order.id = order_id"
				  " ORDER BY suite.name, baseline.name";
	return db_query(db, sql, DB_NO_ARGS, out);
}

struct error *tokens_list(struct db *db, struct rows **out)
{
	static const char sql[] = "SELECT id, name, scope, machines, created_at, used_at"
				  " FROM token"
				  " ORDER BY id";
	return db_query(db, sql, DB_NO_ARGS, out);
}

static struct error *load_nested(struct db *db, const char *parents_sql, const char *key, const char *children_sql,
				 struct db_args args, struct nested_list **out)
{
	SCOPED(nested_list) list = NEW(struct nested_list);
	list->key = key;
	SCOPED(transaction) snapshot = NULL;
	TRY(db_begin_snapshot(db, &snapshot));
	TRY(db_query(db, parents_sql, args, &list->parents));
	TRY(db_query(db, children_sql, args, &list->children));
	*out = TAKE(list);
	return NULL;
}

bool nested_list_has_child(const struct nested_list *list, size_t parent, size_t child)
{
	if (child >= rows_count(list->children))
		return false;
	struct bytes wanted = rows_bytes(list->parents, parent, 0), named = rows_bytes(list->children, child, 0);
	return named.size == wanted.size && memcmp(named.data, wanted.data, wanted.size) == 0;
}

json_t *nested_list_json(const struct nested_list *list)
{
	json_t *parents = json_array();
	for (size_t parent = 0, child = 0; parent < rows_count(list->parents); parent++) {
		json_t *object = rows_object(list->parents, parent), *children = json_array();
		for (; nested_list_has_child(list, parent, child); child++) {
			json_t *item = rows_object(list->children, child);
			json_object_del(item, "parent");
			json_push(children, item);
		}
		json_put(object, list->key, children);
		json_push(parents, object);
	}
	return parents;
}

void nested_list_free(struct nested_list *list)
{
	if (!list)
		return;
	rows_free(list->parents);
	rows_free(list->children);
	free(list);
}

/* clang-format off */
#define LISTED_MACHINES \
	"(SELECT *, first_value(id) OVER (PARTITION BY suite_id, name ORDER BY branch NULLS FIRST, id) first" \
	"  FROM machine WHERE " IS_HISTORY("machine") ") m" \
	" JOIN suite s ON s.id = m.suite_id AND ($1 IS NULL OR s.name = $1) AND (m.branch IS NULL OR m.id = first)"
/* clang-format on */

struct error *machines_list(struct db *db, const char *suite, struct nested_list **out)
{
	/* clang-format off */
	static const char machines_sql[] =
		"SELECT m.id, s.name suite, m.name, m.fields, (SELECT count(*) FROM run WHERE machine_id = m.id) runs,"
		"  m.branch IS NULL has_main_line,"
		"  to_json(ARRAY(SELECT DISTINCT branch FROM machine own"
		"   WHERE suite_id = m.suite_id AND name = m.name AND branch IS NOT NULL AND " IS_HISTORY("own")
		"   ORDER BY branch)) branches"
		" FROM " LISTED_MACHINES
		" ORDER BY m.name, m.id";
	static const char changes_sql[] =
		"SELECT m.id parent, time, run_id run, field, before, after"
		" FROM " LISTED_MACHINES
		" JOIN machine_change c ON machine_id = m.id"
		" ORDER BY m.name, m.id, c.time, c.id";
	/* clang-format on */
	return load_nested(db, machines_sql, "history", changes_sql, DB_ARGS(db_text(suite)), out);
}

struct error *suites_list(struct db *db, struct nested_list **out)
{
	static const char suites_sql[] =
		"SELECT name,"
		"  (SELECT count(*) FROM run JOIN machine m ON m.id = machine_id WHERE m.suite_id = suite.id) runs,"
		"  order_fields, run_fields, machine_fields, main_branch, commit_url, range_url"
		" FROM suite"
		" ORDER BY name";
	static const char metrics_sql[] =
		"SELECT suite.name parent, metric.name, type, unit, unit_abbrev, display_name, bigger_is_better,"
		"  ignore_same_hash, threshold, statistic, gates, watch"
		" FROM metric"
		" JOIN suite ON suite.id = suite_id"
		" ORDER BY suite.name, position";
	return load_nested(db, suites_sql, "metrics", metrics_sql, DB_NO_ARGS, out);
}
