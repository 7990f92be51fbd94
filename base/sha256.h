/* sha256.h: SHA-256 through libcrypto, which offline commands do not link. */
#pragma once

#include "base/json.h"

#include "base/vector.h"

enum { SHA256_DIGITS = 64 };

/* In lower-case hex. */
struct sha256 {
	char text[SHA256_DIGITS + 1];
};

struct hashes VECTOR_OF(struct sha256);

struct sha256 sha256_of(struct bytes bytes);
/* False unless `text`, which may be NULL, is exactly a hash in lower-case hex. */
bool sha256_parse(const char *text, struct sha256 *out);
/* For qsort and bsearch. */
int sha256_compare(const void *a, const void *b);

/* `sorted` is in the order of sha256_compare(). */
bool hashes_contain(struct hashes sorted, const struct sha256 *hash);
/* Appends those of `all` that are not among `others`, in their order. */
void hashes_without(struct hashes all, struct hashes others, struct hashes *out);

json_t *hashes_json(struct hashes hashes);
/* Appends to `out`. */
MUST_USE struct error *hashes_from_json(const json_t *list, struct hashes *out);

/* For content that comes in pieces. */
struct hasher;

struct hasher *hasher_new(void);
void hasher_add(struct hasher *hasher, struct bytes bytes);
/* Call it once. */
struct sha256 hasher_finish(struct hasher *hasher);
void hasher_free(struct hasher *hasher);
DEFINE_DROP(hasher, hasher_free)
