#include "resolver/references/data_sums.h"

#include <zlib.h>

#include "base/hash.h"
#include "resolver/references/fields.h"
#include "resolver/references/likeness.h"
#include "resolver/symbols/data_cache.h"

/* The checksum that all start from. */
enum { NO_BYTES = 1 };
/* Shorter data is summed faster than it is looked up. */
enum { SHORTEST_KEPT = 64 };
/* Bound the work for one table. Any further addresses in it are summed as numbers, so a new link makes them differ. */
enum { MOST_POINTERS = 1 << 16, MOST_DESCRIPTION = 4 << 20 };

uint32_t checksum_after(uint32_t before, struct bytes bytes)
{
	return bytes.size ? (uint32_t)crc32_z(before, bytes.data, bytes.size) ?: 1 : before;
}

uint32_t checksum_join(uint32_t before, uint32_t next)
{
	return checksum_after(before, (struct bytes){ (const uint8_t *)&next, sizeof next });
}

/* Empty if there is none. */
static struct bytes text_at(const struct elf_section *section, uint64_t address)
{
	struct bytes bytes = section && !(section->header.sh_flags & (SHF_WRITE | SHF_EXECINSTR))
				     ? constant_bytes(section, address)
				     : (struct bytes){ 0 };
	bytes.size = text_size(bytes);
	return bytes;
}

/*
 * Appends what a word stands for, or else the word itself. In a 32-bit program many numbers look like addresses, so
 * there a word that may be a number must lead to the start of something.
 */
static void write_pointer(struct image *image, uint64_t word, bool is_sure, struct buffer *out)
{
	const struct elf_section *section = section_at(image->binary, word);
	struct code_place place;
	is_sure |= image->binary->is_64;
	bool is_named = section && named_place(image, section, word, &place);
	struct bytes text = is_named ? (struct bytes){ 0 } : text_at(section, word);
	if (is_named && (is_sure || place.distance <= 1)) {
		place_write_name(&place, out);
		buffer_add_varint(out, place.distance);
	} else if (text.size > !is_sure) {
		buffer_add(out, text.data, text.size);
	} else {
		buffer_add_varint(out, word);
	}
}

struct table_sum {
	const struct describer *describer;
	bool is_relocated, has_unknown_slots;
	size_t pointers;
	struct buffer description; /* Of the words that may be addresses. */
	uint32_t rest;		   /* The checksum of those that there was no room to describe. */
};

/* False for a plain number. That must not depend on the link, unless `has_unknown_slots`. */
static bool add_address(struct table_sum *sum, uint64_t address, const uint8_t *bytes)
{
	struct image *image = sum->describer->image;
	const struct code *code = sum->describer->code;
	const struct table_slot *slot = sum->is_relocated ? data_names_slot(image_data_names(image), address) : NULL;
	uint64_t word = slot ? slot->target : pointer_at(image->binary, bytes);
	if (!slot && !(code->fixed_end && number_is_near_program(word, code)) &&
	    !(sum->has_unknown_slots && section_at(image->binary, word)))
		return false;
	if (sum->pointers++ >= MOST_POINTERS || sum->description.size > MOST_DESCRIPTION)
		sum->rest = hash_u64(word ^ (uint64_t)sum->rest << 32) + sum->rest;
	else if (slot && slot->name)
		place_write_name(&(struct code_place){ .raw_name = slot->name }, &sum->description);
	else
		write_pointer(image, word, slot || sum->has_unknown_slots, &sum->description);
	return true;
}

static struct place_contents sum_table(const struct describer *describer, const struct elf_section *section,
				       uint64_t start, struct bytes bytes)
{
	struct table_sum sum = { .describer = describer, .is_relocated = section_is_relocated_constants(section) };
	sum.has_unknown_slots = sum.is_relocated && image_data_names(describer->image)->has_packed_relocations;
	size_t width = pointer_size(describer->image->binary), summed = 0;
	uint32_t plain = NO_BYTES;
	for (size_t at = 0; (sum.is_relocated || describer->code->fixed_end) && at + width <= bytes.size; at += width) {
		if (!add_address(&sum, start + at, bytes.data + at))
			continue;
		plain = hash_u64(checksum_after(plain, (struct bytes){ bytes.data + summed, at - summed }) + 1ULL);
		summed = at + width;
	}
	while (bytes.size > summed && !bytes.data[bytes.size - 1])
		bytes.size--;
	plain = checksum_after(plain, (struct bytes){ bytes.data + summed, bytes.size - summed }) ?: 1;
	AUTO_BUFFER description = sum.description;
	if (sum.rest)
		buffer_add_varint(&description, sum.rest);
	return (struct place_contents){ .exact = checksum_after(plain, buffer_bytes(&description)),
					.outline = sum.has_unknown_slots ? 0 : plain };
}

struct place_contents data_sum(const struct describer *describer, struct extent extent)
{
	struct bytes bytes = constant_bytes(extent.section, extent.start);
	bytes.size = MIN(bytes.size, (size_t)(extent.end - extent.start));
	struct data_cache *cache = describer->image->data_cache;
	struct data_key key = { .start = extent.start, .end = extent.start + bytes.size };
	struct place_contents contents;
	if (bytes.size >= SHORTEST_KEPT && data_cache_contents(cache, key, &contents))
		return contents;
	contents = sum_table(describer, extent.section, extent.start, bytes);
	if (bytes.size >= SHORTEST_KEPT)
		data_cache_keep_contents(cache, key, contents);
	return contents;
}

uint32_t data_sum_text(struct bytes text)
{
	return checksum_after(NO_BYTES, (struct bytes){ text.data, text.size - 1 });
}

uint32_t data_sum_relative_texts(struct image *image, const struct elf_section *section, uint64_t start, size_t size)
{
	struct bytes table = size > LONGEST_UNNAMED ? (struct bytes){ 0 } : constant_bytes(section, start);
	size_t entries = 0, summed = 0;
	uint32_t checksum = 0;
	for (size_t at = 0; at + 4 <= MIN(table.size, size); at += 4) {
		uint64_t distance = (uint64_t)sign_extend(load_u32(table.data + at, image->binary->swap), 32);
		if (!distance && entries) /* Padding. */
			continue;
		struct bytes text = text_at(section, start + distance);
		if (!text.size || distance < size || summed > MOST_DESCRIPTION)
			return 0;
		checksum = checksum_after(checksum, text);
		summed += text.size;
		entries++;
	}
	/* A number often leads to a zero, which looks like an empty text. */
	return entries > 1 && summed > 2 * entries ? checksum : 0;
}
