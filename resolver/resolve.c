#include "resolver/resolve.h"

#include "base/file.h"
#include "resolver/perf/parsed_recording.h"
#include "resolver/perf/source_notes.h"
#include "resolver/profile_builder.h"
#include "resolver/xray/trace.h"
#include "resolver/xray/xray.h"

/* A recording of whole families of tracepoints lists hundreds that never fired. */
enum { MOST_EVENTS_LISTED_UNSAMPLED = 16 };
/* Fewer may all be from the dynamic loader. */
enum { FEWEST_BROKEN_STACKS = 10 };

struct parsed_recordings VECTOR_OF(struct parsed_recording *);

/* For each of the recording's events. The caller frees it. */
static struct cost *totals_of(const struct parsed_recording *parsed)
{
	struct cost *totals = xcalloc(parsed->reader->events.list.count, sizeof *totals);
	for (size_t thread = 0; thread < MOST_SUMMING_THREADS; thread++)
		vector_for_each(symbol_cost, &parsed->sums[thread].symbol_costs)
			cost_add(&totals[symbol_cost->event], symbol_cost->cost);
	return totals;
}

/*
 * Events share their buffers, so each is taken to have lost the same share of its samples. Where samples carry the
 * counters' values, the next one makes up for those that were lost.
 */
static double lost_period(const struct reader *reader, const struct event *event, struct cost total, uint64_t samples)
{
	bool carries_counters = event->sample_type & PERF_SAMPLE_READ && event->read_format & PERF_FORMAT_ID;
	return carries_counters ? 0 : (double)total.period * (double)reader->lost / (double)samples;
}

static void add_events(struct profile *profile, struct names *names, const struct parsed_recording *parsed)
{
	const struct reader *reader = parsed->reader;
	const struct events *events = &reader->events;
	AUTO_FREE struct cost *totals = totals_of(parsed);
	uint64_t samples = 0;
	for (size_t i = 0; i < events->list.count; i++)
		samples += totals[i].samples;
	for (size_t i = 0; i < events->list.count; i++) {
		const struct event *event = &events->list.items[i];
		if (!totals[i].samples && (events->list.count > MOST_EVENTS_LISTED_UNSAMPLED || event_is_dummy(event)))
			continue;
		size_t number = names_add(names, event->name);
		if (number == profile->events.count)
			vector_add(&profile->events)->name = arena_text(&profile->arena, event->name);
		if (totals[i].samples)
			profile->events.items[number].missed +=
				lost_period(reader, event, totals[i], samples) +
				throttling_missed(&reader->throttling, i, (double)totals[i].period);
	}
}

static void note_skipped_trace(struct profile *profile, uint32_t kind)
{
	/* SPE samples in hardware, so all of its records are wanted. */
	static const struct {
		const char *name, *period;
	} kinds[] = {
		[TRACE_INTEL_PT] = { .name = "Intel PT", .period = "10000" },
		[TRACE_CORESIGHT] = { .name = "CoreSight", .period = "10000" },
		[TRACE_ARM_SPE] = { .name = "ARM SPE", .period = "1" },
	};
	if (kind < COUNT_OF(kinds) && kinds[kind].name)
		profile_add_note(profile,
				 "The recording's %s trace was skipped, and is in no total. Turn it into samples with "
				 "perf inject --itrace=i%si --strip.",
				 kinds[kind].name, kinds[kind].period);
	else
		profile_add_note(profile, "The recording's hardware trace was skipped, and is in no total.");
}

static void note_poor_stacks(struct profile *profile, const struct parsed_recording *parsed)
{
	if (parsed->not_unwound)
		profile_add_note(profile,
				 "Only self cost is known for %" PRIu64
				 " samples: their binaries, or the unwinding tables "
				 "in them, are missing.",
				 parsed->not_unwound);
	if (parsed->unjoined)
		profile_add_note(profile,
				 "The stacks of %" PRIu64 " samples lack their user part, which the kernel deferred "
				 "and the recording does not hold.",
				 parsed->unjoined);
	/* An unjoined sample's stack is cut short for another reason. */
	uint64_t broken = parsed->broken_stacks.count - MIN(parsed->broken_stacks.count, parsed->unjoined);
	if (broken < FEWEST_BROKEN_STACKS || broken <= parsed->broken_stacks.of / 2)
		return;
	profile_add_note(
		profile, "%.0f%% of the call stacks are broken: they lack their callers. %s",
		100.0 * (double)broken / (double)parsed->broken_stacks.of,
		text_after(parsed->reader->features.machine ?: "", "armv")
			? "The kernel cannot follow most frame pointers on 32-bit ARM, so build with -g and record "
			  "with --call-graph dwarf."
			: "Build with frame pointers (-fno-omit-frame-pointer), or record with --call-graph dwarf.");
}

