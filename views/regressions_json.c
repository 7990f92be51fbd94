/* regressions_json.c: writes the entries. regressions_reader.c reads them back. */
#include "base/clock.h"
#include "views/comparison/events_json.h"
#include "views/regressions.h"
#include "views/short_order.h"

static json_t *culprit_json(const struct culprit *culprit)
{
	AUTO_BUFFER text = { 0 };
	culprit_write(culprit, NULL, &text);
	return json_loads(buffer_text(&text), 0, NULL);
}

static json_t *run_json(int64_t run)
{
	return run ? json_integer(run) : json_null();
}

static void put_machine_changes(json_t *object, const struct regression *regression)
{
	json_t *names = json_array(), *values = json_array();
	for (size_t i = 0; i < regression->machine_change_count; i++) {
		const struct changed_field *field = &regression->machine_changes[i];
		json_t *value = json_object();
		json_put(value, "field", json_text(field->name));
		json_put(value, "before", json_text(field->before));
		json_put(value, "after", json_text(field->after));
		json_push(values, value);
		json_push(names, json_text(field->name));
	}
	json_put(object, "machine_changes", names);
	json_put(object, "machine_values", values);
}

json_t *regression_json(const struct regression *regression)
{
	json_t *object = json_object(), *culprits = json_array();
	for (size_t i = 0; i < regression->culprit_count; i++)
		json_push(culprits, culprit_json(&regression->culprits[i]));
	json_put(object, "id", json_integer(regression->id));
	json_put(object, "kind", json_text(step_kind_name(regression->kind)));
	json_put(object, "suite", json_text(regression->suite));
	json_put(object, "machine", json_text(regression->machine));
	json_put(object, "branch", json_text(regression->branch));
	json_put(object, "test", json_text(regression->test));
	json_put(object, "metric", json_text(regression->metric));
	json_put(object, "unit", json_text(regression->unit));
	json_put(object, "order", json_text(regression->order));
	json_put(object, "previous_order", json_text(regression->previous_order));
	json_put(object, "last_order", json_text(regression->last_order));
	json_put(object, "commits", commit_range_json(&regression->commits));
	json_put(object, "run", run_json(regression->run));
	json_put(object, "previous_run", run_json(regression->previous_run));
	json_put(object, "last_run", run_json(regression->last_run));
	json_put(object, "time", json_text(clock_format(regression->time).text));
	json_put(object, "before", json_number(regression->before));
	json_put(object, "after", json_number(regression->after));
	json_put(object, "ratio", json_number(regression->ratio));
	json_put(object, "verdict", json_text(verdict_name(regression->verdict)));
	json_put(object, "state", json_text(regression->state));
	json_put(object, "status", json_text(step_status_name(regression->status)));
	json_put(object, "muted", json_boolean(regression->muted));
	json_put(object, "same_binary", json_boolean(regression->same_binary));
	json_put(object, "fixed_order", json_text(regression->fixed_order));
	json_put(object, "bug", json_text(regression->bug));
	json_put(object, "commit", linked_commit_json(&regression->commit));
	json_put(object, "culprits", culprits);
	put_machine_changes(object, regression);
	short_order_put(object, "short_order", &regression->short_order);
	short_order_put(object, "short_previous_order", &regression->short_previous_order);
	short_order_put(object, "short_last_order", &regression->short_last_order);
	return object;
}

json_t *regressions_json(const struct regressions *regressions)
{
	json_t *list = json_array();
	vector_for_each(regression, &regressions->list)
		json_push(list, regression_json(regression));
	return list;
}

json_t *revisions_json(const struct regressions *regressions)
{
	json_t *list = json_array();
	vector_for_each(revision, &regressions->revisions) {
		json_t *object = json_object(), *changes = json_array();
		vector_for_each(change, &revision->changes)
			json_push(changes, regression_json(*change));
		json_put(object, "suite", json_text(revision->suite));
		json_put(object, "order", json_text(revision->order));
		json_put(object, "time", json_text(clock_format(revision->time).text));
		json_put(object, "regressed", json_u64(revision->regressed));
		json_put(object, "improved", json_u64(revision->improved));
		json_put(object, "changes", changes);
		short_order_put(object, "short_order", &revision->changes.items[0]->short_order);
		json_push(list, object);
	}
	return list;
}
