#include "resolver/symbols/symtab.h"

#include "base/radix.h"
#include "base/text.h"

#define NO_SPAN INT32_MAX

/* What one set of aliases covers. */
struct span {
	uint64_t start, end;
	const char *name; /* The entry's, like `unsized`, to save a lookup a cache miss. */
	uint32_t entry : 31, unsized : 1;
	uint32_t outer; /* The span that was still open where this one starts. */
};

struct symtab {
	VECTOR(struct symtab_entry) entries;
	struct strings source_files;
	struct span *spans;
	uint32_t span_count;
	/* The address range in equal buckets, each with the last span that starts before it, to shorten searches. */
	uint32_t *buckets, bucket_count;
	int bucket_bits;
};

struct symtab *symtab_new(size_t expected)
{
	struct symtab *tab = NEW(struct symtab);
	vector_reserve(&tab->entries, expected);
	return tab;
}

struct symtab_entry *symtab_add(struct symtab *tab)
{
	return vector_add(&tab->entries);
}

uint32_t symtab_add_source(struct symtab *tab, const char *file)
{
	vector_push(&tab->source_files, file);
	return (uint32_t)tab->source_files.count - 1 + FIRST_SOURCE_FILE;
}

static uint64_t address_of(const void *entry)
{
	return ((const struct symtab_entry *)entry)->address.value;
}

/* An exported name comes first, so that a function is called the same with and without its debug file. */
static bool is_better_alias(const struct symtab_entry *a, const struct symtab_entry *b)
{
	if (!a->name || !b->name)
		return a->name;
	int order = COMPARE(b->unsized, a->unsized);
	order = order ?: a->unsized ? 0 : COMPARE(a->size, b->size);
	order = order ?: COMPARE(MIN(a->rank, RANK_WEAK), MIN(b->rank, RANK_WEAK));
	order = order ?: COMPARE(!strchr(a->name, '@'), !strchr(b->name, '@'));
	order = order ?: COMPARE(strspn(b->name, "_"), strspn(a->name, "_"));
	order = order ?: COMPARE(a->rank, b->rank);
	return (order ?: strcmp(b->name, a->name)) > 0;
}

static void add_buckets(struct symtab *tab)
{
	uint64_t range = tab->span_count ? tab->spans[tab->span_count - 1].start - tab->spans[0].start : 0;
	while (range >> tab->bucket_bits > tab->span_count)
		tab->bucket_bits++;
	tab->bucket_count = (uint32_t)(range >> tab->bucket_bits) + 1;
	tab->buckets = xreallocarray(NULL, (size_t)tab->bucket_count + 1, sizeof *tab->buckets);
	uint32_t bucket = 0;
	for (uint32_t span = 1; span < tab->span_count; span++)
		while (bucket <= (tab->spans[span].start - tab->spans[0].start) >> tab->bucket_bits)
			tab->buckets[bucket++] = span - 1;
	while (bucket <= tab->bucket_count)
		tab->buckets[bucket++] = tab->span_count - 1;
}

void symtab_finish(struct symtab *tab)
{
	vector_for_each(entry, &tab->entries)
		entry->size = MIN(entry->size, UINT64_MAX - entry->address.value);
	vector_sort_by(&tab->entries, address_of);
	const struct symtab_entry *entries = tab->entries.items;
	size_t count = MIN(tab->entries.count, (size_t)NO_SPAN);
	tab->spans = xreallocarray(NULL, count + 1, sizeof *tab->spans);
	uint32_t open = NO_SPAN;
	for (size_t next = 0; next < count;) {
		size_t best = next++;
		uint64_t start = entries[best].address.value;
		for (; next < count && entries[next].address.value == start; next++)
			if (is_better_alias(&entries[next], &entries[best]))
				best = next;
		while (open != NO_SPAN && tab->spans[open].end <= start)
			open = tab->spans[open].outer;
		if (!entries[best].name || (entries[best].unsized && open != NO_SPAN))
			continue;
		uint64_t end = start + entries[best].size;
		if (entries[best].unsized && next < count)
			end = MIN(end, entries[next].address.value);
		tab->spans[tab->span_count] = (struct span){ .start = start,
							     .end = end,
							     .name = entries[best].name,
							     .entry = (uint32_t)best,
							     .unsized = entries[best].unsized,
							     .outer = open };
		open = tab->span_count++;
	}
	add_buckets(tab);
}

void symtab_free(struct symtab *tab)
{
	if (!tab)
		return;
	vector_clear(&tab->entries);
	vector_clear(&tab->source_files);
	free(tab->spans);
	free(tab->buckets);
	free(tab);
}

/* The last span that starts at or before the address. */
static uint32_t span_before(const struct symtab *tab, uint64_t address)
{
	if (!tab || !tab->span_count || address < tab->spans[0].start)
		return NO_SPAN;
	uint32_t bucket =
		(uint32_t)MIN((address - tab->spans[0].start) >> tab->bucket_bits, (uint64_t)tab->bucket_count - 1);
	uint32_t low = tab->buckets[bucket];
	for (uint32_t left = tab->buckets[bucket + 1] - low + 1; left > 1; left -= left / 2)
		low += tab->spans[low + left / 2].start <= address ? left / 2 : 0;
	return low;
}

bool symtab_find(const struct symtab *tab, struct elf_address address, struct symbol *out)
{
	uint32_t span = span_before(tab, address.value);
	while (span != NO_SPAN && tab->spans[span].end <= address.value)
		span = tab->spans[span].outer;
	if (span == NO_SPAN)
		return false;
	*out = (struct symbol){ .name = tab->spans[span].name,
				.address = { tab->spans[span].start },
				.size = tab->spans[span].end - tab->spans[span].start,
				.unsized = tab->spans[span].unsized };
	return true;
}

const struct symtab_entry *symtab_entry_at(const struct symtab *tab, struct elf_address address)
{
	uint32_t span = span_before(tab, address.value);
	return span != NO_SPAN && tab->spans[span].start == address.value ? &tab->entries.items[tab->spans[span].entry]
									  : NULL;
}

const char *symtab_source_file(const struct symtab *tab, const struct symtab_entry *entry)
{
	return entry->source < FIRST_SOURCE_FILE ? NULL : tab->source_files.items[entry->source - FIRST_SOURCE_FILE];
}

struct strings symtab_aliases(const struct symtab *tab, const struct symtab_entry *entry)
{
	const struct symtab_entry *other = entry, *end = tab->entries.items + tab->entries.count;
	while (other > tab->entries.items && other[-1].address.value == entry->address.value)
		other--;
	struct strings names = { 0 };
	for (; other < end && other->address.value == entry->address.value; other++)
		if (other->name && other->rank != RANK_LABEL && (other->unsized || other->size == entry->size) &&
		    !text_equal(other->name, entry->name))
			vector_push(&names, other->name);
	return names;
}

const struct symtab_entry *symtab_entries(const struct symtab *tab, size_t *count)
{
	*count = tab->entries.count;
	return tab->entries.items;
}
