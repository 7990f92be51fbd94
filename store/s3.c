/* s3.c: the store as objects in an S3 bucket, addressed by path. */
#include <errno.h>
#include <openssl/evp.h>
#include <openssl/md5.h>
#include <stdatomic.h>

#include "base/file.h"
#include "base/net/url.h"
#include "base/process/interrupt.h"
#include "base/process/parallel.h"
#include "base/text.h"
#include "store/s3_client.h"

/* The most that S3 takes in one PUT. */
#define LARGEST_OBJECT (5ULL << 30)

enum { PIECE_BYTES = 128 * 1024 };

/* The same step for many blobs, over several connections. */
struct batch {
	const struct store *store;
	struct error *(*step)(struct batch *batch, struct http_client *client, size_t index);
	struct blobs blobs;
	struct hashes hashes;
	struct scratch *scratch;
	bool *found;
	atomic_bool bucket_exists;
	struct lane {
		struct http_client *client;
		struct error *error;
	} * lanes;
};

static void run_step(void *context, size_t index)
{
	struct batch *batch = context;
	struct lane *lane = &batch->lanes[parallel_thread_number()];
	if (!lane->client)
		lane->client = http_client_new();
	if (!lane->error)
		lane->error = batch->step(batch, lane->client, index);
}

static struct error *run_batch(struct batch batch, size_t count)
{
	size_t width = parallel_width();
	AUTO_FREE struct lane *lanes = batch.lanes = xcalloc(width, sizeof *lanes);
	parallel_for(count, run_step, &batch);
	struct error *first = NULL;
	for (size_t i = 0; i < width; i++) {
		http_client_free(lanes[i].client);
		if (first)
			error_free(lanes[i].error);
		else
			first = lanes[i].error;
	}
	return first;
}

static struct error *check_size(const struct blob *blob)
{
	AUTO_CLOSE int fd = -1;
	uint64_t size;
	TRY(file_open_regular(blob->path, &fd, &size));
	if (size > LARGEST_OBJECT)
		return error_new(ERR_LIMIT, "%s has %" PRIu64 " bytes, past the limit of %llu GiB for a file in S3",
				 blob->path, size, LARGEST_OBJECT >> 30);
	return NULL;
}

static struct error *s3_prepare(const struct store *store UNUSED, struct scratch *scratch UNUSED, struct blob *blob)
{
	return check_size(blob);
}

static void md5_drop(EVP_MD_CTX **slot)
{
	EVP_MD_CTX_free(*slot);
}

/*
 * Whether the answer to a HEAD proves that the object is this file. An ETag is the content's MD5 unless the object was
 * sent in parts or is encrypted with a managed key. Where libcrypto forbids MD5, nothing is proved either.
 */
static struct error *matches_file(const struct http_answer *head, const char *path, bool *matches)
{
	AUTO_CLOSE int fd = -1;
	uint64_t size;
	TRY(file_open_regular(path, &fd, &size));
	__attribute__((cleanup(md5_drop))) EVP_MD_CTX *md5 = allocated(EVP_MD_CTX_new());
	*matches = false;
	if (head->length != (int64_t)size || !head->etag || !EVP_DigestInit_ex(md5, EVP_md5(), NULL))
		return NULL;

	AUTO_FREE uint8_t *piece = xmalloc(PIECE_BYTES);
	for (ssize_t got; (got = TEMP_FAILURE_RETRY(read(fd, piece, PIECE_BYTES)));) {
		if (got < 0)
			return error_errno("reading %s", path);
		TRY(interrupt_check());
		EVP_DigestUpdate(md5, piece, (size_t)got);
	}
	uint8_t digest[MD5_DIGEST_LENGTH] = { 0 };
	char digits[2 * MD5_DIGEST_LENGTH + 1];
	EVP_DigestFinal_ex(md5, digest, NULL);
	text_hex((struct bytes){ .data = digest, .size = sizeof digest }, digits);
	AUTO_FREE char *etag = xasprintf("\"%s\"", digits);
	*matches = strcasecmp(head->etag, etag) == 0;
	return NULL;
}

/* Whether the server refused a HEAD, and may be asked at once for the reason, which that answer cannot hold. */
static bool may_ask_why(const struct http_answer *head)
{
	return head->status && !head->retry_after;
}

/* Whatever the HEAD was refused for is left for the PUT to meet and to name. */
static struct error *add_one(struct batch *batch, struct http_client *client, size_t index)
{
	const struct blob *blob = &batch->blobs.items[index];
	AUTO_FREE char *url = store_place_of(batch->store, &blob->hash);
	AUTO_ANSWER head = { 0 };
	SCOPED(error) err = s3_head(&batch->store->s3, client, url, &head);
	if (err && !may_ask_why(&head))
		return TAKE(err);
	bool intact = false;
	if (!err)
		TRY(matches_file(&head, blob->path, &intact));
	if (intact)
		return NULL;
	TRY(blob_check_unchanged(blob));
	TRY(s3_put(&batch->store->s3, client, url, blob));
	/* Not every server checks the content against its hash. */
	return blob_check_unchanged(blob);
}

static struct error *s3_add(const struct store *store, struct scratch *scratch UNUSED, struct blobs blobs)
{
	vector_for_each(blob, &blobs)
		TRY(check_size(blob));
	return run_batch((struct batch){ .store = store, .step = add_one, .blobs = blobs }, blobs.count);
}

