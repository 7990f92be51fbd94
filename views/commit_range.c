#include "views/commit_range.h"

#include "base/text.h"
#include "model/order.h"
#include "views/json_reading.h"

json_t *linked_commit_json(const struct linked_commit *commit)
{
	if (!commit->hash)
		return json_null();
	return json_pack("{so so so}", "hash", json_text(commit->hash), "subject", json_text(commit->subject), "url",
			 json_text(commit->url));
}

json_t *commit_range_json(const struct linked_range *range)
{
	if (commit_range_is_empty(range))
		return json_null();
	json_t *list = json_array();
	vector_for_each(commit, &range->list)
		json_push(list, linked_commit_json(commit));
	return json_pack("{so so so so so}", "from", json_text(range->from), "to", json_text(range->to), "url",
			 json_text(range->url), "count", range->is_counted ? json_u64(range->count) : json_null(),
			 "list", list);
}

static const char *read_url(const json_t *object, struct arena *arena)
{
	const char *url = optional_text_at(object, "url", arena);
	return url && text_is_link(url) ? url : NULL;
}

struct linked_commit linked_commit_read(const json_t *object, struct arena *arena)
{
	return (struct linked_commit){ .hash = optional_text_at(object, "hash", arena),
				       .subject = optional_text_at(object, "subject", arena),
				       .url = read_url(object, arena) };
}

static struct linked_commit read_listed_commit(const json_t *object, struct arena *arena)
{
	struct linked_commit commit = linked_commit_read(object, arena);
	commit.hash = commit.hash ?: "";
	return commit;
}

struct linked_range commit_range_read(const json_t *object, struct arena *arena)
{
	struct linked_range range = { .from = optional_text_at(object, "from", arena),
				      .to = optional_text_at(object, "to", arena),
				      .url = read_url(object, arena),
				      .is_counted = json_is_integer(json_object_get(object, "count")),
				      .count = count_at(object, "count") };
	READ_LIST(&range.list, object, "list", read_listed_commit, arena);
	return range;
}

const char *commit_short_name(struct arena *arena, const char *order)
{
	if (!order_is_hash(order, (struct hash_lengths){ 0 }))
		return arena_text(arena, order);
	return arena_printf(arena, "%.*s%s", SHORT_HASH_LENGTH, order_commit(order).text,
			    order_is_dirty(order) ? DIRTY_SUFFIX : "");
}

const char *commit_range_name(struct arena *arena, const struct linked_range *range)
{
	const char *to = commit_short_name(arena, range->to);
	return range->from ? arena_printf(arena, "%s..%s", commit_short_name(arena, range->from), to) : to;
}

const char *commit_range_size(struct arena *arena, const struct linked_range *range)
{
	return range->is_counted ? arena_printf(arena, "%zu commit%s", range->count, plural(range->count)) : "commits";
}
