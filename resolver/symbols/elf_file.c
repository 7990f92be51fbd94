#include "resolver/symbols/elf_file.h"

#include <pthread.h>

#include "base/file.h"
#include "resolver/symbols/compressed_section.h"

/* For all of a file's compressed symbol tables and string tables together. */
enum { LARGEST_EXPANDED_TABLES = 1 << 30 };

static void start_libelf(void)
{
	elf_version(EV_CURRENT);
}

static struct bytes bytes_in_file(const struct elf_file *file, uint64_t offset, uint64_t size)
{
	if (offset > file->bytes.size || size > file->bytes.size - offset)
		return (struct bytes){ 0 };
	return (struct bytes){ file->bytes.data + offset, (size_t)size };
}

static void find_build_id(struct elf_file *file, struct bytes notes)
{
	enum { HEADER_SIZE = 12 };
	for (uint64_t at = 0; !file->build_id.size && at + HEADER_SIZE <= notes.size;) {
		const uint8_t *note = notes.data + at;
		uint64_t name_size = load_u32(note, file->swap), size = load_u32(note + 4, file->swap);
		uint64_t content_at = at + HEADER_SIZE + roundup(name_size, 4);
		if (content_at + size > notes.size)
			return;
		if (load_u32(note + 8, file->swap) == NT_GNU_BUILD_ID && name_size == 4 &&
		    !memcmp(note + HEADER_SIZE, "GNU", 4))
			file->build_id = build_id_of((struct bytes){ notes.data + content_at, (size_t)size });
		at = content_at + roundup(size, 4);
	}
}

static struct error *read_segments(struct elf_file *file)
{
	size_t count;
	if (elf_getphdrnum(file->elf, &count) != 0)
		return error_new(ERR_INPUT, "its program headers are damaged");
	for (size_t i = 0; i < MIN(count, (size_t)PN_XNUM); i++) {
		GElf_Phdr segment;
		if (!gelf_getphdr(file->elf, (int)i, &segment))
			return error_new(ERR_INPUT, "its program headers are damaged");
		if (segment.p_type == PT_LOAD)
			vector_push(&file->segments, segment);
		if (segment.p_type == PT_NOTE && !file->header.e_shoff)
			find_build_id(file, bytes_in_file(file, segment.p_offset, segment.p_filesz));
	}
	return NULL;
}

static Elf_Type type_of_entries(uint32_t section_type)
{
	if (section_type == SHT_SYMTAB || section_type == SHT_DYNSYM)
		return ELF_T_SYM;
	return section_type == SHT_REL ? ELF_T_REL : section_type == SHT_RELA ? ELF_T_RELA : ELF_T_BYTE;
}

/* Empty unless the section ends as a table of strings does. */
static struct bytes strings_of(const struct elf_section *table)
{
	return table && table->bytes.size && !table->bytes.data[table->bytes.size - 1] ? table->bytes
										       : (struct bytes){ 0 };
}

/* The section then looks as if it had never been compressed. */
static struct error *expand_table(const struct elf_file *file, struct elf_section *section, size_t *room)
{
	TRY(elf_section_expand(file, section, *room, &section->expanded));
	section->bytes = buffer_bytes(&section->expanded);
	section->header.sh_flags &= ~(uint64_t)SHF_COMPRESSED;
	*room -= section->bytes.size;
	Elf_Data *entries = section->entries;
	if (!entries)
		return NULL;
	size_t entry_size = gelf_fsize(file->elf, ELF_T_SYM, 1, EV_CURRENT);
	section->entry_count = section->bytes.size / entry_size;
	entries->d_type = ELF_T_SYM;
	entries->d_buf = section->expanded.data;
	entries->d_size = section->entry_count * entry_size;
	if (file->swap && !gelf_xlatetom(file->elf, entries, entries, file->header.e_ident[EI_DATA]))
		return error_new(ERR_INPUT, "its symbol table is damaged");
	return NULL;
}

static struct error *expand_tables(struct elf_file *file)
{
	enum { HIGHEST_RATIO = 64 };
	size_t room = MIN((uint64_t)file->bytes.size * HIGHEST_RATIO, (uint64_t)LARGEST_EXPANDED_TABLES);
	vector_for_each(section, &file->sections)
		if ((section->header.sh_type == SHT_SYMTAB || section->header.sh_type == SHT_STRTAB) &&
		    section->header.sh_flags & SHF_COMPRESSED)
			TRY(expand_table(file, section, &room));
	return NULL;
}

