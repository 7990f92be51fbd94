#include "model/profile.h"

#include "base/text.h"

static const char *const reasons[UNRESOLVED_REASON_COUNT] = {
	[UNRESOLVED_NO_MAPPING] = "no-mapping",
	[UNRESOLVED_BINARY_MISSING] = "binary-missing",
	[UNRESOLVED_BUILD_ID_MISMATCH] = "build-id-mismatch",
	[UNRESOLVED_NO_SYMBOL] = "no-symbol",
	[UNRESOLVED_BINARY_UNREADABLE] = "binary-unreadable",
	[UNRESOLVED_DROPPED_BY_LNT] = "dropped-by-lnt",
};

struct profile *profile_new(const char *file, enum profile_origin origin)
{
	struct profile *profile = NEW(struct profile);
	profile->file = arena_text(&profile->arena, file);
	profile->origin = origin;
	return profile;
}

struct profile *profile_borrow_symbols(const struct profile *original)
{
	struct profile *profile = profile_new(original->file, original->origin);
	profile->stored = original->stored;
	vector_for_each(event, &original->events)
		*vector_add(&profile->events) = *event;
	vector_for_each(symbol, &original->symbols)
		*vector_add(&profile->symbols) = *symbol;
	return profile;
}

void profile_free(struct profile *profile)
{
	if (!profile)
		return;
	vector_clear(&profile->notes);
	vector_clear(&profile->events);
	vector_clear(&profile->binaries);
	vector_clear(&profile->symbols);
	vector_clear(&profile->unresolved);
	vector_clear(&profile->frames);
	vector_clear(&profile->calls);
	vector_clear(&profile->branches);
	arena_clear(&profile->arena);
	free(profile);
}

struct cost *profile_new_costs(struct profile *profile)
{
	return arena_alloc(&profile->arena, profile->events.count, sizeof(struct cost));
}

bool symbol_has_alias(const struct profile_symbol *symbol, const char *name)
{
	vector_for_each(alias, &symbol->aliases)
		if (text_equal(*alias, name))
			return true;
	return false;
}

struct aliases aliases_copy(struct arena *arena, struct aliases aliases)
{
	struct aliases copy = { 0 };
	if (aliases.count)
		arena_list_init(&copy, arena, aliases.count);
	vector_for_each(alias, &aliases)
		*arena_list_add(&copy) = arena_text(arena, *alias);
	return copy;
}

const char *unresolved_reason_name(enum unresolved_reason reason)
{
	return reasons[reason];
}

bool unresolved_reason_parse(const char *name, enum unresolved_reason *out)
{
	for (enum unresolved_reason reason = 0; reason < UNRESOLVED_REASON_COUNT; reason++) {
		if (strcmp(name, reasons[reason]) == 0) {
			*out = reason;
			return true;
		}
	}
	return false;
}

const char *profile_origin_name(enum profile_origin origin)
{
	static const char *const names[] = { [ORIGIN_PERF] = "perf", [ORIGIN_LNT] = "lnt", [ORIGIN_XRAY] = "xray" };
	return names[origin];
}

bool binary_is_notable(const struct profile *profile, const struct profile_binary *binary)
{
	for (size_t event = 0; event < profile->events.count; event++)
		if (cost_percent(binary->costs[event], profile->events.items[event].total) >= 1)
			return true;
	return false;
}
