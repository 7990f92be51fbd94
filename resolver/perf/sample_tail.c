#include "resolver/perf/sample_tail.h"

#include "base/hash.h"

enum { FORMAT_LOST = 1 << 4 };

/* The first word of a detail says which lists follow the chain. */
enum { HAS_CALLS = 1, HAS_BRANCHES = 2, HAS_USER_STATE = 4 };

/* An inherited event counts for each thread apart. */
struct counter_key {
	uint64_t id, thread;
};

#define hash_counter(key) hash_u64((key).id ^ (key).thread << 32)
#define counters_equal(a, b) ((a).id == (b).id && (a).thread == (b).thread)
KHASH_INIT(counter, struct counter_key, uint64_t, 1, hash_counter, counters_equal)

void counters_free(struct kh_counter_s *counters)
{
	kh_destroy(counter, counters);
}

static uint64_t rise_of(struct reader *reader, struct counter_key key, uint64_t value)
{
	if (!reader->counters)
		reader->counters = kh_init(counter);
	int is_new;
	khint_t slot = kh_put(counter, reader->counters, key, &is_new);
	uint64_t previous = is_new ? 0 : kh_val(reader->counters, slot);
	kh_val(reader->counters, slot) = value;
	return value >= previous ? value - previous : value;
}

static struct error *read_counters(struct reader *reader, const struct event *event, struct cursor *body,
				   struct batch *batch)
{
	uint64_t format = event->read_format, count = 1;
	bool is_group = format & PERF_FORMAT_GROUP, has_id = format & PERF_FORMAT_ID;
	size_t times =
		8 * (size_t)(!!(format & PERF_FORMAT_TOTAL_TIME_ENABLED) + !!(format & PERF_FORMAT_TOTAL_TIME_RUNNING));
	if (is_group) {
		TRY(cursor_u64(body, "a sample's counters", &count));
		TRY(cursor_skip(body, "a sample's counters", times));
	}
	size_t id_at = 8 + (is_group ? 0 : times), size = id_at + 8 * (size_t)(has_id + !!(format & FORMAT_LOST));
	TRY(cursor_expect(body, "a sample's counters", count, size));
	const uint8_t *at = body->data + body->pos;
	body->pos += count * size;
	if (!has_id)
		return NULL;

	struct sample sample = batch->samples.items[--batch->samples.count];
	struct counter_key key = { 0 };
	if (event_has(event, FLAG_INHERIT) && event->pid_at != NO_FIELD)
		key.thread = load_u32(body->data + event->pid_at + 4, body->swap);
	for (; count--; at += size) {
		key.id = load_u64(at + id_at, body->swap);
		int index = events_find(&reader->events, key.id);
		sample.period = rise_of(reader, key, load_u64(at, body->swap));
		sample.event = (uint16_t)index;
		if (sample.period && index == NO_EVENT)
			reader->unassigned++;
		else if (sample.period)
			vector_push(&batch->samples, sample);
	}
	return NULL;
}

/* A detail is a run of lists: for each its length and then its words. */
static struct error *copy_list(struct cursor *body, const char *field, uint64_t count, struct batch *batch)
{
	TRY(cursor_expect(body, field, count, 8));
	vector_reserve(&batch->words, batch->words.count + count + 1);
	uint64_t *into = batch->words.items + batch->words.count;
	*into++ = count;
	memcpy(into, body->data + body->pos, count * 8);
	for (size_t i = 0; body->swap && i < count; i++)
		into[i] = __builtin_bswap64(into[i]);
	body->pos += count * 8;
	batch->words.count += count + 1;
	return NULL;
}

static struct error *copy_branches(const struct event *event, struct cursor *body, struct batch *batch)
{
	uint64_t count = 0;
	uint32_t raw_size = 0;
	if (event->sample_type & PERF_SAMPLE_RAW)
		TRY(cursor_u32(body, "a sample's raw data", &raw_size));
	TRY(cursor_skip(body, "a sample's raw data", raw_size));
	if (event->sample_type & PERF_SAMPLE_BRANCH_STACK) {
		TRY(cursor_u64(body, "a sample's branches", &count));
		TRY(cursor_skip(body, "a sample's branches", event->branch_sample_type & BRANCH_HAS_INDEX ? 8 : 0));
	}
	TRY(cursor_expect(body, "a sample's branches", count, 24));
	TRY(copy_list(body, "a sample's branches", count * BRANCH_WORDS, batch));
	TRY(cursor_skip(body, "a sample's branch counters",
			event->branch_sample_type & BRANCH_HAS_COUNTERS ? count * 8 : 0));
	/* The first bit field of the third word. */
	bool big_endian = body->swap != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
	for (uint64_t *flags = batch->words.items + batch->words.count - 1; count--; flags -= BRANCH_WORDS)
		*flags = big_endian ? *flags >> 63 : *flags & 1;
	return NULL;
}

