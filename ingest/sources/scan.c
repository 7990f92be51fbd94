#include "ingest/sources/scan.h"

#include <assert.h>
#include <sys/stat.h>

#include "base/compression.h"
#include "base/file.h"
#include "base/text.h"
#include "ingest/sources/file_names.h"
#include "ingest/sources/source_files.h"
#include "resolver/resolve.h"

static void search_in(const struct scan *scan, const char *folder)
{
	vector_push(scan->folders, arena_text(&scan->manifest->arena, folder));
}

/* Whether it is surely a recording. A file that is only called x.data may be a benchmark's input. */
static bool is_recorded(const struct source_file *file)
{
	if (file->kind == KIND_RECORDING)
		return !is_ambiguous_recording_name(file->name) || is_recording(file->path);
	return file->kind == KIND_RECORDING_FOLDER || file->kind == KIND_ABSENT;
}

static size_t folder_length(const char *name)
{
	return (size_t)(path_name(name) - name);
}

/* The innermost folder, with its slash, that holds every file that passes the test. NULL if there is no such file. */
static char *common_folder(const struct source_files *files, bool (*matches)(const struct source_file *file))
{
	char *folder = NULL;
	vector_for_each(file, &files->list) {
		if (!matches(file))
			continue;
		folder = folder ?: xstrndup(file->name, folder_length(file->name));
		while (!text_after(file->name, folder)) {
			folder[strlen(folder) - 1] = '\0';
			folder[folder_length(folder)] = '\0';
		}
	}
	return folder;
}

static bool is_report(const struct source_file *file)
{
	return file->kind == KIND_REPORT && !file->is_stray && !is_lit_output_name(file->name);
}

static bool is_report_or_recorded(const struct source_file *file)
{
	return is_report(file) || is_recorded(file);
}

/* False for logs and other unused files beside an archive's top folder, which must not change where the top is. */
static bool may_belong_to_run(const struct source_file *file)
{
	if (is_log_name(file->name) && file->kind == KIND_OTHER)
		return false;
	if (file->kind == KIND_RECORDING && !strchr(file->name, '/'))
		return is_recorded(file);
	return file->kind != KIND_OTHER || file->needs_warning ||
	       (strchr(file->name, '/') && !is_in_log_folder(file->name) && !is_system_file_name(file->name));
}

static bool is_directly_in(const struct source_file *file, const char *folder)
{
	return folder_length(file->name) == strlen(folder) && text_after(file->name, folder);
}

static bool has_report_in(const struct source_files *files, const char *folder)
{
	vector_for_each(file, &files->list)
		if (is_report(file) && is_directly_in(file, folder))
			return true;
	return false;
}

/*
 * Reports elsewhere than at the top may be another night's. They are this run's if all are in one folder that is named
 * for results and has no recordings.
 */
static char *find_reports(const struct source_files *files, const char *top)
{
	static const char *const names[] = {
		"results/", "result/", "reports/", "report/", "metrics/", "out/", "output/"
	};
	AUTO_FREE char *folder = common_folder(files, is_report);
	const char *below_top = folder ? text_after(folder, top) : NULL;
	size_t index;
	if (!below_top || !text_find(below_top, names, COUNT_OF(names), &index))
		return xstrdup(top);
	vector_for_each(file, &files->list)
		if (is_recorded(file) && text_after(file->name, folder))
			return xstrdup(top);
	return TAKE(folder);
}

/*
 * The folder, with its slash, that tests are named from. That is the one with the report, if the whole run is in it.
 * Else an archive that was made of one folder has that as its top.
 */
static char *find_top(const struct source_files *files, const struct unpacked *archive)
{
	AUTO_FREE char *around_run = common_folder(files, is_report_or_recorded);
	AUTO_FREE char *reports = around_run ? find_reports(files, around_run) : NULL;
	if (reports && has_report_in(files, reports))
		return TAKE(around_run);
	AUTO_FREE char *around_all =
		archive && !archive->has_dot_prefix ? common_folder(files, may_belong_to_run) : NULL;
	return around_all && *around_all ? xstrndup(around_all, strcspn(around_all, "/") + 1) : xstrdup("");
}

/*
 * If there is a report in the folder of the recordings or above it, a log that repeats its results is left out. So is a
 * program's output beside that folder, if the folder has its own results.
 */
static void leave_out_repeated_results(struct source_files *files)
{
	AUTO_FREE char *recordings = common_folder(files, is_recorded);
	bool has_report = false, has_named_inner_report = false;
	vector_for_each(file, &files->list) {
		size_t length = folder_length(file->name);
		if (!is_report(file) || file->is_harness_output || is_log_name(file->name) ||
		    (recordings ? strncmp(recordings, file->name, length) != 0
				: strchr(file->name, '/') != strrchr(file->name, '/')))
			continue;
		has_report = true;
		has_named_inner_report |= length && recordings && has_results_word(file->name);
	}
	vector_for_each(file, &files->list) {
		if (file->kind != KIND_REPORT || file->is_harness_output || has_results_word(file->name))
			continue;
		bool is_log = is_log_name(file->name);
		if (is_log ? has_report : has_named_inner_report && !folder_length(file->name)) {
			file->kind = KIND_OTHER;
			file->reason = is_log ? "it has results, but a log's name"
					      : "it lies beside the run's folder, which has its own results";
			file->needs_warning = true;
		}
	}
}

