/* source_kinds.c: what each file of a run's folder is, and for those that are not read, why. */
#include <errno.h>
#include <fts.h>
#include <sys/stat.h>

#include "base/compression.h"
#include "base/file.h"
#include "base/log.h"
#include "base/process/interrupt.h"
#include "base/text.h"
#include "formats/report/report.h"
#include "ingest/child/unpack.h"
#include "ingest/sources/file_names.h"
#include "ingest/sources/source_files.h"
#include "resolver/perf/container.h"
#include "resolver/resolve.h"

#define NOT_RESULTS "it is not results, a recording, or symbols that a recording needs"

enum { RECORDINGS_PROBED = 100, LINKED_FILES_SEEN = 200 };

struct classifier {
	struct source_files *files;
	struct decompressor *decompressor;
	const char *into;
	struct buffer head;	   /* Of the current file. */
	struct names decompressed; /* The names that are taken in `into`. */
	size_t plain_recordings;
	bool has_compressed_recording;
};

static void classifier_clear(struct classifier *classifier)
{
	buffer_clear(&classifier->head);
	names_clear(&classifier->decompressed);
}

static void set_unused(struct source_file *file, const char *reason, bool needs_warning)
{
	file->kind = KIND_OTHER;
	file->reason = reason;
	file->needs_warning = needs_warning;
}

static bool is_at_top(const struct source_file *file)
{
	return !strchr(file->name, '/');
}

/* Whether the name alone says that somebody meant the file to be read. */
static bool name_suggests_run_file(const char *name)
{
	return is_recording_name(name) ? !is_ambiguous_recording_name(name)
				       : is_results_name(name) && !is_summary_name(name) && !is_lit_output_name(name) &&
						 strchr(path_name(name), '.');
}

static bool has_file(const struct classifier *classifier, const char *name)
{
	return name &&
	       (names_find(&classifier->files->names, name, NULL) || names_find(&classifier->decompressed, name, NULL));
}

/* Marks the file as unused, and returns true, if it has the name of a backup copy. */
static bool identify_backup(struct classifier *classifier, struct source_file *file)
{
	AUTO_FREE char *original = name_of_original(file->name);
	if (!original)
		return false;
	AUTO_FREE char *plain = name_without_compression(original);
	bool is_alone = !has_file(classifier, original) && !has_file(classifier, plain);
	set_unused(file, is_alone ? "it has the name of a backup copy" : "it is a backup copy",
		   is_alone && (name_suggests_run_file(plain ?: original) ||
				(is_at_top(file) && is_data_name(plain ?: original))));
	return true;
}

/* It looks at a limited number of files, since a link may lead to a whole file system. */
static bool leads_to_recordings(const char *link)
{
	FTS *walk = fts_open((char *[]){ (char *)link, NULL }, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_NOSTAT,
			     NULL);
	bool found = false;
	const FTSENT *entry;
	for (size_t seen = 0; walk && !found && seen < LINKED_FILES_SEEN && (entry = fts_read(walk)); seen++)
		found = is_recording_name(entry->fts_name) &&
			(!is_ambiguous_recording_name(entry->fts_name) || is_recording(entry->fts_path));
	if (walk)
		fts_close(walk);
	return found;
}

static void identify_unreadable(struct source_file *file)
{
	bool is_folder = file->type != TYPE_LEFT_OUT && file_is_folder(file->path);
	if (is_recording_name(file->name) && !is_folder)
		file->kind = KIND_ABSENT;
	else if (file->type == TYPE_LEFT_OUT)
		set_unused(file, "it is a device, or a link that leads out of the archive",
			   name_suggests_run_file(file->name) ||
				   (!strchr(path_name(file->name), '.') && is_at_top(file) &&
				    is_recordings_folder_name(file->name)));
	else if (is_folder)
		set_unused(file,
			   file->type == TYPE_LINK ? "it is a link to a folder, and those are not followed"
						   : NOT_RESULTS,
			   name_suggests_run_file(file->name) ||
				   (file->type == TYPE_LINK &&
				    (is_results_name(file->name) || leads_to_recordings(file->path))));
	else
		set_unused(file, "it is not a regular file, or is a link that leads nowhere",
			   name_suggests_run_file(file->name));
}

/* Messages give the file's name in the source. Its path may be in a scratch folder, so that is left out. */
static struct error *without_path(struct error *cause, const char *path)
{
	SCOPED(error) err = cause;
	const char *reason = err ? text_after(error_text(err), path) : NULL;
	return reason ? error_new(error_kind(err), "reading it%s", reason) : TAKE(err);
}

