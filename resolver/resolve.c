#include "resolver/resolve.h"

#include "base/file.h"
#include "resolver/perf/parsed_recording.h"
#include "resolver/profile_builder.h"
#include "resolver/xray/trace.h"
#include "resolver/xray/xray.h"

/* A recording of whole families of tracepoints lists hundreds that never fired. */
enum { MOST_EVENTS_LISTED_UNSAMPLED = 16 };

struct surveys VECTOR_OF(struct survey *);

static void surveys_clear(struct surveys *surveys)
{
	vector_for_each(survey, surveys)
		survey_free(*survey);
	vector_clear(surveys);
}

static void add_events(struct profile *profile, struct names *names, const struct survey *survey)
{
	const struct events *events = &survey->reader->events;
	AUTO_FREE bool *sampled = xcalloc(events->list.count, sizeof *sampled);
	for (size_t lane = 0; lane < MOST_LANES; lane++)
		vector_for_each(site, &survey->sites[lane])
			sampled[site->event] = true;
	for (size_t i = 0; i < events->list.count; i++) {
		const struct event *event = &events->list.items[i];
		bool is_listed =
			sampled[i] || (events->list.count <= MOST_EVENTS_LISTED_UNSAMPLED && !event_is_dummy(event));
		if (is_listed && names_add(names, event->name) == profile->events.count)
			vector_add(&profile->events)->name = arena_text(&profile->arena, event->name);
	}
}

static void add_remarks(struct profile *profile, const struct survey *survey)
{
	const struct reader *reader = survey->reader;
	profile->incomplete |= reader->incomplete;
	profile->lost += reader->lost + reader->unassigned;
	if (reader->unassigned)
		profile_add_note(profile,
				 "%" PRIu64
				 " samples belong to no event that the recording describes, and count as lost.",
				 reader->unassigned);
	if (survey->not_unwound)
		profile_add_note(profile,
				 "Only self cost is known for %" PRIu64
				 " samples: their binaries, or the unwinding tables "
				 "in them, are missing.",
				 survey->not_unwound);
}

struct posting {
	struct ledger *ledger;
	struct survey *survey;
	uint32_t *binaries; /* For each of the recording's files, its number in the profile plus one, or 0. */
	bool with_hits;
};

static uint32_t account_of(struct posting *posting, uint32_t map, const struct location *location)
{
	struct sources *sources = &posting->survey->sources;
	if (map == NO_MAP)
		return ledger_account(posting->ledger, NO_BINARY, NULL, location);
	const struct source *source = source_of_map(sources, map);
	uint32_t *binary = &posting->binaries[source - sources->list];
	if (!*binary)
		*binary = ledger_binary(posting->ledger, source->file->path, &source->build_id) + 1;
	return ledger_account(posting->ledger, *binary - 1, source->module, location);
}

/* Its `symbol` is an account. */
static struct profile_place account_for(struct posting *posting, struct place place)
{
	struct location location = sources_locate(&posting->survey->sources, place);
	return (struct profile_place){ account_of(posting, place.map, &location), location.address };
}

/* `events` gives the profile's number for each of the recording's. */
static void post_tally(struct posting *posting, const struct tally *tally, const struct sites *sites,
		       const size_t *events, bool with_stacks)
{
	AUTO_VECTOR VECTOR(uint32_t) accounts = { 0 };
	vector_for_each(site, sites) {
		vector_push(&accounts, account_of(posting, site->map, &site->location));
		if (site->cost.samples)
			ledger_credit(posting->ledger, accounts.items[accounts.count - 1], events[site->event],
				      site->cost);
	}
	AUTO_FREE uint32_t *calls = with_stacks ? xcalloc(tally->nodes.count, sizeof *calls) : NULL;
	for (size_t i = 0; (with_stacks || posting->with_hits) && i < tally->nodes.count; i++) {
		const struct tally_node *node = &tally->nodes.items[i];
		if (node->map == TALLY_ROOT)
			continue;
		uint32_t account = accounts.items[node->site];
		size_t event = events[sites->items[node->site].event];
		if (posting->with_hits && node->cost.samples)
			ledger_add_hit(posting->ledger, account, node->address, event, node->cost);
		if (with_stacks) {
			calls[i] = ledger_call(posting->ledger,
					       tally->nodes.items[node->parent].map == TALLY_ROOT ? NO_CALLER
												  : calls[node->parent],
					       account);
			ledger_credit_call(posting->ledger, calls[i], event, node->cost);
		}
	}
}