static struct error *copy_user_state(const struct event *event, struct cursor *body, struct batch *batch)
{
	uint64_t abi = 0, size = 0, used = 0;
	struct bytes stack = { 0 };
	if (event->sample_type & PERF_SAMPLE_REGS_USER)
		TRY(cursor_u64(body, "a sample's registers", &abi));
	TRY(copy_list(body, "a sample's registers", abi ? (uint64_t)__builtin_popcountll(event->user_registers) : 0,
		      batch));
	if (event->sample_type & PERF_SAMPLE_STACK_USER)
		TRY(cursor_u64(body, "a sample's stack", &size));
	TRY(cursor_bytes(body, "a sample's stack", size, &stack));
	if (size)
		TRY(cursor_u64(body, "a sample's stack", &used));
	used = MIN(used, size);
	vector_push(&batch->words, abi ? event->user_registers : 0);
	vector_push(&batch->words, used);
	vector_reserve(&batch->words, batch->words.count + used / 8 + 1);
	memcpy(batch->words.items + batch->words.count, stack.data, used);
	batch->words.count += (used + 7) / 8;
	return NULL;
}

struct error *sample_read_tail(struct reader *reader, const struct event *event, struct cursor body,
			       struct batch *batch)
{
	const uint64_t all_detail = PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_REGS_USER;
	size_t first = batch->samples.count - 1;
	body.pos = (size_t)event->fixed_size;
	if (event->sample_type & PERF_SAMPLE_READ)
		TRY(read_counters(reader, event, &body, batch));
	if (reader->detail == DETAIL_NONE || !(event->sample_type & all_detail))
		return NULL;

	uint64_t lists = event_records_calls(event) ? HAS_CALLS : 0, depth = 0;
	if (reader->detail == DETAIL_ALL)
		lists = (lists ?: HAS_BRANCHES) | HAS_USER_STATE;
	vector_push(&batch->words, lists);
	for (size_t i = first; i < batch->samples.count; i++) {
		batch->samples.items[i].detail = (uint32_t)batch->words.count;
		if (event->pid_at != NO_FIELD)
			batch->samples.items[i].thread = load_u32(body.data + event->pid_at + 4, body.swap);
	}
	if (event->sample_type & PERF_SAMPLE_CALLCHAIN)
		TRY(cursor_u64(&body, "a sample's call chain", &depth));
	TRY(copy_list(&body, "a sample's call chain", depth, batch));
	reader->has_deferred_chains |=
		chain_is_deferred((struct words){ batch->words.items + batch->words.count - depth, (size_t)depth });
	if (lists)
		TRY(copy_branches(event, &body, batch));
	return lists & HAS_USER_STATE ? copy_user_state(event, &body, batch) : NULL;
}

struct error *user_part_read(const struct events *events, struct record *record, struct batch *batch)
{
	struct sample part = { .thread = events_thread_of(events, record), .mode = MODE_USER_PART };
	uint64_t depth;
	TRY(cursor_u64(&record->body, "a deferred call chain", &part.ip.value));
	TRY(cursor_u64(&record->body, "a deferred call chain", &depth));
	vector_push(&batch->words, 0);
	part.detail = (uint32_t)batch->words.count;
	TRY(copy_list(&record->body, "a deferred call chain", depth, batch));
	vector_push(&batch->samples, part);
	return NULL;
}

static struct words take_list(const uint64_t **next)
{
	struct words list = { .items = *next + 1, .count = (size_t)(*next)[0] };
	*next += list.count + 1;
	return list;
}

struct sample_detail batch_detail(const struct batch *batch, const struct sample *sample)
{
	struct sample_detail detail = { 0 };
	if (!sample->detail)
		return detail;
	const uint64_t *next = batch->words.items + sample->detail;
	uint64_t lists = next[-1];
	detail.chain = take_list(&next);
	if (lists & HAS_CALLS)
		detail.calls = take_list(&next);
	if (lists & HAS_BRANCHES)
		detail.branches = take_list(&next);
	if (!(lists & HAS_USER_STATE))
		return detail;
	detail.registers = take_list(&next);
	detail.register_mask = next[0];
	detail.stack = (struct bytes){ (const uint8_t *)(next + 2), (size_t)next[1] };
	return detail;
}
