/*
 * Nearly every user part closely follows its samples, so only the samples wait and no user part is kept. For those that
 * are left over, the file is searched once more: at the end, or sooner if they take too much memory.
 */
#include "resolver/perf/deferred_chains.h"

#include "base/hash.h"
#include "resolver/perf/sample_tail.h"

enum { MOST_WAITING_BYTES = 32 << 20 };

struct waiting_sample {
	struct waiting_sample *next;
	struct sample sample;
	uint64_t register_mask;
	size_t chain_count, register_count;
	uint64_t words[]; /* The kernel's part of the chain, and then the registers. */
};

struct cookie {
	uint64_t value;
	uint32_t thread;
};

#define hash_cookie(key) hash_u64((key).value ^ (key).value >> 32 ^ (uint64_t)(key).thread << 16)
#define cookies_equal(a, b) ((a).value == (b).value && (a).thread == (b).thread)
KHASH_INIT(waiting, struct cookie, struct waiting_sample *, 1, hash_cookie, cookies_equal)

struct deferred_chains {
	const struct reader *reader;
	take_sample *take;
	void *context;
	bool has_threads; /* All records say whose they are. */
	khash_t(waiting) *waiting;
	size_t waiting_bytes;
	uint64_t unjoined;
	VECTOR(uint64_t) joined;
};

struct deferred_chains *deferred_chains_new(const struct reader *reader, take_sample *take, void *context)
{
	struct deferred_chains *deferred = NEW(struct deferred_chains);
	*deferred = (struct deferred_chains){
		.reader = reader, .take = take, .context = context, .has_threads = true, .waiting = kh_init(waiting)
	};
	vector_for_each(event, &reader->events.list)
		deferred->has_threads &= event->thread_before_end != NO_FIELD;
	return deferred;
}

void deferred_chains_free(struct deferred_chains *deferred)
{
	if (!deferred)
		return;
	struct waiting_sample *first;
	kh_foreach_value(deferred->waiting, first, {
		for (struct waiting_sample *next; first; first = next) {
			next = first->next;
			free(first);
		}
	});
	kh_destroy(waiting, deferred->waiting);
	vector_clear(&deferred->joined);
	free(deferred);
}

static struct cookie cookie_of(const struct deferred_chains *deferred, const struct sample *sample, uint64_t value)
{
	return (struct cookie){ .value = value, .thread = deferred->has_threads ? sample->thread : 0 };
}

static size_t size_with(size_t words)
{
	return sizeof(struct waiting_sample) + words * sizeof(uint64_t);
}

static uint64_t *append(uint64_t *into, struct words words)
{
	return words.count ? mempcpy(into, words.items, words.count * sizeof *into) : into;
}

static void add_waiting(struct deferred_chains *deferred, const struct sample *sample,
			const struct sample_detail *detail)
{
	struct words kernel = { .items = detail->chain.items, .count = detail->chain.count - 2 };
	size_t size = size_with(kernel.count + detail->registers.count);
	int is_new;
	khint_t slot = kh_put(waiting, deferred->waiting, cookie_of(deferred, sample, kernel.items[kernel.count + 1]),
			      &is_new);
	struct waiting_sample *waiting = xmalloc(size);
	*waiting = (struct waiting_sample){ .next = is_new ? NULL : kh_val(deferred->waiting, slot),
					    .sample = *sample,
					    .register_mask = detail->register_mask,
					    .chain_count = kernel.count,
					    .register_count = detail->registers.count };
	append(append(waiting->words, kernel), detail->registers);
	kh_val(deferred->waiting, slot) = waiting;
	deferred->waiting_bytes += size;
}

/* Returns how many samples waited in the slot. */
static uint64_t pass_on(struct deferred_chains *deferred, khint_t slot, struct words user)
{
	uint64_t count = 0;
	for (struct waiting_sample *waiting = kh_val(deferred->waiting, slot), *next; waiting; waiting = next) {
		size_t length = waiting->chain_count + 1 + user.count;
		vector_reserve(&deferred->joined, length);
		uint64_t *mark = append(deferred->joined.items, (struct words){ waiting->words, waiting->chain_count });
		*mark = (uint64_t)PERF_CONTEXT_USER;
		append(mark + 1, user);
		struct sample_detail detail = {
			.chain = { deferred->joined.items, length },
			.registers = { waiting->words + waiting->chain_count,
				       user.count ? waiting->register_count : 0 },
			.register_mask = waiting->register_mask,
		};
		deferred->take(deferred->context, &waiting->sample, &detail);
		deferred->waiting_bytes -= size_with(waiting->chain_count + waiting->register_count);
		next = waiting->next;
		free(waiting);
		count++;
	}
	kh_del(waiting, deferred->waiting, slot);
	return count;
}

static void join(struct deferred_chains *deferred, const struct sample *part, struct words user)
{
	khint_t slot = kh_get(waiting, deferred->waiting, cookie_of(deferred, part, part->ip.value));
	if (slot != kh_end(deferred->waiting))
		pass_on(deferred, slot, user);
}

static struct error *search_range(struct deferred_chains *deferred, struct record_range range)
{
	__attribute__((cleanup(records_clear))) struct records records = { 0 };
	__attribute__((cleanup(batch_clear))) struct batch batch = { 0 };
	struct record record = { .type = RECORD_CALLCHAIN_DEFERRED };
	records_start(&records, range);
	while (record.type != RECORD_END && kh_size(deferred->waiting)) {
		TRY(records_next(&records, &record));
		if (record.type != RECORD_CALLCHAIN_DEFERRED)
			continue;
		batch.samples.count = batch.words.count = 0;
		TRY(user_part_read(&deferred->reader->events, &record, &batch));
		join(deferred, batch.samples.items, batch_detail(&batch, batch.samples.items).chain);
	}
	return NULL;
}

static struct error *pass_on_all(struct deferred_chains *deferred)
{
	if (deferred->reader->has_user_parts)
		vector_for_each(range, &deferred->reader->container.ranges)
			TRY(search_range(deferred, *range));
	for (khint_t slot = 0; slot < kh_end(deferred->waiting); slot++)
		if (kh_exist(deferred->waiting, slot))
			deferred->unjoined += pass_on(deferred, slot, (struct words){ 0 });
	return NULL;
}

struct error *deferred_chains_add(struct deferred_chains *deferred, const struct sample *sample,
				  const struct sample_detail *detail)
{
	if (sample->mode == MODE_USER_PART)
		join(deferred, sample, detail->chain);
	else if (chain_is_deferred(detail->chain) && !detail->calls.count && !detail->stack.size)
		add_waiting(deferred, sample, detail);
	else
		deferred->take(deferred->context, sample, detail);
	return deferred->waiting_bytes > MOST_WAITING_BYTES ? pass_on_all(deferred) : NULL;
}

struct error *deferred_chains_finish(struct deferred_chains *deferred, uint64_t *unjoined)
{
	TRY(pass_on_all(deferred));
	*unjoined = deferred->unjoined;
	return NULL;
}
