/* store_s3.c: the store as objects in an S3 bucket, addressed by path and signed by libcurl. */
#include <expat.h>
#include <time.h>

#include "base/file.h"
#include "base/http_client.h"
#include "base/parallel.h"
#include "base/text.h"
#include "base/url.h"
#include "ingest/store_backend.h"

enum { TRIES = 3 };
#define LARGEST_OBJECT (5ULL << 30)

/* `content` is the hash of the request's body, which the server checks. */
static struct error *send_signed(const struct store *store, struct http_client *client, struct http_call call,
				 const struct sha256 *content, struct http_answer *answer)
{
	AUTO_FREE char *hash_header =
		xasprintf("x-amz-content-sha256: %s", content ? content->text : sha256_of((struct bytes){ 0 }).text);
	call.headers = (const char *const[]){ hash_header, store->s3.token_header, NULL };
	call.aws_scope = store->s3.scope;
	call.user = store->s3.key_id;
	call.password = store->s3.secret;
	SCOPED(error) err = http_send_patiently(client, &call, TRIES, answer);
	/* The operator's fault, which must not read as the submitter's. */
	if (err && !error_is(err, ERR_PASSING) && !(error_is(err, ERR_NOT_FOUND) && !content))
		return error_new(ERR_SYSTEM, "%s; check the bucket's name, AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY",
				 error_text(err));
	return TAKE(err);
}

/* One request about one blob. *found is false after a 404. */
static struct error *send_about(const struct store *store, struct http_client *client, struct http_call call,
				const struct sha256 *hash, bool *found)
{
	AUTO_FREE char *url = store_place_of(store, hash);
	AUTO_ANSWER answer = { 0 };
	call.url = url;
	SCOPED(error) err = send_signed(store, client, call, call.body_path ? hash : NULL, &answer);
	*found = !err;
	return error_is(err, ERR_NOT_FOUND) ? NULL : TAKE(err);
}

/* The same step for many blobs, over several connections. */
struct batch {
	const struct store *store;
	struct error *(*step)(struct batch *batch, struct http_client *client, size_t index);
	struct blobs blobs;
	struct hashes hashes;
	struct scratch *scratch;
	bool *found;
	struct lane {
		struct http_client *client;
		struct error *error;
	} * lanes;
};

