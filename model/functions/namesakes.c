#include "model/functions/namesakes.h"

#include "base/names.h"
#include "base/text.h"
#include "model/functions/moved_positions.h"
#include "model/functions/script_paths.h"
#include "model/identity.h"

#define NONE SIZE_MAX

struct member {
	struct namesake *namesake;
	/* Numbers of texts, or of a script. The file is 0 for a global symbol, and where it is unknown. */
	size_t name, file;
	/* The 2 of "util.c#2". It follows the order of linking, so it is like a number in the name. */
	unsigned long rank;
	bool is_clone, has_stamp;
};

/* The members of one side that have one name and file. */
struct function {
	enum side side;
	size_t name, file;
	unsigned long rank;
	struct symbol_position position;
	uint64_t shape; /* Equal if the code may be. 0 if unknown. */
	size_t first;	/* The index of its first namesake. */
	size_t pair;	/* The `first` of some function that it is paired with, or NONE. */
	struct member *members, *end;
};

struct family {
	struct namesakes *all;
	size_t *scripts; /* By namesake: its script's number from 1, or 0. */
	struct landmarks landmarks;
	bool has_fingerprints;
	VECTOR(struct member) members;
	VECTOR(struct function) functions;
	struct names texts;
	struct buffer scratch;
};

static void family_clear(struct family *family)
{
	free(family->scripts);
	vector_clear(&family->landmarks);
	vector_clear(&family->members);
	vector_clear(&family->functions);
	names_clear(&family->texts);
	buffer_clear(&family->scratch);
}

static size_t number_of(struct family *family, void (*spell)(const char *, struct buffer *), const char *name)
{
	family->scratch.size = 0;
	spell(name, &family->scratch);
	return names_add(&family->texts, buffer_text(&family->scratch));
}

static void number_scripts(struct family *family)
{
	AUTO_SCRIPT_PATHS paths = { 0 };
	family->scripts = xcalloc(family->all->count + 1, sizeof *family->scripts);
	for (size_t i = 0; i < family->all->count; i++) {
		const struct namesake *own = &family->all->items[i];
		family->scratch.size = 0;
		if (symbol_script_path(own->symbol->name, &family->scratch))
			family->scripts[i] = 1 + script_paths_add(&paths, own->side, buffer_text(&family->scratch));
	}
	script_paths_pair(&paths);
	for (size_t i = 0; paths.list.count && i < family->all->count; i++)
		if (family->scripts[i])
			family->scripts[i] = 1 + paths.list.items[family->scripts[i] - 1].script;
}

static size_t script_of(const struct family *family, const struct member *member)
{
	return family->scripts[member->namesake - family->all->items];
}

static struct symbol_position position_of(const struct family *family, const struct member *member)
{
	struct symbol_position position = symbol_position(member->namesake->symbol->name);
	position.unit = position.unit ?: (uint32_t)script_of(family, member);
	return position;
}

static void set_file(struct family *family, struct member *member, const char *source_file)
{
	const char *mark = strrchr(source_file, '#');
	member->rank = mark ? strtoul(mark + 1, NULL, 10) : 0;
	family->scratch.size = 0;
	buffer_add(&family->scratch, source_file, member->rank ? (size_t)(mark - source_file) : strlen(source_file));
	member->file = 1 + names_add(&family->texts, buffer_text(&family->scratch));
}

static void describe_members(struct family *family)
{
	bool is_listed[SIDES] = { 0 }, knows_files[SIDES] = { 0 };
	vector_for_each(member, &family->members) {
		const struct namesake *own = member->namesake;
		is_listed[own->side] = true;
		knows_files[own->side] |= own->symbol->source_file || own->symbol->is_global;
	}
	bool with_files = knows_files[BEFORE] == is_listed[BEFORE] && knows_files[AFTER] == is_listed[AFTER];
	vector_for_each(member, &family->members) {
		const struct profile_symbol *symbol = member->namesake->symbol;
		member->name = number_of(family, symbol_function_name, symbol->name);
		member->file = script_of(family, member);
		if (with_files && symbol->source_file)
			set_file(family, member, symbol->source_file);
		member->is_clone = symbol_is_clone(symbol->name);
		member->has_stamp =
			member->is_clone && member->name != number_of(family, symbol_identity, symbol->name);
	}
}

