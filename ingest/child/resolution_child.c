#include "ingest/child/resolution_child.h"

#include <pthread.h>

#include "base/names.h"
#include "base/process/parallel.h"
#include "ingest/child/run_binaries.h"
#include "ingest/child/symbol_content.h"
#include "ingest/child/symbol_search.h"
#include "resolver/resolve.h"
#include "resolver/symbols/elf_file.h"
#include "resolver/symbols/module.h"

void resolution_task_pack(const struct resolution_task *task, struct buffer *out)
{
	const struct folder_finder_options *search = task->search;
	pack_bytes(out, (struct bytes){ (const uint8_t *)&task->manifest->threshold, sizeof(double) });
	buffer_add_varint(out, task->mode.files_only);
	buffer_add_varint(out, task->mode.one_by_one);
	buffer_add_varint(out, task->mode.has_store);
	buffer_add_varint(out, task->mode.asks_store);
	buffer_add_varint(out, task->mode.asks_store_for_lines);
	buffer_add_varint(out, search->this_machine);
	buffer_add_varint(out, search->follow_links);
	pack_text(out, search->kallsyms);
	pack_texts(out, search->folders);
	vector_for_each(file, &task->manifest->unused)
		if (file->may_hold_symbols)
			pack_text(out, file->path);
	pack_text(out, NULL);
	vector_for_each(file, &task->manifest->files) {
		if (file->role != ROLE_SYMBOLS &&
		    (!role_is_recording(file->role) || names_find(task->done, file->test, NULL)))
			continue;
		pack_text(out, file->name);
		pack_text(out, file->path);
		pack_text(out, file->test);
	}
}

/* From one text to another. */
struct text_map {
	struct names keys;
	struct strings values;
};

static void text_map_add(struct text_map *map, const char *key, const char *value)
{
	if (names_add(&map->keys, key) == map->values.count)
		vector_push(&map->values, value);
}

static const char *text_map_find(const struct text_map *map, const char *key)
{
	size_t number;
	return key && names_find(&map->keys, key, &number) ? map->values.items[number] : NULL;
}

struct work {
	struct finder finder; /* Tries the manifest, the folders, the run's other files, and the store. */
	struct child *parent;
	pthread_mutex_t query_lock, contents_lock;
	struct names found_paths;
	VECTOR(struct buffer) contents; /* By found path. Once filled, one stays as it is. */
	struct finder *folders;
	struct run_binaries *binaries;
	struct text_map listed, name_of_path;
	struct names tests;
	VECTOR(struct recordings VECTOR_OF(struct recording)) recordings; /* By test. */
	struct resolve_options options;
	struct resolution_mode mode;
};

static void work_clear(struct work *work)
{
	module_cache_free(work->options.cache);
	folder_finder_free(work->folders);
	run_binaries_free(work->binaries);
	names_clear(&work->listed.keys);
	names_clear(&work->name_of_path.keys);
	names_clear(&work->tests);
	names_clear(&work->found_paths);
	vector_for_each(content, &work->contents)
		buffer_clear(content);
	vector_clear(&work->contents);
	vector_clear(&work->listed.values);
	vector_clear(&work->name_of_path.values);
	vector_for_each(list, &work->recordings)
		vector_clear(list);
	vector_clear(&work->recordings);
}

static struct error *ask_parent(struct work *work, const struct wanted *wanted, struct buffer *answer)
{
	AUTO_BUFFER query = { 0 };
	uint32_t type;
	bool is_binary = wanted->kind == WANT_BINARY;
	pack_text(&query, build_id_format(&wanted->build_id).text);
	buffer_add_varint(&query, is_binary ? 0 : wanted->for_lines ? INT32_MAX : wanted->known_functions + 1);
	buffer_add_varint(&query, !wanted->known_functions);
	pthread_mutex_lock(&work->query_lock);
	child_send(work->parent, MESSAGE_QUERY, buffer_bytes(&query));
	struct error *err = child_receive(work->parent, &type, answer);
	pthread_mutex_unlock(&work->query_lock);
	return err;
}

