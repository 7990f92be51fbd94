#include "resolver/perf/parsed_recording.h"

#include <pthread.h>

#include "base/hash.h"
#include "base/process/parallel.h"
#include "resolver/perf/anonymous_code.h"
#include "resolver/perf/deferred_chains.h"
#include "resolver/perf/unwind.h"

/* Below this many bytes, starting a thread takes longer than it saves. */
enum { LEAST_SIZE_FOR_THREADS = 1 << 20 };

struct first_pass {
	struct parsed_recording *parsed;
	pthread_mutex_t lock;
	bool reads_ahead;
	struct error *error;
};

static bool any_event_has(const struct reader *reader, uint64_t fields)
{
	vector_for_each(event, &reader->events.list)
		if ((event->sample_type & fields) == fields)
			return true;
	return false;
}

static bool any_event_has_stacks(const struct reader *reader)
{
	vector_for_each(event, &reader->events.list)
		if (event->sample_type & PERF_SAMPLE_CALLCHAIN || event_records_calls(event))
			return true;
	return false;
}

static void sum_batch(struct address_counts *counts, const struct batch *batch, struct call_stack *stack)
{
	if (!batch->words.count)
		address_counts_add_samples(counts, batch);
	for (size_t i = 0; batch->words.count && i < batch->samples.count; i++) {
		struct sample_detail detail = batch_detail(batch, &batch->samples.items[i]);
		stack_of_sample(&batch->samples.items[i], &detail, stack);
		address_counts_add_stack(counts, &batch->samples.items[i], stack);
	}
}

/* The threads share the reader under a lock. While one parses, the others read a block ahead and sum their batches. */
static void sum_batches(void *context, size_t thread)
{
	struct first_pass *pass = context;
	struct reader *reader = pass->parsed->reader;
	struct address_counts counts = { 0 };
	struct batch batch = { 0 };
	AUTO_VECTOR struct call_stack stack = { 0 };
	pthread_mutex_lock(&pass->lock);
	do {
		struct file_block *block = pass->reads_ahead ? records_claim_block(&reader->records) : NULL;
		pthread_mutex_unlock(&pass->lock);
		file_block_fill(block);
		sum_batch(&counts, &batch, &stack);
		pthread_mutex_lock(&pass->lock);
		pass->error = pass->error ?: reader_next(reader, &batch);
	} while (!pass->error && batch.samples.count);
	pthread_mutex_unlock(&pass->lock);
	batch_clear(&batch);
	pass->parsed->sums[thread].counts = counts;
}

static struct error *read_first_pass(struct parsed_recording *parsed, size_t threads)
{
	/* The lock spins first: reading a batch takes less time than waking a thread. */
	struct first_pass pass = { .parsed = parsed,
				   .lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP,
				   .reads_ahead = threads > 1 };
	parallel_for(threads, sum_batches, &pass);
	return pass.error;
}

struct map_search {
	struct parsed_recording *parsed;
	const struct address_spaces *spaces;
	uint64_t signature_bits;
	_Atomic bool failed;
};

static void find_maps(void *context, size_t thread)
{
	struct map_search *map_search = context;
	if (!address_counts_find_maps(&map_search->parsed->sums[thread].counts, map_search->spaces,
				      map_search->signature_bits))
		map_search->failed = true;
}

static void find_symbols(void *context, size_t thread)
{
	struct parsed_recording *parsed = context;
	parsed->sums[thread].symbol_costs = symbol_costs_of(&parsed->sums[thread].counts, &parsed->sources);
}

#define hash_branch(b) hash_u64((b).from.address.value * 31 + (b).to.address.value)
#define mapped_addresses_equal(a, b) ((a).address.value == (b).address.value && (a).map == (b).map)
#define branches_equal(a, b)                                                                     \
	(mapped_addresses_equal((a).from, (b).from) && mapped_addresses_equal((a).to, (b).to) && \
	 (a).straight == (b).straight)
KHASH_INIT(branch, struct recorded_branch, char, 0, hash_branch, branches_equal)

static void count_branch(khash_t(branch) *branches, struct recorded_branch branch, bool mispredicted)
{
	int is_new;
	khint_t slot = kh_put(branch, branches, branch, &is_new);
	kh_key(branches, slot).count++;
	kh_key(branches, slot).mispredicted += mispredicted;
}

static struct mapped_address branch_end(const struct map_search *search, const struct sample *sample, uint64_t address)
{
	struct mapped_address at = { .address = { address }, .map = IN_PROCESS };
	at.map = map_holding(search->spaces, at, sample->pid, sample->time);
	return anonymous_code_owner(&search->parsed->sources, at, sample->pid);
}

static void count_branches(khash_t(branch) *branches, const struct map_search *search, const struct sample *sample,
			   struct words words)
{
	struct mapped_address later_from = { 0 };
	for (size_t i = 0; i < words.count; i += BRANCH_WORDS) {
		struct mapped_address from = branch_end(search, sample, words.items[i]);
		struct mapped_address to = branch_end(search, sample, words.items[i + 1]);
		count_branch(branches, (struct recorded_branch){ .from = from, .to = to, .straight = false },
			     words.items[i + 2]);
		if (i)
			count_branch(branches,
				     (struct recorded_branch){ .from = to, .to = later_from, .straight = true }, false);
		later_from = from;
	}
}

struct second_pass {
	const struct map_search *search;
	struct unwinder *unwinder;
	struct call_stack stack;
};