enum kinship { UNRELATED, RENAMED_ORIGINAL, GLOBAL_ORIGINAL, ORIGINAL };

/* Link-time optimization may stamp a function after it was cloned: "f.lto_priv.0" and "f.part.0". */
static enum kinship kinship_of(struct family *family, const struct member *clone, const struct member *other)
{
	if (other->is_clone || (other->file && (other->file != clone->file || other->rank != clone->rank)))
		return UNRELATED;
	if (other->name == clone->name)
		return other->file == clone->file ? ORIGINAL : GLOBAL_ORIGINAL;
	bool is_renamed = !clone->has_stamp && other->namesake->side == clone->namesake->side &&
			  number_of(family, symbol_identity, other->namesake->symbol->name) == clone->name;
	return is_renamed ? RENAMED_ORIGINAL : UNRELATED;
}

static void join_original(struct family *family, struct member *clone)
{
	const struct member *best = NULL;
	enum kinship closest = UNRELATED;
	size_t renamed = 0;
	vector_for_each(other, &family->members) {
		enum kinship kinship = kinship_of(family, clone, other);
		renamed += kinship == RENAMED_ORIGINAL;
		if (kinship > closest) {
			best = other;
			closest = kinship;
		}
	}
	if (!best || (closest == RENAMED_ORIGINAL && renamed > 1))
		return;
	clone->name = best->name;
	clone->file = best->file;
	clone->rank = best->rank;
	clone->namesake->original = best->namesake->symbol;
}

static int compare_functions_of(const struct member *a, const struct member *b)
{
	int order = COMPARE(a->namesake->side, b->namesake->side) ?: COMPARE(a->name, b->name);
	return order ?: COMPARE(a->file, b->file) ?: COMPARE(a->rank, b->rank);
}

static int compare_members(const void *left, const void *right)
{
	const struct member *a = left, *b = right;
	return compare_functions_of(a, b) ?: COMPARE(a->namesake, b->namesake);
}

static void list_functions(struct family *family)
{
	family->has_fingerprints = true;
	vector_for_each(member, &family->members)
		family->has_fingerprints &= member->namesake->symbol->fingerprint.exact != 0;
	vector_sort(&family->members, compare_members);
	family->functions.count = 0;
	vector_for_each(member, &family->members) {
		const struct profile_symbol *symbol = member->namesake->symbol;
		if (member == family->members.items || compare_functions_of(member - 1, member))
			vector_push(&family->functions, { .side = member->namesake->side,
							  .name = member->name,
							  .file = member->file,
							  .rank = member->rank,
							  .position = position_of(family, member),
							  .first = (size_t)(member->namesake - family->all->items),
							  .pair = NONE,
							  .members = member });
		struct function *function = &family->functions.items[family->functions.count - 1];
		function->end = member + 1;
		if (function->position.column)
			function->shape = function->position.column;
		else
			function->shape += family->has_fingerprints ? symbol->fingerprint.outline : symbol->size;
	}
}

/* From now on, a function with a position is known by where that is in the later build. */
static void name_by_position(struct family *family)
{
	struct positions sides[SIDES] = { 0 };
	vector_for_each(function, &family->functions)
		if (function->position.line)
			vector_push(&sides[function->side], &function->position);
	bool has_all = sides[BEFORE].count + sides[AFTER].count == family->functions.count;
	if (has_all)
		positions_move(&family->landmarks, &sides[BEFORE], &sides[AFTER]);
	for (size_t i = 0; has_all && i < family->functions.count; i++) {
		struct function *function = &family->functions.items[i];
		family->scratch.size = 0;
		buffer_printf(&family->scratch, "\n%lu:%lu", function->position.line, function->position.column);
		function->name = names_add(&family->texts, buffer_text(&family->scratch));
	}
	vector_clear(&sides[BEFORE]);
	vector_clear(&sides[AFTER]);
}

