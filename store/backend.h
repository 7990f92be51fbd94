/* backend.h: what a kind of store provides to the rest of store/. It moves files by key, and never looks into them. */
#pragma once

#include <stdatomic.h>

#include "base/net/http_client.h"
#include "store/layout.h"
#include "store/store.h"
#include "store/stored_file.h"

/* One thread's access to a store. */
struct store_session {
	const struct store *store;
	struct scratch *scratch;	   /* For downloads. May be NULL where none is needed. */
	struct http_client *client;	   /* S3 makes it on first use. */
	struct stored_file_writer *writer; /* Made on first use. */
	bool bucket_exists;
};

void store_session_clear(struct store_session *session);
/* Gives the blob a compressed copy of `plain` in the session's scratch folder. */
MUST_USE struct error *store_session_compress(struct store_session *session, struct plain_content plain,
					      struct blob *blob);

struct store_backend {
	/* Makes each blob durable, from its compressed copy unless it is BLOB_STORED. They are distinct. */
	struct error *(*add)(const struct store *store, struct blobs blobs);
	/* Leaves *fd alone if there is no such file. The content stays readable if the file is removed meanwhile. */
	struct error *(*open)(struct store_session *session, struct store_key key, int *fd);
	/* `size` may be NULL. */
	struct error *(*has)(struct store_session *session, struct store_key key, bool *found, uint64_t *size);
	/* As store_remove(). */
	struct error *(*remove)(struct store_session *session, struct store_key key);
	/*
	 * As store_list(), for one folder (with its slash) or for "". A plain file's folder comes before that of its
	 * compressed copy, so that a file that is converted meanwhile is not missed.
	 */
	struct error *(*list)(const struct store *store, const char *folder, store_visitor *visit, void *context);
	/* False is certain, and stays so. NULL for a store in which looking for a file costs next to nothing. */
	struct error *(*may_have_plain_files)(const struct store *store, bool *out);
	struct error *(*check_size)(const char *path); /* NULL if there is no limit. */
	bool is_local;
};

struct store {
	const struct store_backend *backend;
	char *root;	    /* The path or URL under which this namespace's files are. */
	char *scratch_home; /* The parent of its scratch folders. */
	struct s3_settings {
		char *bucket_url, *key_prefix, *scope, *token_header;
		const char *key_id, *secret;
		atomic_bool *lacks_plain_files; /* Set once a listing has shown it. */
	} s3;
};

MUST_USE struct error *store_open_folder(const char *folder, const char *store_namespace, struct store *store);
/* `place` is what follows s3://. */
MUST_USE struct error *store_open_s3(const char *place, const char *store_namespace, struct store *store);

/* The file's path or URL. The caller frees it. */
char *store_path_of(const struct store *store, struct store_key key);
MUST_USE struct error *store_may_have_plain_files(const struct store *store, bool *out);

/* Calls `step` for each blob, on several threads, each with a session of its own. */
typedef struct error *store_step(struct store_session *session, struct blob *blob, void *context);
MUST_USE struct error *store_for_each(const struct store *store, struct scratch *scratch, struct blobs blobs,
				      store_step *step, void *context);