/*
 * A harness's output does not move the top from where other reports have it. Without those, neither does one in a log
 * where there is another.
 */
static void mark_stray_outputs(struct source_files *files)
{
	bool has_other_report = false, has_other_than_log = false;
	vector_for_each(file, &files->list) {
		has_other_report |= is_report(file) && !file->is_harness_output;
		has_other_than_log |= is_report(file) && !is_log_name(file->name);
	}
	vector_for_each(file, &files->list)
		file->is_stray = file->is_harness_output &&
				 (has_other_report || (has_other_than_log && is_log_name(file->name)));
}

/* A harness prints its table as it writes its data, so a log's advice only matters to a run without such data. */
static void quieten_advice(struct source_files *files)
{
	bool has_results = false;
	vector_for_each(file, &files->list)
		has_results |= file->kind == KIND_REPORT || file->kind == KIND_CRITERION_FILE;
	vector_for_each(file, &files->list)
		if (file->has_advice && has_results && is_log_name(file->name))
			file->needs_warning = false;
}

/* For a link such as latest.json, the name of the file in the same folder that it leads to. Else NULL. */
static char *link_target_name(const struct source_file *file)
{
	AUTO_FREE char *target = file->type == TYPE_LINK ? realpath(file->path, NULL) : NULL;
	size_t length = folder_length(file->path);
	if (!target || text_equal(target, file->path) || folder_length(target) != length ||
	    strncmp(target, file->path, length) != 0)
		return NULL;
	return xasprintf("%.*s%s", (int)folder_length(file->name), file->name, path_name(target));
}

/* Such as x.json.1 from a rotation, or .x.json.Ab12Cd from rsync. */
static bool extends_name_of(const struct source_file *file, const struct names *reports)
{
	const char *own = path_name(file->name);
	int folder = (int)(own - file->name);
	own += *own == '.';
	const char *dot = strchr(own, '.');
	while (dot && (dot = strchr(dot + 1, '.'))) {
		AUTO_FREE char *shorter = xasprintf("%.*s%.*s", folder, file->name, (int)(dot - own), own);
		if (names_find(reports, shorter, NULL))
			return true;
	}
	return false;
}

/* Every report that is read adds samples, so copies and other runs' reports must be left out. */
static void leave_out_other_reports(struct source_files *files, const char *folder)
{
	AUTO_NAMES reports = { 0 };
	vector_for_each(file, &files->list)
		if (file->kind == KIND_REPORT && is_directly_in(file, folder))
			names_add(&reports, file->name);
	vector_for_each(file, &files->list) {
		if (file->kind != KIND_REPORT)
			continue;
		AUTO_FREE char *original = name_of_likely_original(file->name);
		AUTO_FREE char *linked = link_target_name(file);
		if (!is_directly_in(file, folder)) {
			file->reason = "it looks like results, but those are read only from the run's top folder";
			file->needs_warning = !reports.list.count || !is_lit_output_name(file->name);
		} else if ((original && names_find(&reports, original, NULL)) || extends_name_of(file, &reports)) {
			file->reason = "its name makes it a copy of the report beside it";
			file->needs_warning = true;
		} else if (file->is_harness_output && is_baseline_name(file->name) && reports.list.count > 1) {
			file->reason = "its name makes it earlier results, kept to compare with";
			file->needs_warning = true;
		} else if (linked && names_find(&reports, linked, NULL)) {
			file->reason = "it is a link to the report beside it";
		}
		if (file->reason)
			file->kind = KIND_OTHER;
	}
}

static void add_to_manifest(struct manifest *manifest, struct source_files *files, const char *top)
{
	static const enum file_role roles[] = {
		[KIND_REPORT] = ROLE_REPORT,	   [KIND_CRITERION_FILE] = ROLE_REPORT,
		[KIND_RECORDING] = ROLE_RECORDING, [KIND_RECORDING_FOLDER] = ROLE_RECORDING_FOLDER,
		[KIND_PART] = ROLE_PART,	   [KIND_ABSENT] = ROLE_ABSENT,
	};
	top = arena_text(&manifest->arena, top);
	vector_for_each(file, &files->list) {
		if (file->kind == KIND_RECORDING && !text_after(file->name, top)) {
			file->kind = KIND_OTHER;
			file->reason = "it is not a recording";
			file->needs_warning = true;
		}
		if (file->reason)
			manifest_add_unused(manifest,
					    (struct unused_file){ .name = file->found_as,
								  .path = file->path,
								  .reason = file->reason,
								  .needs_warning = file->needs_warning,
								  .may_hold_symbols = file->kind == KIND_BINARY &&
										      !file->compressed });
		if (file->kind == KIND_OTHER || file->kind == KIND_BINARY)
			continue;
		assert(text_after(file->name, top) || file->kind == KIND_CRITERION_FILE);
		struct manifest_file *added = manifest_add(manifest, roles[file->kind],
							   text_after(file->name, top) ?: file->name, file->path);
		added->found_as = arena_text(&manifest->arena, file->found_as);
		added->top = top;
	}
}

