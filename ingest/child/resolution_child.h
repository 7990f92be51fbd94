/* resolution_child.h: the limited child that resolves a run's recordings, and the messages of it and its parent. */
#pragma once

#include "base/packing.h"
#include "ingest/child/outcome.h"
#include "ingest/manifest.h"
#include "resolver/symbols/finder.h"

enum {
	/* The search's name, the path that was taken, and with `has_store` symbol_content_pack() of it. */
	MESSAGE_FOUND = MESSAGE_FIRST_OWN,
	/* A symbol_query. The answer lists the paths of the store's files that fit it. */
	MESSAGE_QUERY,
	/* A build id, and whether the binary itself is lacking. */
	MESSAGE_MISSED,
};

struct resolution_mode {
	bool files_only; /* Sends a MESSAGE_SUMMARY for each test, in place of its profile. */
	bool one_by_one; /* In the manifest's order, so that a crash can be blamed on one test. */
	bool has_store;	 /* Without one, nobody needs a found file's content or the missing build ids. */
	/* Without these, the child skips the queries that are unlikely to find anything. */
	bool asks_store, asks_store_for_lines;
};

struct resolution_task {
	const struct manifest *manifest;
	const struct folder_finder_options *search;
	const struct names *done; /* Tests to leave out. */
	struct resolution_mode mode;
};
void resolution_task_pack(const struct resolution_task *task, struct buffer *out);

struct error *resolution_child(struct child *parent);