static void add_notes(struct profile *profile, const struct parsed_recording *parsed)
{
	const struct reader *reader = parsed->reader;
	profile->incomplete |= reader->incomplete;
	profile->lost += reader->lost + reader->unassigned;
	if (reader->unassigned)
		profile_add_note(profile,
				 "%" PRIu64
				 " samples belong to no event that the recording describes, and count as lost.",
				 reader->unassigned);
	if (reader->throttling.pauses.count)
		profile_add_note(profile, "The kernel throttled the sampling, so the totals are too low. Record with a "
					  "lower rate (-F).");
	if (reader->features.has_trace)
		note_skipped_trace(profile, reader->features.trace_kind);
	note_poor_stacks(profile, parsed);
}

struct recording_merge {
	struct profile_builder *builder;
	struct parsed_recording *parsed;
	uint32_t *binaries; /* For each of the recording's files, its number in the profile plus one, or 0. */
	bool with_hits;
};

static uint32_t row_of(struct recording_merge *merge, uint32_t map, const struct location *location)
{
	struct symbol_sources *sources = &merge->parsed->sources;
	if (map == NO_MAP)
		return profile_builder_row(merge->builder, NO_BINARY, NULL, location);
	const struct symbol_source *source = symbol_source_of_map(sources, map);
	uint32_t *binary = &merge->binaries[source - sources->list];
	if (!*binary)
		*binary = profile_builder_binary(merge->builder, source->file->path, &source->build_id) + 1;
	return profile_builder_row(merge->builder, *binary - 1, source->module, location);
}

/* The result's `symbol` is a row of the builder. */
static struct profile_place branch_end(struct recording_merge *merge, struct mapped_address at)
{
	struct location location;
	symbol_sources_locate(&merge->parsed->sources, at, &location);
	return (struct profile_place){ .symbol = row_of(merge, at.map, &location), .address = location.address.value };
}

/* `events` gives the profile's number for each of the recording's. */
static void add_counts(struct recording_merge *merge, const struct address_counts *counts,
		       const struct symbol_costs *symbol_costs, const size_t *events, bool with_stacks)
{
	AUTO_VECTOR VECTOR(uint32_t) rows = { 0 };
	vector_for_each(symbol_cost, symbol_costs) {
		vector_push(&rows, row_of(merge, symbol_cost->map, &symbol_cost->location));
		if (symbol_cost->cost.samples)
			profile_builder_add_cost(merge->builder, rows.items[rows.count - 1], events[symbol_cost->event],
						 symbol_cost->cost);
	}
	AUTO_FREE uint32_t *calls = with_stacks ? xcalloc(counts->nodes.count, sizeof *calls) : NULL;
	for (size_t i = 0; (with_stacks || merge->with_hits) && i < counts->nodes.count; i++) {
		const struct address_node *node = &counts->nodes.items[i];
		if (node->map == ROOT_NODE)
			continue;
		assert(node->symbol_cost < rows.count);
		uint32_t row = rows.items[node->symbol_cost];
		size_t event = events[symbol_costs->items[node->symbol_cost].event];
		if (merge->with_hits && node->cost.samples)
			profile_builder_add_hit(merge->builder, row, node->elf_address, event, node->cost);
		if (with_stacks) {
			calls[i] = profile_builder_call_at(
				merge->builder,
				counts->nodes.items[node->parent].map == ROOT_NODE ? NO_CALLER : calls[node->parent],
				row, node->elf_address);
			profile_builder_add_call_cost(merge->builder, calls[i], event, node->cost);
		}
	}
}

static void add_recording(struct profile_builder *builder, struct parsed_recording *parsed, const struct names *events,
			  bool with_hits, bool with_stacks)
{
	AUTO_FREE uint32_t *binaries = xcalloc(parsed->reader->maps.files.count, sizeof *binaries);
	/* An event that the profile does not list has no samples, so its number is never used. */
	const struct events *recorded = &parsed->reader->events;
	AUTO_FREE size_t *numbers = xcalloc(recorded->list.count, sizeof *numbers);
	for (size_t i = 0; i < recorded->list.count; i++)
		names_find(events, recorded->list.items[i].name, &numbers[i]);
	struct recording_merge merge = {
		.builder = builder, .parsed = parsed, .binaries = binaries, .with_hits = with_hits
	};
	for (size_t thread = 0; thread < MOST_SUMMING_THREADS; thread++) {
		add_counts(&merge, &parsed->sums[thread].counts, &parsed->sums[thread].symbol_costs, numbers,
			   with_stacks);
		address_counts_clear(&parsed->sums[thread].counts);
	}
	vector_for_each(branch, &parsed->branches) {
		struct profile_place from = branch_end(&merge, branch->from), to = branch_end(&merge, branch->to);
		profile_builder_add_branch(builder, (struct profile_branch){ .from = from,
									     .to = to,
									     .straight = branch->straight,
									     .count = branch->count,
									     .mispredicted = branch->mispredicted });
	}
}

