#include "model/functions/script_paths.h"

enum { BOTH_SIDES = 1 << BEFORE | 1 << AFTER };
/* Only so many of a path's last parts count, which keeps the work linear. */
enum { MOST_PARTS = 32 };

/* The ends of paths: "c.js", "b/c.js" and so on. */
struct path_ends {
	struct names texts;
	VECTOR(struct path_end {
		unsigned sides;		/* That have a path with this end. */
		unsigned longest_sides; /* That have a path of which it is the longest end that both sides have. */
	}) list;
};

size_t script_paths_add(struct script_paths *all, enum side side, const char *path)
{
	size_t index = names_add(&all->paths, path);
	if (index == all->list.count)
		vector_add(&all->list);
	assert(index < all->list.count && all->list.items);
	all->list.items[index].sides |= 1U << side;
	return index;
}

/* The end that has one more part, or NULL. If `end` is NULL, the file's name. */
static const char *longer_end(const char *path, const char *end)
{
	if (end == path)
		return NULL;
	const char *slash = end ? memrchr(path, '/', (size_t)(end - 1 - path)) : strrchr(path, '/');
	return slash ? slash + 1 : path;
}

static struct path_end *end_at(struct path_ends *ends, size_t number)
{
	if (number == ends->list.count)
		vector_add(&ends->list);
	assert(number < ends->list.count && ends->list.items);
	return &ends->list.items[number];
}

/* Notes that these sides have the path's ends. Returns the longest that both have, or else the shortest. */
static size_t add_ends(struct path_ends *ends, const char *path, unsigned sides)
{
	size_t longest = 0, parts = 0;
	for (const char *end = NULL; parts < MOST_PARTS && (end = longer_end(path, end)); parts++) {
		size_t number = names_add(&ends->texts, end);
		struct path_end *known = end_at(ends, number);
		known->sides |= sides;
		if (known->sides == BOTH_SIDES || !parts)
			longest = number;
	}
	return longest;
}

void script_paths_pair(struct script_paths *all)
{
	struct path_ends ends = { 0 };
	for (size_t i = 0; i < all->list.count; i++)
		add_ends(&ends, all->paths.list.items[i], all->list.items[i].sides);
	for (size_t i = 0; i < all->list.count; i++) {
		struct script_path *path = &all->list.items[i];
		path->script = add_ends(&ends, all->paths.list.items[i], 0);
		end_at(&ends, path->script)->longest_sides |= path->sides;
	}
	/* One without a counterpart is a script of its own. */
	for (size_t i = 0; i < all->list.count; i++)
		if (end_at(&ends, all->list.items[i].script)->longest_sides != BOTH_SIDES)
			all->list.items[i].script = ends.list.count + i;
	names_clear(&ends.texts);
	vector_clear(&ends.list);
}

void script_paths_clear(struct script_paths *all)
{
	names_clear(&all->paths);
	vector_clear(&all->list);
}
