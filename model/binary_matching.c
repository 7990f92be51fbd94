#include "model/binary_matching.h"

#include <ctype.h>

#include "base/buffer.h"
#include "base/file.h"
#include "base/names.h"

enum { MOST_END_PARTS = 8, LEAST_SERIAL_DIGITS = 3, LEAST_STEM_LETTERS = 3 };

struct set_member {
	size_t parent;
	bool is_matched; /* Of a set's root. */
};

struct matching {
	struct binary_candidates *candidates;
	/* By candidate: disjoint sets of those that are copies of each other or that match. */
	struct set_member *members;
	struct names words[SIDES]; /* Those in each side's unmatched paths. */
	size_t end_parts;	   /* How many parts path_end() takes. */
};

static size_t root_of(struct matching *matching, size_t at)
{
	struct set_member *members = matching->members;
	while (members[at].parent != at)
		at = members[at].parent = members[members[at].parent].parent;
	return at;
}

static size_t join(struct matching *matching, size_t a, size_t b)
{
	size_t root = root_of(matching, a);
	matching->members[root_of(matching, b)].parent = root;
	return root;
}

static bool is_matched(struct matching *matching, size_t at)
{
	return matching->members[root_of(matching, at)].is_matched;
}

/* Appends the candidate's key, or returns false if it has none. */
typedef bool key_writer(const struct matching *matching, const struct binary_candidate *binary, struct buffer *key);

static bool whole_path(const struct matching *matching UNUSED, const struct binary_candidate *binary,
		       struct buffer *key)
{
	buffer_add_text(key, binary->path);
	return true;
}

/* Leaves out dates and build numbers, but not short numbers such as that of "gcc-12". */
static bool path_without_serials(const struct matching *matching UNUSED, const struct binary_candidate *binary,
				 struct buffer *key)
{
	for (const char *at = binary->path; *at;) {
		size_t length = isdigit((unsigned char)*at) ? strspn(at, "0123456789-_.") : 1, digits = 0;
		for (size_t i = 0; i < length; i++)
			digits += isdigit((unsigned char)at[i]) != 0;
		if (digits < LEAST_SERIAL_DIGITS)
			buffer_add(key, at, length);
		else
			buffer_add_byte(key, '#');
		at += length;
	}
	return true;
}

static bool path_end(const struct matching *matching, const struct binary_candidate *binary, struct buffer *key)
{
	const char *start = binary->path + strlen(binary->path);
	for (size_t parts = 0; start > binary->path && parts < matching->end_parts;)
		parts += *--start == '/';
	buffer_add_text(key, start);
	return true;
}

/* In a folder's name an underscore does not end a word, since temporary folders have them at random. */
static bool is_in_word(const char *at, const char *file_name)
{
	return isalnum((unsigned char)*at) || (unsigned char)*at >= 0x80 || (*at == '_' && at < file_name);
}

/* Returns the word at or after *rest, or NULL, and moves *rest past it. `entry` gets its spelling in `words`. */
static const char *next_word(const struct binary_candidate *binary, const char *file_name, const char **rest,
			     struct buffer *entry)
{
	const char *start = *rest;
	while (*start && !is_in_word(start, file_name))
		start++;
	for (*rest = start; is_in_word(*rest, file_name);)
		++*rest;
	entry->size = 0;
	buffer_add_varint(entry, binary->group + 1);
	buffer_add(entry, start, (size_t)(*rest - start));
	return *start ? start : NULL;
}

static void collect_words(struct matching *matching)
{
	AUTO_BUFFER entry = { 0 };
	for (size_t i = 0; i < matching->candidates->count; i++) {
		const struct binary_candidate *binary = &matching->candidates->items[i];
		const char *file_name = path_name(binary->path), *rest = binary->path;
		while (!is_matched(matching, i) && next_word(binary, file_name, &rest, &entry))
			names_add(&matching->words[binary->side], buffer_text(&entry));
	}
}

/*
 * The words that the other side has too, which leaves out hashes and random names. The first word of the file's name
 * that starts with a letter must be among them.
 */
static bool shared_words(const struct matching *matching, const struct binary_candidate *binary, struct buffer *key)
{
	AUTO_BUFFER entry = { 0 };
	const char *file_name = path_name(binary->path), *rest = binary->path;
	bool has_name = false;
	for (const char *word; (word = next_word(binary, file_name, &rest, &entry));) {
		bool is_name = word >= file_name && !isdigit((unsigned char)*word);
		if (names_find(&matching->words[!binary->side], buffer_text(&entry), NULL))
			buffer_printf(key, "%.*s/", (int)(rest - word), word);
		else if (is_name && !has_name)
			return false;
		has_name |= is_name;
	}
	return has_name;
}

