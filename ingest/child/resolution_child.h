/* resolution_child.h: the limited child that resolves a run's recordings, and the messages of it and its parent. */
#pragma once

#include "base/packing.h"
#include "ingest/child/outcome.h"
#include "ingest/manifest.h"
#include "resolver/symbols/finder.h"

enum {
	/* The search's name, the path that was taken, and symbol_content_pack() of it. */
	MESSAGE_FOUND = MESSAGE_FIRST_OWN,
	/* A symbol_query. The answer lists the paths of the store's files that fit it. */
	MESSAGE_ASK,
	/* A build id, and whether the binary itself is lacking. */
	MESSAGE_MISSED,
};

struct resolution_task {
	const struct manifest *manifest;
	const struct folder_finder_options *search;
	const struct names *done; /* Tests to leave out. */
	bool one_by_one;	  /* In the manifest's order, so that a death can be blamed on one test. */
	bool asks_store,
		asks_store_for_lines; /* Left unset, they spare questions that are unlikely to have an answer. */
};
void resolution_task_pack(const struct resolution_task *task, struct buffer *out);

struct error *resolution_child(struct child *parent);
