#include "ingest/manifest.h"

#include "base/clock.h"
#include "base/text.h"
#include "db/runs/run_writer.h"
#include "formats/report/report.h"
#include "model/branch.h"

#define LATEST_TIME 1e11
enum { MOST_WARNINGS = 100, LONGEST_WARNING = 1000, MOST_NAMED_FOR_A_REASON = 10, LONGEST_SOURCE_NAME = 16384 };

static const char *const role_names[] = {
	[ROLE_REPORT] = "report", [ROLE_RECORDING] = "recording", [ROLE_RECORDING_FOLDER] = "recording-folder",
	[ROLE_PART] = "part",	  [ROLE_ABSENT] = "absent",	  [ROLE_SYMBOLS] = "symbols",
};

const char *role_name(enum file_role role)
{
	return role_names[role];
}

static struct error *check_name(const char *field, const char *name)
{
	if (name && (!*name || strlen(name) > REPORT_MAX_NAME))
		return error_new(ERR_INPUT, "%s: must be 1 to %d bytes long", field, REPORT_MAX_NAME);
	return NULL;
}

struct error *run_labels_check(const struct run_labels *labels)
{
	struct run_options options = { 0 };
	TRY(check_name("suite", labels->suite));
	TRY(check_name("machine", labels->machine));
	TRY(check_name("order", labels->order));
	TRY(branch_check("branch", labels->branch));
	TRY(patch_label_check("try", labels->try_label));
	TRY(check_name("against", labels->against));
	TRY(check_name("fork", labels->fork));
	TRY(check_name("against_commit", labels->against_commit));
	TRY(check_name("against_fork", labels->against_fork));
	if (labels->against && !labels->try_label)
		return error_new(ERR_INPUT, "against: goes only with a patch run, which has a label under try");
	if (!(labels->commit_time >= 0 && labels->commit_time <= LATEST_TIME))
		return error_new(ERR_INPUT, "commit_time: out of range");
	return run_labels_options(labels, &options);
}

json_t *run_labels_json(const struct run_labels *labels)
{
	return json_pack("{so so so so so so so so so so so so*}", "suite", json_text(labels->suite), "machine",
			 json_text(labels->machine), "order", json_text(labels->order), "merge",
			 json_text(labels->merge), "select_machine", json_text(labels->select_machine), "branch",
			 json_text(labels->branch), "try", json_text(labels->try_label), "against",
			 json_text(labels->against), "fork", json_text(labels->fork), "against_commit",
			 json_text(labels->against_commit), "against_fork", json_text(labels->against_fork),
			 "commit_time", labels->commit_time ? json_number(labels->commit_time) : NULL);
}

struct run_labels run_labels_of(const json_t *object)
{
	return (struct run_labels){
		.suite = json_get_text(object, "suite"),
		.machine = json_get_text(object, "machine"),
		.order = json_get_text(object, "order"),
		.branch = json_get_text(object, "branch"),
		.try_label = json_get_text(object, "try"),
		.against = json_get_text(object, "against"),
		.fork = json_get_text(object, "fork"),
		.against_commit = json_get_text(object, "against_commit"),
		.against_fork = json_get_text(object, "against_fork"),
		.commit_time = json_number_value(json_object_get(object, "commit_time")),
		.merge = json_get_text(object, "merge"),
		.select_machine = json_get_text(object, "select_machine"),
	};
}

void run_labels_apply(const struct run_labels *labels, struct run *run)
{
	struct arena *arena = &run->arena;
	run->suite = arena_text(arena, labels->suite) ?: run->suite;
	run->machine = arena_text(arena, labels->machine) ?: run->machine;
	run->order = arena_text(arena, labels->order) ?: run->order;
	run->branch = arena_text(arena, labels->branch);
	run->patch = (struct patch){ .label = arena_text(arena, labels->try_label),
				     .against = arena_text(arena, labels->against),
				     .fork = arena_text(arena, labels->fork),
				     .against_commit = arena_text(arena, labels->against_commit),
				     .against_fork = arena_text(arena, labels->against_fork) };
	run->commit_time = labels->commit_time;
}

