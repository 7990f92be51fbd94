#include "cli/print/dry_run.h"

#include "cli/print/print.h"
#include "ingest/warning_list.h"

static const char *const uses[] = {
	[ROLE_REPORT] = "report", [ROLE_RECORDING] = "recording", [ROLE_RECORDING_FOLDER] = "recording",
	[ROLE_PART] = "part",	  [ROLE_SYMBOLS] = "symbols",
};

struct used_file {
	const struct manifest_file *file;
	const char *name; /* In the source, or its path if it is from elsewhere. */
	bool is_sent;
};

struct file_lists {
	VECTOR(struct used_file) used;
	VECTOR(struct unused_file) ignored;
	size_t sent_count;
};

static void file_lists_clear(struct file_lists *lists)
{
	vector_clear(&lists->used);
	vector_clear(&lists->ignored);
}

static void list_files(const struct dry_run *dry_run, struct file_lists *out)
{
	const struct manifest *manifest = dry_run->pending->manifest;
	AUTO_NAMES unused_paths = { 0 };
	AUTO_VECTOR struct strings unused_names = { 0 }; /* By the path's number. */
	AUTO_NAMES symbols = { 0 };
	AUTO_NAMES lacking = { 0 };
	AUTO_NAMES sent = { 0 };
	vector_for_each(file, &manifest->unused)
		if (names_add(&unused_paths, file->path) == unused_names.count)
			vector_push(&unused_names, file->name);
	for (size_t i = 0; dry_run->lacking && i < dry_run->lacking->count; i++)
		names_add(&lacking, dry_run->lacking->items[i].text);

	vector_for_each(file, &manifest->files) {
		/* One file of symbols may answer several searches. */
		if (file->role == ROLE_ABSENT || (file->role == ROLE_SYMBOLS && names_find(&symbols, file->path, NULL)))
			continue;
		if (file->role == ROLE_SYMBOLS)
			names_add(&symbols, file->path);
		size_t number, count = sent.list.count;
		const char *name = file->found_as;
		if (!name && unused_names.count && names_find(&unused_paths, file->path, &number))
			name = unused_names.items[number];
		bool is_sent = names_find(&lacking, file->hash.text, NULL) &&
			       (file->packed.size || names_add(&sent, file->hash.text) == count);
		out->sent_count += is_sent;
		vector_push(&out->used, { .file = file, .name = name ?: file->path, .is_sent = is_sent });
	}
	vector_for_each(file, &manifest->unused)
		if (!names_find(&symbols, file->path, NULL))
			vector_push(&out->ignored, *file);
}

static json_t *dry_run_json(const struct dry_run *dry_run, const struct file_lists *files)
{
	const struct pending_run *pending = dry_run->pending;
	const struct run *run = pending->report_child ? pending->report_child->report->run : &(struct run){ 0 };
	json_t *used = json_array(), *sent = dry_run->lacking ? json_array() : NULL, *ignored = json_array();
	vector_for_each(item, &files->used) {
		const struct manifest_file *file = item->file;
		json_t *entry =
			json_pack("{so ss so so}", "name", json_text(item->name), "as", uses[file->role], "test",
				  json_text(file->test), "hash", json_text(*file->hash.text ? file->hash.text : NULL));
		if (dry_run->lacking)
			json_put(entry, "sent", json_boolean(item->is_sent));
		if (item->is_sent)
			json_push(sent, json_text(item->name));
		json_push(used, entry);
	}
	vector_for_each(file, &files->ignored)
		json_push(ignored, json_pack("{so so sb}", "name", json_text(file->name), "reason",
					     json_text(file->reason), "warned", file->needs_warning));
	return json_pack("{so so so so so so* so so so}", "source", json_text(pending->manifest->name), "suite",
			 json_text(run->suite ?: DEFAULT_SUITE), "machine", json_text(run->machine), "order",
			 json_text(run->order), "used", used, "sent", sent, "ignored", ignored, "warnings",
			 warnings_json(dry_run->warnings), "error",
			 json_text(dry_run->refusal ? error_text(dry_run->refusal) : NULL));
}

static void print_table(const struct dry_run *dry_run, const struct file_lists *files)
{
	AUTO_TABLE table = { 0 };
	table_header(&table, "WOULD|FILE|NOTE");
	vector_for_each(item, &files->used) {
		const struct manifest_file *file = item->file;
		table_cell(&table, "%s", item->is_sent ? "send" : "use");
		table_cell(&table, "%s", item->name);
		table_cell(&table, "%s%s%s%s", file->role == ROLE_PART ? "part of a recording" : uses[file->role],
			   file->test ? " of the test " : "", file->test ?: "",
			   dry_run->lacking && !item->is_sent && *file->hash.text ? "; no need to send it" : "");
	}
	vector_for_each(file, &files->ignored) {
		table_cell(&table, "ignore");
		table_cell(&table, "%s", file->name);
		table_cell(&table, "%s", file->reason);
	}
	table_print(&table);
	AUTO_FREE char *sending = dry_run->lacking ? xasprintf(", %zu sent", files->sent_count) : NULL;
	print_line("%s: %zu file%s would be used%s and %zu ignored; this was a dry run",
		   dry_run->pending->manifest->name, files->used.count, plural(files->used.count), sending ?: "",
		   files->ignored.count);
}

void dry_run_print(const struct args *args, const struct dry_run *dry_run)
{
	__attribute__((cleanup(file_lists_clear))) struct file_lists files = { 0 };
	list_files(dry_run, &files);
	if (args_flag(args, "json")) {
		AUTO_JSON json = dry_run_json(dry_run, &files);
		print_json(json);
	} else {
		print_table(dry_run, &files);
	}
}
