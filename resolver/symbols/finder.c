/* finder.c: looks for binaries and symbols in folders, and on this machine. */
#include "resolver/symbols/finder.h"

#include <limits.h>
#include <stdio.h>

#include "base/arena.h"
#include "base/file.h"
#include "resolver/symbols/elf_file.h"
#include "resolver/symbols/known_paths.h"
#include "resolver/symbols/running_kernel.h"

enum { MOST_LINKS = 40, LARGEST_LIST = 64 << 20 };

struct folder_finder {
	struct finder finder;
	struct arena arena;
	struct folder_finder_options options;
	struct build_id binary_id;
	const char *perf_cache; /* ~/.debug, or NULL. */
	struct known_paths *known;
};

struct search {
	const struct folder_finder *finder;
	struct wanted *wanted;
	const char *folder; /* The one being searched. */
	char *found;
};

/*
 * Follows links as if the current folder were the root, as they were meant in a sysroot. NULL if there is no such file,
 * and then *is_absent is set unless following links in the usual way might find one.
 */
static char *resolve_inside(const struct search *search, const char *path, bool *is_absent)
{
	const char *root = search->folder;
	AUTO_BUFFER done = { 0 };
	AUTO_FREE char *rest = xstrdup(path);
	buffer_add_text(&done, text_equal(root, "/") ? "" : root);
	size_t root_size = done.size;
	char target[PATH_MAX];
	int links = 0;
	for (char *next = rest, *name; (name = strsep(&next, "/"));) {
		size_t folder_size = done.size;
		if (text_equal(name, ".."))
			while (done.size > root_size && done.data[--done.size] != '/')
				continue;
		if (!*name || text_equal(name, ".") || text_equal(name, ".."))
			continue;
		buffer_add_byte(&done, '/');
		buffer_add_text(&done, name);
		enum path_kind kind = known_paths_kind(search->finder->known, buffer_text(&done));
		if (kind == PATH_ABSENT || kind == PATH_UNREACHABLE) {
			*is_absent = !links && kind == PATH_ABSENT;
			return NULL;
		}
		if (kind != PATH_LINK)
			continue;
		ssize_t size = readlink(buffer_text(&done), target, sizeof target);
		if (size <= 0 || ++links > MOST_LINKS)
			return NULL;
		done.size = target[0] == '/' ? root_size : folder_size;
		char *joined = xasprintf("%.*s/%s", (int)size, target, next ?: "");
		free(rest);
		next = rest = joined;
	}
	return buffer_take_text(&done);
}

static bool offer(struct search *search, const char *file)
{
	if (!search->found && file && wanted_offer(search->wanted, file))
		search->found = xstrdup(file);
	return search->found;
}

/* What `path` means in the current folder, or NULL if it is known not to exist. The caller frees it. */
static char *path_inside(const struct search *search, const char *path)
{
	if (text_equal(search->folder, "/")) {
		AUTO_FREE char *file = path_join(search->folder, path);
		AUTO_FREE char *folder = path_folder(file);
		return known_paths_is_folder(search->finder->known, folder) ? TAKE(file) : NULL;
	}
	bool is_absent = false;
	char *inside = resolve_inside(search, path, &is_absent);
	if (inside || is_absent || !search->finder->options.follow_links)
		return inside;
	AUTO_FREE char *plain = path_join(search->folder, path);
	return strstr(plain, "/../") ? NULL : TAKE(plain);
}

PRINTF_LIKE(2) static bool offer_inside(struct search *search, const char *format, ...)
{
	if (search->found)
		return true;
	va_list args;
	va_start(args, format);
	AUTO_FREE char *path = xvasprintf(format, args);
	va_end(args);
	AUTO_FREE char *file = path_inside(search, path);
	return offer(search, file);
}

/* simpleperf's binary_cache has lines of 0xID=PATH. */
static bool offer_listed(struct search *search)
{
	bool is_absent;
	AUTO_FREE char *path = resolve_inside(search, "build_id_list", &is_absent);
	if (!path)
		return false;
	AUTO_BUFFER list = { 0 };
	SCOPED(error) err = file_read(path, LARGEST_LIST, &list);
	struct build_id padded = search->wanted->build_id;
	padded.size = BUILD_ID_MOST;
	const char *entry = strcasestr(buffer_text(&list), build_id_format(&padded).text);
	entry = entry ? entry + 2 * BUILD_ID_MOST : "";
	return *entry == '=' && offer_inside(search, "%.*s", (int)strcspn(entry + 1, "\r\n"), entry + 1);
}

