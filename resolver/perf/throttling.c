#include "resolver/perf/throttling.h"

#include <math.h>

#include "base/hash.h"
#include "resolver/perf/reader.h"

#define LONGEST_TICK 1e7 /* Nanoseconds, at a kernel's lowest HZ. */
/* The estimate is given up if pauses of more than a tick leave this share of the total in doubt. */
#define MOST_DOUBT 0.05
enum { WATCHED_SAMPLES = 64, MOST_RATES = 1 << 16 };

KHASH_INIT(stopped, uint64_t, uint64_t, 1, hash_u64, kh_int64_hash_equal)

static void add_pause(struct throttling *throttling, size_t event, uint64_t length)
{
	while (throttling->pauses.count <= event)
		vector_add(&throttling->pauses);
	throttling->pauses.items[event].time += fmin((double)length, LONGEST_TICK);
	throttling->pauses.items[event].beyond_ticks += fdim((double)length, LONGEST_TICK);
}

struct error *throttling_read(struct throttling *throttling, const struct events *events, struct record *record)
{
	uint64_t time, id, stream;
	TRY(cursor_u64(&record->body, "a record of throttling", &time));
	TRY(cursor_u64(&record->body, "a record of throttling", &id));
	TRY(cursor_u64(&record->body, "a record of throttling", &stream));
	throttling->stopped = throttling->stopped ?: kh_init(stopped);
	if (record->type == PERF_RECORD_THROTTLE) {
		int is_new;
		khint_t slot = kh_put(stopped, throttling->stopped, stream, &is_new);
		kh_val(throttling->stopped, slot) = time;
		return NULL;
	}
	khint_t slot = kh_get(stopped, throttling->stopped, stream);
	if (slot == kh_end(throttling->stopped))
		return NULL;
	uint64_t since = kh_val(throttling->stopped, slot);
	kh_del(stopped, throttling->stopped, slot);
	int event = events->list.count == 1 ? 0 : events_find(events, id);
	if (event != NO_EVENT && time > since)
		add_pause(throttling, (size_t)event, time - since);
	return NULL;
}

/* The latest sample of the same event, among the few before this one. */
static const struct sample *previous_of(const struct batch *batch, const struct sample *sample)
{
	for (const struct sample *at = sample; at > batch->samples.items && sample - at < WATCHED_SAMPLES;)
		if ((--at)->event == sample->event)
			return at;
	return NULL;
}

void throttling_watch(struct throttling *throttling, const struct batch *batch)
{
	/* The first batch is always watched, since the first pause may come after the last sample. */
	if (throttling->rates.count >= (throttling->stopped ? MOST_RATES : 1))
		return;
	for (size_t i = 0; i < batch->samples.count; i += 1 + batch->samples.count / WATCHED_SAMPLES) {
		const struct sample *sample = &batch->samples.items[i], *previous = previous_of(batch, sample);
		if (previous && previous->pid == sample->pid && previous->time < sample->time)
			vector_push(&throttling->rates,
				    { .event = sample->event,
				      .rate = (double)sample->period / (double)(sample->time - previous->time) });
	}
}

static int compare_rates(const void *a, const void *b)
{
	return COMPARE(*(const double *)a, *(const double *)b);
}

/* The median, since the gaps between samples include the pauses. */
static double usual_rate(const struct throttling *throttling, size_t event)
{
	AUTO_VECTOR VECTOR(double) rates = { 0 };
	vector_for_each(sampled, &throttling->rates)
		if (sampled->event == event)
			vector_push(&rates, sampled->rate);
	vector_sort(&rates, compare_rates);
	return rates.count ? rates.items[rates.count / 2] : NAN;
}

double throttling_missed(const struct throttling *throttling, size_t event, double recorded)
{
	if (event >= throttling->pauses.count || throttling->pauses.items[event].time == 0)
		return 0;
	struct event_pauses pauses = throttling->pauses.items[event];
	double rate = usual_rate(throttling, event), missed = rate * pauses.time;
	return rate * pauses.beyond_ticks > MOST_DOUBT * (recorded + missed) ? NAN : missed;
}

void throttling_clear(struct throttling *throttling)
{
	kh_destroy(stopped, TAKE(throttling->stopped));
	vector_clear(&throttling->pauses);
	vector_clear(&throttling->rates);
}
