#include "resolver/perf/events.h"

#include "base/hash.h"

KHASH_INIT(event_id, uint64_t, int, 1, hash_u64, kh_int64_hash_equal)

/* Bit fields fill each byte from the top on a big-endian recorder. */
static uint64_t read_flags(const uint8_t *bytes, bool swap)
{
	bool big_endian = swap != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
	uint64_t flags = 0;
	for (unsigned bit = 0; bit < 64; bit++)
		flags |= (uint64_t)(bytes[bit / 8] >> (big_endian ? 7 - bit % 8 : bit % 8) & 1) << bit;
	return flags;
}

/* Gives the field the next word, if the event has it. */
static int add_field(const struct event *event, uint64_t bit, int *used)
{
	if (!(event->sample_type & bit))
		return NO_FIELD;
	*used += 8;
	return *used - 8;
}

static void lay_out_sample(struct event *event)
{
	int used = 0;
	int identifier_at = add_field(event, PERF_SAMPLE_IDENTIFIER, &used);
	event->ip_at = add_field(event, PERF_SAMPLE_IP, &used);
	event->pid_at = add_field(event, PERF_SAMPLE_TID, &used);
	event->time_at = add_field(event, PERF_SAMPLE_TIME, &used);
	add_field(event, PERF_SAMPLE_ADDR, &used);
	int id_at = add_field(event, PERF_SAMPLE_ID, &used);
	add_field(event, PERF_SAMPLE_STREAM_ID, &used);
	add_field(event, PERF_SAMPLE_CPU, &used);
	event->period_at = add_field(event, PERF_SAMPLE_PERIOD, &used);
	event->id_at = identifier_at != NO_FIELD ? identifier_at : id_at;
	event->fixed_size = used;
}

static void lay_out_trailer(struct event *event)
{
	event->thread_before_end = event->time_before_end = event->id_before_end = NO_FIELD;
	if (!event_has(event, FLAG_SAMPLE_ID_ALL))
		return;
	int used = 0;
	if (add_field(event, PERF_SAMPLE_IDENTIFIER, &used) != NO_FIELD)
		event->id_before_end = used;
	add_field(event, PERF_SAMPLE_CPU, &used);
	add_field(event, PERF_SAMPLE_STREAM_ID, &used);
	if (add_field(event, PERF_SAMPLE_ID, &used) != NO_FIELD && event->id_before_end == NO_FIELD)
		event->id_before_end = used;
	if (add_field(event, PERF_SAMPLE_TIME, &used) != NO_FIELD)
		event->time_before_end = used;
	if (add_field(event, PERF_SAMPLE_TID, &used) != NO_FIELD)
		event->thread_before_end = used - 4;
}

struct error *events_add(struct events *events, struct cursor attr, struct cursor ids)
{
	if (events->list.count == MOST_EVENTS)
		return error_new(ERR_LIMIT, "it has more than the limit of %d events", MOST_EVENTS);
	if (attr.size < PERF_ATTR_SIZE_VER0)
		return error_new(ERR_INPUT, "an event's description is only %zu bytes long", attr.size);
	/* Fields that an older recorder lacks are zero, and those that a newer one adds are ignored. */
	uint8_t bytes[PERF_ATTR_SIZE_VER5] = { 0 };
	memcpy(bytes, attr.data, MIN(attr.size, sizeof bytes));
#define FIELD(name) load_u64(bytes + offsetof(struct perf_event_attr, name), attr.swap)
	struct event event = {
		.type = load_u32(bytes, attr.swap),
		.config = FIELD(config),
		.period = FIELD(sample_period),
		.sample_type = FIELD(sample_type),
		.read_format = FIELD(read_format),
		.flags = read_flags(bytes + offsetof(struct perf_event_attr, read_format) + 8, attr.swap),
		.branch_sample_type = FIELD(branch_sample_type),
		.user_registers = FIELD(sample_regs_user),
		.deepest_chain = load_u16(bytes + offsetof(struct perf_event_attr, sample_max_stack), attr.swap),
	};
#undef FIELD
	lay_out_sample(&event);
	lay_out_trailer(&event);
	events->any_timed |= event.time_before_end != NO_FIELD;
	vector_push(&events->list, event);
	for (; cursor_left(&ids) >= 8; ids.pos += 8)
		events_add_id(events, load_u64(ids.data + ids.pos, ids.swap), events->list.count - 1);
	return NULL;
}

void events_add_id(struct events *events, uint64_t id, size_t index)
{
	if (index >= events->list.count)
		return;
	if (!events->ids)
		events->ids = kh_init(event_id);
	int is_new;
	khint_t slot = kh_put(event_id, events->ids, id, &is_new);
	kh_val(events->ids, slot) = (int)index;
}

/* If any member of a group is counted at each branch, the branch stacks of all members carry the counts. */
void events_add_group(struct events *events, size_t leader, size_t count)
{
	if (leader > events->list.count || count > events->list.count - leader)
		return;
	uint64_t counters = 0;
	for (size_t i = leader; i < leader + count; i++)
		counters |= events->list.items[i].branch_sample_type & BRANCH_HAS_COUNTERS;
	for (size_t i = leader; i < leader + count; i++)
		events->list.items[i].branch_sample_type |= counters;
}

int events_find(const struct events *events, uint64_t id)
{
	/* Records that perf synthesises have the id 0. */
	if (events->list.count == 1 || (id == 0 && events->list.count))
		return 0;
	if (!events->ids)
		return NO_EVENT;
	khint_t slot = kh_get(event_id, events->ids, id);
	return slot == kh_end(events->ids) ? NO_EVENT : kh_val(events->ids, slot);
}

static uint64_t word_before_end(const struct cursor *body, int distance)
{
	if (distance == NO_FIELD || (size_t)distance > body->size)
		return 0;
	return load_u64(body->data + body->size - distance, body->swap);
}

static const struct event *event_of_record(const struct events *events, const struct record *record)
{
	int index = events_find(events, word_before_end(&record->body, events->list.items[0].id_before_end));
	return &events->list.items[MAX(index, 0)];
}

uint32_t events_thread_of(const struct events *events, const struct record *record)
{
	int distance = events->list.count ? event_of_record(events, record)->thread_before_end : NO_FIELD;
	if (distance == NO_FIELD || (size_t)distance > record->body.size)
		return 0;
	return load_u32(record->body.data + record->body.size - distance, record->body.swap);
}

uint64_t events_time_of(const struct events *events, const struct record *record)
{
	if (!events->any_timed)
		return 0;
	uint64_t time = word_before_end(&record->body, event_of_record(events, record)->time_before_end);
	return time == UINT64_MAX ? 0 : time;
}

void events_clear(struct events *events)
{
	vector_clear(&events->list);
	vector_clear(&events->labels);
	kh_destroy(event_id, TAKE(events->ids));
}