/* The layouts of gdb and of perf's cache. */
static bool offer_by_build_id(struct search *search)
{
	static const char *const endings[][5] = {
		[WANT_BINARY] = { "", "/elf", "/vdso", ".debug" },
		[WANT_DEBUG_FILE] = { ".debug", "/debug", "/elf", "" },
		[WANT_KALLSYMS] = { "/kallsyms" },
		[WANT_JIT_MAP] = { NULL },
	};
	static const char *const caches[] = { "usr/lib/debug/.build-id", ".build-id", ".debug/.build-id" };
	static const uint8_t zeros[BUILD_ID_MOST];
	struct build_id id = search->wanted->build_id;
	if (!id.size)
		return false;
	/* Older versions of perf pad a build id of 8 or 16 bytes with zeros. The caches use the id without them. */
	for (uint8_t size = 8; id.size == BUILD_ID_MOST && size <= 16; size += 8)
		if (memcmp(id.bytes + size, zeros, BUILD_ID_MOST - size) == 0)
			id.size = size;
	struct build_id_text hex = build_id_format(&id);
	for (size_t i = 0; i < COUNT_OF(caches); i++) {
		/* Skip a missing cache at once: most folders have none, and one run makes thousands of searches. */
		AUTO_FREE char *cache = path_inside(search, caches[i]);
		if (!cache || !known_paths_is_folder(search->finder->known, cache))
			continue;
		for (const char *const *ending = endings[search->wanted->kind]; *ending; ending++)
			if (offer_inside(search, "%s/%.2s/%s%s", caches[i], hex.text, hex.text + 2, *ending))
				return true;
	}
	return search->wanted->kind != WANT_KALLSYMS && offer_listed(search);
}

/* With `path` standing for where the binary is. */
static bool offer_at(struct search *search, const char *path)
{
	const char *link = search->wanted->debuglink;
	int folder = (int)(path_name(path) - path);
	if (search->wanted->kind != WANT_DEBUG_FILE)
		return offer_inside(search, "%s", path);
	if (link && (offer_inside(search, "%.*s%s", folder, path, link) ||
		     offer_inside(search, "%.*s.debug/%s", folder, path, link) ||
		     offer_inside(search, "usr/lib/debug/%.*s%s", folder, path, link)))
		return true;
	return offer_inside(search, "%s.debug", path) || offer_inside(search, "%s", path);
}

/* The real path of the folder in which the recording lies, or with `as_sent`, lay when it was compressed. */
static const char *folder_of_recording(const struct search *search, bool as_sent)
{
	AUTO_FREE char *named = path_folder(search->wanted->recording.path);
	AUTO_FREE char *link = as_sent ? path_join(named, ORIGINAL_FOLDER_LINK) : NULL;
	struct known_paths *known = search->finder->known;
	return (link ? known_paths_real(known, link) : NULL) ?: known_paths_real(known, named);
}

/* The recording's folder relative to the current one, or NULL if it lies outside. */
static const char *recording_subfolder(const struct search *search)
{
	for (int as_sent = 0; search->wanted->recording.path && as_sent <= 1; as_sent++) {
		const char *real = folder_of_recording(search, as_sent);
		const char *rest = real ? text_after(real, search->folder) : NULL;
		if (rest && (!*rest || *rest == '/'))
			return rest;
	}
	return NULL;
}

/*
 * For a build tree that was moved. The recorder's -o tells where the folder used to be. Failing that, shorter and
 * shorter suffixes of the path are tried: without a build id, only if the recording lies in this folder and `may_guess`
 * is set.
 */
static bool offer_moved(struct search *search, bool may_guess)
{
	const struct wanted *wanted = search->wanted;
	const char *subfolder = recording_subfolder(search);
	const char *written_to = wanted->recording.written_to;
	AUTO_FREE char *was = written_to && *written_to == '/' ? path_folder(written_to) : NULL;
	if (subfolder && was && text_ends_with(was, subfolder)) {
		was[strlen(was) - strlen(subfolder)] = '\0';
		const char *rest = text_after(wanted->path, was);
		if (rest && *rest == '/' && (offer_at(search, rest) || !wanted->verified))
			return search->found;
	}
	if (!wanted->verified && !(subfolder && may_guess))
		return false;
	for (const char *rest = wanted->path; *rest && (rest = strchr(rest + 1, '/'));)
		if (offer_at(search, rest))
			return true;
	return false;
}

static bool offer_in_place(struct search *search)
{
	const struct wanted *wanted = search->wanted;
	if (wanted->kind == WANT_KALLSYMS)
		return offer_inside(search, "kallsyms") || offer_inside(search, "proc/kallsyms") ||
		       offer_by_build_id(search);
	if (text_equal(wanted->path, KERNEL_PATH))
		return offer_at(search, "vmlinux") || offer_at(search, "boot/vmlinux") || offer_by_build_id(search);
	return offer_at(search, wanted->path) || offer_by_build_id(search);
}

/* The top of the tree that moved together with the recording. The caller frees it. */
static char *tree_of_recording(const struct search *search)
{
	AUTO_FREE char *was = path_folder(search->wanted->recording.written_to ?: ".");
	char *tree = xstrdup(folder_of_recording(search, true));
	for (char *ours, *theirs; tree && (ours = strrchr(tree, '/')) > tree && (theirs = strrchr(was, '/')) > was &&
				  text_equal(ours, theirs);)
		*ours = *theirs = '\0';
	return tree;
}

