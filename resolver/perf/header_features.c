#include "resolver/perf/header_features.h"

enum { MISC_ID_HAS_SIZE = 1 << 15, UPDATE_NAME = 2 };

/* Up to the first zero byte or the end. */
static const char *rest_as_text(struct facts *facts, const struct cursor *c)
{
	const char *start = (const char *)c->data + c->pos;
	return arena_text_n(&facts->arena, start, strnlen(start, cursor_left(c)));
}

static struct error *read_string(struct facts *facts, struct cursor *c, const char *field, const char **out)
{
	uint32_t size;
	struct bytes bytes;
	TRY(cursor_u32(c, field, &size));
	TRY(cursor_bytes(c, field, size, &bytes));
	struct cursor text = cursor_over(bytes);
	*out = rest_as_text(facts, &text);
	return NULL;
}

static struct error *read_build_id(struct facts *facts, struct record *record)
{
	struct bytes id;
	TRY(cursor_skip(&record->body, "a build id's process", 4));
	TRY(cursor_bytes(&record->body, "a build id", 24, &id));
	if ((record->misc & PERF_RECORD_MISC_CPUMODE_MASK) > PERF_RECORD_MISC_USER)
		return NULL; /* A guest's. */
	id.size = record->misc & MISC_ID_HAS_SIZE ? id.data[BUILD_ID_MOST] : BUILD_ID_MOST;
	struct build_id read = build_id_of(id);
	if (!read.size)
		return NULL;
	size_t number = names_add(&facts->paths, rest_as_text(facts, &record->body));
	if (number == facts->ids.count)
		vector_add(&facts->ids)->id = read;
	facts->ids.items[number].contested |= !build_id_equal(&facts->ids.items[number].id, &read);
	return NULL;
}

static struct error *read_build_ids(struct facts *facts, struct cursor *c)
{
	while (cursor_left(c)) {
		struct record record;
		TRY(record_parse(c, &record));
		TRY(read_build_id(facts, &record));
	}
	return NULL;
}

static struct error *read_command_line(struct facts *facts, struct cursor *c)
{
	uint32_t count;
	TRY(cursor_u32(c, "the command line", &count));
	for (const char *word, *previous = ""; count-- && !text_equal(previous, "--"); previous = word) {
		TRY(read_string(facts, c, "the command line", &word));
		if (!facts->written_to)
			facts->written_to = text_equal(previous, "-o") || text_equal(previous, "--output")
						    ? word
						    : text_after(word, "--output=");
	}
	return NULL;
}

static struct error *read_event_names(struct facts *facts, struct events *events, struct cursor *c)
{
	uint32_t count, attr_size;
	TRY(cursor_u32(c, "the event names", &count));
	TRY(cursor_u32(c, "the event names", &attr_size));
	for (uint32_t index = 0; index < count; index++) {
		struct event_label label = { .by = LABEL_BY_INDEX, .key = index };
		uint32_t id_count;
		struct bytes ids;
		TRY(cursor_skip(c, "an event's description", attr_size));
		TRY(cursor_u32(c, "an event's ids", &id_count));
		TRY(read_string(facts, c, "an event's name", &label.name));
		TRY(cursor_bytes(c, "an event's ids", (uint64_t)id_count * 8, &ids));
		if (id_count && count != events->list.count) {
			label.by = LABEL_BY_ID;
			label.key = load_u64(ids.data, c->swap);
		}
		vector_push(&events->labels, label);
	}
	return NULL;
}

bool facts_want_feature(uint64_t feature)
{
	return feature == FEATURE_BUILD_IDS || feature == FEATURE_COMMAND_LINE || feature == FEATURE_EVENT_NAMES ||
	       feature == FEATURE_FOLDER || feature == FEATURE_SIMPLEPERF_FILE ||
	       feature == FEATURE_SIMPLEPERF_META_INFO || feature == FEATURE_SIMPLEPERF_FILE2;
}

