#include "base/sha256.h"

#include <openssl/evp.h>
#include <pthread.h>

#include "base/alloc.h"
#include "base/names.h"
#include "base/text.h"

struct hasher {
	EVP_MD_CTX *context;
};

/* libcrypto fails these calls only when it is out of memory or broken, and aborting is better than a wrong hash. */
static void abort_unless(int succeeded)
{
	if (!succeeded)
		abort();
}

static EVP_MD *algorithm;

/* With EVP_sha256(), libcrypto looks the algorithm up for every hash, which takes longer than hashing a name. */
static void fetch_algorithm(void)
{
	algorithm = EVP_MD_fetch(NULL, "SHA256", NULL);
}

struct hasher *hasher_new(void)
{
	static pthread_once_t fetched = PTHREAD_ONCE_INIT;
	pthread_once(&fetched, fetch_algorithm);
	struct hasher *hasher = NEW(struct hasher);
	hasher->context = allocated(EVP_MD_CTX_new());
	abort_unless(EVP_DigestInit_ex(hasher->context, algorithm, NULL));
	return hasher;
}

void hasher_add(struct hasher *hasher, struct bytes bytes)
{
	abort_unless(EVP_DigestUpdate(hasher->context, bytes.data, bytes.size));
}

struct sha256 hasher_finish(struct hasher *hasher)
{
	uint8_t digest[SHA256_DIGITS / 2];
	abort_unless(EVP_DigestFinal_ex(hasher->context, digest, NULL));
	struct sha256 hash;
	text_hex((struct bytes){ digest, sizeof digest }, hash.text);
	return hash;
}

void hasher_free(struct hasher *hasher)
{
	if (hasher)
		EVP_MD_CTX_free(hasher->context);
	free(hasher);
}

struct sha256 sha256_of(struct bytes bytes)
{
	SCOPED(hasher) hasher = hasher_new();
	hasher_add(hasher, bytes);
	return hasher_finish(hasher);
}

bool sha256_parse(const char *text, struct sha256 *out)
{
	if (!text || strspn(text, "0123456789abcdef") != SHA256_DIGITS || text[SHA256_DIGITS])
		return false;
	memcpy(out->text, text, sizeof out->text);
	return true;
}

int sha256_compare(const void *a, const void *b)
{
	return strcmp(((const struct sha256 *)a)->text, ((const struct sha256 *)b)->text);
}

bool hashes_contain(struct hashes sorted, const struct sha256 *hash)
{
	return sorted.count && bsearch(hash, sorted.items, sorted.count, sizeof *hash, sha256_compare);
}

void hashes_without(struct hashes all, struct hashes others, struct hashes *out)
{
	AUTO_NAMES left_out = { 0 };
	vector_for_each(hash, &others)
		names_add(&left_out, hash->text);
	vector_for_each(hash, &all)
		if (!names_find(&left_out, hash->text, NULL))
			vector_push(out, *hash);
}

json_t *hashes_json(struct hashes hashes)
{
	json_t *list = json_array();
	vector_for_each(hash, &hashes)
		json_push(list, json_string(hash->text));
	return list;
}

struct error *hashes_from_json(const json_t *list, struct hashes *out)
{
	bool valid = json_is_array(list);
	for (size_t i = 0; valid && i < json_array_size(list); i++)
		valid = sha256_parse(json_string_value(json_array_get(list, i)), vector_add(out));
	return valid ? NULL : error_new(ERR_INPUT, "must be a list of SHA-256 hashes in lower-case hex");
}
