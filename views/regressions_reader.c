#include "views/regressions_reader.h"

#include "base/text.h"
#include "views/comparison/events_json.h"
#include "views/json_reading.h"

static struct changed_field read_changed_field(const json_t *object, struct arena *arena)
{
	return (struct changed_field){
		.name = text_at(object, "field", arena),
		.before = optional_text_at(object, "before", arena),
		.after = optional_text_at(object, "after", arena),
	};
}

static struct regression read_regression(const json_t *object, struct arena *arena)
{
	ARENA_LIST(struct culprit) culprits = { 0 };
	ARENA_LIST(struct changed_field) fields = { 0 };
	READ_LIST(&culprits, object, "culprits", culprit_read, arena);
	READ_LIST(&fields, object, "machine_values", read_changed_field, arena);
	bool is_confirmed = text_equal(json_get_text(object, "status"), step_status_name(STEP_CONFIRMED));
	return (struct regression){
		.id = json_get_integer(object, "id"),
		.kind = step_kind_named(json_get_text(object, "kind")),
		.suite = text_at(object, "suite", arena),
		.machine = text_at(object, "machine", arena),
		.branch = optional_text_at(object, "branch", arena),
		.test = text_at(object, "test", arena),
		.metric = text_at(object, "metric", arena),
		.order = optional_text_at(object, "order", arena),
		.previous_order = optional_text_at(object, "previous_order", arena),
		.last_order = optional_text_at(object, "last_order", arena),
		.commits = commit_range_read(json_object_get(object, "commits"), arena),
		.ratio = number_at(object, "ratio"),
		.verdict = verdict_named(json_get_text(object, "verdict")),
		.state = text_at(object, "state", arena),
		.status = is_confirmed ? STEP_CONFIRMED : STEP_PROVISIONAL,
		.muted = flag_at(object, "muted"),
		.fixed_order = optional_text_at(object, "fixed_order", arena),
		.bug = optional_text_at(object, "bug", arena),
		.commit = linked_commit_read(json_object_get(object, "commit"), arena),
		.culprits = culprits.items,
		.culprit_count = culprits.count,
		.machine_changes = fields.items,
		.machine_change_count = fields.count,
	};
}

struct regressions *regressions_read(const json_t *list)
{
	struct regressions *regressions = NEW(struct regressions);
	for (size_t i = 0; i < json_array_size(list); i++)
		vector_push(&regressions->list, read_regression(json_array_get(list, i), &regressions->arena));
	regressions_group(regressions);
	return regressions;
}
