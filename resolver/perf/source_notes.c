#include "resolver/perf/source_notes.h"

#include "base/file.h"
#include "base/text.h"

enum { MOST_FILES_NAMED = 4 };

/* "a, b and 3 more". The caller frees it. */
static char *list_of(const struct names *files)
{
	AUTO_VECTOR struct strings sorted = { 0 };
	AUTO_BUFFER text = { 0 };
	vector_for_each(name, &files->list)
		vector_push(&sorted, *name);
	vector_sort(&sorted, text_compare_items);
	for (size_t i = 0; i < MIN(sorted.count, (size_t)MOST_FILES_NAMED); i++)
		buffer_printf(&text, "%s%s", !i ? "" : i + 1 == sorted.count ? " and " : ", ", sorted.items[i]);
	if (sorted.count > MOST_FILES_NAMED)
		buffer_printf(&text, " and %zu more", sorted.count - MOST_FILES_NAMED);
	return buffer_take_text(&text);
}

struct noted_files {
	struct names unproven, changed, moved;
};

static void add_files(struct noted_files *files, struct parsed_recording *parsed, const struct symbol_costs *costs)
{
	vector_for_each(cost, costs) {
		if (cost->map == NO_MAP || !cost->cost.samples)
			continue;
		const struct symbol_source *source = symbol_source_of_map(&parsed->sources, cost->map);
		if (source->is_unproven && cost->location.symbol.name)
			names_add(&files->unproven, path_name(source->file->path));
		if (source->has_changed)
			names_add(&files->changed, path_name(source->file->path));
		if (source->has_moved_text)
			names_add(&files->moved, path_name(source->file->path));
	}
}

void source_notes_add(struct profile *profile, struct parsed_recording *const *recordings, size_t count)
{
	struct noted_files files = { 0 };
	for (size_t i = 0; i < count; i++)
		for (size_t thread = 0; thread < MOST_SUMMING_THREADS; thread++)
			add_files(&files, recordings[i], &recordings[i]->sums[thread].symbol_costs);
	AUTO_FREE char *unproven = list_of(&files.unproven);
	AUTO_FREE char *changed = list_of(&files.changed);
	AUTO_FREE char *moved = list_of(&files.moved);
	if (files.unproven.list.count)
		profile_add_note(profile,
				 "The recording has no build id for %s, and nothing else proves that the names are "
				 "from the build that ran. Link with --build-id, and record with --buildid-mmap.",
				 unproven);
	if (files.changed.list.count)
		profile_add_note(profile,
				 "No names were taken from %s: the recording has no build id, and what was found "
				 "has been written or replaced since it ran.",
				 changed);
	if (files.moved.list.count)
		profile_add_note(profile,
				 "Anonymous memory took the place of the code of %s, as when text is moved to huge "
				 "pages. Its samples are credited to the program.",
				 moved);
	names_clear(&files.unproven);
	names_clear(&files.changed);
	names_clear(&files.moved);
}