static struct error *decompress(struct classifier *classifier, struct source_file *file)
{
	if (!file->compressed)
		return NULL;
	const char *to = arena_printf(&classifier->files->arena, "%s/%s", classifier->into, file->name);
	log_progress("decompressing %s", file->found_as);
	TRY(decompress_file(classifier->decompressor, file->path, to));
	classifier->has_compressed_recording |= file->kind == KIND_RECORDING || file->kind == KIND_PART;
	file->path = to;
	file->compressed = false;
	return NULL;
}

/* A program's output, or a log that repeats the results, can look much like them. Then the name decides. */
static bool is_taken_for_report(const struct source_file *file, enum report_likeness likeness)
{
	bool is_named = has_results_word(file->name), is_log = is_log_name(file->name) && !is_named;
	switch (likeness) {
	case LIKE_REPORT:
		return is_at_top(file) || !is_log;
	case LIKE_HARNESS:
		/* llvm-test-suite's own files with the ending .time have no harness's lines. */
		return (is_at_top(file) || !is_in_log_folder(file->name)) && !is_document_name(file->name) &&
		       (!is_build_file_name(file->name) || text_ends_with(file->name, ".time"));
	case LIKE_OWN_METRICS:
		return (is_at_top(file) || is_named) && !is_build_file_name(file->name);
	case LIKE_TITLED_METRICS:
		return !is_log;
	case LIKE_ANY_METRICS:
	case LIKE_FEW_METRICS:
		return is_results_name(file->name);
	default:
		return false;
	}
}

static bool may_be_meant_as_results(const struct source_file *file, enum report_likeness likeness)
{
	const char *name = file->name;
	if (is_lit_output_name(name) || is_build_file_name(name))
		return false;
	if (likeness == LIKE_HARNESS)
		return !is_document_name(name);
	if (is_log_name(name))
		return has_results_word(name) ? likeness != LIKE_NO_REPORT
					      : is_at_top(file) && likeness == LIKE_TITLED_METRICS;
	return likeness == LIKE_OTHER_RESULTS || name_suggests_run_file(name) ||
	       (is_at_top(file) && (likeness != LIKE_NO_REPORT || is_table_name(name)));
}

/* criterion writes each run to `new`, and then copies that to `base` or another baseline. */
static void identify_criterion_file(struct source_file *file)
{
	AUTO_FREE char *folder = path_folder(file->name);
	if (is_at_top(file) || text_equal(path_name(folder), "new"))
		file->kind = KIND_CRITERION_FILE;
	else
		set_unused(file, "it is a baseline that criterion has saved", false);
}

static void identify_by_likeness(struct source_file *file, enum report_likeness likeness, bool is_empty)
{
	const char *name = file->name;
	file->is_harness_output = likeness == LIKE_HARNESS;
	if (is_summary_name(name))
		set_unused(file, "it is a tool's summary of the work", false);
	else if (likeness == LIKE_CRITERION_FILE)
		identify_criterion_file(file);
	else if (is_taken_for_report(file, likeness))
		file->kind = KIND_REPORT;
	else if (is_empty)
		set_unused(file, "it is empty",
			   may_be_meant_as_results(file, likeness) || (is_at_top(file) && !is_log_name(name) &&
								       (is_results_name(name) || is_data_name(name))));
	else if (may_be_meant_as_results(file, likeness))
		set_unused(file, is_log_name(name) ? "it has results, but a log's name" : "it is not " REPORT_FORMATS,
			   true);
	else
		set_unused(file, is_log_name(name) ? "it is a log" : NOT_RESULTS, false);
}

/* A harness's lines may be anywhere in a long log. Further down than reports are read, long texts are inputs. */
static bool is_searched_whole(const struct source_file *file)
{
	return strchr(file->name, '/') == strrchr(file->name, '/') && !is_input_name(file->name);
}

static void identify_by_text(struct source_file *file, struct bytes text)
{
	size_t searched = is_searched_whole(file) ? REPORT_MAX_BYTES : DECOMPRESSED_HEAD_BYTES;
	identify_by_likeness(file, report_sniff(text, searched), !text.size);
	bool is_meant =
		file->kind == KIND_OTHER && (file->needs_warning || is_at_top(file)) && !is_document_name(file->name);
	const char *advice = is_meant && !file->is_harness_output ? report_advice(text) : NULL;
	if (advice)
		set_unused(file, advice, true);
	file->has_advice = advice;
}