static void post_survey(struct ledger *ledger, struct survey *survey, const struct names *events, bool with_hits,
			bool with_stacks)
{
	AUTO_FREE uint32_t *binaries = xcalloc(survey->reader->maps.files.count, sizeof *binaries);
	AUTO_VECTOR VECTOR(size_t) numbers = { 0 };
	vector_for_each(event, &survey->reader->events.list)
		names_find(events, event->name, vector_add(&numbers));
	struct posting posting = { ledger, survey, binaries, with_hits };
	for (size_t lane = 0; lane < MOST_LANES; lane++) {
		post_tally(&posting, &survey->tallies[lane], &survey->sites[lane], numbers.items, with_stacks);
		tally_clear(&survey->tallies[lane]);
	}
	vector_for_each(branch, &survey->branches) {
		struct profile_place from = account_for(&posting, branch->from), to = account_for(&posting, branch->to);
		ledger_add_branch(ledger, (struct profile_branch){ from, to, branch->straight, branch->count,
								   branch->mispredicted });
	}
}

static struct error *resolve_perf(const struct recording *recordings, size_t count,
				  const struct resolve_options *options, struct profile **out)
{
	__attribute__((cleanup(surveys_clear))) struct surveys surveys = { 0 };
	SCOPED(profile) profile = profile_new(recording_name(&recordings[0]), ORIGIN_PERF);
	AUTO_NAMES events = { 0 };
	bool with_stacks = false;
	for (size_t i = 0; i < count; i++) {
		TRY(error_wrap(survey_take(recordings[i].path, options, vector_add(&surveys)), "%s",
			       recording_name(&recordings[i])));
		add_events(profile, &events, surveys.items[i]);
		add_remarks(profile, surveys.items[i]);
		with_stacks |= surveys.items[i]->has_stacks;
	}
	SCOPED(ledger) ledger = ledger_new(TAKE(profile), options);
	vector_for_each(survey, &surveys)
		post_survey(ledger, *survey, &events, options->hits, with_stacks);
	*out = ledger_finish(ledger);
	return NULL;
}

/* Empty unless it is a regular file. */
static void read_start(const char *path, struct buffer *out)
{
	AUTO_CLOSE int fd = -1;
	error_free(file_open_regular(path, &fd, NULL) ?: read_stretch(fd, 0, XRAY_HEAD_SIZE, out));
}

struct error *resolve(const struct recording *recordings, size_t count, const struct resolve_options *options,
		      struct profile **out)
{
	SCOPED(module_cache) own_cache = options->cache ? NULL : module_cache_new();
	struct resolve_options complete = *options;
	complete.cache = options->cache ?: own_cache;
	AUTO_BUFFER start = { 0 };
	read_start(recordings[0].path, &start);
	return (is_xray_log(buffer_bytes(&start)) ? xray_resolve : resolve_perf)(recordings, count, &complete, out);
}

bool is_recording(const char *path)
{
	AUTO_FREE char *file = file_is_folder(path) ? path_join(path, "data") : xstrdup(path);
	AUTO_BUFFER start = { 0 };
	read_start(file, &start);
	return starts_as_recording(buffer_bytes(&start));
}

bool starts_as_recording(struct bytes head)
{
	return container_has_magic(head) || is_xray_log(head);
}
