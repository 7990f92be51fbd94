#include "store/s3_client.h"

#include <expat.h>
#include <time.h>

#include "base/net/url.h"
#include "base/text.h"

enum { TRIES = 3, MOST_PAGE_BYTES = 64 << 20 };

/* Called at the end of each element, so last for the root, with the text that it ends in. */
typedef void element_visitor(void *context, const char *name, const char *text);

struct xml_reader {
	element_visitor *visit;
	void *context;
	struct buffer text;
	bool ended_in_root;
	const char *root;
};

static void on_element_start(void *context, const char *name UNUSED, const char **attributes UNUSED)
{
	((struct xml_reader *)context)->text.size = 0;
}

static void on_text(void *context, const char *text, int length)
{
	buffer_add(&((struct xml_reader *)context)->text, text, (size_t)length);
}

static void on_element_end(void *context, const char *name)
{
	struct xml_reader *reader = context;
	reader->ended_in_root = text_equal(name, reader->root);
	reader->visit(reader->context, name, buffer_text(&reader->text));
}

/* False unless the body is a whole XML document with that root. */
static bool read_xml(const struct buffer *body, const char *root, element_visitor *visit, void *context)
{
	struct xml_reader reader = { .visit = visit, .context = context, .root = root };
	XML_Parser parser = allocated(XML_ParserCreate(NULL));
	XML_SetUserData(parser, &reader);
	XML_SetElementHandler(parser, on_element_start, on_element_end);
	XML_SetCharacterDataHandler(parser, on_text);
	bool parsed = XML_Parse(parser, (const char *)body->data, (int)body->size, true) == XML_STATUS_OK;
	XML_ParserFree(parser);
	buffer_clear(&reader.text);
	return parsed && reader.ended_in_root;
}

/* Of an <Error>. Its other elements are left out, since they repeat the request's session token. */
struct s3_error {
	char code[100], message[500];
};

static void on_error_element(void *context, const char *name, const char *text)
{
	struct s3_error *s3_error = context;
	if (text_equal(name, "Code"))
		snprintf(s3_error->code, sizeof s3_error->code, "%s", text);
	else if (text_equal(name, "Message"))
		snprintf(s3_error->message, sizeof s3_error->message, "%s", text);
}

/* The code is empty if the body is no <Error>. */
static struct s3_error s3_error_of(const struct http_answer *answer)
{
	struct s3_error s3_error = { 0 };
	return read_xml(&answer->body, "Error", on_error_element, &s3_error) ? s3_error : (struct s3_error){ 0 };
}

/* What AWS's SDKs retry whatever the status, and the conflicts for which S3's reference says to try again. */
static bool is_transient(const char *code)
{
	static const char *const codes[] = {
		"BandwidthLimitExceeded",
		"ConditionalRequestConflict",
		"InternalError",
		"KMS.ThrottlingException",
		"LimitExceededException",
		"OperationAborted",
		"PriorRequestNotComplete",
		"RequestLimitExceeded",
		"RequestThrottled",
		"RequestThrottledException",
		"RequestTimeout",
		"RequestTimeoutException",
		"SlowDown",
		"ThrottledException",
		"Throttling",
		"ThrottlingException",
		"TooManyRequestsException",
	};
	size_t index;
	return text_find(code, codes, COUNT_OF(codes), &index);
}

static struct error *read_refusal(const struct http_call *call UNUSED, const struct http_answer *answer)
{
	struct s3_error s3_error = s3_error_of(answer);
	AUTO_FREE char *reason = xasprintf("%s%s%s", s3_error.code, *s3_error.message ? ": " : "", s3_error.message);
	SCOPED(error) err = http_refusal(answer, reason);
	return is_transient(s3_error.code) ? error_new(ERR_TRANSIENT, "%s", error_text(err)) : TAKE(err);
}

/* `content` is the hash of the request's body, or NULL without one. */
static struct error *send_signed(const struct s3_settings *s3, struct http_client *client, struct http_call call,
				 const struct sha256 *content, unsigned tries, struct http_answer *answer)
{
	AUTO_FREE char *hash_header =
		xasprintf("x-amz-content-sha256: %s", content ? content->text : sha256_of((struct bytes){ 0 }).text);
	AUTO_VECTOR struct strings headers = { 0 };
	vector_push(&headers, hash_header);
	if (s3->token_header)
		vector_push(&headers, s3->token_header);
	for (const char *const *header = call.headers; header && *header; header++)
		vector_push(&headers, *header);
	vector_push(&headers, NULL);
	call.headers = headers.items;
	call.aws_scope = s3->scope;
	call.user = s3->key_id;
	call.password = s3->secret;
	call.read_refusal = read_refusal;
	SCOPED(error) err = http_send_with_retries(client, &call, tries, answer);
	return !err || error_is(err, ERR_TRANSIENT) ? TAKE(err) : error_new(ERR_SYSTEM, "%s", error_text(err));
}

struct error *s3_head(const struct s3_settings *s3, struct http_client *client, const char *url,
		      struct http_answer *answer)
{
	return send_signed(s3, client, (struct http_call){ .method = "HEAD", .url = url }, NULL, TRIES, answer);
}

struct error *s3_put(const struct s3_settings *s3, struct http_client *client, const char *url, const struct blob *blob)
{
	struct http_call put = { .method = "PUT", .url = url, .body_path = blob->path };
	AUTO_ANSWER answer = { 0 };
	TRY(send_signed(s3, client, put, &blob->hash, TRIES, &answer));
	/*
	 * An answer with the status 200 may still hold an error that S3 met after sending the status, or a proxy's
	 * page.
	 */
	bool has_error = *s3_error_of(&answer).code;
	if (!has_error && (answer.etag || !answer.body.size))
		return NULL;
	SCOPED(error) err = read_refusal(&put, &answer);
	AUTO_FREE char *shown = url_for_message(url);
	return error_new(error_is(err, ERR_TRANSIENT) ? ERR_TRANSIENT : ERR_SYSTEM, "%s was not stored: %s", shown,
			 has_error ? error_text(err) : "the answer is not S3's");
}

