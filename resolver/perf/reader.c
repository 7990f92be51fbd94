#include "resolver/perf/reader.h"

#include "resolver/perf/sample_tail.h"

enum { BATCH_SAMPLES = 4096, BATCH_WORDS = 32 * 1024, MISC_FILTERED_OUT = 1 << 15 };

static void start_next_range(struct reader *reader)
{
	records_start(&reader->records, reader->container.ranges.items[reader->next_range++]);
}

struct error *reader_open(const char *path, enum reader_detail detail, struct reader **out)
{
	SCOPED(reader) reader = NEW(struct reader);
	maps_init(&reader->maps);
	TRY(container_open(path, &reader->container, &reader->events, &reader->features));
	reader->incomplete = reader->container.incomplete;
	reader->detail = detail;
	start_next_range(reader);
	*out = TAKE(reader);
	return NULL;
}

void reader_rewind(struct reader *reader, enum reader_detail detail)
{
	reader->is_second_pass = true;
	reader->detail = detail;
	reader->next_range = reader->now = reader->unassigned = 0;
	counters_free(TAKE(reader->counters));
	start_next_range(reader);
}

uint64_t reader_size(const struct reader *reader)
{
	uint64_t size = 0;
	vector_for_each(range, &reader->container.ranges)
		size += range->end - range->start;
	return size;
}

/* Events may lay out their samples differently, but all have the id at the same offset. */
static int event_of_sample(const struct events *events, const struct cursor *body)
{
	if (events->list.count <= 1)
		return events->list.count ? 0 : NO_EVENT;
	int id_at = events->list.items[0].id_at;
	if (id_at == NO_FIELD || (size_t)id_at + 8 > body->size)
		return 0;
	return events_find(events, load_u64(body->data + id_at, body->swap));
}

/* The record holds the event's fixed part. A sample without a time is as old as the record before it, `now`. */
static inline void sample_set(struct sample *sample, const struct event *event, int index, const struct record *record,
			      uint64_t now)
{
	static const uint8_t modes[] = { MODE_ELSEWHERE, MODE_KERNEL, MODE_USER,      MODE_HYPERVISOR,
					 MODE_GUEST,	 MODE_GUEST,  MODE_ELSEWHERE, MODE_ELSEWHERE };
	const uint8_t *at = record->body.data;
	bool swap = record->body.swap;
	sample->ip.value = event->ip_at != NO_FIELD ? load_u64(at + event->ip_at, swap) : 0;
	sample->period = event->period_at != NO_FIELD ? load_u64(at + event->period_at, swap) : event->period;
	sample->time = event->time_at != NO_FIELD ? load_u64(at + event->time_at, swap) : now;
	sample->pid = event->pid_at != NO_FIELD ? load_u32(at + event->pid_at, swap) : KERNEL_PID;
	sample->thread = sample->detail = 0;
	sample->event = (uint16_t)index;
	sample->mode = event->ip_at != NO_FIELD ? modes[record->misc & PERF_RECORD_MISC_CPUMODE_MASK] : MODE_ELSEWHERE;
}

static bool wants_tail(const struct reader *reader, const struct event *event)
{
	return reader->detail != DETAIL_NONE || event->sample_type & PERF_SAMPLE_READ;
}

static struct error *read_sample(struct reader *reader, const struct record *record, struct batch *batch)
{
	int index = event_of_sample(&reader->events, &record->body);
	if (index == NO_EVENT) {
		reader->unassigned++;
		return NULL;
	}
	const struct event *event = &reader->events.list.items[index];
	if (record->body.size < (size_t)event->fixed_size)
		return error_new(ERR_INPUT, "a sample is damaged: it has %zu of %d bytes", record->body.size,
				 event->fixed_size);
	struct sample *sample = &batch->samples.items[batch->samples.count++];
	sample_set(sample, event, index, record, reader->now);
	sample->time = reader->now = reader->events.any_timed ? sample->time : reader->now;
	return wants_tail(reader, event) ? sample_read_tail(reader, event, record->body, batch) : NULL;
}

