/*
 * Both .eh_frame_hdr and .ARM.exidx are sorted, and are searched where they lie. Only a file without either, such as
 * a static program from gcc, has all of its .eh_frame read.
 */
#include "resolver/symbols/unwind_tables.h"

#include <dwarf.h>

#include "base/radix.h"

enum {
	ENTRY_SIZE = 8, /* In both sorted tables. */
	INDEX_HEADER_SIZE = 12,
	EXIDX_CANNOT_UNWIND = 1,
	MOST_PADDING = 64, /* Between two functions. */
	LONGEST_AUGMENTATION = 16,
};

struct table_entry {
	uint64_t start, end;
	bool is_filler; /* The ARM linker's entry for a stretch of code that came without any. */
};

struct unwind_tables {
	const struct elf_file *file;
	const struct elf_section *frames;
	const struct elf_section *exidx, *index; /* At most one is set. */
	VECTOR(struct table_entry) read;	 /* Without either. */
	size_t count;
};

/* A place in a section. After a failed read, all that follow give 0. */
struct section_reader {
	const struct elf_file *file;
	const struct elf_section *section;
	uint64_t at;
	bool failed;
};

static uint64_t take_number(struct section_reader *in, size_t size)
{
	struct bytes bytes = in->section->bytes;
	in->failed |= in->at > bytes.size || bytes.size - in->at < size;
	if (in->failed)
		return 0;
	const uint8_t *at = bytes.data + in->at;
	bool swap = in->file->swap;
	in->at += size;
	return size == 1 ? *at : size == 2 ? load_u16(at, swap) : size == 4 ? load_u32(at, swap) : load_u64(at, swap);
}

static void skip_leb128(struct section_reader *in)
{
	for (int left = 10; take_number(in, 1) & 0x80;)
		in->failed |= !--left;
}

static uint64_t as_address(const struct elf_file *file, uint64_t number)
{
	return file->is_64 ? number : (uint32_t)number;
}

/* In one of DWARF's DW_EH_PE encodings, of those that toolchains use for code. */
static uint64_t take_pointer(struct section_reader *in, uint8_t encoding)
{
	uint64_t place = in->section->header.sh_addr + in->at;
	unsigned format = encoding & 0x07, base = encoding & 0x70;
	in->failed |= format == DW_EH_PE_uleb128 || format > DW_EH_PE_udata8 || base > DW_EH_PE_pcrel;
	size_t size = format == DW_EH_PE_absptr ? (in->file->is_64 ? 8 : 4) : 1U << (format - 1);
	uint64_t value = take_number(in, size);
	if (encoding & DW_EH_PE_signed && size < 8)
		value = (uint64_t)sign_extend((uint32_t)value, (int)size * 8);
	return as_address(in->file, base == DW_EH_PE_pcrel ? value + place : value);
}

/* How the FDEs of the CIE at that offset encode their addresses. DW_EH_PE_omit if it cannot be read. */
static uint8_t encoding_of_cie(const struct unwind_tables *tables, uint64_t offset)
{
	struct section_reader in = { .file = tables->file, .section = tables->frames, .at = offset };
	take_number(&in, 4);
	in.failed |= take_number(&in, 4) != 0;
	uint64_t version = take_number(&in, 1);
	char letters[LONGEST_AUGMENTATION + 1] = "";
	for (size_t i = 0; i < LONGEST_AUGMENTATION && (letters[i] = (char)take_number(&in, 1));)
		i++;
	if (*letters != 'z')
		return in.failed || *letters ? DW_EH_PE_omit : DW_EH_PE_absptr;
	skip_leb128(&in); /* The alignment of code, and of data. */
	skip_leb128(&in);
	if (version == 1) /* The return address's register. */
		take_number(&in, 1);
	else
		skip_leb128(&in);
	skip_leb128(&in); /* The size of the data that the letters announce. */
	uint8_t encoding = DW_EH_PE_absptr;
	for (const char *letter = letters + 1; *letter; letter++) {
		if (*letter == 'R')
			encoding = (uint8_t)take_number(&in, 1);
		else if (*letter == 'P')
			take_pointer(&in, take_number(&in, 1) & 0x0f);
		else if (*letter == 'L')
			take_number(&in, 1);
	}
	return in.failed ? DW_EH_PE_omit : encoding;
}

/* False unless .eh_frame has an FDE at that offset. */
static bool read_fde(const struct unwind_tables *tables, uint64_t offset, struct table_entry *out)
{
	struct section_reader in = { .file = tables->file, .section = tables->frames, .at = offset };
	take_number(&in, 4);
	uint64_t back_to_cie = take_number(&in, 4);
	if (!back_to_cie)
		return false;
	uint8_t encoding = encoding_of_cie(tables, offset + 4 - back_to_cie);
	uint64_t start = take_pointer(&in, encoding), size = take_pointer(&in, encoding & 0x07);
	if (in.failed)
		return false;
	*out = (struct table_entry){ .start = start, .end = start + size };
	return true;
}

