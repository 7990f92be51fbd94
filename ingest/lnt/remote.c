#include "ingest/lnt/remote.h"

#include "base/net/url.h"
#include "base/text.h"
#include "formats/lnt/listing.h"
#include "formats/report/report.h"
#include "formats/report/tree.h"
#include "model/run.h"

enum { TRIES = 4, STALL_SECONDS = 300 };

struct error *lnt_remote_open(const char *url, const char *suite, struct lnt_remote **out)
{
	TRY(url_check(url));
	AUTO_FREE char *root = xasprintf("%.*s/", (int)strcspn(url, "?#"), url);
	char *path = strchr(strstr(root, "://") + 3, '/');
	char *database = strstr(path, "/db_"), *version = strstr(path, "/v4/");
	AUTO_FREE char *database_name =
		database ? xstrndup(database + 1, strcspn(database + 1, "/")) : xstrdup("db_default");
	AUTO_FREE char *suite_name = suite || !version ? url_escape(suite ?: DEFAULT_SUITE)
						       : xstrndup(version + 4, strcspn(version + 4, "/"));
	if (database || version)
		*(database ?: version) = '\0';
	while (text_ends_with(root, "/"))
		root[strlen(root) - 1] = '\0';
	if (text_ends_with(path, "/api"))
		root[strlen(root) - strlen("/api")] = '\0';
	*out = NEW(struct lnt_remote);
	**out = (struct lnt_remote){
		.client = http_client_new(),
		.api = xasprintf("%s/api/%s/v4/%s", root, database_name, suite_name),
		.pages = xasprintf("%s/%s/v4/%s", root, database_name, suite_name),
	};
	return NULL;
}

void lnt_remote_free(struct lnt_remote *remote)
{
	if (!remote)
		return;
	http_client_free(remote->client);
	free(remote->api);
	free(remote->pages);
	free(remote);
}

static struct error *get(struct lnt_remote *remote, const char *base, const char *path, struct http_answer *answer)
{
	AUTO_FREE char *url = xasprintf("%s/%s", base, path);
	struct http_call call = { .url = url,
				  .headers = (const char *const[]){ "Accept: application/json", NULL },
				  .limit = REPORT_MAX_BYTES,
				  .stall = STALL_SECONDS,
				  .follow = true,
				  .compressed = true };
	return http_send_with_retries(remote->client, &call, TRIES, answer);
}

struct error *lnt_remote_get(struct lnt_remote *remote, const char *path, struct http_answer *answer)
{
	return get(remote, remote->api, path, answer);
}

struct error *lnt_remote_json(struct lnt_remote *remote, const char *path, json_t **out)
{
	AUTO_ANSWER answer = { 0 };
	TRY(lnt_remote_get(remote, path, &answer));
	return error_wrap(json_parse(buffer_bytes(&answer.body), out), "LNT's reply to %s", path);
}

/* LNT always answers 500 if a profile's file is gone or a page cannot be made, so that is not transient. */
struct error *lnt_remote_page(struct lnt_remote *remote, const char *path, struct http_answer *answer)
{
	SCOPED(error) err = get(remote, remote->pages, path, answer);
	return err && answer->status == 500 ? error_new(ERR_INPUT, "%s", error_text(err)) : TAKE(err);
}

/* These replies may hold NaN. */
static struct error *get_page_data(struct lnt_remote *remote, const char *path, struct tree *out)
{
	AUTO_ANSWER answer = { 0 };
	TRY(lnt_remote_page(remote, path, &answer));
	return tree_read(buffer_bytes(&answer.body), 0, out);
}

static const struct value *item(const struct value *list, size_t index, enum value_kind kind)
{
	const struct value *value = value_is(list, VALUE_LIST) ? list->first : NULL;
	while (value && index--)
		value = value->next;
	return value_is(value, kind) ? value : NULL;
}

static double percent_of(const struct value *counters, const char *name)
{
	const struct value *value = value_get(counters, name);
	return value_is(value, VALUE_NUMBER) && value->number > 0 ? value->number : 0;
}

static struct error *add_function(struct lnt_remote *remote, const char *query, const struct value *entry,
				  struct lnt_listing *listing)
{
	const struct value *name = item(entry, 0, VALUE_TEXT);
	if (!name)
		return error_new(ERR_INPUT, "a function has no name");
	AUTO_TREE code = { 0 };
	AUTO_FREE char *once = url_escape(name->text);
	AUTO_FREE char *twice = url_escape(once); /* LNT unquotes it again. */
	struct lnt_function *function;
	AUTO_FREE char *path = xasprintf("profile/ajax/getCodeForFunction?runid=%s&f=%s", query, twice);
	TRY(get_page_data(remote, path, &code));
	const struct value *lines = code.root;
	TRY(lnt_add_function(listing, name->text, lines->count, &function));
	struct strings counters = listing->counters.list;
	for (size_t i = 0; i < counters.count; i++)
		function->percents[i] =
			percent_of(value_get(item(entry, 1, VALUE_OBJECT), "counters"), counters.items[i]);
	struct lnt_line *line = function->lines;
	value_for_each(given, lines)
	{
		const struct value *address = item(given, 1, VALUE_NUMBER), *text = item(given, 2, VALUE_TEXT);
		line->address = address ? strtoull(address->text, NULL, 10) : 0;
		TRY(lnt_set_text(listing, line, text ? text->text : ""));
		for (size_t i = 0; i < counters.count; i++)
			TRY(lnt_set_percent(listing, line, i,
					    percent_of(item(given, 0, VALUE_OBJECT), counters.items[i])));
		line++;
	}
	return NULL;
}

struct error *lnt_remote_profile(struct lnt_remote *remote, int64_t run, int64_t test, const char *name,
				 struct profile **out)
{
	AUTO_ARENA arena = { 0 };
	AUTO_LNT_LISTING listing = { 0 };
	const char *query = arena_printf(&arena, "%" PRId64 "&testid=%" PRId64, run, test);
	AUTO_TREE counters = { 0 };
	AUTO_TREE functions = { 0 };
	TRY(get_page_data(remote, arena_printf(&arena, "profile/ajax/getTopLevelCounters?runids=%s", query),
			  &counters));
	const struct value *totals = counters.root;
	*out = NULL;
	if (!value_is(totals, VALUE_OBJECT) || !totals->count)
		return NULL;
	value_for_each(total, totals)
	{
		const struct value *value = item(total, 0, VALUE_NUMBER);
		size_t number;
		TRY(lnt_add_counter(&listing, total->key, &number));
		listing.totals[number] =
			value && value->number > 0 && value->number < 0x1p64 ? (uint64_t)value->number : 0;
	}
	TRY(get_page_data(remote, arena_printf(&arena, "profile/ajax/getFunctions?runid=%s", query), &functions));
	value_for_each(function, functions.root) TRY(add_function(remote, query, function, &listing));
	*out = lnt_listing_profile(&listing, name);
	return NULL;
}