struct error *s3_send_about_object(const struct s3_settings *s3, struct http_client *client, struct http_call call,
				   bool *found)
{
	AUTO_ANSWER answer = { 0 };
	SCOPED(error) err = send_signed(s3, client, call, NULL, text_equal(call.method, "DELETE") ? 1 : TRIES, &answer);
	bool is_absent =
		answer.status == 404 && (!answer.body.size || text_equal(s3_error_of(&answer).code, "NoSuchKey"));
	/* An empty object has no range that could be asked for. */
	bool is_empty = answer.status == 416 && !call.save_path;
	if (err && !is_absent && !is_empty)
		return TAKE(err);
	*found = !is_absent;
	return NULL;
}

struct error *s3_probe(const struct s3_settings *s3, struct http_client *client, const char *url, bool *found)
{
	struct http_call get = { .url = url, .headers = (const char *const[]){ "Range: bytes=0-0", NULL } };
	return s3_send_about_object(s3, client, get, found);
}

struct page_reader {
	struct s3_page page;
	struct s3_object object;
	const char *last_prefix;
	bool keys_escaped;
};

static void on_page_element(void *context, const char *name, const char *text)
{
	struct page_reader *reader = context;
	struct s3_page *page = &reader->page;
	struct tm date = { 0 };
	if (text_equal(name, "Key")) {
		reader->object.key = arena_text(&page->arena, text);
	} else if (text_equal(name, "Size")) {
		reader->object.size = strtoull(text, NULL, 10);
	} else if (text_equal(name, "LastModified") && strptime(text, "%Y-%m-%dT%H:%M:%S", &date)) {
		reader->object.modified = (double)timegm(&date);
	} else if (text_equal(name, "Contents") && reader->object.key) {
		vector_push(&page->objects, reader->object);
		reader->object = (struct s3_object){ 0 };
	} else if (text_equal(name, "Prefix")) {
		reader->last_prefix = arena_text(&page->arena, text);
	} else if (text_equal(name, "CommonPrefixes") && reader->last_prefix) {
		vector_push(&page->objects, { .key = reader->last_prefix });
	} else if (text_equal(name, "IsTruncated")) {
		page->truncated = text_equal(text, "true");
	} else if (text_equal(name, "NextContinuationToken") && *text) {
		page->token = arena_text(&page->arena, text);
	} else if (text_equal(name, "EncodingType")) {
		reader->keys_escaped = text_equal(text, "url");
	}
}

/* S3 escapes keys as a form's values, with + for a space. */
static void unescape_keys(struct s3_page *page)
{
	vector_for_each(object, &page->objects) {
		AUTO_FREE char *spaced = xstrdup(object->key);
		for (char *plus = spaced; (plus = strchr(plus, '+'));)
			*plus = ' ';
		AUTO_FREE char *key = url_unescape(spaced);
		object->key = arena_text(&page->arena, key);
	}
}

/* The query is signed as it stands, so it must be sorted and escaped already. The caller frees it. */
static char *query_after(struct s3_listing listing, const struct s3_page *page)
{
	AUTO_BUFFER query = { 0 };
	/*
	 * A bucket with many deleted versions can give a page without keys. Then only the token can continue the
	 * listing.
	 */
	if (!page->objects.count && page->token) {
		AUTO_FREE char *token = url_escape(page->token);
		buffer_printf(&query, "continuation-token=%s&", token);
	}
	if (listing.by_folder)
		buffer_add_text(&query, "delimiter=%2F&");
	/* Unescaped, a control character in somebody else's key would make the listing ill-formed XML. */
	AUTO_FREE char *prefix = url_escape(listing.prefix);
	buffer_printf(&query, "encoding-type=url&list-type=2&prefix=%s", prefix);
	if (page->objects.count) {
		AUTO_FREE char *key = url_escape(page->objects.items[page->objects.count - 1].key);
		buffer_printf(&query, "&start-after=%s", key);
	}
	return buffer_take_text(&query);
}

struct error *s3_next_page(const struct s3_settings *s3, struct http_client *client, struct s3_listing listing,
			   struct s3_page *page)
{
	AUTO_FREE char *query = query_after(listing, page);
	AUTO_FREE char *url = xasprintf("%s?%s", s3->bucket_url, query);
	AUTO_FREE char *shown = url_for_message(url);
	if (page->query && (text_equal(query, page->query) || (!page->objects.count && !page->token)))
		return error_new(ERR_SYSTEM, "%s: the listing does not go on to its next page", shown);
	AUTO_ANSWER answer = { 0 };
	TRY(send_signed(s3, client, (struct http_call){ .url = url, .limit = MOST_PAGE_BYTES }, NULL, TRIES, &answer));

	struct page_reader reader = { 0 };
	if (!read_xml(&answer.body, "ListBucketResult", on_page_element, &reader)) {
		s3_page_clear(&reader.page);
		return error_new(ERR_SYSTEM, "%s: the answer is not S3's listing", shown);
	}
	if (reader.keys_escaped)
		unescape_keys(&reader.page);
	reader.page.query = arena_text(&reader.page.arena, query);
	s3_page_clear(page);
	*page = reader.page;
	return NULL;
}

void s3_page_clear(struct s3_page *page)
{
	vector_clear(&page->objects);
	arena_clear(&page->arena);
	*page = (struct s3_page){ 0 };
}