static uint64_t start_of(const void *entry)
{
	return ((const struct table_entry *)entry)->start;
}

static void read_all_fdes(struct unwind_tables *tables)
{
	struct section_reader in = { .file = tables->file, .section = tables->frames };
	while (!in.failed) {
		struct table_entry entry;
		if (read_fde(tables, in.at, &entry) && entry.start < entry.end)
			vector_push(&tables->read, entry);
		uint64_t size = take_number(&in, 4);
		in.at += size;
	}
	vector_sort_by(&tables->read, start_of);
	tables->count = tables->read.count;
}

/* Linkers write one form of .eh_frame_hdr, and leave out its table if they cannot read some .eh_frame. */
static size_t count_index_entries(const struct elf_file *file, const struct elf_section *index)
{
	static const uint8_t form[] = { 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
					DW_EH_PE_datarel | DW_EH_PE_sdata4 };
	if (!index || index->bytes.size < INDEX_HEADER_SIZE || memcmp(index->bytes.data, form, sizeof form) != 0)
		return 0;
	return MIN((size_t)load_u32(index->bytes.data + 8, file->swap),
		   (index->bytes.size - INDEX_HEADER_SIZE) / ENTRY_SIZE);
}

struct unwind_tables *unwind_tables_open(const struct elf_file *file)
{
	struct unwind_tables *tables = NEW(struct unwind_tables);
	*tables = (struct unwind_tables){ .file = file, .frames = elf_section_named(file, ".eh_frame") };
	const struct elf_section *index = elf_section_named(file, ".eh_frame_hdr");
	if (file->header.e_machine == EM_ARM)
		tables->exidx = elf_section_of_type(file, SHT_ARM_EXIDX);
	if (tables->exidx) {
		tables->count = tables->exidx->bytes.size / ENTRY_SIZE;
	} else if (tables->frames) {
		tables->count = count_index_entries(file, index);
		if (tables->count)
			tables->index = index;
		else
			read_all_fdes(tables);
	}
	return tables;
}

void unwind_tables_free(struct unwind_tables *tables)
{
	if (!tables)
		return;
	vector_clear(&tables->read);
	free(tables);
}

/* One of the two words of a sorted table's entry. */
static uint32_t word_of_entry(const struct unwind_tables *tables, size_t number, size_t word)
{
	const uint8_t *first =
		tables->exidx ? tables->exidx->bytes.data : tables->index->bytes.data + INDEX_HEADER_SIZE;
	return load_u32(first + number * ENTRY_SIZE + word * 4, tables->file->swap);
}

static uint64_t address_in_index(const struct unwind_tables *tables, size_t number, size_t word)
{
	uint64_t distance = (uint64_t)sign_extend(word_of_entry(tables, number, word), 32);
	return as_address(tables->file, tables->index->header.sh_addr + distance);
}

static uint64_t start_of_entry(const struct unwind_tables *tables, size_t number)
{
	if (number == tables->count)
		return UINT64_MAX;
	if (!tables->exidx)
		return tables->index ? address_in_index(tables, number, 0) : tables->read.items[number].start;
	uint64_t distance = (uint64_t)sign_extend(word_of_entry(tables, number, 0), 31);
	return (uint32_t)(tables->exidx->header.sh_addr + number * ENTRY_SIZE + distance) & ~1U;
}

static struct table_entry entry_numbered(const struct unwind_tables *tables, size_t number)
{
	if (number >= tables->count)
		return (struct table_entry){ .start = UINT64_MAX, .end = UINT64_MAX, .is_filler = true };
	if (!tables->exidx && !tables->index)
		return tables->read.items[number];
	struct table_entry entry = { .start = start_of_entry(tables, number),
				     .end = start_of_entry(tables, number + 1) };
	if (tables->exidx)
		entry.is_filler = word_of_entry(tables, number, 1) == EXIDX_CANNOT_UNWIND;
	else
		read_fde(tables, address_in_index(tables, number, 1) - tables->frames->header.sh_addr, &entry);
	return entry;
}

struct code_extent unwind_tables_extent(const struct unwind_tables *tables, struct elf_address start, uint64_t limit)
{
	size_t after = count_before(tables->count, i, start_of_entry(tables, i) <= start.value);
	struct table_entry next = entry_numbered(tables, after), last = entry_numbered(tables, after - 1);
	uint64_t to_next = next.start - start.value;
	struct code_extent extent = { .size = MIN(limit, to_next),
				      .is_described = !next.is_filler && to_next <= limit + MOST_PADDING };
	if (last.is_filler && after > 1)
		last = entry_numbered(tables, after - 2);
	if (!last.is_filler && last.end > start.value)
		extent.size = MIN(extent.size, last.end - start.value);
	extent.is_described |= !last.is_filler && last.end + MOST_PADDING > start.value;
	return extent;
}