struct error *run_labels_options(const struct run_labels *labels, struct run_options *options)
{
	options->merge = labels->try_label ? MERGE_REPLACE : MERGE_REJECT;
	TRY(merge_rule_parse(labels->merge, &options->merge));
	TRY(select_machine_parse(labels->select_machine, &options->select_machine));
	/* Otherwise the fields that one patch reports could keep out the next. */
	if (labels->try_label && options->select_machine == SELECT_MATCH)
		options->select_machine = SELECT_UPDATE;
	return NULL;
}

struct manifest *manifest_new(const char *name, const struct run_labels *labels)
{
	struct manifest *manifest = NEW(struct manifest);
	struct arena *arena = &manifest->arena;
	manifest->name = arena_text(arena, name);
	manifest->labels = (struct run_labels){
		.suite = arena_text(arena, labels->suite),
		.machine = arena_text(arena, labels->machine),
		.order = arena_text(arena, labels->order),
		.branch = arena_text(arena, labels->branch),
		.try_label = arena_text(arena, labels->try_label),
		.against = arena_text(arena, labels->against),
		.fork = arena_text(arena, labels->fork),
		.against_commit = arena_text(arena, labels->against_commit),
		.against_fork = arena_text(arena, labels->against_fork),
		.commit_time = labels->commit_time,
		.merge = arena_text(arena, labels->merge),
		.select_machine = arena_text(arena, labels->select_machine),
	};
	manifest->time = clock_now();
	manifest->threshold = DEFAULT_THRESHOLD;
	return manifest;
}

void manifest_free(struct manifest *manifest)
{
	if (!manifest)
		return;
	vector_clear(&manifest->files);
	vector_clear(&manifest->warnings);
	vector_clear(&manifest->unused);
	arena_clear(&manifest->arena);
	free(manifest);
}

struct manifest_file *manifest_add(struct manifest *manifest, enum file_role role, const char *name, const char *path)
{
	AUTO_FREE char *utf8 = text_as_utf8(name);
	struct manifest_file *file = vector_add(&manifest->files);
	*file = (struct manifest_file){ .role = role,
					.name = arena_text(&manifest->arena, utf8),
					.path = arena_text(&manifest->arena, path) };
	return file;
}

size_t manifest_count(const struct manifest *manifest, enum file_role role)
{
	size_t count = 0;
	vector_for_each(file, &manifest->files)
		count += file->role == role;
	return count;
}

bool manifest_has_recordings(const struct manifest *manifest)
{
	return manifest_count(manifest, ROLE_RECORDING) || manifest_count(manifest, ROLE_RECORDING_FOLDER);
}

void manifest_remove(struct manifest *manifest, enum file_role role)
{
	size_t kept = 0;
	vector_for_each(file, &manifest->files)
		if (file->role != role)
			manifest->files.items[kept++] = *file;
	manifest->files.count = kept;
}

void manifest_add_unused(struct manifest *manifest, struct unused_file file)
{
	struct arena *arena = &manifest->arena;
	vector_push(&manifest->unused, (struct unused_file){ .name = arena_text(arena, file.name),
							     .path = arena_text(arena, file.path),
							     .reason = arena_text(arena, file.reason),
							     .needs_warning = file.needs_warning,
							     .may_hold_symbols = file.may_hold_symbols });
}