/* It stays unread if it is damaged or too large, and takes nothing from the limit that the run's files share. */
static void search_compressed_log(struct classifier *classifier, struct source_file *file)
{
	SCOPED(decompressor) decompressor = decompressor_new(0);
	SCOPED(mapping) mapping = NULL;
	AUTO_FREE char *plain = path_join(classifier->into, file->name);
	SCOPED(error) unreadable = decompress_file(decompressor, file->path, plain) ?: mapping_open(plain, &mapping);
	if (!unreadable && report_sniff(mapping->bytes, REPORT_MAX_BYTES) == LIKE_HARNESS)
		identify_by_likeness(file, LIKE_HARNESS, false);
	unlink(plain);
}

static struct error *identify_text(struct classifier *classifier, struct source_file *file)
{
	if (is_at_top(file) && is_report_name(file->name)) {
		file->kind = KIND_REPORT;
		return decompress(classifier, file);
	}
	if (file->compressed) {
		identify_by_text(file, buffer_bytes(&classifier->head));
		if (file->kind == KIND_OTHER && classifier->head.size == DECOMPRESSED_HEAD_BYTES &&
		    is_searched_whole(file))
			search_compressed_log(classifier, file);
		if (file->kind == KIND_OTHER)
			return NULL;
		TRY(decompress(classifier, file));
		file->reason = NULL;
		file->needs_warning = false;
	}
	struct stat status;
	if (stat(file->path, &status) == 0 && status.st_size > REPORT_MAX_BYTES) {
		/* It may not fit in a 32-bit address space, so its start has to do. */
		TRY(file_read_head(file->path, DECOMPRESSED_HEAD_BYTES, &classifier->head));
		identify_by_text(file, buffer_bytes(&classifier->head));
		return NULL;
	}
	SCOPED(mapping) mapping = NULL;
	TRY(mapping_open(file->path, &mapping));
	identify_by_text(file, mapping->bytes);
	return NULL;
}

static bool holds_symbols(const struct source_file *file, struct bytes head)
{
	const char *name = path_name(file->name);
	return (head.size >= 4 && memcmp(head.data, "\177ELF", 4) == 0) || text_equal(name, "kallsyms") ||
	       text_equal(name, "build_id_list") || text_ends_with(name, ".apk") ||
	       (text_after(name, "perf-") && text_ends_with(name, ".map"));
}

static struct error *identify_by_content(struct classifier *classifier, struct source_file *file)
{
	struct bytes head = buffer_bytes(&classifier->head);
	AUTO_FREE char *packed_otherwise = name_without_other_compression(file->name);
	bool is_input =
		file->compressed && is_ambiguous_recording_name(file->name) && head.size && !starts_as_recording(head);
	if (file->kind == KIND_PART)
		return decompress(classifier, file);
	if (is_recording_name(file->name) && !is_input) {
		file->kind = KIND_RECORDING;
		return decompress(classifier, file);
	}
	if (container_has_magic(head)) {
		set_unused(file, "it is a recording, but its name is not TEST.perf_data, TEST.perf.data or TEST.data",
			   true);
	} else if (holds_symbols(file, head)) {
		file->kind = KIND_BINARY;
		file->reason = "no recording needs its symbols";
	} else if (is_archive_name(packed_otherwise ?: file->name) ||
		   (is_archive(head) && !is_package_name(file->name))) {
		set_unused(file, "it is an archive inside the run: unpack it there, or give it by itself",
			   !is_input_name(file->name));
	} else if (packed_otherwise) {
		set_unused(file, "only gzip, bzip2, xz and zstd are decompressed",
			   name_suggests_run_file(packed_otherwise));
	} else if (is_text(head) || is_report_name(file->name)) {
		return identify_text(classifier, file);
	} else {
		/* A binary plist, say, or UTF-16 without its byte order mark. */
		bool should_be_text = is_at_top(file) && is_data_name(file->name);
		identify_by_likeness(file, should_be_text ? LIKE_OTHER_RESULTS : LIKE_NO_REPORT, false);
	}
	return NULL;
}

static struct error *identify_regular(struct classifier *classifier, struct source_file *file)
{
	/*
	 * A recording may be compressed without an ending that says so. To open thousands for that would double the
	 * time of a scan, so only the first ones are opened. The resolver reports any later one that is compressed.
	 */
	bool has_plain_name = file->name == file->found_as && file->kind != KIND_PART && is_recording_name(file->name);
	if (has_plain_name && !classifier->has_compressed_recording &&
	    ++classifier->plain_recordings > RECORDINGS_PROBED) {
		file->kind = KIND_RECORDING;
		return NULL;
	}
	TRY(without_path(file_read_head(file->path, ARCHIVE_HEAD_BYTES, &classifier->head), file->path));
	file->compressed = compression_of(buffer_bytes(&classifier->head));
	if (file->name != file->found_as) {
		if (has_file(classifier, file->name)) {
			set_unused(file, "a file of the same name, compressed or not, is beside it",
				   name_suggests_run_file(file->name));
			return NULL;
		}
		names_add(&classifier->decompressed, file->name);
	}
	if (file->compressed)
		TRY(decompress_head(classifier->decompressor, file->path, &classifier->head));
	return identify_by_content(classifier, file);
}

