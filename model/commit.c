#include "model/commit.h"

#include "base/names.h"
#include "model/order.h"

#define END_OF_9999 253402300799.0

bool commit_hash_is_whole(const char *hash)
{
	size_t length = strspn(hash, "0123456789abcdef");
	return !hash[length] && (length == SHA1_LENGTH || length == LONGEST_HASH);
}

const char *commit_cut_subject(struct arena *arena, const char *subject)
{
	size_t length = strnlen(subject, LONGEST_SUBJECT);
	while (length && ((unsigned char)subject[length] & 0xc0) == 0x80)
		length--;
	return arena_text_n(arena, subject, length);
}

double commit_time_or_none(double time)
{
	return time > 0 && time <= END_OF_9999 ? time : 0;
}

/* A depth-first search with a stack of its own, since a history may be a million commits deep. */
struct sorting {
	struct names hashes; /* Numbered like `nodes`. */
	VECTOR(struct node {
		const struct commit *commit;
		size_t next_parent;
		enum { NODE_WAITING, NODE_OPEN, NODE_DONE } state;
	}) nodes;
	VECTOR(size_t) stack;
	struct commits sorted;
};

static void sorting_clear(struct sorting *sorting)
{
	names_clear(&sorting->hashes);
	vector_clear(&sorting->nodes);
	vector_clear(&sorting->stack);
	vector_clear(&sorting->sorted);
}

static struct error *open_node(struct sorting *sorting, const char *hash)
{
	size_t index;
	if (!names_find(&sorting->hashes, hash, &index))
		return NULL;
	assert(index < sorting->nodes.count);
	struct node *node = &sorting->nodes.items[index];
	if (node->state == NODE_OPEN)
		return error_new(ERR_INPUT, "the commit %s is its own ancestor", hash);
	if (node->state == NODE_WAITING) {
		node->state = NODE_OPEN;
		vector_push(&sorting->stack, index);
	}
	return NULL;
}

static struct error *add_with_ancestors(struct sorting *sorting, const char *hash)
{
	TRY(open_node(sorting, hash));
	while (sorting->stack.count) {
		struct node *node = &sorting->nodes.items[sorting->stack.items[sorting->stack.count - 1]];
		if (node->next_parent < node->commit->parent_count) {
			TRY(open_node(sorting, node->commit->parents[node->next_parent++]));
			continue;
		}
		node->state = NODE_DONE;
		sorting->stack.count--;
		vector_push(&sorting->sorted, *node->commit);
	}
	return NULL;
}

struct error *commits_sort(struct commits *commits, struct strings tips)
{
	__attribute__((cleanup(sorting_clear))) struct sorting sorting = { 0 };
	vector_for_each(commit, commits)
		if (names_add(&sorting.hashes, commit->hash) == sorting.nodes.count)
			vector_push(&sorting.nodes, { .commit = commit });
	vector_for_each(tip, &tips)
		TRY(add_with_ancestors(&sorting, *tip));
	vector_for_each(commit, commits)
		TRY(add_with_ancestors(&sorting, commit->hash));
	struct commits unsorted = *commits;
	*commits = sorting.sorted;
	sorting.sorted = unsorted;
	return NULL;
}

json_t *commits_json(const struct commit *commits, size_t count)
{
	json_t *array = json_array();
	for (const struct commit *commit = commits; commit < commits + count; commit++) {
		json_t *parents = json_array();
		json_push_texts(parents, (struct strings){ (const char **)commit->parents, commit->parent_count });
		json_push(array, json_pack("{ss so sI so}", "hash", commit->hash, "parents", parents, "time",
					   (json_int_t)commit->time, "subject", json_text(commit->subject)));
	}
	return array;
}

static struct error *check_hash(const char *hash)
{
	return hash && commit_hash_is_whole(hash)
		       ? NULL
		       : error_new(ERR_INPUT, "a hash must be 40 or 64 lower-case hex digits");
}

static struct error *check_array(const json_t *array, size_t most)
{
	if (!json_is_array(array))
		return error_new(ERR_INPUT, "must be an array");
	return json_array_size(array) > most ? error_new(ERR_LIMIT, "more than the limit of %zu items", most) : NULL;
}

struct error *commit_hashes_from_json(const json_t *array, size_t most, struct strings *out)
{
	TRY(check_array(array, most));
	for (size_t i = 0; i < json_array_size(array); i++) {
		const char *hash = json_string_value(json_array_get(array, i));
		TRY(error_wrap(check_hash(hash), "item %zu", i));
		vector_push(out, hash);
	}
	return NULL;
}

static struct error *read_commit(const json_t *object, struct arena *arena, struct commit *out)
{
	AUTO_VECTOR struct strings parents = { 0 };
	const json_t *time = json_object_get(object, "time");
	TRY(check_hash(json_get_text(object, "hash")));
	TRY(error_wrap(commit_hashes_from_json(json_object_get(object, "parents"), MOST_PARENTS, &parents), "parents"));
	if (time && !json_is_number(time) && !json_is_null(time))
		return error_new(ERR_INPUT, "time: must be seconds since 1970");
	*out = (struct commit){
		.hash = json_get_text(object, "hash"),
		.subject = commit_cut_subject(arena, json_get_text(object, "subject") ?: ""),
		.time = commit_time_or_none(json_number_value(time)),
		.parents =
			parents.count ? arena_copy(arena, parents.items, parents.count * sizeof *parents.items) : NULL,
		.parent_count = parents.count,
	};
	return NULL;
}

struct error *commits_from_json(const json_t *array, struct arena *arena, struct commits *out)
{
	TRY(check_array(array, COMMIT_BATCH));
	for (size_t i = 0; i < json_array_size(array); i++) {
		struct commit commit;
		TRY(error_wrap(read_commit(json_array_get(array, i), arena, &commit), "item %zu", i));
		vector_push(out, commit);
	}
	return NULL;
}
