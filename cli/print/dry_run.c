#include "cli/print/dry_run.h"

#include "cli/print/print.h"

static const char *const uses[] = {
	[ROLE_REPORT] = "report", [ROLE_RECORDING] = "recording", [ROLE_RECORDING_FOLDER] = "recording",
	[ROLE_PART] = "part",	  [ROLE_SYMBOLS] = "symbols",
};

struct listing {
	json_t *used, *sent, *ignored;
};

/* The name in the source of each file that was not taken by the scan, by its path. */
static json_t *names_by_path(const struct manifest *manifest)
{
	json_t *names = json_object();
	vector_for_each(file, &manifest->unused)
		json_object_set_new_nocheck(names, file->path, json_text(file->name));
	return names;
}

static void list_files(const struct dry_run *dry_run, const struct listing *out)
{
	const struct manifest *manifest = dry_run->pending->manifest;
	AUTO_JSON unused_names = names_by_path(manifest);
	AUTO_NAMES symbols = { 0 };
	AUTO_NAMES lacking = { 0 };
	AUTO_NAMES sent = { 0 };
	for (size_t i = 0; dry_run->lacking && i < dry_run->lacking->count; i++)
		names_add(&lacking, dry_run->lacking->items[i].text);
	vector_for_each(file, &manifest->files) {
		/* One file of symbols may answer several searches. */
		if (file->role == ROLE_ABSENT || (file->role == ROLE_SYMBOLS && names_find(&symbols, file->path, NULL)))
			continue;
		if (file->role == ROLE_SYMBOLS)
			names_add(&symbols, file->path);
		const char *name = file->found_as ?: json_get_text(unused_names, file->path) ?: file->path;
		const char *hash = *file->hash.text ? file->hash.text : NULL;
		json_t *entry = json_pack("{so ss so so}", "name", json_text(name), "as", uses[file->role], "test",
					  json_text(file->test), "hash", json_text(hash));
		size_t count = sent.list.count;
		bool is_sent = hash && names_find(&lacking, hash, NULL) && names_add(&sent, hash) == count;
		if (dry_run->lacking)
			json_put(entry, "sent", json_boolean(is_sent));
		if (is_sent)
			json_push(out->sent, json_text(name));
		json_push(out->used, entry);
	}
	vector_for_each(file, &manifest->unused)
		if (!names_find(&symbols, file->path, NULL))
			json_push(out->ignored, json_pack("{so so sb}", "name", json_text(file->name), "reason",
							  json_text(file->reason), "warned", file->suspect));
}

static json_t *dry_run_json(const struct dry_run *dry_run)
{
	const struct pending_run *pending = dry_run->pending;
	const struct run *run = pending->reading ? pending->reading->report->run : &(struct run){ 0 };
	struct listing files = { .used = json_array(),
				 .sent = dry_run->lacking ? json_array() : NULL,
				 .ignored = json_array() };
	list_files(dry_run, &files);
	return json_pack("{so so so so so so* so sO so}", "source", json_text(pending->manifest->name), "suite",
			 json_text(run->suite ?: DEFAULT_SUITE), "machine", json_text(run->machine), "order",
			 json_text(run->order), "used", files.used, "sent", files.sent, "ignored", files.ignored,
			 "warnings", dry_run->warnings, "error",
			 json_text(dry_run->refusal ? error_text(dry_run->refusal) : NULL));
}

static void print_table(const json_t *json)
{
	AUTO_TABLE table = { 0 };
	const json_t *used = json_object_get(json, "used"), *ignored = json_object_get(json, "ignored"),
		     *sent = json_object_get(json, "sent"), *file;
	size_t index;
	table_header(&table, "WOULD|FILE|NOTE");
	json_array_foreach(used, index, file) {
		const char *test = json_get_text(file, "test"), *use = json_get_text(file, "as");
		bool is_sent = json_is_true(json_object_get(file, "sent"));
		table_cell(&table, "%s", is_sent ? "send" : "use");
		table_cell(&table, "%s", json_get_text(file, "name"));
		table_cell(&table, "%s%s%s%s", text_equal(use, "part") ? "part of a recording" : use,
			   test ? " of the test " : "", test ?: "",
			   sent && !is_sent && json_get_text(file, "hash") ? "; no need to send it" : "");
	}
	json_array_foreach(ignored, index, file) {
		table_cell(&table, "ignore");
		table_cell(&table, "%s", json_get_text(file, "name"));
		table_cell(&table, "%s", json_get_text(file, "reason"));
	}
	table_print(&table);
	AUTO_FREE char *sending = sent ? xasprintf(", %zu sent", json_array_size(sent)) : NULL;
	print_line("%s: %zu file%s would be used%s and %zu ignored; this was a dry run", json_get_text(json, "source"),
		   json_array_size(used), plural(json_array_size(used)), sending ?: "", json_array_size(ignored));
}

void dry_run_print(const struct args *args, const struct dry_run *dry_run)
{
	AUTO_JSON json = dry_run_json(dry_run);
	if (args_flag(args, "json"))
		print_json(json);
	else
		print_table(json);
}