/* The usual case, a run of samples of one event, in a loop that keeps its state in registers. */
static void read_plain_samples(struct reader *reader, struct batch *batch)
{
	const struct events *events = &reader->events;
	struct cursor at_hand = records_at_hand(&reader->records);
	if (events->list.count != 1 || !events->any_timed || wants_tail(reader, &events->list.items[0]) || at_hand.swap)
		return;
	const struct event event = events->list.items[0];
	struct sample *next = batch->samples.items + batch->samples.count, *end = batch->samples.items + BATCH_SAMPLES;
	uint64_t now = reader->now;
	struct record record;
	for (struct cursor rest = at_hand;
	     next < end && record_take_plain(&rest, &record) && record.type == PERF_RECORD_SAMPLE &&
	     record.body.size >= (size_t)event.fixed_size;
	     at_hand.pos = rest.pos) {
		sample_set(next, &event, 0, &record, now);
		now = next++->time;
	}
	reader->now = now;
	batch->samples.count = (size_t)(next - batch->samples.items);
	records_skip_to(&reader->records, at_hand);
}

/* Newer recorders end with a summary, which has no time, of the losses that LOST records have already reported. */
static struct error *read_loss(struct reader *reader, struct record *record, uint64_t time)
{
	uint64_t count;
	if (record->type == PERF_RECORD_LOST)
		TRY(cursor_skip(&record->body, "a record of lost samples", 8));
	TRY(cursor_u64(&record->body, "a record of lost samples", &count));
	if (record->type == PERF_RECORD_LOST)
		reader->lost_records += count;
	else if (!(record->misc & MISC_FILTERED_OUT))
		*(time ? &reader->lost : &reader->lost_summary) += count;
	return NULL;
}

static struct error *read_other(struct reader *reader, struct record record, struct batch *batch)
{
	if (record.type >= RECORD_ATTR)
		return reader->is_second_pass
			       ? NULL
			       : header_features_read_record(&reader->features, &reader->events, &record);
	uint64_t time = events_time_of(&reader->events, &record);
	reader->now = reader->events.any_timed ? time ?: reader->now : reader->now + 1;
	if (record.type == RECORD_CALLCHAIN_DEFERRED && reader->detail == DETAIL_ALL)
		return user_part_read(&reader->events, &record, batch);
	if (reader->is_second_pass)
		return NULL;
	switch (record.type) {
	case RECORD_CALLCHAIN_DEFERRED:
		reader->has_user_parts = true;
		return NULL;
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
	case RECORD_KSYMBOL:
	case PERF_RECORD_COMM:
	case PERF_RECORD_FORK:
		return maps_read(&reader->maps, &record, reader->events.any_timed ? time : reader->now);
	case PERF_RECORD_LOST:
	case PERF_RECORD_LOST_SAMPLES:
		return read_loss(reader, &record, time);
	case PERF_RECORD_THROTTLE:
	case PERF_RECORD_UNTHROTTLE:
		return throttling_read(&reader->throttling, &reader->events, &record);
	default:
		return NULL;
	}
}

/* False after the last range. */
static bool finish_range(struct reader *reader)
{
	reader->incomplete |= reader->records.is_truncated;
	if (reader->next_range < reader->container.ranges.count) {
		start_next_range(reader);
		return true;
	}
	reader->lost += MAX(reader->lost_records, reader->lost_summary);
	reader->lost_records = reader->lost_summary = 0;
	return false;
}

struct error *reader_next(struct reader *reader, struct batch *batch)
{
	batch->samples.count = batch->words.count = 0;
	vector_reserve(&batch->samples, BATCH_SAMPLES);
	while (batch->samples.count < BATCH_SAMPLES && batch->words.count < BATCH_WORDS) {
		/* A thread that has read a block ahead then finds it in its own cache. */
		if (batch->samples.count && records_need_reading(&reader->records))
			break;
		struct record record;
		TRY(records_next(&reader->records, &record));
		if (record.type == PERF_RECORD_SAMPLE)
			TRY(read_sample(reader, &record, batch));
		else if (record.type != RECORD_END)
			TRY(read_other(reader, record, batch));
		else if (!finish_range(reader))
			break;
		read_plain_samples(reader, batch);
	}
	if (!reader->is_second_pass && reader->events.any_timed)
		throttling_watch(&reader->throttling, batch);
	return NULL;
}

void batch_clear(struct batch *batch)
{
	vector_clear(&batch->samples);
	vector_clear(&batch->words);
}

void reader_free(struct reader *reader)
{
	if (!reader)
		return;
	counters_free(reader->counters);
	throttling_clear(&reader->throttling);
	records_clear(&reader->records);
	container_clear(&reader->container);
	maps_clear(&reader->maps);
	header_features_clear(&reader->features);
	events_clear(&reader->events);
	free(reader);
}
