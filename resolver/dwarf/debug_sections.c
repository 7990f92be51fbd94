#include "resolver/dwarf/debug_sections.h"

#include "base/file.h"
#include "base/text.h"
#include "resolver/symbols/compressed_section.h"

#define MOST_EXPANDED_BYTES ((size_t)2 << 30)

/* libdw expands every section that it knows on opening, and those about variables are a third of the whole. */
static bool is_needed(const char *kind)
{
	static const char *const needed[] = { "info",	"abbrev",   "str",  "str_offsets", "line",
					      "ranges", "rnglists", "addr", "line_str",	   "frame" };
	for (size_t i = 0; i < COUNT_OF(needed); i++)
		if (text_equal(kind, needed[i]))
			return true;
	return false;
}

/* "info" for .debug_info or .zdebug_info. NULL for a section that is not DWARF's. */
static const char *kind_of(const struct elf_section *section)
{
	return text_after(section->name, ".debug_") ?: text_after(section->name, ".zdebug_");
}

/* Puts the content in the place of the compressed bytes. Only the handle changes, and not the file. */
static bool expand(struct debug_sections *sections, const struct elf_file *file, const struct elf_section *section,
		   Elf_Scn *scn, size_t *room)
{
	struct buffer *content = vector_add(&sections->expanded);
	SCOPED(error) err = elf_section_expand(file, section, *room, content);
	if (err)
		return false;
	/* Older versions of libdw read the section's translated data, and newer ones its raw data. */
	Elf_Data *raw = elf_rawdata(scn, NULL);
	Elf_Data *translated = elf_getdata(scn, NULL);
	if (!raw || !translated)
		return false;
	*room -= content->size;
	raw->d_buf = translated->d_buf = content->data;
	raw->d_size = translated->d_size = content->size;
	raw->d_type = translated->d_type = ELF_T_BYTE;
	return true;
}

static void prepare_sections(struct debug_sections *sections, const struct elf_file *file)
{
	size_t room = MOST_EXPANDED_BYTES;
	vector_for_each(section, &file->sections) {
		const char *kind = kind_of(section);
		Elf_Scn *scn = kind ? elf_getscn(sections->elf, (size_t)(section - file->sections.items)) : NULL;
		if (!scn)
			continue;
		GElf_Shdr header = section->header;
		bool is_compressed = header.sh_flags & SHF_COMPRESSED;
		if (!is_needed(kind) || (is_compressed && !expand(sections, file, section, scn, &room)))
			header.sh_type = SHT_NOBITS;
		header.sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
		gelf_update_shdr(scn, &header);
	}
}

void debug_sections_open(const char *path, struct debug_sections *out)
{
	SCOPED(elf_file) file = NULL;
	AUTO_CLOSE int fd = -1;
	SCOPED(error) err = elf_file_open(path, &file) ?: file_open_regular(path, &fd, NULL);
	out->elf = err ? NULL : elf_begin(fd, ELF_C_READ_MMAP, NULL);
	if (!out->elf || elf_cntl(out->elf, ELF_C_FDREAD) != 0)
		return;
	prepare_sections(out, file);
	out->dwarf = dwarf_begin_elf(out->elf, DWARF_C_READ, NULL);
	/* libdw would open the supplement that .gnu_debugaltlink names, by a path in the file, unless it has one. */
	if (out->dwarf)
		dwarf_setalt(out->dwarf, out->dwarf);
}

void debug_sections_close(struct debug_sections *sections)
{
	dwarf_end(sections->dwarf);
	elf_end(sections->elf);
	vector_for_each(content, &sections->expanded)
		buffer_clear(content);
	vector_clear(&sections->expanded);
	*sections = (struct debug_sections){ 0 };
}