static bool build_id(const struct matching *matching UNUSED, const struct binary_candidate *binary, struct buffer *key)
{
	buffer_add_text(key, binary->build_id ?: "");
	return binary->build_id;
}

/* The letters that the file's name starts with. */
static bool name_stem(const struct matching *matching UNUSED, const struct binary_candidate *binary, struct buffer *key)
{
	const char *name = path_name(binary->path);
	size_t length = 0;
	while (isalpha((unsigned char)name[length]))
		length++;
	buffer_add(key, name, length);
	return length >= LEAST_STEM_LETTERS;
}

static void join_copies(struct matching *matching)
{
	AUTO_NAMES keys = { 0 };
	AUTO_BUFFER key = { 0 };
	AUTO_VECTOR VECTOR(size_t) first = { 0 };
	for (size_t i = 0; i < matching->candidates->count; i++) {
		const struct binary_candidate *binary = &matching->candidates->items[i];
		if (!binary->build_id)
			continue;
		key.size = 0;
		buffer_printf(&key, "%zu %s %d", binary->group, binary->build_id, binary->side);
		size_t number = names_add(&keys, buffer_text(&key));
		if (number == first.count)
			vector_push(&first, i);
		assert(number < first.count);
		join(matching, first.items[number], i);
	}
}

/* Returns whether both sides still have unmatched candidates. */
static bool match_by(struct matching *matching, key_writer *write_key)
{
	AUTO_NAMES keys = { 0 };
	AUTO_BUFFER key = { 0 };
	AUTO_VECTOR VECTOR(struct key_owners {
		size_t root[SIDES];
		bool is_ambiguous;
	}) owners = { 0 };
	for (size_t i = 0; i < matching->candidates->count; i++) {
		const struct binary_candidate *binary = &matching->candidates->items[i];
		key.size = 0;
		buffer_add_varint(&key, binary->group + 1);
		if (is_matched(matching, i) || !write_key(matching, binary, &key))
			continue;
		size_t number = names_add(&keys, buffer_text(&key)), root = root_of(matching, i);
		if (number == owners.count)
			vector_push(&owners, { .root = { NO_MATCH, NO_MATCH } });
		assert(number < owners.count);
		struct key_owners *owner = &owners.items[number];
		owner->is_ambiguous |= owner->root[binary->side] != NO_MATCH && owner->root[binary->side] != root;
		owner->root[binary->side] = root;
	}
	vector_for_each(owner, &owners)
		if (!owner->is_ambiguous && owner->root[BEFORE] != NO_MATCH && owner->root[AFTER] != NO_MATCH)
			matching->members[join(matching, owner->root[BEFORE], owner->root[AFTER])].is_matched = true;

	bool has_unmatched[SIDES] = { false };
	for (size_t i = 0; i < matching->candidates->count; i++)
		has_unmatched[matching->candidates->items[i].side] |= !is_matched(matching, i);
	return has_unmatched[BEFORE] && has_unmatched[AFTER];
}

/* Paths go before build ids, since one night's "new/app" may be the next night's "old/app". */
static void match_by_each_key(struct matching *matching)
{
	if (!match_by(matching, whole_path) || !match_by(matching, path_without_serials))
		return;
	collect_words(matching);
	if (!match_by(matching, shared_words))
		return;
	for (matching->end_parts = MOST_END_PARTS; matching->end_parts > 0; matching->end_parts--)
		if (!match_by(matching, path_end))
			return;
	if (match_by(matching, build_id))
		match_by(matching, name_stem);
}

void binaries_match(struct binary_candidates *candidates, bool by_build_id_only)
{
	if (!candidates->count)
		return;
	AUTO_FREE struct set_member *members = xcalloc(candidates->count, sizeof *members);
	for (size_t i = 0; i < candidates->count; i++)
		members[i].parent = i;
	struct matching matching = { .candidates = candidates, .members = members };
	join_copies(&matching);
	if (by_build_id_only)
		match_by(&matching, build_id);
	else
		match_by_each_key(&matching);
	for (size_t i = 0; i < candidates->count; i++)
		candidates->items[i].match = is_matched(&matching, i) ? root_of(&matching, i) : NO_MATCH;
	for (enum side side = BEFORE; side < SIDES; side++)
		names_clear(&matching.words[side]);
}
