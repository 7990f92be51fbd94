/*
 * LNT's API has no baselines. Its menu has their names, and only an order's own page says that it is one. So the pages
 * of the orders are read until each name is found, those first that have a baseline here.
 */
#include "ingest/lnt/baseline_copy.h"

#include "base/log.h"
#include "base/text.h"
#include "db/baseline.h"
#include "formats/lnt/pages.h"

/* Each of them costs several tries. */
enum { MOST_BROKEN_PAGES = 5 };

struct wanted_baseline {
	const char *name;
	const char *order_here; /* Or NULL. */
	bool is_found;
};

struct search {
	struct lnt_copier *copier;
	struct arena arena;
	VECTOR(struct wanted_baseline) wanted;
	size_t found, broken_pages;
};

static void search_clear(struct search *search)
{
	arena_clear(&search->arena);
	vector_clear(&search->wanted);
}

/* *out is the order's name as a run of it gets it here. */
static struct error *name_order(struct search *search, int64_t id, const char **out)
{
	AUTO_FREE char *path = xasprintf("orders/%" PRId64, id);
	AUTO_JSON reply = NULL;
	SCOPED(run) run = run_new();
	TRY(lnt_remote_json(search->copier->remote, path, &reply));
	json_object_update(run->fields, json_array_get(json_object_get(reply, "orders"), 0));
	TRY(suite_conform(search->copier->suite, run));
	*out = arena_text(&search->arena, run->order);
	return *out ? NULL : error_new(ERR_INPUT, "its order has no value");
}

static struct error *copy_baseline(struct search *search, const struct wanted_baseline *wanted,
				   struct lnt_baseline theirs, int64_t order_id)
{
	struct lnt_copier *copier = search->copier;
	const char *order = NULL;
	bool has_runs;
	TRY(name_order(search, order_id, &order));
	if (text_equal(wanted->order_here, order))
		return NULL;
	if (wanted->order_here)
		return error_new(ERR_CONFLICT,
				 "it is at %s there and at %s here; `baseline remove` makes way for LNT's", order,
				 wanted->order_here);
	TRY(baseline_add(copier->db, copier->suite->id, wanted->name, order, &has_runs));
	copier->pull->baselines++;
	if (!has_runs)
		log_warning("the baseline %s is at %s, where there is no run here", wanted->name, order);
	if (*theirs.description)
		log_info("the baseline %s has a description, which is not kept: %s", wanted->name, theirs.description);
	return NULL;
}

/* Only a server that is away for now ends the pull. */
static struct error *warn_unless_transient(struct error *failure)
{
	SCOPED(error) err = failure;
	if (error_is(err, ERR_TRANSIENT))
		return TAKE(err);
	if (err)
		log_warning("%s", error_text(err));
	return NULL;
}

static struct error *look_at_order(struct search *search, const struct lnt_order *order)
{
	AUTO_ARENA arena = { 0 };
	AUTO_ANSWER page = { 0 };
	log_progress("looking for baselines at %s", order->name);
	struct error *err =
		lnt_remote_page(search->copier->remote, arena_printf(&arena, "order/%" PRId64, order->id), &page);
	search->broken_pages += err != NULL;
	if (err)
		return warn_unless_transient(error_wrap(err, "looking for baselines"));
	struct lnt_baseline theirs = lnt_page_baseline(buffer_text(&page.body), &arena);
	vector_for_each(wanted, &search->wanted) {
		if (wanted->is_found || !*theirs.name || !text_equal(wanted->name, theirs.name))
			continue;
		wanted->is_found = true;
		search->found++;
		return warn_unless_transient(error_wrap(copy_baseline(search, wanted, theirs, order->id),
							"LNT's baseline %s was not copied", wanted->name));
	}
	return NULL;
}

static bool has_baseline_here(const struct search *search, const struct lnt_order *order)
{
	vector_for_each(wanted, &search->wanted)
		if (text_equal(wanted->order_here, order->name))
			return true;
	return false;
}

/* The latest first. */
static struct error *look_at_orders(struct search *search, const struct lnt_orders *orders, bool with_baseline_here)
{
	for (size_t i = orders->list.count;
	     i-- > 0 && search->found < search->wanted.count && search->broken_pages < MOST_BROKEN_PAGES;)
		if (has_baseline_here(search, &orders->list.items[i]) == with_baseline_here)
			TRY(look_at_order(search, &orders->list.items[i]));
	return NULL;
}

static struct error *read_menu(struct search *search)
{
	struct lnt_copier *copier = search->copier;
	AUTO_ANSWER page = { 0 };
	AUTO_NAMES names = { 0 };
	TRY(lnt_remote_page(copier->remote, "", &page));
	if (!lnt_page_baseline_names(buffer_text(&page.body), &names))
		return error_new(ERR_INPUT, "the suite's page has no menu of them");
	vector_for_each(name, &names.list) {
		AUTO_FREE char *order = NULL;
		TRY(baseline_order(copier->db, copier->suite->id, *name, &order));
		vector_push(&search->wanted, { .name = arena_text(&search->arena, *name),
					       .order_here = arena_text(&search->arena, order) });
	}
	return NULL;
}

static struct error *find_and_copy(struct search *search)
{
	AUTO_ANSWER page = { 0 };
	AUTO_LNT_ORDERS orders = { 0 };
	TRY(read_menu(search));
	if (!search->wanted.count)
		return NULL;
	TRY(lnt_remote_page(search->copier->remote, "all_orders", &page));
	lnt_page_orders(buffer_text(&page.body), &orders);
	TRY(look_at_orders(search, &orders, true));
	return look_at_orders(search, &orders, false);
}

struct error *lnt_copy_baselines(struct lnt_copier *copier)
{
	__attribute__((cleanup(search_clear))) struct search search = { .copier = copier };
	TRY(warn_unless_transient(error_wrap(find_and_copy(&search), "LNT's baselines could not be read")));
	vector_for_each(wanted, &search.wanted)
		if (!wanted->is_found)
			log_warning("LNT's baseline %s was not copied: no order's page names it", wanted->name);
	return NULL;
}
