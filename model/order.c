#include "model/order.h"

#include "base/util.h"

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