void manifest_warn(struct manifest *manifest, const char *format, ...)
{
	if (manifest->warnings.count > MOST_WARNINGS)
		return;
	va_list args;
	va_start(args, format);
	AUTO_FREE char *given = xvasprintf(format, args);
	va_end(args);
	/*
	 * As valid UTF-8, the text is unchanged by JSON, so a worker that finds the same warning does not add it twice.
	 */
	AUTO_FREE char *text = text_as_utf8(given);
	size_t length = MIN(strlen(text), (size_t)LONGEST_WARNING), known;
	while ((text[length] & 0xc0) == 0x80)
		length--;
	text[length] = '\0';
	if (text_find(text, manifest->warnings.items, manifest->warnings.count, &known))
		return;
	bool is_full = manifest->warnings.count == MOST_WARNINGS;
	vector_push(&manifest->warnings, is_full ? "more files or lines were not read than can be named here"
						 : arena_text(&manifest->arena, text));
}

void manifest_warn_of_unused(struct manifest *manifest)
{
	AUTO_NAMES reasons = { 0 };
	AUTO_VECTOR VECTOR(size_t) counts = { 0 }; /* By the reason's number. */
	vector_for_each(file, &manifest->unused) {
		if (!file->needs_warning)
			continue;
		size_t reason = names_add(&reasons, file->reason);
		if (reason == counts.count)
			vector_push(&counts, 0);
		assert(reason < counts.count);
		if (++counts.items[reason] <= MOST_NAMED_FOR_A_REASON)
			manifest_warn(manifest, "%.600s was not read: %s", file->name, file->reason);
	}
	for (size_t reason = 0; reason < counts.count; reason++)
		if (counts.items[reason] > MOST_NAMED_FOR_A_REASON)
			manifest_warn(manifest, "and %zu more like it, which --dry-run lists: %s",
				      counts.items[reason] - MOST_NAMED_FOR_A_REASON, reasons.list.items[reason]);
}

void manifest_hashes(const struct manifest *manifest, struct hashes *out)
{
	AUTO_NAMES seen = { 0 };
	vector_for_each(file, &manifest->files) {
		size_t count = seen.list.count;
		if (*file->hash.text && names_add(&seen, file->hash.text) == count)
			vector_push(out, file->hash);
	}
}

/* A role of its own, so that a reader that knows no packs refuses the run, and does not take the pack for a recording.
 */
#define PACKED_RECORDING "packed_recording"

static json_t *file_json(const struct manifest_file *file)
{
	if (file->packed.size)
		return json_pack("{ss ss ss ss sI sI}", "role", PACKED_RECORDING, "name", file->name, "test",
				 file->test, "hash", file->hash.text, "offset", (json_int_t)file->packed.offset, "size",
				 (json_int_t)file->packed.size);
	return json_pack("{ss ss ss* ss*}", "role", role_name(file->role), "name", file->name, "test", file->test,
			 "hash", *file->hash.text ? file->hash.text : NULL);
}

json_t *manifest_json(const struct manifest *manifest)
{
	json_t *files = json_array();
	vector_for_each(file, &manifest->files)
		json_push(files, file_json(file));
	json_t *warnings = manifest->warnings.count ? json_array() : NULL;
	json_push_texts(warnings, manifest->warnings);
	return json_pack("{so so sf sf so so* so*}", "name", json_text(manifest->name), "labels",
			 run_labels_json(&manifest->labels), "time", manifest->time, "threshold", manifest->threshold,
			 "files", files, "warnings", warnings, "has_no_samples",
			 manifest->has_no_samples ? json_true() : NULL);
}

/* A worker creates links under these names, so they must not lead out of its folder. */
static bool is_path_inside_folder(const char *name)
{
	AUTO_FREE char *with_slashes = xasprintf("/%s/", name);
	return !strstr(with_slashes, "//") && !strstr(with_slashes, "/./") && !strstr(with_slashes, "/../");
}

static struct error *parse_packed_place(const json_t *entry, struct packed_place *out)
{
	int64_t offset = json_get_integer(entry, "offset"), size = json_get_integer(entry, "size");
	if (offset < 0 || offset > INT32_MAX || size < 1 || size > LARGEST_PACKED_RECORDING)
		return error_new(ERR_INPUT, "the offset or the size is out of range");
	*out = (struct packed_place){ .offset = (uint32_t)offset, .size = (uint32_t)size };
	return NULL;
}

