/* s3.c: the store as objects in an S3 bucket, addressed by path. */
#include <errno.h>
#include <openssl/evp.h>
#include <openssl/md5.h>

#include "base/file.h"
#include "base/net/url.h"
#include "base/process/interrupt.h"
#include "base/text.h"
#include "store/s3_client.h"

/* The most that S3 takes in one PUT. */
#define LARGEST_OBJECT (5ULL << 30)

enum { PIECE_BYTES = 128 * 1024 };

static struct http_client *client_of(struct store_session *session)
{
	session->client = session->client ?: http_client_new();
	return session->client;
}

static struct error *s3_check_size(const char *path)
{
	AUTO_CLOSE int fd = -1;
	uint64_t size;
	TRY(file_open_regular(path, &fd, &size));
	if (size > LARGEST_OBJECT)
		return error_new(ERR_LIMIT, "%s has %" PRIu64 " bytes, past the limit of %llu GiB for a file in S3",
				 path, size, LARGEST_OBJECT >> 30);
	return NULL;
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
static bool can_ask_for_reason(const struct http_answer *head)
{
	return head->status && !head->retry_after;
}

/* If the HEAD is refused, the PUT is refused too, and its answer gives the reason. */
static struct error *put_unless_intact(struct store_session *session, struct blob *blob, void *context UNUSED)
{
	const struct s3_settings *s3 = &session->store->s3;
	AUTO_FREE char *url = store_path_of(session->store, layout_key(LAYOUT_COMPRESSED, &blob->hash));
	AUTO_ANSWER head = { 0 };
	SCOPED(error) err = s3_head(s3, client_of(session), url, &head);
	if (err && !can_ask_for_reason(&head))
		return TAKE(err);
	bool intact = false;
	if (!err)
		TRY(matches_file(&head, blob->compressed_path, &intact));
	if (intact)
		return NULL;
	struct blob body = { .path = blob->compressed_path };
	TRY(blob_hash(&body));
	return s3_put(s3, client_of(session), url, &body);
}

static struct error *s3_add(const struct store *store, struct blobs blobs)
{
	vector_for_each(blob, &blobs)
		TRY(s3_check_size(blob->compressed_path));
	return store_for_each(store, NULL, blobs, put_unless_intact, NULL);
}

static struct error *s3_open(struct store_session *session, struct store_key key, int *fd)
{
	assert(session->scratch);
	AUTO_FREE char *url = store_path_of(session->store, key);
	AUTO_FREE char *path = scratch_new_path(session->scratch);
	struct http_call get = { .url = url, .save_path = path, .limit = LARGEST_OBJECT };
	bool found;
	TRY(s3_send_about_object(&session->store->s3, client_of(session), get, &found));
	struct error *err = found ? file_open_regular(path, fd, NULL) : NULL;
	unlink(path);
	return err;
}

/* A HEAD's 404 is the same for a missing bucket, so it is believed only once a GET has shown the bucket to be there. */
static struct error *s3_has(struct store_session *session, struct store_key key, bool *found, uint64_t *size)
{
	const struct s3_settings *s3 = &session->store->s3;
	AUTO_FREE char *url = store_path_of(session->store, key);
	AUTO_ANSWER head = { 0 };
	SCOPED(error) err = s3_head(s3, client_of(session), url, &head);
	*found = !err;
	if (*found && size)
		*size = (uint64_t)MAX(head.length, 0);
	if (!err || (head.status == 404 && session->bucket_exists))
		return NULL;
	if (!can_ask_for_reason(&head))
		return TAKE(err);
	TRY(s3_probe(s3, client_of(session), url, found));
	session->bucket_exists = true;
	return NULL;
}

static struct error *s3_remove(struct store_session *session, struct store_key key)
{
	AUTO_FREE char *url = store_path_of(session->store, key);
	bool found;
	return s3_send_about_object(&session->store->s3, client_of(session),
				    (struct http_call){ .method = "DELETE", .url = url }, &found);
}

static struct error *s3_list(const struct store *store, const char *folder, store_visitor *visit, void *context)
{
	SCOPED(http_client) client = http_client_new();
	AUTO_FREE char *prefix = xasprintf("%s%s", store->s3.key_prefix, folder);
	AUTO_S3_PAGE page = { 0 };
	do {
		TRY(error_wrap(s3_next_page(&store->s3, client, (struct s3_listing){ .prefix = prefix }, &page),
			       "listing the store"));
		AUTO_VECTOR VECTOR(struct store_entry) entries = { 0 };
		vector_for_each(object, &page.objects) {
			const char *key = text_after(object->key, store->s3.key_prefix);
			struct store_entry entry = { .size = object->size, .added = object->modified };
			if (key && layout_parse_key(key, &entry.hash))
				vector_push(&entries, entry);
		}
		if (entries.count)
			TRY(visit(context, entries.items, entries.count));
	} while (page.truncated);
	return NULL;
}

/* One listing of the folders saves a request for every file that is looked up. */
static struct error *s3_may_have_plain_files(const struct store *store, bool *out)
{
	const struct s3_settings *s3 = &store->s3;
	*out = false;
	if (*s3->lacks_plain_files)
		return NULL;
	SCOPED(http_client) client = http_client_new();
	AUTO_S3_PAGE page = { 0 };
	TRY(s3_next_page(s3, client, (struct s3_listing){ .prefix = s3->key_prefix, .by_folder = true }, &page));
	*out = page.truncated;
	vector_for_each(object, &page.objects)
		*out |= layout_is_in_plain_folder(text_after(object->key, s3->key_prefix) ?: "");
	if (!*out)
		*s3->lacks_plain_files = true;
	return NULL;
}

static const char *environment_or(const char *name, const char *otherwise)
{
	const char *value = getenv(name);
	return value && *value ? value : otherwise;
}

struct error *store_open_s3(const char *place, const char *store_namespace, struct store *store)
{
	static const struct store_backend backend = {
		.add = s3_add,
		.open = s3_open,
		.has = s3_has,
		.remove = s3_remove,
		.list = s3_list,
		.may_have_plain_files = s3_may_have_plain_files,
		.check_size = s3_check_size,
	};
	static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._/";
	size_t bucket_length = strcspn(place, "/");
	if (!bucket_length || place[strspn(place, plain)])
		return error_new(ERR_USAGE, "s3://%s: want s3://BUCKET/PREFIX of letters, digits and - . _ /", place);
	struct s3_settings *s3 = &store->s3;
	s3->key_id = environment_or("AWS_ACCESS_KEY_ID", NULL);
	s3->secret = environment_or("AWS_SECRET_ACCESS_KEY", NULL);
	if (!s3->key_id || !s3->secret)
		return error_new(ERR_SYSTEM, "an S3 store needs AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY");

	const char *region = environment_or("AWS_REGION", environment_or("AWS_DEFAULT_REGION", "us-east-1"));
	const char *token = environment_or("AWS_SESSION_TOKEN", NULL);
	AUTO_FREE char *amazon = xasprintf("https://s3.%s.amazonaws.com", region);
	AUTO_FREE char *bucket = xstrndup(place, bucket_length);
	AUTO_FREE char *folder = path_join(place, store_namespace);
	s3->bucket_url =
		path_join(environment_or("AWS_ENDPOINT_URL_S3", environment_or("AWS_ENDPOINT_URL", amazon)), bucket);
	s3->key_prefix = xasprintf("%s/", folder + bucket_length + 1);
	s3->scope = xasprintf("aws:amz:%s:s3", region);
	s3->token_header = token ? xasprintf("x-amz-security-token: %s", token) : NULL;
	s3->lacks_plain_files = NEW(atomic_bool);
	store->root = path_join(s3->bucket_url, folder + bucket_length);
	store->backend = &backend;
	return error_wrap(url_check(s3->bucket_url), "AWS_ENDPOINT_URL");
}