static struct error *fetch_one(struct batch *batch, struct http_client *client, size_t index)
{
	struct blob *blob = &batch->blobs.items[index];
	AUTO_FREE char *url = store_place_of(batch->store, &blob->hash);
	AUTO_FREE char *path = scratch_new_path(batch->scratch);
	struct http_call get = { .url = url, .save_path = path, .limit = LARGEST_OBJECT };
	bool found;
	TRY(s3_send_about_object(&batch->store->s3, client, get, &found));
	if (found)
		blob->path = TAKE(path);
	return NULL;
}

static struct error *s3_fetch(const struct store *store, struct scratch *scratch, struct blobs blobs)
{
	struct batch batch = { .store = store, .step = fetch_one, .blobs = blobs, .scratch = scratch };
	return run_batch(batch, blobs.count);
}

/* A HEAD's 404 is the same for a missing bucket, so it is believed only once a GET has shown the bucket to be there. */
static struct error *look_for_one(struct batch *batch, struct http_client *client, size_t index)
{
	AUTO_FREE char *url = store_place_of(batch->store, &batch->hashes.items[index]);
	AUTO_ANSWER head = { 0 };
	SCOPED(error) err = s3_head(&batch->store->s3, client, url, &head);
	batch->found[index] = !err;
	if (!err || (head.status == 404 && batch->bucket_exists))
		return NULL;
	if (!may_ask_why(&head))
		return TAKE(err);
	TRY(s3_probe(&batch->store->s3, client, url, &batch->found[index]));
	batch->bucket_exists = true;
	return NULL;
}

static struct error *s3_missing(const struct store *store, struct hashes hashes, struct hashes *out)
{
	AUTO_FREE bool *found = xcalloc(hashes.count, sizeof *found);
	TRY(run_batch((struct batch){ .store = store, .step = look_for_one, .hashes = hashes, .found = found },
		      hashes.count));
	for (size_t i = 0; i < hashes.count; i++)
		if (!found[i])
			vector_push(out, hashes.items[i]);
	return NULL;
}

/* False for a key that is not PREFIX/X/HASH: somebody else put it there. */
static bool hash_of_key(const struct store *store, const char *key, struct sha256 *out)
{
	const char *rest = text_after(key, store->s3.key_prefix);
	return rest && rest[0] && rest[1] == '/' && rest[2] == rest[0] && sha256_parse(rest + 2, out);
}

static struct error *s3_list(const struct store *store, store_visitor *visit, void *context)
{
	SCOPED(http_client) client = http_client_new();
	AUTO_S3_PAGE page = { 0 };
	do {
		TRY(error_wrap(s3_next_page(&store->s3, client, &page), "listing the store"));
		AUTO_VECTOR VECTOR(struct store_entry) entries = { 0 };
		vector_for_each(object, &page.objects) {
			struct store_entry entry = { .size = object->size, .added = object->modified };
			if (hash_of_key(store, object->key, &entry.hash))
				vector_push(&entries, entry);
		}
		if (entries.count)
			TRY(visit(context, entries.items, entries.count));
	} while (page.truncated);
	return NULL;
}

static struct error *s3_remove(const struct store *store, const struct sha256 *hash)
{
	SCOPED(http_client) client = http_client_new();
	AUTO_FREE char *url = store_place_of(store, hash);
	bool found;
	return s3_send_about_object(&store->s3, client, (struct http_call){ .method = "DELETE", .url = url }, &found);
}

static const char *setting(const char *name, const char *otherwise)
{
	const char *value = getenv(name);
	return value && *value ? value : otherwise;
}

struct error *store_open_s3(const char *place, const char *store_namespace, struct store *store)
{
	static const struct store_backend backend = {
		.add = s3_add,
		.prepare = s3_prepare,
		.fetch = s3_fetch,
		.missing = s3_missing,
		.list = s3_list,
		.remove = s3_remove,
	};
	static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._/";
	size_t bucket_length = strcspn(place, "/");
	if (!bucket_length || place[strspn(place, plain)])
		return error_new(ERR_USAGE, "s3://%s: want s3://BUCKET/PREFIX of letters, digits and - . _ /", place);
	struct s3_settings *s3 = &store->s3;
	s3->key_id = setting("AWS_ACCESS_KEY_ID", NULL);
	s3->secret = setting("AWS_SECRET_ACCESS_KEY", NULL);
	if (!s3->key_id || !s3->secret)
		return error_new(ERR_SYSTEM, "an S3 store needs AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY");

	const char *region = setting("AWS_REGION", setting("AWS_DEFAULT_REGION", "us-east-1"));
	const char *token = setting("AWS_SESSION_TOKEN", NULL);
	AUTO_FREE char *amazon = xasprintf("https://s3.%s.amazonaws.com", region);
	AUTO_FREE char *bucket = xstrndup(place, bucket_length);
	AUTO_FREE char *folder = path_join(place, store_namespace);
	s3->bucket_url = path_join(setting("AWS_ENDPOINT_URL_S3", setting("AWS_ENDPOINT_URL", amazon)), bucket);
	s3->key_prefix = xasprintf("%s/", folder + bucket_length + 1);
	s3->scope = xasprintf("aws:amz:%s:s3", region);
	s3->token_header = token ? xasprintf("x-amz-security-token: %s", token) : NULL;
	store->root = path_join(s3->bucket_url, folder + bucket_length);
	store->backend = &backend;
	return error_wrap(url_check(s3->bucket_url), "AWS_ENDPOINT_URL");
}
