/*
 * Every version of every address space is a treap of boundaries that shares what did not change with the version
 * before. So a fork costs nothing, and a map or a lookup the logarithm of the process's maps.
 */
#include "resolver/perf/address_spaces.h"

#include <sys/auxv.h>

#include "base/hash.h"

/* `map` covers the addresses from this one to the next boundary. */
struct boundary {
	struct runtime_address address;
	uint32_t map, left, right, priority;
};

enum { EMPTY = 0 };

struct process {
	VECTOR(struct address_space) versions;
	/* While the changes are put in order. */
	uint64_t latest;
	uint32_t program; /* Numbered from 1. */
};

/* What a process runs from one exec to the next, and its forked children with it. */
struct program {
	bool follows_exec;
	uint32_t first_map;		  /* Of a file, or NO_MAP. */
	struct runtime_address low, high; /* Around all maps of that file. */
};

struct programs VECTOR_OF(struct program);

KHASH_MAP_INIT_INT(process, struct process)

struct address_spaces {
	VECTOR(struct boundary) nodes;
	uint32_t first_unshared; /* Nodes from here on were made for the version being built, and may be changed. */
	uint64_t random;
	khash_t(process) *processes;
};

static uint32_t add_node(struct address_spaces *spaces, struct boundary node)
{
	vector_push(&spaces->nodes, node);
	return (uint32_t)spaces->nodes.count - 1;
}

static uint32_t new_boundary(struct address_spaces *spaces, struct runtime_address address, uint32_t map)
{
	spaces->random = spaces->random * 6364136223846793005U + 1442695040888963407U;
	return add_node(spaces, (struct boundary){ .address = address,
						   .map = map,
						   .left = EMPTY,
						   .right = EMPTY,
						   .priority = (uint32_t)(spaces->random >> 32) });
}

static uint32_t with_children(struct address_spaces *spaces, uint32_t node, uint32_t left, uint32_t right)
{
	struct boundary changed = spaces->nodes.items[node];
	if (changed.left == left && changed.right == right)
		return node;
	changed.left = left;
	changed.right = right;
	if (node < spaces->first_unshared)
		return add_node(spaces, changed);
	spaces->nodes.items[node] = changed;
	return node;
}

static uint32_t part_below(struct address_spaces *spaces, uint32_t tree, struct runtime_address address)
{
	if (tree == EMPTY)
		return EMPTY;
	struct boundary node = spaces->nodes.items[tree];
	if (node.address.value >= address.value)
		return part_below(spaces, node.left, address);
	return with_children(spaces, tree, node.left, part_below(spaces, node.right, address));
}

static uint32_t part_above(struct address_spaces *spaces, uint32_t tree, struct runtime_address address)
{
	if (tree == EMPTY)
		return EMPTY;
	struct boundary node = spaces->nodes.items[tree];
	if (node.address.value <= address.value)
		return part_above(spaces, node.right, address);
	return with_children(spaces, tree, part_above(spaces, node.left, address), node.right);
}

static uint32_t join(struct address_spaces *spaces, uint32_t low, uint32_t high)
{
	if (low == EMPTY || high == EMPTY)
		return low == EMPTY ? high : low;
	struct boundary a = spaces->nodes.items[low], b = spaces->nodes.items[high];
	if (a.priority > b.priority)
		return with_children(spaces, low, a.left, join(spaces, a.right, high));
	return with_children(spaces, high, join(spaces, low, b.left), b.right);
}

uint32_t address_spaces_find(const struct address_spaces *spaces, struct address_space space,
			     struct runtime_address address)
{
	uint32_t map = NO_MAP;
	for (uint32_t tree = space.tree; tree != EMPTY;) {
		const struct boundary *node = &spaces->nodes.items[tree];
		if (node->address.value <= address.value)
			map = node->map;
		tree = node->address.value <= address.value ? node->right : node->left;
	}
	return map;
}

static uint32_t overlay(struct address_spaces *spaces, struct address_space space, const struct map *map,
			uint32_t index)
{
	spaces->first_unshared = (uint32_t)spaces->nodes.count;
	uint32_t rest = address_spaces_find(spaces, space, map->end);
	uint32_t low = part_below(spaces, space.tree, map->start), high = part_above(spaces, space.tree, map->end);
	low = join(spaces, low, new_boundary(spaces, map->start, index));
	high = join(spaces, new_boundary(spaces, map->end, rest), high);
	return join(spaces, low, high);
}

static struct process *process_of(struct address_spaces *spaces, uint32_t pid)
{
	int is_new;
	khint_t slot = kh_put(process, spaces->processes, pid, &is_new);
	if (is_new)
		kh_val(spaces->processes, slot) = (struct process){ 0 };
	return &kh_val(spaces->processes, slot);
}