struct error *facts_read_feature(struct facts *facts, struct events *events, uint64_t feature, struct cursor body)
{
	uint64_t version;
	switch (feature) {
	case FEATURE_BUILD_IDS:
		return read_build_ids(facts, &body);
	case FEATURE_COMMAND_LINE:
		return read_command_line(facts, &body);
	case FEATURE_EVENT_NAMES:
		return read_event_names(facts, events, &body);
	case FEATURE_FOLDER:
		TRY(cursor_u64(&body, "the folder's version", &version));
		facts->has_parts = version >= 1;
		return NULL;
	case FEATURE_SIMPLEPERF_FILE:
		return simpleperf_read_files(&facts->tables, body);
	case FEATURE_SIMPLEPERF_FILE2:
		return simpleperf_read_files2(&facts->tables, body);
	case FEATURE_SIMPLEPERF_META_INFO:
		return simpleperf_read_event_names(events, &facts->arena, body);
	default:
		return NULL;
	}
}

static struct error *read_attr(struct events *events, struct cursor *c)
{
	uint32_t size;
	struct bytes attr;
	TRY(cursor_skip(c, "an event's type", 4));
	TRY(cursor_u32(c, "an event's size", &size));
	c->pos = 0;
	TRY(cursor_bytes(c, "an event's description", size ?: PERF_ATTR_SIZE_VER0, &attr));
	return events_add(events, (struct cursor){ attr.data, attr.size, 0, c->swap }, *c);
}

static struct error *read_event_ids(struct events *events, struct cursor *c)
{
	uint64_t count, index, id;
	TRY(cursor_u64(c, "the event ids", &count));
	while (count--) {
		TRY(cursor_u64(c, "an event's index", &index));
		TRY(cursor_u64(c, "an event's id", &id));
		events_add_id(events, id, (size_t)MIN(index, (uint64_t)MOST_EVENTS));
	}
	return NULL;
}

struct error *facts_read_record(struct facts *facts, struct events *events, struct record *record)
{
	struct cursor *c = &record->body;
	uint64_t key, id;
	uint32_t size;
	switch (record->type) {
	case RECORD_ATTR:
		return read_attr(events, c);
	case RECORD_BUILD_ID:
		return read_build_id(facts, record);
	case RECORD_EVENT_TYPE:
		/* It does not say the type. The other types' names can be derived. */
		TRY(cursor_u64(c, "an event's name", &key));
		vector_push(&events->labels,
			    (struct event_label){ LABEL_BY_CONFIG, key, PERF_TYPE_TRACEPOINT, rest_as_text(facts, c) });
		return NULL;
	case RECORD_EVENT_UPDATE:
		TRY(cursor_u64(c, "an event's update", &key));
		TRY(cursor_u64(c, "an event's update", &id));
		if (key == UPDATE_NAME)
			vector_push(&events->labels,
				    (struct event_label){ LABEL_BY_ID, id, 0, rest_as_text(facts, c) });
		return NULL;
	case RECORD_FEATURE:
		TRY(cursor_u64(c, "a feature's number", &key));
		return facts_read_feature(facts, events, key, *c);
	case SIMPLEPERF_EVENT_ID:
		return read_event_ids(events, c);
	case SIMPLEPERF_KERNEL_SYMBOL:
		TRY(cursor_u32(c, "the kernel's symbols", &size));
		TRY(cursor_bytes(c, "the kernel's symbols", size, &facts->kallsyms));
		facts->kallsyms.data = arena_copy(&facts->arena, facts->kallsyms.data, size);
		return NULL;
	default:
		return NULL;
	}
}

struct recorded_id facts_build_id(const struct facts *facts, const char *path)
{
	size_t number;
	return names_find(&facts->paths, path, &number) ? facts->ids.items[number] : (struct recorded_id){ 0 };
}

void facts_clear(struct facts *facts)
{
	embedded_tables_clear(&facts->tables);
	names_clear(&facts->paths);
	vector_clear(&facts->ids);
	arena_clear(&facts->arena);
}