/* All maps are known by now, so each sample gets its map as it is read. */
static void add_with_maps(void *context, const struct sample *sample, const struct sample_detail *detail)
{
	struct second_pass *pass = context;
	const struct map_search *search = pass->search;
	struct parsed_recording *parsed = search->parsed;
	struct call_stack *stack = &pass->stack;
	stack_of_sample(sample, detail, stack);
	stack->items[0].map = map_holding(search->spaces, stack->items[0], sample->pid, sample->time);
	for (size_t i = 1; i < stack->count; i++)
		stack->items[i] = caller_with_map(search->spaces, stack->items[i], sample, search->signature_bits);
	if (detail->registers.count && !detail->calls.count)
		parsed->not_unwound += !unwind_sample(pass->unwinder, sample, detail, stack);
	address_counts_add_stack(&parsed->sums[0].counts, sample, stack);
}

static struct error *read_second_pass(const struct map_search *search, bool wants_branches)
{
	struct parsed_recording *parsed = search->parsed;
	SCOPED(unwinder) unwinder = unwinder_new(&parsed->sources, search->spaces, search->signature_bits);
	struct second_pass pass = { .search = search, .unwinder = unwinder };
	SCOPED(deferred_chains) deferred = deferred_chains_new(parsed->reader, add_with_maps, &pass);
	khash_t(branch) *branches = kh_init(branch);
	struct batch batch = { 0 };
	struct error *err = NULL;
	for (size_t thread = 0; thread < MOST_SUMMING_THREADS; thread++)
		address_counts_clear(&parsed->sums[thread].counts);
	reader_rewind(parsed->reader, parsed->has_stacks || wants_branches ? DETAIL_ALL : DETAIL_NONE);
	while (!err && !(err = reader_next(parsed->reader, &batch)) && batch.samples.count) {
		for (size_t i = 0; !err && i < batch.samples.count; i++) {
			const struct sample *sample = &batch.samples.items[i];
			struct sample_detail detail = batch_detail(&batch, sample);
			if (wants_branches)
				count_branches(branches, search, sample, detail.branches);
			if (!parsed->has_stacks)
				detail = (struct sample_detail){ 0 };
			err = deferred_chains_add(deferred, sample, &detail);
		}
	}
	err = err ?: deferred_chains_finish(deferred, &parsed->unjoined);
	vector_clear(&pass.stack);
	for (khint_t slot = 0; slot < kh_end(branches); slot++)
		if (kh_exist(branches, slot))
			vector_push(&parsed->branches, kh_key(branches, slot));
	kh_destroy(branch, branches);
	batch_clear(&batch);
	return err;
}

struct error *parsed_recording_read(const char *path, const struct resolve_options *options,
				    struct parsed_recording **out)
{
	SCOPED(parsed_recording) parsed = NEW(struct parsed_recording);
	TRY(reader_open(path, options->stacks ? DETAIL_CHAINS : DETAIL_NONE, &parsed->reader));
	struct reader *reader = parsed->reader;
	size_t threads =
		reader_size(reader) < LEAST_SIZE_FOR_THREADS ? 1 : MIN(parallel_width(), (size_t)MOST_SUMMING_THREADS);
	TRY(read_first_pass(parsed, threads));
	if (!reader->events.list.count)
		return error_new(ERR_INPUT, "it is cut short: it ends before it describes any event");
	events_finish_names(&reader->events, &reader->features.arena);
	symbol_sources_init(&parsed->sources, reader, path, options->finder, options->cache);

	SCOPED(address_spaces) spaces = address_spaces_new(&reader->maps);
	parsed->has_stacks = options->stacks && any_event_has_stacks(reader);
	bool wants_branches = options->branches && any_event_has(reader, PERF_SAMPLE_BRANCH_STACK);
	struct map_search map_search = { .parsed = parsed,
					 .spaces = spaces,
					 .signature_bits = parsed->has_stacks ? signature_bits_of(reader) : 0 };
	map_search.failed = wants_branches || reader->has_deferred_chains ||
			    (parsed->has_stacks && any_event_has(reader, PERF_SAMPLE_REGS_USER));
	if (!map_search.failed)
		parallel_for(threads, find_maps, &map_search);
	if (map_search.failed)
		TRY(read_second_pass(&map_search, wants_branches));
	for (size_t thread = 0; thread < threads; thread++) {
		anonymous_code_assign(&parsed->sources, &parsed->sums[thread].counts);
		symbol_sources_note_used(&parsed->sources, &parsed->sums[thread].counts);
	}
	for (size_t thread = 0; parsed->has_stacks && thread < threads; thread++)
		broken_stacks_add(&parsed->broken_stacks, &parsed->sums[thread].counts, reader);
	symbol_sources_open_used(&parsed->sources);
	parallel_for(threads, find_symbols, parsed);
	*out = TAKE(parsed);
	return NULL;
}

void parsed_recording_free(struct parsed_recording *parsed)
{
	if (!parsed)
		return;
	for (size_t thread = 0; thread < MOST_SUMMING_THREADS; thread++) {
		address_counts_clear(&parsed->sums[thread].counts);
		vector_clear(&parsed->sums[thread].symbol_costs);
	}
	vector_clear(&parsed->branches);
	symbol_sources_clear(&parsed->sources);
	reader_free(parsed->reader);
	free(parsed);
}