struct timed_change {
	uint64_t time;
	const struct space_change *change;
};

static int compare_changes(const void *left, const void *right)
{
	const struct timed_change *a = left, *b = right;
	return COMPARE(a->time, b->time) ?: COMPARE(a->change, b->change);
}

static void apply(struct address_spaces *spaces, const struct maps *maps, const struct space_change *change,
		  uint64_t time)
{
	uint32_t source = change->kind == CHANGE_FORK ? change->subject : change->pid;
	struct address_space space = process_space_at(address_spaces_process(spaces, source), time);
	if (change->kind == CHANGE_MAP)
		space.tree = overlay(spaces, space, &maps->list.items[change->subject], change->subject);
	else
		space.generation = (uint32_t)(change - maps->changes.items) + 1;
	if (change->kind == CHANGE_EXEC)
		space.tree = EMPTY;
	space.since = time;
	vector_push(&process_of(spaces, change->pid)->versions, space);
}

/* For now, an anonymous map's `program` is an index into `programs`. */
static void follow_program(struct address_spaces *spaces, struct programs *programs, struct maps *maps,
			   const struct space_change *change)
{
	if (change->kind == CHANGE_FORK) {
		uint32_t inherited = process_of(spaces, change->subject)->program;
		process_of(spaces, change->pid)->program = inherited;
		return;
	}
	struct process *process = process_of(spaces, change->pid);
	if (change->kind == CHANGE_EXEC || !process->program) {
		vector_push(programs, { .follows_exec = change->kind == CHANGE_EXEC, .first_map = NO_MAP });
		process->program = (uint32_t)programs->count;
	}
	if (change->kind != CHANGE_MAP)
		return;
	assert(process->program <= programs->count);
	struct program *program = &programs->items[process->program - 1];
	struct map *map = &maps->list.items[change->subject];
	if (map->is_anonymous) {
		map->program = process->program - 1;
	} else if (program->first_map == NO_MAP) {
		map->follows_exec = program->follows_exec;
		*program = (struct program){ .first_map = change->subject, .low = map->start, .high = map->end };
	} else if (map->file == maps->list.items[program->first_map].file) {
		program->low.value = MIN(program->low.value, map->start.value);
		program->high.value = MAX(program->high.value, map->end.value);
	}
}

/* In a process that was running already, moved text only borders on what is left of the file's map. */
static void link_to_programs(struct maps *maps, const struct programs *programs)
{
	vector_for_each(map, &maps->list) {
		const struct program *program = map->is_anonymous ? &programs->items[map->program] : NULL;
		bool touches =
			program && map->start.value <= program->high.value && map->end.value >= program->low.value;
		map->program = touches ? program->first_map : NO_MAP;
	}
}

struct address_spaces *address_spaces_new(struct maps *maps)
{
	struct address_spaces *spaces = NEW(struct address_spaces);
	spaces->processes = kh_init(process);
	/* Random priorities keep a crafted file from making a tree deep. */
	memcpy(&spaces->random, (const void *)getauxval(AT_RANDOM), sizeof spaces->random); // NOLINT
	vector_add(&spaces->nodes);

	AUTO_VECTOR VECTOR(struct timed_change) order = { 0 };
	vector_for_each(change, &maps->changes) {
		/* A change without a time comes after its process's earlier changes in the file. */
		struct process *process = process_of(spaces, change->pid);
		process->latest = MAX(process->latest, change->time);
		vector_push(&order, (struct timed_change){ .time = change->time ?: process->latest, .change = change });
	}
	vector_sort(&order, compare_changes);
	AUTO_VECTOR struct programs programs = { 0 };
	vector_for_each(next, &order) {
		apply(spaces, maps, next->change, next->time);
		if (maps->has_anonymous)
			follow_program(spaces, &programs, maps, next->change);
	}
	link_to_programs(maps, &programs);
	return spaces;
}

void address_spaces_free(struct address_spaces *spaces)
{
	if (!spaces)
		return;
	for (khint_t slot = 0; slot < kh_end(spaces->processes); slot++)
		if (kh_exist(spaces->processes, slot))
			vector_clear(&kh_val(spaces->processes, slot).versions);
	kh_destroy(process, spaces->processes);
	vector_clear(&spaces->nodes);
	free(spaces);
}

const struct process *address_spaces_process(const struct address_spaces *spaces, uint32_t pid)
{
	khint_t slot = kh_get(process, spaces->processes, pid);
	return slot == kh_end(spaces->processes) ? NULL : &kh_val(spaces->processes, slot);
}

struct address_space process_space_at(const struct process *process, uint64_t time)
{
	size_t low = 0, high = process ? process->versions.count : 0;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (process->versions.items[middle].since <= time)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? process->versions.items[low - 1] : (struct address_space){ 0 };
}