/* A damaged report refuses the run, as it does uncompressed. A damaged recording fails only its own test's profile. */
static struct error *handle_read_error(struct classifier *classifier, struct source_file *file, struct error *cause)
{
	SCOPED(error) err = cause;
	bool is_file_at_fault = error_is(err, ERR_INPUT) || (!file->compressed && !error_is(err, ERR_TRANSIENT));
	bool is_report = is_at_top(file) && (file->kind == KIND_REPORT || is_report_name(file->name));
	if (!is_file_at_fault || is_report)
		return error_wrap(TAKE(err), "%s", file->found_as);
	file->reason = arena_text(&classifier->files->arena, error_text(err));
	file->needs_warning = file->compressed ? !is_log_name(file->name)
					       : name_suggests_run_file(file->name) || is_data_name(file->name);
	if (file->kind != KIND_PART)
		file->kind = is_recording_name(file->name) ? KIND_RECORDING : KIND_OTHER;
	return NULL;
}

static struct error *identify(struct classifier *classifier, struct source_file *file)
{
	AUTO_FREE char *plain = name_without_compression(file->name);
	if (plain)
		file->name = arena_text(&classifier->files->arena, plain);
	if (is_system_file_name(file->name)) {
		set_unused(file, "an operating system or a tool left it there", false);
	} else if (identify_backup(classifier, file)) {
		return NULL;
	} else if (file->type == TYPE_LINK ? !file_is_regular(file->path) : file->type != TYPE_REGULAR) {
		identify_unreadable(file);
	} else if (file->kind != KIND_PART && is_recording_name(file->name) && access(file->path, R_OK) != 0) {
		file->kind = KIND_ABSENT;
	} else if (!is_at_top(file) && is_build_file_name(file->name) && !is_recording_name(file->name) && !plain) {
		set_unused(file, NOT_RESULTS, false);
	} else {
		struct error *err = identify_regular(classifier, file);
		return err ? handle_read_error(classifier, file, err) : NULL;
	}
	return NULL;
}

/* A recording's parts must lie together, so if one was decompressed, links to the others join it. */
static struct error *link_parts_together(struct classifier *classifier, struct source_file *folder)
{
	const struct source_file *end = classifier->files->list.items + classifier->files->list.count, *part;
	const char *plain_folder = arena_printf(&classifier->files->arena, "%s/%s", classifier->into, folder->name);
	if (!file_is_folder(plain_folder))
		return NULL;
	AUTO_FREE char *prefix = xasprintf("%s/", folder->name);
	for (part = folder + 1; part < end && text_after(part->name, prefix); part++) {
		AUTO_FREE char *link = path_join(classifier->into, part->name);
		if (part->kind != KIND_PART || text_equal(part->path, link))
			continue;
		/* This removes what was written of a damaged part, which must not be read as the whole part. */
		unlink(link);
		if (symlink(part->path, link) != 0)
			return error_errno("%s", part->found_as);
	}
	TRY(link_original_folder(folder->path, plain_folder));
	folder->path = plain_folder;
	return NULL;
}

struct error *source_files_identify(struct source_files *files, struct decompressor *decompressor, const char *into)
{
	__attribute__((cleanup(classifier_clear))) struct classifier classifier = { .files = files,
										    .decompressor = decompressor,
										    .into = into };
	vector_for_each(file, &files->list) {
		TRY(interrupt_check());
		if (file->kind != KIND_RECORDING_FOLDER)
			TRY(identify(&classifier, file));
	}
	vector_for_each(file, &files->list) {
		if (file->kind == KIND_RECORDING_FOLDER)
			TRY(link_parts_together(&classifier, file));
		/*
		 * Compressed binaries are expanded only beside compressed recordings, as after gzip -r. Otherwise they
		 * are likely a sysroot's many kernel modules.
		 */
		struct error *err = file->kind == KIND_BINARY && classifier.has_compressed_recording
					    ? decompress(&classifier, file)
					    : NULL;
		if (err)
			TRY(handle_read_error(&classifier, file, err));
		if (file->kind == KIND_BINARY && file->compressed)
			file->reason = "a compressed binary is read only beside compressed recordings";
	}
	return NULL;
}
