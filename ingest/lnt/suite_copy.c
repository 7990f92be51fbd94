/* LNT's schema lists everything by name. The order of the metrics and of the order fields comes from other replies. */
#include "ingest/lnt/suite_copy.h"

#include "base/log.h"
#include "base/net/url.h"
#include "base/text.h"
#include "db/lnt/field_indexes.h"
#include "db/suites.h"
#include "formats/lnt/schema.h"

/* `names` gets those of LNT's fields, by index. The schema's metrics are put in the same order. */
static struct error *read_fields(struct lnt_remote *remote, struct suite *theirs, struct strings *names)
{
	AUTO_JSON reply = NULL;
	TRY(lnt_remote_json(remote, "fields", &reply));
	size_t index;
	json_t *field;
	json_array_foreach(json_object_get(reply, "fields"), index, field) {
		const char *name = json_get_text(field, "column_name") ?: "";
		const struct suite_metric *found = suite_find_metric(theirs, name);
		if (!found || (size_t)(found - theirs->metrics.items) < index)
			return error_new(ERR_INPUT, "LNT's field '%.100s' does not fit its schema", name);
		struct suite_metric moved = *found;
		theirs->metrics.items[found - theirs->metrics.items] = theirs->metrics.items[index];
		theirs->metrics.items[index] = moved;
		vector_push(names, moved.name);
	}
	return NULL;
}

/* *out is the "order_by" of any run, for the caller to free, or NULL if there is no run. */
static struct error *find_order_by(struct lnt_remote *remote, char **out)
{
	AUTO_JSON reply = NULL;
	TRY(lnt_remote_json(remote, "machines", &reply));
	const json_t *machines = json_object_get(reply, "machines");
	for (size_t i = 0; i < json_array_size(machines) && !*out; i++) {
		AUTO_FREE char *path =
			xasprintf("machines/%" PRId64, json_get_integer(json_array_get(machines, i), "id"));
		AUTO_JSON machine = NULL;
		TRY(lnt_remote_json(remote, path, &machine));
		*out = xstrdup(json_get_text(json_array_get(json_object_get(machine, "runs"), 0), "order_by"));
	}
	return NULL;
}

/* Swaps the name to index *placed, which it then counts up, if it stands there or later. */
static void place_next(struct strings names, const char *name, size_t *placed)
{
	size_t index;
	if (!text_find(name, names.items, names.count, &index) || index < *placed)
		return;
	const char *found = names.items[index];
	names.items[index] = names.items[*placed];
	names.items[(*placed)++] = found;
}

/* Those of a suite that is here cannot change. */
static struct error *sort_order_fields(struct lnt_remote *remote, const struct suite *ours, struct suite *theirs)
{
	if (theirs->order_fields.count < 2)
		return NULL;
	AUTO_FREE char *order_by = NULL;
	size_t placed = 0;
	TRY(find_order_by(remote, &order_by));
	if (!order_by && !ours)
		return error_new(ERR_INPUT, "LNT has no run yet to tell which of the suite's order fields comes first");
	AUTO_FREE char *parts = xstrdup(order_by);
	for (char *rest = parts; rest;)
		place_next(theirs->order_fields, strsep(&rest, ","), &placed);
	if (!ours || ours->order_fields.count != theirs->order_fields.count)
		return NULL;
	bool differs = false;
	placed = 0;
	vector_for_each(field, &ours->order_fields) {
		differs |= !text_equal(*field, theirs->order_fields.items[placed]);
		place_next(theirs->order_fields, *field, &placed);
	}
	if (differs && order_by)
		log_warning("LNT sorts runs by %s; the suite %s here has these fields in another order", order_by,
			    ours->name);
	return NULL;
}

/* A metric that is here already keeps its description, since LNT's reply has the direction of some metrics wrong. */
static void correct_metrics(const struct suite *ours, struct suite *theirs)
{
	vector_for_each(metric, &theirs->metrics) {
		const struct suite_metric *known = ours ? suite_find_metric(ours, metric->name) : NULL;
		if (known)
			*metric = *known;
		else if (text_equal(metric->unit, "seconds"))
			metric->bigger_is_better = false;
	}
}

/* Scripts that ask this server may rely on an index, so a change is told. */
static struct error *copy_field_indexes(struct db *db, const struct suite *suite, struct strings names)
{
	AUTO_VECTOR struct lnt_fields before = { 0 };
	AUTO_BUFFER list = { 0 };
	bool differs = false;
	TRY(lnt_fields_load(db, suite, &before));
	for (size_t i = 0; i < names.count; i++) {
		differs |= i >= before.count || !text_equal(before.items[i]->name, names.items[i]);
		buffer_printf(&list, "%s%zu %s", i ? ", " : "", i, names.items[i]);
	}
	if (!differs)
		return NULL;
	TRY(lnt_fields_save(db, suite, names));
	log_info("the suite %s now has LNT's field indexes: %s", suite->name, buffer_text(&list));
	return NULL;
}

struct error *lnt_copy_suite(struct lnt_remote *remote, struct db *db, struct suite **out)
{
	AUTO_FREE char *name = url_file_name(remote->api);
	SCOPED(suite) theirs = NULL;
	SCOPED(suite) ours = NULL;
	AUTO_ANSWER answer = { 0 };
	TRY(lnt_remote_get(remote, "schema", &answer));
	TRY(error_wrap(schema_read(buffer_bytes(&answer.body), &theirs), "LNT's schema"));
	theirs->name = name;
	SCOPED(error) unknown = suite_load(db, name, &ours);
	if (unknown && !error_is(unknown, ERR_NOT_FOUND))
		return TAKE(unknown);
	AUTO_VECTOR struct strings fields = { 0 };
	TRY(read_fields(remote, theirs, &fields));
	TRY(sort_order_fields(remote, ours, theirs));
	correct_metrics(ours, theirs);
	TRY(suite_save(db, theirs, NULL));
	SCOPED(suite) stored = NULL;
	TRY(suite_load(db, name, &stored));
	TRY(copy_field_indexes(db, stored, fields));
	*out = TAKE(stored);
	return NULL;
}
