#include "db/analysis/metric_choice.h"

#include "base/text.h"
#include "db/analysis/packed_results.h"

struct error *measures_find(const struct measures *measures, const char *name, size_t *index)
{
	AUTO_BUFFER known = { 0 };
	for (size_t i = 0; i < measures->list.count; i++) {
		if (text_equal(name, measures->list.items[i].name)) {
			*index = i;
			return NULL;
		}
		buffer_printf(&known, "%s%s", i ? ", " : "", measures->list.items[i].name);
	}
	return error_new(ERR_NOT_FOUND, "the suite %s has no metric %s: choose from %s", measures->suite->name, name,
			 buffer_text(&known));
}

/* Whether the measure is judged without being named. */
static bool is_watched(const struct measures *measures, size_t index)
{
	return index >= measures->metric_count ||
	       metric_is_watched(suite_find_metric(measures->suite, measures->list.items[index].name));
}

static struct error *choose(struct measures *measures, const char *name)
{
	size_t index = 0;
	SCOPED(error) unknown = measures_find(measures, name, &index);
	/* A run that adds a metric called size must not change what a gate with --metric size looks at. */
	for (enum aspect aspect = 0; aspect < ASPECTS && (unknown || !is_watched(measures, index)); aspect++) {
		if (!text_equal(name, aspect_name(aspect)))
			continue;
		for (size_t i = 0; i < measures->list.count; i++)
			measures->list.items[i].left_out &=
				measures->list.items[i].aspect != aspect || !is_watched(measures, i);
		return NULL;
	}
	if (unknown)
		return error_new(ERR_INPUT, "%s, speed and size", error_text(unknown));
	measures->list.items[index].left_out = false;
	return NULL;
}

struct error *measures_choose(struct measures *measures, struct strings names)
{
	for (size_t i = 0; i < measures->list.count; i++)
		measures->list.items[i].left_out = names.count > 0 || !is_watched(measures, i);
	vector_for_each(name, &names)
		TRY(choose(measures, *name));
	for (size_t position = 0; position < measures->suite->metrics.count; position++) {
		const struct suite_metric *metric = &measures->suite->metrics.items[position];
		size_t slot = SLOT_OF_METRIC(position), index;
		measures->is_fallback[slot] =
			metric->watch == WATCH_FALLBACK && !text_find(metric->name, names.items, names.count, &index);
	}
	return NULL;
}

bool measures_leave_out_profiles(const struct measures *measures)
{
	for (size_t i = measures->metric_count; i < measures->list.count; i++)
		if (!measures->list.items[i].left_out)
			return false;
	return true;
}