/* What two functions must have in common, and what is done with those that do. */
struct rule {
	bool same_name, same_file, same_shape;
	void (*pair)(struct function *before, struct function *after, struct function *end);
};

static void add_up(struct function *before, struct function *after UNUSED, struct function *end)
{
	for (struct function *function = before; function < end; function++)
		function->pair = before->first;
}

static void pair_if_unique(struct function *before, struct function *after, struct function *end)
{
	if (end - before == 2)
		add_up(before, after, end);
}

/* A function became static, or global. */
static void add_up_if_global(struct function *before, struct function *after, struct function *end)
{
	bool has_static[SIDES] = { 0 };
	for (struct function *function = before; function < end; function++)
		has_static[function->side] |= function->file != 0;
	if (!has_static[BEFORE] || !has_static[AFTER])
		add_up(before, after, end);
}

/* Only the order of linking tells these apart, and it may have changed. */
static void add_up_if_numbered_by_linker(struct function *before, struct function *after, struct function *end)
{
	bool have_one_name = true, are_stamped = true;
	for (struct function *function = before; function < end; function++) {
		have_one_name &= function->name == before->name;
		are_stamped &= strstr(function->members->namesake->symbol->name, ".lto_priv.") != NULL;
	}
	if (after - before > 1 && end - after > 1 && (have_one_name || are_stamped))
		add_up(before, after, end);
}

static const struct rule equal_statics = { .same_file = true,
					   .same_shape = true,
					   .pair = add_up_if_numbered_by_linker };
static const struct rule by_code = { .same_file = true, .same_shape = true, .pair = pair_if_unique };
static const struct rule by_name = { .same_name = true, .same_file = true, .pair = pair_if_unique };
/* In the order in which they apply. */
static const struct rule for_the_rest[] = {
	{ .same_name = true, .same_shape = true, .pair = pair_if_unique },
	{ .same_file = true, .pair = add_up },
	{ .pair = add_up_if_global },
};

static int compare_by_rule(const struct function *a, const struct function *b, const struct rule *rule)
{
	int order = COMPARE(a->pair != NONE, b->pair != NONE);
	order = order ?: rule->same_name ? COMPARE(a->name, b->name) ?: COMPARE(a->rank, b->rank) : 0;
	order = order ?: rule->same_file ? COMPARE(a->file, b->file) : 0;
	return order ?: rule->same_shape ? COMPARE(a->shape, b->shape) : 0;
}

static int compare_candidates(const void *left, const void *right, void *rule)
{
	const struct function *a = left, *b = right;
	int order = compare_by_rule(a, b, rule) ?: COMPARE(a->side, b->side);
	return order ?: COMPARE(a->first, b->first);
}

static void apply_rule(struct family *family, struct rule rule)
{
	struct function *start = family->functions.items, *last = start + family->functions.count;
	qsort_r(start, family->functions.count, sizeof *start, compare_candidates, &rule);
	for (struct function *end = start; start < last && start->pair == NONE; start = end) {
		struct function *after = start;
		for (; end < last && !compare_by_rule(start, end, &rule); end++)
			after += end->side == BEFORE;
		if (start < after && after < end && (start->shape || !rule.same_shape))
			rule.pair(start, after, end);
	}
}

static bool is_one_build(const struct family *family)
{
	const struct profile_binary *first = family->members.items[0].namesake->binary;
	vector_for_each(member, &family->members) {
		const struct profile_binary *own = member->namesake->binary;
		if (!own || !own->build_id || !text_equal(own->build_id, first->build_id) ||
		    binary_is_kernel(own->path))
			return false;
	}
	return true;
}

