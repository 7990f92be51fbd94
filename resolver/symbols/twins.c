#include "resolver/symbols/twins.h"

#include <ctype.h>
#include <zlib.h>

#include "base/file.h"
#include "base/radix.h"
#include "base/text.h"
#include "model/identity.h"
#include "resolver/symbols/dwarf_file.h"

/* With more, as for a header's function that every file has, looking up all their files would take too long. */
enum { MOST_TWINS = 32 };

/* The functions that are static or were so, by the hashes of their names and then by address. */
struct twin_index {
	VECTOR(struct indexed_name {
		uint32_t hash;
		const struct symtab_entry *entry;
	}) names;
};

struct entries VECTOR_OF(const struct symtab_entry *);

void twin_index_free(struct twin_index *index)
{
	if (index)
		vector_clear(&index->names);
	free(index);
}

static bool was_static(const struct symtab_entry *entry)
{
	return entry->name && !entry->unsized &&
	       (entry->source != SOURCE_GLOBAL || strstr(entry->name, ".llvm.") || strstr(entry->name, ".lto_priv."));
}

/* Before any suffix. */
static size_t base_length(const struct symtab_entry *entry)
{
	return strcspn(entry->name, ".");
}

static uint32_t hash_of(const struct symtab_entry *entry)
{
	return (uint32_t)crc32_z(0, (const uint8_t *)entry->name, base_length(entry));
}

static uint64_t order_of(const void *name)
{
	return ((const struct indexed_name *)name)->hash;
}

/* Call it with the image's lock. */
static const struct twin_index *index_of(struct image *image)
{
	if (image->twins)
		return image->twins;
	image->twins = NEW(struct twin_index);
	size_t count;
	const struct symtab_entry *entries = symtab_entries(image->functions, &count);
	for (size_t i = 0; i < count; i++)
		if (was_static(&entries[i]))
			vector_push(&image->twins->names, { .hash = hash_of(&entries[i]), .entry = &entries[i] });
	vector_sort_by(&image->twins->names, order_of);
	return image->twins;
}

/* With the entry itself and all clones. Empty if they are too many. */
static struct entries find_namesakes(struct image *image, const struct symtab_entry *entry)
{
	const struct twin_index *index = index_of(image);
	const struct indexed_name *names = index->names.items;
	uint32_t hash = hash_of(entry);
	size_t low = count_before(index->names.count, i, names[i].hash < hash);
	struct entries found = { 0 };
	if (low + MOST_TWINS < index->names.count && names[low + MOST_TWINS].hash == hash)
		return found;
	for (; low < index->names.count && names[low].hash == hash; low++)
		if (text_equal(symtab_source_file(image->functions, names[low].entry),
			       symtab_source_file(image->functions, entry)) &&
		    (names[low].entry == entry || symbol_names_are_same(names[low].entry->name, entry->name)))
			vector_push(&found, names[low].entry);
	return found;
}

/* Two that are no clones, or two clones of one name. */
static bool has_twins(struct entries namesakes)
{
	vector_for_each(a, &namesakes)
		for (const struct symtab_entry **b = namesakes.items; b < a; b++)
			if ((*a)->address.value != (*b)->address.value &&
			    (text_equal((*a)->name, (*b)->name) ||
			     (!symbol_is_clone((*a)->name) && !symbol_is_clone((*b)->name))))
				return true;
	return false;
}

struct definition {
	const char *path; /* It lives as long as the image. NULL if unknown. */
	bool is_static;
};

static struct definition definition_of(struct image *image, const struct symtab_entry *entry)
{
	enum { FIRST_BYTES = 32 };
	AUTO_CODE code = { .bytes.size = (size_t)MIN(entry->size, FIRST_BYTES) };
	dwarf_file_source(image_dwarf(image), entry->address, entry->name, &code);
	vector_for_each(line, &code.lines) {
		const char *path = code_outermost(&code, *line).file;
		if (path)
			return (struct definition){ path, code.frames.count && !code.frames.items[0].is_external };
	}
	return (struct definition){ 0 };
}

/*
 * Link-time optimization drops what is unused, so a twin may be in another build only. A header is not named, since the
 * symbol table of a build without it names the file that includes the header.
 */
static const char *lost_file(struct image *image, const struct symtab_entry *entry, struct arena *arena)
{
	if (symtab_source_file(image->functions, entry))
		return NULL;
	struct definition definition = definition_of(image, entry);
	const char *ending = definition.is_static ? strrchr(path_name(definition.path), '.') : NULL;
	return ending && tolower((unsigned char)ending[1]) == 'c' ? arena_text(arena, path_name(definition.path))
								  : NULL;
}

/* Makes `end`, which is in `path`, longer until the other path does not end with it. */
static const char *own_end(const char *path, const char *end, const char *other)
{
	while (end > path && !text_equal(path, other) && text_ends_with(other, end - 1)) {
		const char *slash = memrchr(path, '/', (size_t)(end - 1 - path));
		end = slash ? slash + 1 : path;
	}
	return end;
}

static const char *file_by_order(const char *file, const struct symtab_entry *entry, struct entries namesakes,
				 struct arena *arena)
{
	size_t earlier = 0;
	vector_for_each(other, &namesakes)
		earlier += text_equal((*other)->name, entry->name) && (*other)->address.value < entry->address.value;
	return file && earlier ? arena_printf(arena, "%s#%zu", file, earlier + 1) : NULL;
}

static const char *find_file(struct image *image, const struct symtab_entry *entry, struct arena *arena)
{
	AUTO_VECTOR struct entries namesakes = find_namesakes(image, entry);
	if (!has_twins(namesakes))
		return lost_file(image, entry, arena);
	const char *path = definition_of(image, entry).path;
	if (!path)
		return file_by_order(symtab_source_file(image->functions, entry), entry, namesakes, arena);
	const char *end = path_name(path);
	vector_for_each(other, &namesakes)
		end = own_end(path, end, definition_of(image, *other).path ?: "");
	return arena_text(arena, end);
}

const char *twin_source_file(struct image *image, const struct symtab_entry *entry, struct arena *arena)
{
	if (!was_static(entry))
		return NULL;
	pthread_mutex_lock(&image->lock);
	const char *file = find_file(image, entry, arena);
	pthread_mutex_unlock(&image->lock);
	return file;
}
