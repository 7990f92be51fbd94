#include "resolver/perf/header_features.h"

enum { MISC_ID_HAS_SIZE = 1 << 15, UPDATE_NAME = 2 };

/* Up to the first zero byte or the end. */
static const char *rest_as_text(struct header_features *features, const struct cursor *c)
{
	const char *start = (const char *)c->data + c->pos;
	return arena_text_n(&features->arena, start, strnlen(start, cursor_left(c)));
}

static struct error *read_string(struct header_features *features, struct cursor *c, const char *field,
				 const char **out)
{
	uint32_t size;
	struct bytes bytes;
	TRY(cursor_u32(c, field, &size));
	TRY(cursor_bytes(c, field, size, &bytes));
	struct cursor text = cursor_over(bytes);
	*out = rest_as_text(features, &text);
	return NULL;
}

static struct error *read_build_id(struct header_features *features, struct record *record)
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
	size_t number = names_add(&features->paths, rest_as_text(features, &record->body));
	if (number == features->ids.count)
		vector_add(&features->ids)->id = read;
	features->ids.items[number].is_ambiguous |= !build_id_equal(&features->ids.items[number].id, &read);
	return NULL;
}

static struct error *read_build_ids(struct header_features *features, struct cursor *c)
{
	while (cursor_left(c)) {
		struct record record;
		TRY(record_parse(c, &record));
		TRY(read_build_id(features, &record));
	}
	return NULL;
}

static struct error *read_command_line(struct header_features *features, struct cursor *c)
{
	uint32_t count;
	TRY(cursor_u32(c, "the command line", &count));
	for (const char *word, *previous = ""; count-- && !text_equal(previous, "--"); previous = word) {
		TRY(read_string(features, c, "the command line", &word));
		if (!features->written_to)
			features->written_to = text_equal(previous, "-o") || text_equal(previous, "--output")
						       ? word
						       : text_after(word, "--output=");
	}
	return NULL;
}

static struct error *read_event_names(struct header_features *features, struct events *events, struct cursor *c)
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
		TRY(read_string(features, c, "an event's name", &label.name));
		TRY(cursor_bytes(c, "an event's ids", (uint64_t)id_count * 8, &ids));
		if (id_count && count != events->list.count) {
			label.by = LABEL_BY_ID;
			label.key = load_u64(ids.data, c->swap);
		}
		vector_push(&events->labels, label);
	}
	return NULL;
}

static struct error *read_groups(struct header_features *features, struct events *events, struct cursor *c)
{
	uint32_t count, leader, members;
	const char *name;
	TRY(cursor_u32(c, "the groups of events", &count));
	for (count = MIN(count, (uint32_t)MOST_EVENTS); count; count--) {
		TRY(read_string(features, c, "a group's name", &name));
		TRY(cursor_u32(c, "a group's leader", &leader));
		TRY(cursor_u32(c, "a group's size", &members));
		events_add_group(events, leader, members);
	}
	return NULL;
}

bool header_feature_is_needed(uint64_t feature)
{
	return feature == FEATURE_BUILD_IDS || feature == FEATURE_COMMAND_LINE || feature == FEATURE_EVENT_NAMES ||
	       feature == FEATURE_HOSTNAME || feature == FEATURE_RELEASE || feature == FEATURE_MACHINE ||
	       feature == FEATURE_GROUPS || feature == FEATURE_FOLDER || feature == FEATURE_SIMPLEPERF_FILE ||
	       feature == FEATURE_SIMPLEPERF_META_INFO || feature == FEATURE_SIMPLEPERF_FILE2;
}

struct error *header_features_read_section(struct header_features *features, struct events *events, uint64_t feature,
					   struct cursor body)
{
	uint64_t version;
	switch (feature) {
	case FEATURE_BUILD_IDS:
		return read_build_ids(features, &body);
	case FEATURE_COMMAND_LINE:
		return read_command_line(features, &body);
	case FEATURE_EVENT_NAMES:
		return read_event_names(features, events, &body);
	case FEATURE_HOSTNAME:
		return read_string(features, &body, "the host's name", &features->host);
	case FEATURE_RELEASE:
		return read_string(features, &body, "the kernel's release", &features->release);
	case FEATURE_MACHINE:
		return read_string(features, &body, "the machine's type", &features->machine);
	case FEATURE_GROUPS:
		return read_groups(features, events, &body);
	case FEATURE_FOLDER:
		TRY(cursor_u64(&body, "the folder's version", &version));
		features->has_parts = version >= 1;
		return NULL;
	case FEATURE_SIMPLEPERF_FILE:
		return simpleperf_read_files(&features->tables, body);
	case FEATURE_SIMPLEPERF_FILE2:
		return simpleperf_read_files2(&features->tables, body);
	case FEATURE_SIMPLEPERF_META_INFO:
		return simpleperf_read_event_names(events, &features->arena, body);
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
	return events_add(events, (struct cursor){ .data = attr.data, .size = attr.size, .swap = c->swap }, *c);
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

struct error *header_features_read_record(struct header_features *features, struct events *events,
					  struct record *record)
{
	struct cursor *c = &record->body;
	uint64_t key, id;
	uint32_t size;
	switch (record->type) {
	case RECORD_ATTR:
		return read_attr(events, c);
	case RECORD_BUILD_ID:
		return read_build_id(features, record);
	case RECORD_EVENT_TYPE:
		/* It does not say the type. The other types' names can be derived. */
		TRY(cursor_u64(c, "an event's name", &key));
		vector_push(&events->labels, (struct event_label){ .by = LABEL_BY_CONFIG,
								   .key = key,
								   .type = PERF_TYPE_TRACEPOINT,
								   .name = rest_as_text(features, c) });
		return NULL;
	case RECORD_EVENT_UPDATE:
		TRY(cursor_u64(c, "an event's update", &key));
		TRY(cursor_u64(c, "an event's update", &id));
		if (key == UPDATE_NAME)
			vector_push(&events->labels, (struct event_label){ .by = LABEL_BY_ID,
									   .key = id,
									   .name = rest_as_text(features, c) });
		return NULL;
	case RECORD_AUXTRACE_INFO:
		features->has_trace = true;
		return cursor_u32(c, "a hardware trace's kind", &features->trace_kind);
	case RECORD_FEATURE:
		TRY(cursor_u64(c, "a feature's number", &key));
		return header_features_read_section(features, events, key, *c);
	case SIMPLEPERF_EVENT_ID:
		return read_event_ids(events, c);
	case SIMPLEPERF_KERNEL_SYMBOL:
		TRY(cursor_u32(c, "the kernel's symbols", &size));
		TRY(cursor_bytes(c, "the kernel's symbols", size, &features->kallsyms));
		features->kallsyms.data = arena_copy(&features->arena, features->kallsyms.data, size);
		return NULL;
	default:
		return NULL;
	}
}

struct recorded_id header_features_build_id(const struct header_features *features, const char *path)
{
	size_t number;
	return names_find(&features->paths, path, &number) ? features->ids.items[number] : (struct recorded_id){ 0 };
}

void header_features_clear(struct header_features *features)
{
	embedded_tables_clear(&features->tables);
	names_clear(&features->paths);
	vector_clear(&features->ids);
	arena_clear(&features->arena);
}
