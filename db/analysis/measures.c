#include "db/analysis/measures.h"

#include "base/text.h"
#include "db/analysis/packed_results.h"
#include "db/suites.h"

/* The main metric is execution_time, or else the first that depends only on the binary, or else the first Real one. One
 * that is always watched goes before any other. */
static int rank_as_main(const struct suite_metric *metric)
{
	if (metric->type != METRIC_REAL)
		return 0;
	if (metric->watch != WATCH_YES)
		return 1;
	return strcmp(metric->name, "execution_time") == 0 ? 4 : 2 + metric->ignore_same_hash;
}

static void add_metric(struct measures *measures, size_t position)
{
	const struct suite_metric *metric = &measures->suite->metrics.items[position];
	if (metric->type != METRIC_REAL || measures->of_slot[SLOT_OF_METRIC(position)] != SIZE_MAX)
		return;
	/* Two runs cannot show whether a metric is free of noise, but LNT's and lit's sizes of code are known to be. */
	bool is_code_size = text_equal(metric->name, "code_size") || text_equal(metric->name, "size") ||
			    strncmp(metric->name, "size.", 5) == 0;
	enum aspect aspect = metric_aspect(metric->name, metric->unit ?: metric->unit_abbrev, metric->bigger_is_better);
	measures->of_slot[SLOT_OF_METRIC(position)] = measures->list.count;
	vector_push(&measures->list, { .name = metric->name,
				       .unit = metric->unit_abbrev ?: metric->unit,
				       .traits = { .bigger_is_better = metric->bigger_is_better,
						   .follows_binary = metric->ignore_same_hash,
						   .use_median = metric->use_median,
						   .threshold = metric->threshold,
						   .exact = is_code_size,
						   .is_size = aspect == ASPECT_SIZE,
						   .is_truncated = text_equal(metric->name, "B/op") },
				       .never_gates = metric->never_gates,
				       .aspect = aspect });
}

struct error *measures_load(struct db *db, const char *suite, struct measures **out)
{
	const struct compared_metric totals[TIMED_KINDS] = {
		[EVENT_CYCLES] = { .name = "profile_cycles", .traits = total_traits(false) },
		[EVENT_TIME] = { .name = "profile_time", .unit = "ns", .traits = total_traits(true) },
	};
	SCOPED(measures) measures = NEW(struct measures);
	TRY(suite_load(db, suite, &measures->suite));
	const struct suite_metric *metrics = measures->suite->metrics.items;
	size_t count = measures->suite->metrics.count, first = 0;
	measures->slot_count = SLOT_OF_METRIC(count);
	measures->of_slot = xcalloc(measures->slot_count, sizeof(size_t));
	measures->is_fallback = xcalloc(measures->slot_count, sizeof(bool));
	memset(measures->of_slot, 0xff, measures->slot_count * sizeof(size_t));

	for (size_t position = 0; position < count; position++)
		if (rank_as_main(&metrics[position]) > rank_as_main(&metrics[first]))
			first = position;
	if (count)
		add_metric(measures, first);
	for (size_t position = 0; position < count; position++)
		add_metric(measures, position);
	measures->metric_count = measures->list.count;
	for (size_t kind = 0; kind < TIMED_KINDS; kind++) {
		measures->of_slot[kind] = measures->list.count;
		vector_push(&measures->list, totals[kind]);
		/* The totals stand for the main metric. */
		if (measures->list.items[0].aspect == ASPECT_SPEED)
			measures->list.items[measures->of_slot[kind]].traits.threshold =
				measures->list.items[0].traits.threshold;
	}
	*out = TAKE(measures);
	return NULL;
}

void measures_free(struct measures *measures)
{
	if (!measures)
		return;
	suite_free(measures->suite);
	vector_clear(&measures->list);
	free(measures->of_slot);
	free(measures->is_fallback);
	free(measures);
}

void measures_keep_used(struct measures *measures, const bool *used)
{
	AUTO_FREE size_t *slot_of = xcalloc(measures->list.count, sizeof *slot_of);
	for (size_t slot = 0; slot < measures->slot_count; slot++)
		if (measures->of_slot[slot] != SIZE_MAX)
			slot_of[measures->of_slot[slot]] = slot;
	size_t kept = 0;
	for (size_t i = 0; i < measures->list.count; i++) {
		bool keep = i >= measures->metric_count || used[slot_of[i]];
		measures->of_slot[slot_of[i]] = keep ? kept : SIZE_MAX;
		if (keep)
			measures->list.items[kept++] = measures->list.items[i];
	}
	measures->metric_count -= measures->list.count - kept;
	measures->list.count = kept;
}

void measures_keep_watched(struct measures *measures)
{
	AUTO_FREE bool *used = xcalloc(measures->slot_count, sizeof *used);
	for (size_t position = 0; position < measures->suite->metrics.count; position++) {
		const struct suite_metric *metric = &measures->suite->metrics.items[position];
		used[SLOT_OF_METRIC(position)] = metric_is_watched(metric);
		measures->is_fallback[SLOT_OF_METRIC(position)] = metric->watch == WATCH_FALLBACK;
	}
	measures_keep_used(measures, used);
}