static void run_step(void *context, size_t index, size_t lane_number)
{
	struct batch *batch = context;
	struct lane *lane = &batch->lanes[lane_number];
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

static struct error *add_one(struct batch *batch, struct http_client *client, size_t index)
{
	const struct blob *blob = &batch->blobs.items[index];
	bool found;
	TRY(send_about(batch->store, client, (struct http_call){ .method = "HEAD" }, &blob->hash, &found));
	if (found)
		return NULL;
	struct http_call put = { .method = "PUT", .body_path = blob->path };
	TRY(blob_check_unchanged(blob));
	return send_about(batch->store, client, put, &blob->hash, &found);
}

static struct error *s3_add(const struct store *store, struct scratch *scratch UNUSED, struct blobs blobs)
{
	return run_batch((struct batch){ .store = store, .step = add_one, .blobs = blobs }, blobs.count);
}

static struct error *fetch_one(struct batch *batch, struct http_client *client, size_t index)
{
	struct blob *blob = &batch->blobs.items[index];
	AUTO_FREE char *path = scratch_new_path(batch->scratch);
	struct http_call get = { .save_path = path, .limit = LARGEST_OBJECT };
	bool found;
	TRY(send_about(batch->store, client, get, &blob->hash, &found));
	if (!found)
		return NULL;
	struct blob actual = { .path = path };
	TRY(blob_hash(&actual));
	if (!text_equal(actual.hash.text, blob->hash.text))
		return error_new(ERR_SYSTEM, "the object %s is not what its hash says", blob->hash.text);
	blob->path = TAKE(path);
	return NULL;
}

static struct error *s3_fetch(const struct store *store, struct scratch *scratch, struct blobs blobs)
{
	struct batch batch = { .store = store, .step = fetch_one, .blobs = blobs, .scratch = scratch };
	return run_batch(batch, blobs.count);
}

static struct error *look_for_one(struct batch *batch, struct http_client *client, size_t index)
{
	struct http_call head = { .method = "HEAD" };
	return send_about(batch->store, client, head, &batch->hashes.items[index], &batch->found[index]);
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

/* One answer to ListObjectsV2. */
struct page {
	struct buffer text; /* Of the element being read. */
	struct store_entry entry;
	VECTOR(struct store_entry) entries;
	char *next_token;
};

static void page_clear(struct page *page)
{
	buffer_clear(&page->text);
	vector_clear(&page->entries);
	free(TAKE(page->next_token));
}

static void on_element(void *context, const char *name UNUSED, const char **attributes UNUSED)
{
	((struct page *)context)->text.size = 0;
}

static void on_text(void *context, const char *text, int length)
{
	buffer_add(&((struct page *)context)->text, text, (size_t)length);
}

static void on_element_end(void *context, const char *name)
{
	struct page *page = context;
	const char *text = buffer_text(&page->text);
	struct tm date = { 0 };
	if (text_equal(name, "Key")) {
		sha256_parse(path_name(text), &page->entry.hash);
	} else if (text_equal(name, "Size")) {
		page->entry.size = strtoull(text, NULL, 10);
	} else if (text_equal(name, "LastModified") && strptime(text, "%Y-%m-%dT%H:%M:%S", &date)) {
		page->entry.added = (double)timegm(&date);
	} else if (text_equal(name, "NextContinuationToken") && *text && !page->next_token) {
		page->next_token = url_escape(text);
	} else if (text_equal(name, "Contents")) {
		if (page->entry.hash.text[0])
			vector_push(&page->entries, page->entry);
		page->entry = (struct store_entry){ 0 };
	}
}

static struct error *read_page(const struct store *store, struct http_client *client, const char *token,
			       struct page *page)
{
	/* libcurl 7 signs the query as it stands, so it must be sorted and escaped already. */
	AUTO_FREE char *prefix = url_escape(store->s3.key_prefix);
	AUTO_FREE char *url =
		xasprintf("%s?%s%s%slist-type=2&prefix=%s", store->s3.bucket_url, token ? "continuation-token=" : "",
			  token ? token : "", token ? "&" : "", prefix);
	AUTO_ANSWER answer = { 0 };
	TRY(send_signed(store, client, (struct http_call){ .url = url }, NULL, &answer));
	XML_Parser parser = allocated(XML_ParserCreate(NULL));
	XML_SetUserData(parser, page);
	XML_SetElementHandler(parser, on_element, on_element_end);
	XML_SetCharacterDataHandler(parser, on_text);
	bool parsed = XML_Parse(parser, (const char *)answer.body.data, (int)answer.body.size, true) == XML_STATUS_OK;
	XML_ParserFree(parser);
	return parsed ? NULL : error_new(ERR_SYSTEM, "%s: the listing is not XML", store->s3.bucket_url);
}

static struct error *s3_list(const struct store *store, store_visitor *visit, void *context)
{
	SCOPED(http_client) client = http_client_new();
	AUTO_FREE char *token = NULL;
	do {
		__attribute__((cleanup(page_clear))) struct page page = { 0 };
		TRY(error_wrap(read_page(store, client, token, &page), "listing the store"));
		if (page.entries.count)
			TRY(visit(context, page.entries.items, page.entries.count));
		free(token);
		token = TAKE(page.next_token);
	} while (token);
	return NULL;
}

static struct error *s3_remove(const struct store *store, const struct sha256 *hash)
{
	SCOPED(http_client) client = http_client_new();
	bool found;
	return send_about(store, client, (struct http_call){ .method = "DELETE" }, hash, &found);
}

static const char *setting(const char *name, const char *otherwise)
{
	const char *value = getenv(name);
	return value && *value ? value : otherwise;
}

struct error *store_open_s3(const char *place, const char *ledger, struct store *store)
{
	static const struct store_backend backend = { s3_add, NULL, s3_fetch, s3_missing, s3_list, s3_remove };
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
	AUTO_FREE char *folder = path_join(place, ledger);
	s3->bucket_url = path_join(setting("AWS_ENDPOINT_URL_S3", setting("AWS_ENDPOINT_URL", amazon)), bucket);
	s3->key_prefix = xasprintf("%s/", folder + bucket_length + 1);
	s3->scope = xasprintf("aws:amz:%s:s3", region);
	s3->token_header = token ? xasprintf("x-amz-security-token: %s", token) : NULL;
	store->root = path_join(s3->bucket_url, folder + bucket_length);
	store->backend = &backend;
	return error_wrap(url_check(s3->bucket_url), "AWS_ENDPOINT_URL");
}
