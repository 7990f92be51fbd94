#include "base/net/s3_signature.h"

#include <openssl/hmac.h>
#include <time.h>

#include "base/net/url.h"
#include "base/sha256.h"
#include "base/text.h"

#define ALGORITHM "AWS4-HMAC-SHA256"

struct digest {
	uint8_t bytes[SHA256_DIGITS / 2];
};

static struct digest hmac(const void *key, size_t key_size, const char *text)
{
	struct digest digest;
	allocated(HMAC(EVP_sha256(), key, (int)key_size, (const uint8_t *)text, strlen(text), digest.bytes, NULL));
	return digest;
}

/* The key is derived from the secret through each part of the scope. */
static struct sha256 sign(const char *secret, const char *scope, const char *text)
{
	AUTO_FREE char *first_key = xasprintf("AWS4%s", secret);
	AUTO_FREE char *parts = xstrdup(scope);
	char *rest = parts;
	struct digest key = hmac(first_key, strlen(first_key), strsep(&rest, "/"));
	while (rest)
		key = hmac(key.bytes, sizeof key.bytes, strsep(&rest, "/"));
	struct digest digest = hmac(key.bytes, sizeof key.bytes, text);
	struct sha256 signature;
	text_hex((struct bytes){ digest.bytes, sizeof digest.bytes }, signature.text);
	return signature;
}

static int compare_names(const void *a, const void *b)
{
	const char *first = *(const char *const *)a, *second = *(const char *const *)b;
	size_t first_length = strcspn(first, ":"), second_length = strcspn(second, ":");
	return memcmp(first, second, MIN(first_length, second_length)) ?: (int)first_length - (int)second_length;
}

/* The hash of the canonical request. `names` gets the names of the headers, which are sorted. */
static struct sha256 hash_request(const char *method, struct url_target target, struct strings headers,
				  struct buffer *names)
{
	AUTO_BUFFER request = { 0 };
	const char *content_hash = "";
	buffer_printf(&request, "%s\n%s\n%s\n", method, target.path, target.query);
	vector_for_each(header, &headers) {
		int length = (int)strcspn(*header, ":");
		buffer_printf(&request, "%.*s:%s\n", length, *header, *header + length + strlen(": "));
		buffer_printf(names, "%s%.*s", names->size ? ";" : "", length, *header);
		content_hash = text_after(*header, "x-amz-content-sha256: ") ?: content_hash;
	}
	buffer_printf(&request, "\n%s\n%s", buffer_text(names), content_hash);
	return sha256_of(buffer_bytes(&request));
}

void s3_signature_add(const struct http_call *call, struct arena *arena, struct strings *headers)
{
	char now[sizeof "20260131T020000Z"];
	strftime(now, sizeof now, "%Y%m%dT%H%M%SZ", gmtime_r(&(time_t){ time(NULL) }, &(struct tm){ 0 }));
	const char *region = call->aws_scope + strlen("aws:amz:");
	const char *scope = arena_printf(arena, "%.8s/%.*s/s3/aws4_request", now, (int)strcspn(region, ":"), region);
	struct url_target target = url_target_of(call->url, arena);
	const char *host = arena_printf(arena, "host: %s", target.host);
	const char *date = arena_printf(arena, "x-amz-date: %s", now);

	AUTO_VECTOR struct strings covered = { 0 };
	vector_push(&covered, host);
	vector_push(&covered, date);
	for (const char *const *header = call->headers; *header; header++)
		if (text_after(*header, "x-amz-"))
			vector_push(&covered, *header);
	qsort((void *)covered.items, covered.count, sizeof *covered.items, compare_names);

	AUTO_BUFFER names = { 0 };
	struct sha256 request = hash_request(call->method ?: "GET", target, covered, &names);
	struct sha256 signature =
		sign(call->password, scope, arena_printf(arena, ALGORITHM "\n%s\n%s\n%s", now, scope, request.text));
	vector_push(headers, host);
	vector_push(headers, date);
	vector_push(headers,
		    arena_printf(arena, "Authorization: " ALGORITHM " Credential=%s/%s, SignedHeaders=%s, Signature=%s",
				 call->user, scope, buffer_text(&names), signature.text));
}