static bool has_decompressed_binary(const struct source_files *files, const char *into)
{
	vector_for_each(file, &files->list)
		if (file->kind == KIND_BINARY && text_after(file->path, into))
			return true;
	return false;
}

/* Binaries may also be beside the top folder. */
static void search_from_top(const struct scan *scan, const char *root, const char *top)
{
	AUTO_FREE char *inner = path_join(root, top);
	if (*top)
		search_in(scan, inner);
	search_in(scan, root);
}

/* `archive` is NULL, and its size 0, unless the folder was unpacked from one. */
static struct error *scan_tree(const struct scan *scan, const char *folder, const struct unpacked *archive,
			       uint64_t archive_bytes)
{
	AUTO_SOURCE_FILES files = { 0 };
	SCOPED(decompressor) decompressor = decompressor_new(archive_bytes);
	AUTO_FREE char *into = scratch_new_path(scan->scratch);
	AUTO_FREE char *root = realpath(folder, NULL);
	if (!root)
		return error_errno("%s", folder);
	TRY(source_files_list(root, &files));
	for (size_t i = 0; archive && i < archive->left_out.list.count; i++) {
		const char *name = archive->left_out.list.items[i];
		AUTO_FREE char *path = path_join(root, name);
		if (!names_find(&files.names, name, NULL))
			source_files_add(&files, name, path, TYPE_LEFT_OUT);
	}
	TRY(source_files_identify(&files, decompressor, into));

	mark_stray_outputs(&files);
	leave_out_repeated_results(&files);
	AUTO_FREE char *top = find_top(&files, archive);
	AUTO_FREE char *reports = find_reports(&files, top);
	leave_out_other_reports(&files, reports);
	quieten_advice(&files);
	add_to_manifest(scan->manifest, &files, top);
	search_from_top(scan, root, top);
	if (has_decompressed_binary(&files, into))
		search_from_top(scan, into, top);
	return NULL;
}

struct error *scan_folder(const struct scan *scan, const char *folder)
{
	return scan_tree(scan, folder, NULL, 0);
}

struct error *scan_archive(const struct scan *scan, const char *path)
{
	AUTO_FREE char *folder = scratch_new_path(scan->scratch);
	struct unpacked archive = { 0 };
	struct stat status;
	if (stat(path, &status) != 0)
		return error_errno("%s", path);
	struct error *err =
		unpack_files(path, folder, &archive) ?: scan_tree(scan, folder, &archive, (uint64_t)status.st_size);
	names_clear(&archive.left_out);
	return err;
}

struct error *scan_is_archive(const char *path, bool *out)
{
	AUTO_BUFFER head = { 0 };
	TRY(file_read_head(path, ARCHIVE_HEAD_BYTES, &head));
	if (!compression_of(buffer_bytes(&head))) {
		*out = is_archive(buffer_bytes(&head));
		return NULL;
	}
	SCOPED(decompressor) decompressor = decompressor_new(0);
	SCOPED(error) unreadable = decompress_head(decompressor, path, &head);
	AUTO_FREE char *plain = name_without_compression(path);
	if (unreadable && !error_is(unreadable, ERR_INPUT))
		return TAKE(unreadable);
	/* The oldest tar format has no magic number, and a damaged archive may not show its own. */
	*out = (!unreadable && is_archive(buffer_bytes(&head))) || is_archive_name(plain ?: path);
	return NULL;
}

struct error *scan_file(const struct scan *scan, const char *path)
{
	AUTO_FREE char *folder = path_folder(path);
	AUTO_FREE char *name = name_without_compression(path_name(path)) ?: xstrdup(path_name(path));
	AUTO_FREE char *into = scratch_new_path(scan->scratch);
	AUTO_FREE char *decompressed = file_is_compressed(path) ? path_join(into, name) : NULL;
	SCOPED(decompressor) decompressor = decompressor_new(0);
	if (decompressed)
		TRY(decompress_file(decompressor, path, decompressed));
	const char *content = decompressed ?: path;
	enum file_role role = is_recording(content) || is_recording_name(name) ? ROLE_RECORDING : ROLE_REPORT;
	manifest_add(scan->manifest, role, name, content)->found_as =
		arena_text(&scan->manifest->arena, path_name(path));
	search_in(scan, folder);
	return NULL;
}
