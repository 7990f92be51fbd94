/* event_names.c: names for events, from the recording or else as perf spells them. */
#include "base/names.h"
#include "resolver/perf/events.h"

static const char *const hardware_names[] = {
	"cycles",	 "instructions", "cache-references",	    "cache-misses",	      "branches",
	"branch-misses", "bus-cycles",	 "stalled-cycles-frontend", "stalled-cycles-backend", "ref-cycles",
};

static const char *const software_names[] = {
	"cpu-clock",	"task-clock",	"page-faults",	    "context-switches", "cpu-migrations",
	"minor-faults", "major-faults", "alignment-faults", "emulation-faults", "dummy",
};

bool event_is_dummy(const struct event *event)
{
	return event->type == PERF_TYPE_SOFTWARE && event->config == PERF_COUNT_SW_DUMMY;
}

static void add_base_name(const struct event *event, struct buffer *name)
{
	static const char *const caches[] = { "L1-dcache", "L1-icache", "LLC", "dTLB", "iTLB", "branch", "node" };
	static const char *const accesses[][2] = { { "loads", "load-misses" },
						   { "stores", "store-misses" },
						   { "prefetches", "prefetch-misses" } };
	/* On a hybrid CPU the upper half picks the PMU. */
	uint32_t config = (uint32_t)event->config, cache = config & 0xff, access = config >> 8 & 0xff;
	if (event->type == PERF_TYPE_HARDWARE && config < COUNT_OF(hardware_names))
		buffer_add_text(name, hardware_names[config]);
	else if (event->type == PERF_TYPE_SOFTWARE && event->config < COUNT_OF(software_names))
		buffer_add_text(name, software_names[config]);
	else if (event->type == PERF_TYPE_HW_CACHE && cache < COUNT_OF(caches) && access < 3 && config >> 16 < 2)
		buffer_printf(name, "%s-%s", caches[cache], accesses[access][config >> 16]);
	else if (event->type == PERF_TYPE_RAW)
		buffer_printf(name, "r%" PRIx64, event->config);
	else if (event->type == PERF_TYPE_TRACEPOINT)
		buffer_printf(name, "tracepoint-%" PRIu64, event->config);
	else
		buffer_printf(name, "type%" PRIu32 "-%#" PRIx64, event->type, event->config);
}

static const char *derived_name(const struct event *event, struct arena *arena)
{
	AUTO_BUFFER name = { 0 };
	add_base_name(event, &name);
	bool user = !event_has(event, FLAG_EXCLUDE_USER), kernel = !event_has(event, FLAG_EXCLUDE_KERNEL);
	bool hypervisor = !event_has(event, FLAG_EXCLUDE_HV);
	int precision = event_has(event, FLAG_PRECISE_LOW) + 2 * event_has(event, FLAG_PRECISE_HIGH);
	bool everywhere = user && kernel && hypervisor;
	if (!everywhere || precision)
		buffer_add_byte(&name, ':');
	if (!everywhere)
		buffer_printf(&name, "%s%s%s", kernel ? "k" : "", user ? "u" : "", hypervisor ? "h" : "");
	buffer_add(&name, "ppp", (size_t)precision);
	return arena_text(arena, buffer_text(&name));
}

static void apply_label(struct events *events, const struct event_label *label)
{
	if (label->by == LABEL_BY_CONFIG) {
		vector_for_each(event, &events->list)
			if (!event->name && event->type == label->type && event->config == label->key)
				event->name = label->name;
		return;
	}
	uint64_t index = label->by == LABEL_BY_ID ? (uint64_t)events_find(events, label->key) : label->key;
	if (index < events->list.count)
		events->list.items[index].name = label->name;
}

void events_finish_names(struct events *events, struct arena *arena)
{
	for (size_t i = 0; i < MIN(events->labels.count, (size_t)2 * MOST_EVENTS); i++)
		if (*events->labels.items[i].name)
			apply_label(events, &events->labels.items[i]);
	AUTO_NAMES taken = { 0 };
	vector_for_each(event, &events->list) {
		const char *name = event->name ?: derived_name(event, arena);
		event->name = name;
		for (size_t number = (size_t)(event - events->list.items) + 1; names_find(&taken, event->name, NULL);
		     number++)
			event->name = arena_printf(arena, "%s#%zu", name, number);
		names_add(&taken, event->name);
	}
}
