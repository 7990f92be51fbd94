/* following.c: inside_follow_inlining(). */
#include "base/text.h"
#include "compare/inside/inside.h"

enum { MOST_NOTES = 3 };

static void move_hit(struct pairing *pairing, enum side side, const struct profile_hit *hit, uint32_t from, uint32_t to)
{
	struct cost *source = pairing->symbols.items[from].costs[side];
	pairing_add_costs(pairing, side, &pairing->symbols.items[to].costs[side], hit->costs);
	for (size_t i = 0; i < pairing->profiles[side]->events.count; i++) {
		source[i].samples -= hit->costs[i].samples;
		source[i].period -= hit->costs[i].period;
	}
}

static void move_costs(struct pairing *pairing, enum side side, const struct source_symbol *symbol)
{
	for (size_t i = 0; i < symbol->symbol->hit_count; i++) {
		const struct profile_hit *hit = &symbol->symbol->hits[i];
		uint32_t owner = symbol->roles[source_of_hit(symbol, hit).frame].owner;
		if (owner != symbol->owner)
			move_hit(pairing, side, hit, symbol->owner, owner);
	}
}

static bool has_any_function(const struct source_symbol *symbol, const bool *is_wanted)
{
	for (size_t frame = 0; frame < symbol->code.frames.count; frame++)
		if (is_wanted[symbol->roles[frame].function])
			return true;
	return false;
}

static void find_hosts(struct hotspots *hotspots, const struct source_map *map, enum side side, uint32_t owner)
{
	struct paired_symbol *symbols = hotspots->pairing.symbols.items;
	AUTO_VECTOR VECTOR(uint32_t) hosts = { 0 };
	vector_for_each(piece, &map->symbols[side]) {
		if (piece->owner != owner)
			continue;
		AUTO_FREE bool *is_main = inlining_main_functions(map, hotspots->main_event->paired->sums, side, piece);
		bool is_static = piece->symbol->source_file;
		vector_for_each(other, &map->symbols[!side]) {
			bool is_elsewhere = symbols[other->owner].binary_index != symbols[owner].binary_index;
			if (!(is_static && is_elsewhere) && has_any_function(other, is_main))
				vector_push(&hosts, other->owner);
		}
	}
	arena_list_init(&symbols[owner].hosts, &hotspots->pairing.arena, hosts.count);
	vector_for_each(host, &hosts)
		*arena_list_add(&symbols[owner].hosts) = &symbols[*host];
}

/* What the search for moves needs to rule one out. */
static void describe_symbols(struct hotspots *hotspots, const struct source_map *map)
{
	for (enum side side = BEFORE; side < SIDES; side++) {
		vector_for_each(symbol, &map->symbols[side]) {
			struct paired_symbol *paired = &hotspots->pairing.symbols.items[symbol->owner];
			if (!symbol->knows_inlining || paired->knows_inlining[side])
				continue;
			paired->knows_inlining[side] = true;
			if (!paired->pieces[!side].count)
				find_hosts(hotspots, map, side, symbol->owner);
		}
	}
}

/* `change` is the function's largest. */
static void add_note(struct hotspots *hotspots, const struct inlining_change *change)
{
	const struct paired_symbol *symbols = hotspots->pairing.symbols.items;
	size_t others = 0;
	vector_for_each(other, &hotspots->inlining)
		others += other != change && other->owner == change->owner && other->side == change->side;
	const char *rest =
		others ? arena_printf(&hotspots->pairing.arena, " and %zu other%s", others, plural(others)) : "";
	const struct paired_symbol *host = &symbols[change->host];
	const char *where = host->needs_path ? arena_printf(&hotspots->pairing.arena, " in %s", host->binary) : "";
	hotspots_add_note(hotspots, "The %s side inlines %s into %s%s%s. Its cost there counts as its own.",
			  side_name(change->side), symbols[change->owner].name, host->name, where, rest);
}

bool inside_follow_inlining(struct hotspots *hotspots, struct source_map *map)
{
	struct pairing *pairing = &hotspots->pairing;
	hotspots->inlining = inlining_changes_find(pairing, hotspots->main_event->paired->sums, map);
	describe_symbols(hotspots, map);
	size_t followed = 0;
	vector_for_each(change, &hotspots->inlining) {
		struct paired_symbol *symbol = &pairing->symbols.items[change->owner];
		assert(map->functions.items);
		map->functions.items[change->function].owner = change->owner;
		if (!symbol->is_followed && ++followed <= MOST_NOTES)
			add_note(hotspots, change);
		symbol->is_followed = true;
		symbol->code = CODE_UNKNOWN;
	}
	if (followed > MOST_NOTES)
		hotspots_add_note(hotspots, "The same goes for %zu smaller function%s.", followed - MOST_NOTES,
				  plural(followed - MOST_NOTES));
	source_map_update_owners(map);
	for (enum side side = BEFORE; followed && side < SIDES; side++)
		vector_for_each(symbol, &map->symbols[side])
			move_costs(pairing, side, symbol);
	return followed;
}
