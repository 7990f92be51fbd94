/* pages.h: what LNT tells only in its HTML pages: baselines. Each function takes a whole page. */
#pragma once

#include "base/names.h"

/* Adds the names in the menu of baselines, which every page of a suite has. False if the page has no such menu. */
bool lnt_page_baseline_names(const char *page, struct names *out);

/* A zeroed list is empty. */
struct lnt_orders {
	struct arena arena;
	VECTOR(struct lnt_order {
		int64_t id;
		const char *name; /* Its fields' values, joined as in model/suite.h. */
	}) list;
};

void lnt_orders_clear(struct lnt_orders *orders);
#define AUTO_LNT_ORDERS __attribute__((cleanup(lnt_orders_clear))) struct lnt_orders

/* Appends those of the page all_orders, in LNT's order. */
void lnt_page_orders(const char *page, struct lnt_orders *out);

/* Both are empty if the order is no baseline. */
struct lnt_baseline {
	const char *name, *description;
};

/* From the page order/ID. The texts are in the arena. */
struct lnt_baseline lnt_page_baseline(const char *page, struct arena *arena);
