#include "model/url_template.h"

#include "base/net/url.h"
#include "base/text.h"
#include "model/order.h"

enum { LONGEST_TEMPLATE = 2000 };

struct placeholder {
	const char *name, *order;
};

/* The list ends with a NULL name. */
static const char *fill(struct arena *arena, const char *pattern, const struct placeholder *placeholders)
{
	AUTO_BUFFER url = { 0 };
	while (*pattern) {
		const struct placeholder *found = placeholders;
		while (found->name && !text_after(pattern, found->name))
			found++;
		if (!found->name) {
			buffer_add_byte(&url, (uint8_t)*pattern++);
			continue;
		}
		struct hash_text hash = order_commit(found->order);
		AUTO_FREE char *value = url_escape(*hash.text ? hash.text : found->order);
		buffer_add_text(&url, value);
		pattern += strlen(found->name);
	}
	return arena_text(arena, buffer_text(&url));
}

const char *commit_url_fill(struct arena *arena, const char *pattern, const char *order)
{
	return pattern && order ? fill(arena, pattern, (struct placeholder[]){ { "{commit}", order }, { 0 } }) : NULL;
}

const char *range_url_fill(struct arena *arena, const char *pattern, const char *from, const char *to)
{
	const struct placeholder placeholders[] = { { "{from}", from }, { "{to}", to }, { 0 } };
	return pattern && from && to ? fill(arena, pattern, placeholders) : NULL;
}

/* `sample` is the template, filled in. */
static struct error *check(const char *pattern, const char *sample, bool has_placeholders, const char *placeholders)
{
	if (strlen(pattern) > LONGEST_TEMPLATE)
		return error_new(ERR_INPUT, "longer than the limit of %d bytes", LONGEST_TEMPLATE);
	if (!url_is_http(pattern))
		return error_new(ERR_INPUT, "must be an http or https URL");
	if (!has_placeholders || strpbrk(sample, "{}"))
		return error_new(ERR_INPUT, "must have %s, and no other braces", placeholders);
	const char *host = strstr(pattern, "//") + 2;
	if (strcspn(host, "@{") < strcspn(host, "/?#"))
		return error_new(ERR_INPUT, "must have neither a user nor a placeholder before its path");
	if (!text_is_link(sample))
		return error_new(ERR_INPUT, "must have spaces, quotes, angle brackets and the like spelled as %%XX");
	return url_check(sample);
}

struct error *commit_url_check(const char *pattern)
{
	AUTO_ARENA arena = { 0 };
	return check(pattern, commit_url_fill(&arena, pattern, "1"), strstr(pattern, "{commit}"), "{commit}");
}

struct error *range_url_check(const char *pattern)
{
	AUTO_ARENA arena = { 0 };
	return check(pattern, range_url_fill(&arena, pattern, "1", "2"),
		     strstr(pattern, "{from}") && strstr(pattern, "{to}"), "{from} and {to}");
}