static bool offer_from_machine(struct search *search)
{
	const struct wanted *wanted = search->wanted;
	search->folder = "/";
	if (wanted->kind == WANT_KALLSYMS) {
		if (running_kernel_made_since_boot(&wanted->recording) && offer(search, RUNNING_KALLSYMS))
			return true;
	} else if (*wanted->path == '/' ? offer_in_place(search) : offer_by_build_id(search)) {
		return true;
	}
	search->folder = search->finder->perf_cache;
	if (search->folder && offer_by_build_id(search))
		return true;
	if (wanted->kind != WANT_KALLSYMS && *wanted->path != '/' && *wanted->path != '[' &&
	    offer(search, wanted->path))
		return true;
	AUTO_FREE char *tree = wanted->recording.path ? tree_of_recording(search) : NULL;
	search->folder = tree;
	return tree && *wanted->path == '/' &&
	       ((wanted->verified && offer_in_place(search)) || offer_moved(search, false));
}

/* No folder can hold it without a build id, so it is offered beside the user's own folders too. */
static bool offer_running_vdso(struct search *search)
{
	const struct wanted *wanted = search->wanted;
	const struct folder_finder_options *options = &search->finder->options;
	return (options->this_machine || options->follow_links) && wanted->kind == WANT_BINARY &&
	       text_equal(wanted->path, VDSO_PATH) && (wanted->verified || running_kernel_made(&wanted->recording)) &&
	       offer(search, RUNNING_VDSO);
}

static bool is_named_binary(const struct folder_finder *finder, const struct wanted *wanted)
{
	if (!finder->options.binary || wanted->kind != WANT_BINARY)
		return false;
	return text_equal(path_name(wanted->path), path_name(finder->options.binary)) ||
	       (wanted->build_id.size && build_id_equal(&wanted->build_id, &finder->binary_id));
}

static char *search_folders(const struct finder *base, struct wanted *wanted)
{
	const struct folder_finder *finder = (const struct folder_finder *)base;
	struct search search = { .finder = finder, .wanted = wanted };
	if (is_named_binary(finder, wanted) && offer(&search, finder->options.binary))
		return search.found;
	if (wanted->kind == WANT_KALLSYMS) {
		if (finder->options.kallsyms)
			return offer(&search, finder->options.kallsyms) ? search.found : NULL;
		/* perf record --kcore leaves a copy in the recording's own folder. */
		search.folder = wanted->recording.path;
		if (search.folder && file_is_folder(search.folder) && offer_inside(&search, "kcore_dir/kallsyms"))
			return search.found;
	}
	vector_for_each(folder, &finder->options.folders) {
		search.folder = *folder;
		if (offer_in_place(&search) || offer_moved(&search, !finder->options.this_machine))
			return search.found;
	}
	if ((finder->options.this_machine && offer_from_machine(&search)) || offer_running_vdso(&search) ||
	    !finder->options.this_machine)
		return search.found;
	/*
	 * Without a build id, a file whose path merely ends like the recorded one may be another program. So such files
	 * are tried last, now that this machine has nothing at the recorded path itself.
	 */
	vector_for_each(folder, &finder->options.folders) {
		search.folder = *folder;
		if (!wanted->verified && offer_moved(&search, true))
			break;
	}
	return search.found;
}

struct finder *folder_finder_new(const struct folder_finder_options *options)
{
	struct folder_finder *finder = NEW(struct folder_finder);
	finder->finder.search = search_folders;
	finder->options = *options;
	finder->known = known_paths_new();
	finder->options.folders = (struct strings){ 0 };
	finder->options.kallsyms = arena_text(&finder->arena, options->kallsyms);
	finder->options.binary = arena_text(&finder->arena, options->binary);
	SCOPED(elf_file) binary = NULL;
	SCOPED(error) unreadable = options->binary ? elf_file_open(options->binary, &binary) : NULL;
	if (binary)
		finder->binary_id = binary->build_id;
	vector_for_each(folder, &options->folders) {
		AUTO_FREE char *real = realpath(*folder, NULL);
		if (real)
			vector_push(&finder->options.folders, arena_text(&finder->arena, real));
	}
	const char *home = getenv("HOME"), *named = getenv("PERF_BUILDID_DIR");
	finder->perf_cache = named  ? arena_text(&finder->arena, named)
			     : home ? arena_printf(&finder->arena, "%s/.debug", home)
				    : NULL;
	return &finder->finder;
}

void folder_finder_free(struct finder *finder)
{
	struct folder_finder *own = (struct folder_finder *)finder;
	if (!own)
		return;
	vector_clear(&own->options.folders);
	known_paths_free(own->known);
	arena_clear(&own->arena);
	free(own);
}
