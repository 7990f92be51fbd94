/* order.h: what an order's name says about its place in a history. */
#pragma once

/* As LNT does: by their runs of digits, a prefix first, and those without digits last. */
int order_compare(const char *a, const char *b);