/* As nearly all are: one symbol, or the same one on each side. */
static bool is_one_function(const struct family *family)
{
	const struct namesake *a = family->members.items[0].namesake;
	const struct namesake *b = family->members.items[family->members.count - 1].namesake;
	return family->members.count <= 2 && text_equal(a->symbol->name, b->symbol->name) &&
	       text_equal(a->symbol->source_file, b->symbol->source_file);
}

/* Leaves in each `pair` the index of some namesake of that pair. */
static void pair_family(struct family *family)
{
	if (is_one_function(family)) {
		size_t first = (size_t)(family->members.items[0].namesake - family->all->items);
		vector_for_each(member, &family->members)
			member->namesake->pair = first;
		return;
	}
	describe_members(family);
	vector_for_each(member, &family->members)
		if (member->is_clone)
			join_original(family, member);
	list_functions(family);
	bool is_rebuilt = !is_one_build(family);
	if (is_rebuilt)
		name_by_position(family);
	if (is_rebuilt && family->has_fingerprints) {
		apply_rule(family, by_code);
		apply_rule(family, equal_statics);
	}
	apply_rule(family, by_name);
	if (is_rebuilt) {
		apply_rule(family, by_code);
		for (size_t i = 0; i < COUNT_OF(for_the_rest); i++)
			apply_rule(family, for_the_rest[i]);
	}
	vector_for_each(function, &family->functions) {
		for (struct member *member = function->members; member < function->end; member++)
			member->namesake->pair = function->pair == NONE ? function->first : function->pair;
	}
}

static size_t number_pairs(struct namesakes *all)
{
	AUTO_FREE size_t *numbers = xcalloc(all->count + 1, sizeof *numbers); /* Plus one. */
	size_t count = 0;
	vector_for_each(namesake, all) {
		numbers[namesake->pair] = numbers[namesake->pair] ?: ++count;
		namesake->pair = numbers[namesake->pair] - 1;
	}
	return count;
}

/* If the family has one position on each side. */
static void add_landmark(struct family *family)
{
	struct symbol_position at[SIDES] = { 0 };
	vector_for_each(member, &family->members) {
		struct symbol_position own = position_of(family, member);
		enum side side = member->namesake->side;
		if (!own.line || (at[side].line && at[side].line != own.line) ||
		    own.unit != position_of(family, family->members.items).unit)
			return;
		at[side] = own;
	}
	if (at[BEFORE].line && at[AFTER].line && at[BEFORE].column == at[AFTER].column)
		vector_push(&family->landmarks,
			    { .before = at[BEFORE], .shift = (long)(at[AFTER].line - at[BEFORE].line) });
}

static void list_members(struct family *family, struct namesake *first, struct namesake **next)
{
	family->members.count = 0;
	for (struct namesake *at = first; at; at = next[at - family->all->items])
		vector_push(&family->members, { .namesake = at });
}

size_t namesakes_pair(struct namesakes *all)
{
	size_t families = 0;
	vector_for_each(namesake, all) {
		namesake->original = namesake->symbol;
		families = MAX(families, namesake->family + 1);
	}
	/* Each family's namesakes, as a linked list. */
	AUTO_FREE struct namesake **first = xcalloc(families + 1, sizeof(struct namesake *));
	AUTO_FREE struct namesake **next = xcalloc(all->count + 1, sizeof(struct namesake *));
	for (size_t i = all->count; i--;) {
		next[i] = first[all->items[i].family];
		first[all->items[i].family] = &all->items[i];
	}
	__attribute__((cleanup(family_clear))) struct family family = { .all = all };
	number_scripts(&family);
	for (size_t i = 0; i < families; i++) {
		list_members(&family, first[i], next);
		add_landmark(&family);
	}
	landmarks_finish(&family.landmarks);
	for (size_t i = 0; i < families; i++) {
		list_members(&family, first[i], next);
		if (family.members.count)
			pair_family(&family);
	}
	return number_pairs(all);
}