/* libelf fills its tables on first use, so all that will be needed is fetched here, on one thread. */
static struct error *read_sections(struct elf_file *file)
{
	size_t count, names, table_bytes = 0;
	if (elf_getshdrnum(file->elf, &count) != 0 || (file->header.e_shoff && !count))
		return error_new(ERR_INPUT, "it is cut short: its section headers are missing");
	for (size_t i = 0; i < count; i++) {
		Elf_Scn *scn = elf_getscn(file->elf, i);
		struct elf_section *section = vector_add(&file->sections);
		if (!gelf_getshdr(scn, &section->header))
			return error_new(ERR_INPUT, "its section headers are damaged");
		if (section->header.sh_type != SHT_NOBITS)
			section->bytes = bytes_in_file(file, section->header.sh_offset, section->header.sh_size);
		Elf_Type type = type_of_entries(section->header.sh_type);
		if (type == ELF_T_BYTE && section->header.sh_type != SHT_NOTE)
			continue;
		table_bytes += section->bytes.size;
		if (table_bytes > file->bytes.size)
			return error_new(ERR_INPUT, "its sections overlap");
		if (type == ELF_T_BYTE)
			find_build_id(file, section->bytes);
		else
			section->entries = elf_getdata(scn, NULL);
		if (section->entries && section->entries->d_type == type)
			section->entry_count = section->entries->d_size / gelf_fsize(file->elf, type, 1, EV_CURRENT);
	}
	TRY(expand_tables(file));
	struct bytes section_names =
		strings_of(elf_getshdrstrndx(file->elf, &names) == 0 ? elf_section_numbered(file, names) : NULL);
	vector_for_each(section, &file->sections) {
		section->name = elf_string_at(section_names, section->header.sh_name);
		if (type_of_entries(section->header.sh_type) == ELF_T_SYM)
			section->symbol_names = strings_of(elf_section_numbered(file, section->header.sh_link));
	}
	return NULL;
}

struct error *elf_file_over(struct bytes bytes, struct elf_file **out)
{
	static pthread_once_t started = PTHREAD_ONCE_INIT;
	pthread_once(&started, start_libelf);
	SCOPED(elf_file) file = NEW(struct elf_file);
	file->bytes = bytes;
	if (bytes.size >= EI_NIDENT && memcmp(bytes.data, ELFMAG, SELFMAG) == 0)
		file->elf = elf_memory((char *)bytes.data, bytes.size);
	if (!file->elf || !gelf_getehdr(file->elf, &file->header))
		return error_new(ERR_INPUT, "not an ELF file");
	file->is_64 = file->header.e_ident[EI_CLASS] == ELFCLASS64;
	file->swap = (file->header.e_ident[EI_DATA] == ELFDATA2MSB) != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
	TRY(read_segments(file));
	TRY(read_sections(file));
	*out = TAKE(file);
	return NULL;
}

struct error *elf_file_open(const char *path, struct elf_file **out)
{
	SCOPED(mapping) mapping = NULL;
	TRY(mapping_open(path, &mapping));
	TRY(error_wrap(elf_file_over(mapping->bytes, out), "%s", path));
	(*out)->mapping = TAKE(mapping);
	return NULL;
}

void elf_file_free(struct elf_file *file)
{
	if (!file)
		return;
	elf_end(file->elf);
	mapping_free(file->mapping);
	vector_clear(&file->segments);
	vector_for_each(section, &file->sections)
		buffer_clear(&section->expanded);
	vector_clear(&file->sections);
	free(file);
}

const struct elf_section *elf_section_named(const struct elf_file *file, const char *name)
{
	vector_for_each(section, &file->sections)
		if (strcmp(section->name, name) == 0)
			return section;
	return NULL;
}

const struct elf_section *elf_section_of_type(const struct elf_file *file, uint32_t type)
{
	vector_for_each(section, &file->sections)
		if (section->header.sh_type == type)
			return section;
	return NULL;
}

bool elf_has_code(const struct elf_file *file)
{
	vector_for_each(section, &file->sections)
		if (section->header.sh_flags & SHF_EXECINSTR && section->bytes.size)
			return true;
	return !file->sections.count && file->segments.count;
}

bool elf_address_of_offset(const struct elf_file *file, struct file_offset offset, struct elf_address *address)
{
	vector_for_each(segment, &file->segments) {
		uint64_t into = offset.value - segment->p_offset;
		if (segment->p_flags & PF_X && into < segment->p_filesz) {
			*address = (struct elf_address){ segment->p_vaddr + into };
			return true;
		}
	}
	return false;
}

struct bytes elf_bytes_at(const struct elf_file *file, struct elf_address address)
{
	vector_for_each(segment, &file->segments) {
		uint64_t into = address.value - segment->p_vaddr;
		if (into < segment->p_filesz)
			return bytes_in_file(file, segment->p_offset + into, segment->p_filesz - into);
	}
	return (struct bytes){ 0 };
}

bool elf_relocation_at(const struct elf_file *file, const struct elf_section *table, size_t index,
		       struct elf_relocation *out)
{
	GElf_Rela entry = { 0 };
	GElf_Rel plain;
	if (index >= table->entry_count)
		return false;
	if (table->header.sh_type == SHT_REL && gelf_getrel(table->entries, (int)index, &plain)) {
		struct bytes word = elf_bytes_at(file, (struct elf_address){ plain.r_offset });
		entry = (GElf_Rela){ .r_offset = plain.r_offset, .r_info = plain.r_info };
		if (word.size >= (file->is_64 ? 8 : 4))
			entry.r_addend = file->is_64 ? (int64_t)load_u64(word.data, file->swap)
						     : load_u32(word.data, file->swap);
	} else if (table->header.sh_type != SHT_RELA || !gelf_getrela(table->entries, (int)index, &entry)) {
		return false;
	}
	*out = (struct elf_relocation){ .address = { entry.r_offset },
					.type = (uint32_t)GELF_R_TYPE(entry.r_info),
					.symbol = (uint32_t)GELF_R_SYM(entry.r_info),
					.addend = entry.r_addend };
	return true;
}
