#include "db/analysis/metric_choice.h"

#include "base/text.h"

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

static struct error *choose(struct measures *measures, const char *name)
{
	size_t index = 0;
	SCOPED(error) unknown = measures_find(measures, name, &index);
	if (!unknown) {
		measures->list.items[index].left_out = false;
		return NULL;
	}
	for (enum aspect aspect = 0; aspect < ASPECTS; aspect++) {
		if (!text_equal(name, aspect_name(aspect)))
			continue;
		vector_for_each(measure, &measures->list)
			measure->left_out &= measure->aspect != aspect;
		return NULL;
	}
	return error_new(ERR_INPUT, "%s, speed and size", error_text(unknown));
}

struct error *measures_choose(struct measures *measures, struct strings names)
{
	vector_for_each(measure, &measures->list)
		measure->left_out = names.count > 0;
	vector_for_each(name, &names)
		TRY(choose(measures, *name));
	return NULL;
}

bool measures_leave_out_profiles(const struct measures *measures)
{
	for (size_t i = measures->metric_count; i < measures->list.count; i++)
		if (!measures->list.items[i].left_out)
			return false;
	return true;
}
