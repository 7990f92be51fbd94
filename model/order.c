#include "model/order.h"

#include <ctype.h>
#include <strings.h>

#include "base/text.h"

#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdefABCDEF"

enum { SHORTEST_HASH = 7 };

/* A part of a name. */
struct slice {
	const char *start, *end;
};

bool order_is_dirty(const char *order)
{
	return text_ends_with(order, DIRTY_SUFFIX);
}

static struct slice without_dirty(const char *order)
{
	return (struct slice){ order, order + strlen(order) - (order_is_dirty(order) ? strlen(DIRTY_SUFFIX) : 0) };
}

/* Takes the last characters that are among `set` off the slice, and returns them. */
static struct slice take_last(struct slice *slice, const char *set)
{
	struct slice taken = { slice->end, slice->end };
	while (taken.start > slice->start && strchr(set, taken.start[-1]))
		taken.start--;
	slice->end = taken.start;
	return taken;
}

static bool take_suffix(struct slice *slice, const char *suffix)
{
	size_t length = strlen(suffix);
	bool has_it = (size_t)(slice->end - slice->start) >= length && memcmp(slice->end - length, suffix, length) == 0;
	slice->end -= has_it ? length : 0;
	return has_it;
}

/* TAG-COUNT-gHASH. For any other name, all is the tag and the rest is empty. */
struct description {
	struct slice tag, count, hash;
};

static struct description read_description(const char *order)
{
	struct slice whole = without_dirty(order), rest = whole;
	struct slice hash = take_last(&rest, HEX_DIGITS);
	if (hash.end - hash.start >= SHORTEST_HASH_PREFIX && take_suffix(&rest, "-g")) {
		struct slice count = take_last(&rest, DIGITS);
		if (count.start < count.end && take_suffix(&rest, "-"))
			return (struct description){ rest, count, hash };
	}
	return (struct description){ whole, { order, order }, { order, order } };
}

/* What a name is compared by, in ascending order. LLVM tags the start of the work on a release as "init". */
enum token_kind { TOKEN_INIT, TOKEN_DEV, TOKEN_ALPHA, TOKEN_BETA, TOKEN_PRE, TOKEN_RC, TOKEN_END, TOKEN_NUMBER };

struct token {
	enum token_kind kind;
	struct slice digits; /* Without leading zeros. */
};

static enum token_kind kind_of_word(struct slice word)
{
	static const struct {
		const char *word;
		enum token_kind kind;
	} words[] = {
		{ "init", TOKEN_INIT }, { "dev", TOKEN_DEV }, { "snapshot", TOKEN_DEV }, { "alpha", TOKEN_ALPHA },
		{ "beta", TOKEN_BETA }, { "pre", TOKEN_PRE }, { "preview", TOKEN_PRE },	 { "rc", TOKEN_RC },
	};
	size_t length = (size_t)(word.end - word.start);
	for (size_t i = 0; i < COUNT_OF(words); i++)
		if (strlen(words[i].word) == length && strncasecmp(word.start, words[i].word, length) == 0)
			return words[i].kind;
	return TOKEN_END;
}

static struct slice take_while(struct slice *slice, int (*fits)(int))
{
	struct slice taken = { slice->start, slice->start };
	while (taken.end < slice->end && fits((unsigned char)*taken.end))
		taken.end++;
	slice->start = taken.end;
	return taken;
}

/* A word marks a pre-release only after a number: dev-12 is a plain order. */
static struct token next_token(struct slice *rest, bool is_first)
{
	while (rest->start < rest->end) {
		struct slice digits = take_while(rest, isdigit);
		if (digits.start < digits.end) {
			while (digits.start < digits.end && *digits.start == '0')
				digits.start++;
			return (struct token){ TOKEN_NUMBER, digits };
		}
		struct slice word = take_while(rest, isalpha);
		enum token_kind kind = is_first ? TOKEN_END : kind_of_word(word);
		if (kind != TOKEN_END)
			return (struct token){ .kind = kind };
		rest->start += word.start == word.end;
	}
	return (struct token){ .kind = TOKEN_END };
}

static int compare_tokens(struct slice a, struct slice b)
{
	for (bool is_first = true;; is_first = false) {
		struct token x = next_token(&a, is_first), y = next_token(&b, is_first);
		if (x.kind != y.kind || x.kind == TOKEN_END)
			return is_first ? COMPARE(y.kind, x.kind) : COMPARE(x.kind, y.kind);
		if (x.kind != TOKEN_NUMBER)
			continue;
		size_t length = (size_t)(x.digits.end - x.digits.start);
		int order = COMPARE(length, (size_t)(y.digits.end - y.digits.start))
				    ?: memcmp(x.digits.start, y.digits.start, length);
		if (order)
			return order;
	}
}

int order_compare(const char *a, const char *b)
{
	struct description x = read_description(a), y = read_description(b);
	bool x_counts = x.count.start < x.count.end, y_counts = y.count.start < y.count.end;
	int order = compare_tokens(x.tag, y.tag) ?: COMPARE(x_counts, y_counts) ?: compare_tokens(x.count, y.count);
	/* Names without digits say nothing of their order, dirty or not. */
	return order || !strpbrk(a, DIGITS) ? order : COMPARE(order_is_dirty(a), order_is_dirty(b));
}

/* The number of digits, or 0 if it cannot be a hash. */
static size_t hash_length(const char *order)
{
	size_t length = strspn(order, HEX_DIGITS);
	return order + length == without_dirty(order).end && length >= SHORTEST_HASH && length <= LONGEST_HASH ? length
													       : 0;
}

/* The order's bit in struct hash_lengths, or 0 if it cannot be a hash. */
static uint64_t length_bit(const char *order)
{
	size_t length = hash_length(order);
	return length ? UINT64_C(1) << (length - 1) : 0;
}

bool order_is_ambiguous(const char *order)
{
	size_t length = hash_length(order);
	return length && length == strspn(order, DIGITS) && length != SHA1_LENGTH;
}

bool order_is_hash(const char *order, struct hash_lengths lengths)
{
	return length_bit(order) & (order_is_ambiguous(order) ? lengths.bits : UINT64_MAX);
}

void hash_lengths_add(struct hash_lengths *lengths, const char *order)
{
	if (!order_is_ambiguous(order))
		lengths->bits |= length_bit(order);
}

struct hash_text order_commit(const char *order)
{
	struct hash_text out = { 0 };
	if (!order)
		return out;
	struct slice hash = hash_length(order) ? without_dirty(order) : read_description(order).hash;
	size_t length = (size_t)(hash.end - hash.start);
	for (size_t i = 0; length >= SHORTEST_HASH && length <= LONGEST_HASH && i < length; i++)
		out.text[i] = (char)tolower((unsigned char)hash.start[i]);
	return out;
}

bool order_is_same_hash(const char *a, const char *b, struct hash_lengths lengths)
{
	return order_is_hash(a, lengths) && order_is_hash(b, lengths) && order_is_dirty(a) == order_is_dirty(b) &&
	       strncasecmp(a, b, MIN(hash_length(a), hash_length(b))) == 0;
}

bool order_is_same_revision(const char *a, const char *b)
{
	if (!a || !b || (order_is_ambiguous(a) && order_is_ambiguous(b)))
		return text_equal(a, b);
	return text_equal(a, b) || order_is_same_hash(a, b, (struct hash_lengths){ UINT64_MAX });
}
