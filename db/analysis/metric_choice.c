#include "db/analysis/metric_choice.h"

#include "base/text.h"

static struct error *choose(struct measures *measures, const char *name)
{
	AUTO_BUFFER known = { 0 };
	vector_for_each(measure, &measures->list) {
		if (text_equal(name, measure->name)) {
			measure->left_out = false;
			return NULL;
		}
		buffer_printf(&known, "%s, ", measure->name);
	}
	for (enum aspect aspect = 0; aspect < ASPECTS; aspect++) {
		if (!text_equal(name, aspect_name(aspect)))
			continue;
		vector_for_each(measure, &measures->list)
			measure->left_out &= measure->aspect != aspect;
		return NULL;
	}
	return error_new(ERR_INPUT, "metric: the suite %s has no metric %s: choose from %sspeed and size",
			 measures->suite->name, name, buffer_text(&known));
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