static char *search_store(struct work *work, struct wanted *wanted)
{
	AUTO_BUFFER message = { 0 };
	AUTO_BUFFER answer = { 0 };
	bool asks = wanted->for_lines ? work->mode.asks_store_for_lines : work->mode.asks_store;
	SCOPED(error) parent_gone = asks ? ask_parent(work, wanted, &answer) : NULL;
	struct unpacker in = { .cursor = cursor_over(buffer_bytes(&answer)) };
	while (!parent_gone && cursor_left(&in.cursor)) {
		const char *path = unpack_text(&in);
		if (wanted_offer(wanted, path))
			return xstrdup(path);
	}
	pack_text(&message, build_id_format(&wanted->build_id).text);
	buffer_add_varint(&message, wanted->kind == WANT_BINARY);
	child_send_soon(work->parent, MESSAGE_MISSED, buffer_bytes(&message));
	return NULL;
}

static char *name_of_search(const struct work *work, const struct wanted *wanted, enum file_match match)
{
	const char *recording = text_map_find(&work->name_of_path, wanted->recording.path) ?: "";
	return match ? symbol_search_match_name(wanted, recording, match) : symbol_search_name(wanted, recording);
}

static char *search_listed(const struct work *work, struct wanted *wanted)
{
	static const enum file_match matches[] = { MATCH_CHANGED, MATCH_PROVEN, MATCH_UNPROVEN };
	for (size_t i = 0; i < COUNT_OF(matches); i++) {
		if (matches[i] && (wanted->kind != WANT_BINARY || wanted->build_id.size))
			continue;
		AUTO_FREE char *name = name_of_search(work, wanted, matches[i]);
		const char *listed = text_map_find(&work->listed, name);
		wanted->match = matches[i];
		if (listed && wanted_offer(wanted, listed))
			return xstrdup(listed);
	}
	return NULL;
}

static bool is_by_build_id(const struct wanted *wanted)
{
	return wanted->build_id.size && (wanted->kind == WANT_BINARY || wanted->kind == WANT_DEBUG_FILE);
}

static char *search_run(struct work *work, struct wanted *wanted)
{
	char *found = search_listed(work, wanted) ?: work->folders->search(work->folders, wanted);
	/* Source lines are not worth opening every file of every run. */
	return found
		       ?: is_by_build_id(wanted) && !wanted->for_lines ? run_binaries_search(work->binaries, wanted)
								       : NULL;
}

/* Each recording searches anew for a binary without a build id, so a file's content is read only the first time. */
static void pack_content(struct work *work, const char *path, const struct elf_file *opened, struct buffer *out)
{
	pthread_mutex_lock(&work->contents_lock);
	size_t number = names_add(&work->found_paths, path);
	if (number == work->contents.count)
		vector_add(&work->contents);
	struct buffer known = work->contents.items[number];
	pthread_mutex_unlock(&work->contents_lock);
	if (known.size) {
		buffer_add(out, known.data, known.size);
		return;
	}
	size_t start = out->size;
	symbol_content_pack(path, opened, out);
	pthread_mutex_lock(&work->contents_lock);
	if (!work->contents.items[number].size)
		buffer_add(&work->contents.items[number], out->data + start, out->size - start);
	pthread_mutex_unlock(&work->contents_lock);
}

static void report_found(struct work *work, const struct wanted *wanted, const char *path)
{
	AUTO_FREE char *name = name_of_search(work, wanted, wanted->match);
	AUTO_BUFFER message = { 0 };
	pack_text(&message, name);
	pack_text(&message, path);
	if (work->mode.has_store)
		pack_content(work, path, wanted->opened, &message);
	child_send_soon(work->parent, MESSAGE_FOUND, buffer_bytes(&message));
}

static bool take_lone_debug_file(struct wanted *wanted, const char *path)
{
	SCOPED(elf_file) file = NULL;
	SCOPED(error) not_elf = elf_file_open(path, &file);
	return file && build_id_equal(&file->build_id, &wanted->build_id) && !elf_has_code(file);
}

