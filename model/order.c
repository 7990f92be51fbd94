#include "model/order.h"

#define DIGITS "0123456789"

int order_compare(const char *a, const char *b)
{
	int without_digits = COMPARE(!strpbrk(a, DIGITS), !strpbrk(b, DIGITS));
	while (!without_digits) {
		a += strcspn(a, DIGITS);
		b += strcspn(b, DIGITS);
		if (!*a || !*b)
			return COMPARE(*a != 0, *b != 0);
		a += strspn(a, "0");
		b += strspn(b, "0");
		size_t a_length = strspn(a, DIGITS), b_length = strspn(b, DIGITS);
		int order = COMPARE(a_length, b_length) ?: strncmp(a, b, a_length);
		if (order)
			return order;
		a += a_length;
		b += b_length;
	}
	return without_digits;
}

enum { SHORTEST_HASH = 7, SHA1_LENGTH = 40, LONGEST_HASH = 64 };

/* The order's bit in struct hash_lengths, or 0 if it cannot be a hash. */
static uint64_t length_bit(const char *order)
{
	size_t length = strspn(order, DIGITS "abcdefABCDEF");
	return order[length] || length < SHORTEST_HASH || length > LONGEST_HASH ? 0 : UINT64_C(1) << (length - 1);
}

bool order_is_ambiguous(const char *order)
{
	return length_bit(order) && !order[strspn(order, DIGITS)] && strlen(order) != SHA1_LENGTH;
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
