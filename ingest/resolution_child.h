/* resolution_child.h: the limited child that resolves a run's recordings, and the messages of it and its parent. */
#pragma once

#include "db/symbol_index.h"
#include "ingest/manifest.h"
#include "ingest/outcome.h"
#include "resolver/finder.h"
#include "resolver/packing.h"

enum {
	MESSAGE_FOUND =
		MESSAGE_FIRST_OWN, /* The search's name, the path that was taken, and symbol_file_pack() of it. */
	MESSAGE_ASK,		   /* A build id. The answer lists the paths of the store's files with that id. */
	MESSAGE_MISSED,		   /* A build id, and whether the binary itself is lacking. */
};

struct resolution_task {
	const struct manifest *manifest;
	const struct folder_finder_options *search;
	const struct names *done; /* Tests to leave out. */
	bool one_by_one;	  /* In the manifest's order, so that a death can be blamed on one test. */
	bool store_has_files, store_has_uploads; /* They spare questions that cannot have an answer. */
};
void resolution_task_pack(const struct resolution_task *task, struct buffer *out);

struct error *resolution_child(struct child *parent);

/* In a child: packs what the index needs to know of a file. The build id is empty unless it is ELF and has one. */
void symbol_file_pack(const char *path, struct buffer *out);
struct symbol_file symbol_file_unpack(struct unpacker *in);