/* A debug file is of no use without its binary, but is stored in case that is uploaded later. */
static void keep_lone_debug_file(struct work *work, const struct wanted *binary)
{
	struct wanted wanted = *binary;
	wanted.kind = WANT_DEBUG_FILE;
	wanted.take = take_lone_debug_file;
	AUTO_FREE char *found = search_run(work, &wanted);
	if (found)
		report_found(work, &wanted, found);
}

static char *search_everywhere(const struct finder *finder, struct wanted *wanted)
{
	struct work *work = CONTAINER_OF(finder, struct work, finder);
	char *found = search_run(work, wanted)
			      ?: work->mode.has_store && is_by_build_id(wanted) ? search_store(work, wanted)
										: NULL;
	if (found)
		report_found(work, wanted, found);
	else if (wanted->kind == WANT_BINARY && is_by_build_id(wanted))
		keep_lone_debug_file(work, wanted);
	return found;
}

static struct error *unpack_task(struct bytes task, struct work *work)
{
	struct unpacker in = { .cursor = cursor_over(task) };
	struct folder_finder_options search = { 0 };
	memcpy(&work->options.threshold, unpack_bytes(&in).data, sizeof(double));
	work->mode.files_only = unpack_number(&in);
	work->mode.one_by_one = unpack_number(&in);
	work->mode.has_store = unpack_number(&in);
	work->mode.asks_store = unpack_number(&in);
	work->mode.asks_store_for_lines = unpack_number(&in);
	search.this_machine = unpack_number(&in);
	search.follow_links = unpack_number(&in);
	search.kallsyms = unpack_optional_text(&in);
	for (size_t count = unpack_count(&in, 1); count; count--)
		vector_push(&search.folders, unpack_text(&in));
	work->folders = folder_finder_new(&search);
	vector_clear(&search.folders);
	AUTO_VECTOR struct strings binaries = { 0 };
	for (const char *path; (path = unpack_optional_text(&in));)
		vector_push(&binaries, path);
	work->binaries = run_binaries_new(binaries);
	while (!in.error && cursor_left(&in.cursor)) {
		const char *name = unpack_text(&in), *path = unpack_text(&in), *test = unpack_optional_text(&in);
		if (!test) {
			text_map_add(&work->listed, name, path);
			continue;
		}
		size_t number = names_add(&work->tests, test);
		if (number == work->recordings.count)
			vector_add(&work->recordings);
		vector_push(&work->recordings.items[number], { .path = path, .name = name });
		text_map_add(&work->name_of_path, path, name);
	}
	return unpack_finish(&in, "the list of recordings");
}

static void resolve_test(void *context, size_t test)
{
	struct work *work = context;
	const struct recordings *recordings = &work->recordings.items[test];
	const char *name = work->tests.list.items[test];
	if (work->mode.files_only) {
		bool has_samples = false;
		struct error *err = resolve_files(recordings->items, recordings->count, &work->options, &has_samples);
		outcome_send_summary(work->parent, name, has_samples, err);
	} else {
		struct profile *profile = NULL;
		struct error *err = resolve(recordings->items, recordings->count, &work->options, &profile);
		outcome_send(work->parent, name, profile, err);
	}
}

struct error *resolution_child(struct child *parent)
{
	AUTO_BUFFER task = { 0 };
	uint32_t type;
	__attribute__((cleanup(work_clear))) struct work work = { .finder = { search_everywhere },
								  .parent = parent,
								  .query_lock = PTHREAD_MUTEX_INITIALIZER,
								  .contents_lock = PTHREAD_MUTEX_INITIALIZER };
	work.options = (struct resolve_options){ .finder = &work.finder,
						 .cache = module_cache_new_forgetting(),
						 .hits = true,
						 .code = true,
						 .references = true,
						 .checksums = true,
						 .stacks = true };
	TRY(child_receive(parent, &type, &task));
	TRY(unpack_task(buffer_bytes(&task), &work));
	if (!work.mode.one_by_one)
		parallel_for(work.recordings.count, resolve_test, &work);
	for (size_t test = 0; work.mode.one_by_one && test < work.recordings.count; test++) {
		resolve_test(&work, test);
		child_flush(parent);
	}
	return NULL;
}