static struct error *parse_file(const json_t *entry, struct manifest *manifest)
{
	const char *name = json_get_text(entry, "name"), *test = json_get_text(entry, "test");
	size_t role = ROLE_RECORDING;
	bool is_packed = text_equal(json_get_text(entry, "role"), PACKED_RECORDING);
	if (!is_packed && !text_find(json_get_text(entry, "role"), role_names, COUNT_OF(role_names), &role))
		return error_new(ERR_INPUT, "role: missing or unknown");
	if (!name || (role != ROLE_SYMBOLS && role != ROLE_ABSENT && !is_path_inside_folder(name)))
		return error_new(ERR_INPUT, "name: must be a path inside the run's folder");
	if (role != ROLE_SYMBOLS && strlen(name) > LONGEST_SOURCE_NAME)
		return error_new(ERR_LIMIT, "name: longer than the limit of %d bytes", LONGEST_SOURCE_NAME);
	struct manifest_file *file = manifest_add(manifest, (enum file_role)role, name, NULL);
	if (role_has_content(file->role) && !sha256_parse(json_get_text(entry, "hash"), &file->hash))
		return error_new(ERR_INPUT, "hash: must be a SHA-256 in lower-case hex");
	if (role_is_recording(file->role) || file->role == ROLE_ABSENT) {
		TRY(check_name("test", test ?: ""));
		file->test = arena_text(&manifest->arena, test);
	}
	return is_packed ? parse_packed_place(entry, &file->packed) : NULL;
}

/* Else a small upload could fill a worker's disk with copies. */
static struct error *check_packed_places(const struct manifest *manifest)
{
	AUTO_NAMES packs = { 0 };
	AUTO_VECTOR VECTOR(uint32_t) ends = { 0 }; /* By pack. */
	vector_for_each(file, &manifest->files) {
		if (!file->packed.size)
			continue;
		size_t pack = names_add(&packs, file->hash.text);
		if (pack == ends.count)
			vector_push(&ends, 0);
		assert(pack < ends.count);
		uint32_t *end = &ends.items[pack];
		if (file->packed.offset < *end)
			return error_new(ERR_INPUT, "%s: it overlaps an earlier recording in its pack", file->name);
		*end = file->packed.offset + file->packed.size;
	}
	return NULL;
}

struct error *manifest_parse(const json_t *json, struct manifest **out)
{
	struct run_labels labels = run_labels_of(json_object_get(json, "labels"));
	TRY(run_labels_check(&labels));
	const char *name = json_get_text(json, "name") ?: "the upload";
	if (strlen(name) > LONGEST_SOURCE_NAME)
		return error_new(ERR_LIMIT, "name: longer than the limit of %d bytes", LONGEST_SOURCE_NAME);
	SCOPED(manifest) manifest = manifest_new(name, &labels);
	json_t *files = NULL, *entry;
	json_error_t why;
	if (json_unpack_ex((json_t *)json, &why, 0, "{s?F s?F so}", "time", &manifest->time, "threshold",
			   &manifest->threshold, "files", &files) != 0)
		return error_new(ERR_INPUT, "%s", why.text);
	if (manifest->threshold < 0 || manifest->threshold > 100 || manifest->time < 0 || manifest->time > LATEST_TIME)
		return error_new(ERR_INPUT, "the threshold or the time is out of range");
	manifest->has_no_samples = json_is_true(json_object_get(json, "has_no_samples"));
	size_t index;
	json_array_foreach(files, index, entry)
		TRY(error_wrap(parse_file(entry, manifest), "files[%zu]", index));
	TRY(check_packed_places(manifest));
	json_array_foreach(json_object_get(json, "warnings"), index, entry) {
		if (!json_is_string(entry))
			return error_new(ERR_INPUT, "warnings[%zu]: must be a string", index);
		manifest_warn(manifest, "%s", json_string_value(entry));
	}
	*out = TAKE(manifest);
	return NULL;
}