/* One test's perf recordings, summed. The builder refers to names that the recordings hold. */
struct summed_recordings {
	struct parsed_recordings recordings;
	struct profile_builder *builder;
};

static void summed_recordings_clear(struct summed_recordings *sum)
{
	profile_builder_free(sum->builder);
	vector_for_each(parsed, &sum->recordings)
		parsed_recording_free(*parsed);
	vector_clear(&sum->recordings);
}

#define AUTO_SUMMED_RECORDINGS __attribute__((cleanup(summed_recordings_clear))) struct summed_recordings

/* Without `with_detail`, the builder gets each function's own cost, and no hits or calls. */
static struct error *sum_recordings(const struct recording *recordings, size_t count,
				    const struct resolve_options *options, bool with_detail,
				    struct summed_recordings *sum)
{
	SCOPED(profile) profile = profile_new(recording_name(&recordings[0]), ORIGIN_PERF);
	AUTO_NAMES events = { 0 };
	bool has_stacks = false;
	for (size_t i = 0; i < count; i++) {
		struct parsed_recording *parsed = NULL;
		TRY(error_wrap(parsed_recording_read(recordings[i].path, options, &parsed), "%s",
			       recording_name(&recordings[i])));
		vector_push(&sum->recordings, parsed);
		add_events(profile, &events, parsed);
		add_notes(profile, parsed);
		has_stacks |= parsed->has_stacks;
	}
	source_notes_add(profile, sum->recordings.items, sum->recordings.count);
	sum->builder = profile_builder_new(TAKE(profile), options);
	vector_for_each(parsed, &sum->recordings)
		add_recording(sum->builder, *parsed, &events, with_detail && options->hits, with_detail && has_stacks);
	return NULL;
}

/* Asked only once perf's reader has refused the file, which saves opening every recording twice. */
static bool is_xray_recording(const struct recording *recording)
{
	AUTO_BUFFER start = { 0 };
	error_free(file_read_head(recording->path, XRAY_HEAD_SIZE, &start));
	return is_xray_log(buffer_bytes(&start));
}

/* If the options have no cache, the result has a new one, which the caller frees as *own_cache. */
static struct resolve_options with_cache(const struct resolve_options *options, struct module_cache **own_cache)
{
	struct resolve_options complete = *options;
	if (!complete.cache)
		complete.cache = *own_cache = module_cache_new();
	return complete;
}

struct error *resolve(const struct recording *recordings, size_t count, const struct resolve_options *options,
		      struct profile **out)
{
	SCOPED(module_cache) own_cache = NULL;
	struct resolve_options complete = with_cache(options, &own_cache);
	AUTO_SUMMED_RECORDINGS sum = { 0 };
	SCOPED(error) err = sum_recordings(recordings, count, &complete, true, &sum);
	if (err)
		return is_xray_recording(&recordings[0]) ? xray_resolve(recordings, count, &complete, out) : TAKE(err);
	*out = profile_builder_finish(sum.builder);
	return NULL;
}

struct error *resolve_files(const struct recording *recordings, size_t count, const struct resolve_options *options,
			    bool *has_samples)
{
	SCOPED(module_cache) own_cache = NULL;
	struct resolve_options complete = with_cache(options, &own_cache);
	AUTO_SUMMED_RECORDINGS sum = { 0 };
	SCOPED(error) err = sum_recordings(recordings, count, &complete, false, &sum);
	if (!err) {
		*has_samples = profile_builder_find_files(sum.builder);
		return NULL;
	}
	if (!is_xray_recording(&recordings[0]))
		return TAKE(err);
	/* Only replaying a log shows whether it is damaged and what it calls, and that is nearly all the work. */
	SCOPED(profile) profile = NULL;
	TRY(xray_resolve(recordings, count, &complete, &profile));
	*has_samples = profile_has_cost(profile);
	return NULL;
}

bool is_recording(const char *path)
{
	AUTO_FREE char *file = file_is_folder(path) ? path_join(path, "data") : xstrdup(path);
	AUTO_BUFFER start = { 0 };
	error_free(file_read_head(file, XRAY_HEAD_SIZE, &start));
	return starts_as_recording(buffer_bytes(&start));
}

bool starts_as_recording(struct bytes head)
{
	return container_has_magic(head) || is_xray_log(head);
}
