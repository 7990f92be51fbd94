#include "resolver/symbols/layout.h"

/* A recording does not say its page size. */
enum { SMALLEST_PAGE = 4096, LARGEST_PAGE = 65536 };

static const struct elf_section *largest_code_section(const struct elf_file *file)
{
	const struct elf_section *largest = NULL;
	vector_for_each(section, &file->sections)
		if (section->header.sh_flags & SHF_EXECINSTR &&
		    (!largest || section->header.sh_size > largest->header.sh_size))
			largest = section;
	return largest;
}

static const GElf_Phdr *first_code_segment(const struct elf_file *file)
{
	vector_for_each(segment, &file->segments)
		if (segment->p_flags & PF_X)
			return segment;
	return NULL;
}

/* patchelf makes room by moving a segment's start, so the ends are compared. */
static uint64_t shift_by_segments(const struct elf_file *binary, const struct elf_file *other)
{
	const GElf_Phdr *ours = first_code_segment(binary), *theirs = first_code_segment(other);
	return ours && theirs ? ours->p_vaddr + ours->p_memsz - (theirs->p_vaddr + theirs->p_memsz) : 0;
}

static bool has_moved_by(const struct elf_section *ours, const struct elf_section *theirs, uint64_t shift)
{
	return theirs && ours->header.sh_size == theirs->header.sh_size &&
	       ours->header.sh_addr == theirs->header.sh_addr + shift;
}

bool layout_shift(const struct elf_file *binary, const struct elf_file *other, uint64_t *shift)
{
	enum { MOST_SECTIONS_COMPARED = 64 };
	const struct elf_section *text = largest_code_section(binary), *twin = largest_code_section(other);
	uint64_t found = text && twin ? text->header.sh_addr - twin->header.sh_addr : shift_by_segments(binary, other);
	if (text && twin && !has_moved_by(text, twin, found))
		return false;
	size_t compared = 0;
	vector_for_each(section, &binary->sections) {
		if (!(section->header.sh_flags & SHF_EXECINSTR) || compared++ >= MOST_SECTIONS_COMPARED)
			continue;
		/* Where names repeat, only the first of each is compared. */
		twin = elf_section_named(other, section->name);
		if (twin && elf_section_named(binary, section->name) == section && !has_moved_by(section, twin, found))
			return false;
	}
	*shift = found;
	return true;
}

/* The segment as a loader maps it, at the address that it was linked for. */
static struct mapped_range pages_of(const GElf_Phdr *segment, uint64_t page)
{
	uint64_t before = segment->p_vaddr % page;
	return (struct mapped_range){ .start = { segment->p_vaddr - before },
				      .offset = { segment->p_offset - before },
				      .size = roundup(before + segment->p_filesz, page) };
}

/* A program that is linked at fixed addresses runs at them, wherever its file has the code. */
static bool ends_in_place(const struct elf_file *file, struct mapped_range pages, struct mapped_range range)
{
	return file->header.e_type == ET_EXEC && range.start.value + range.size == pages.start.value + pages.size;
}

static enum layout_fit fit_of_segment(const struct elf_file *file, const GElf_Phdr *segment, struct mapped_range pages,
				      struct mapped_range range)
{
	bool starts_alike = range.offset.value == pages.offset.value;
	if (starts_alike && range.size == pages.size)
		return LAYOUT_SAME;
	if (!(segment->p_flags & PF_X))
		return LAYOUT_OTHER;
	if (ends_in_place(file, pages, range))
		return LAYOUT_SAME;
	if (range.size == pages.size && file->header.e_type != ET_EXEC)
		return LAYOUT_MOVED;
	uint64_t into = range.offset.value - pages.offset.value;
	if (into < pages.size && range.size <= pages.size - into)
		return LAYOUT_PART;
	return starts_alike ? LAYOUT_MORE : LAYOUT_OTHER;
}

enum layout_fit layout_fit(const struct elf_file *file, struct mapped_range widest, uint64_t *shift)
{
	const GElf_Phdr *first = first_code_segment(file);
	size_t code_segments = 0;
	vector_for_each(segment, &file->segments)
		code_segments += !!(segment->p_flags & PF_X);
	/* A loader first maps the span of all segments from the start of the file, as code if the first one is. */
	if (!first || (!widest.offset.value && widest.size >= first->p_offset + first->p_filesz))
		return LAYOUT_SAME;

	enum layout_fit best = LAYOUT_OTHER;
	uint64_t aligned = widest.start.value | widest.offset.value;
	for (uint64_t page = SMALLEST_PAGE; page <= LARGEST_PAGE && (page == SMALLEST_PAGE || aligned % page == 0);
	     page *= 2) {
		vector_for_each(segment, &file->segments) {
			struct mapped_range pages = pages_of(segment, page);
			enum layout_fit fit = fit_of_segment(file, segment, pages, widest);
			/* Of several segments, one's move says nothing of the others'. */
			if (fit >= best || (fit == LAYOUT_MOVED && code_segments > 1))
				continue;
			best = fit;
			*shift = pages.offset.value - widest.offset.value;
		}
	}
	return best;
}

static bool is_code(const struct elf_file *file, uint64_t address)
{
	vector_for_each(segment, &file->segments)
		if (segment->p_flags & PF_X && address - segment->p_vaddr < segment->p_filesz)
			return true;
	return false;
}

bool layout_address(const struct elf_file *file, const struct mapped_range *range, struct runtime_address address,
		    struct elf_address *out)
{
	if (file->header.e_type == ET_EXEC && is_code(file, address.value)) {
		*out = (struct elf_address){ address.value };
		return true;
	}
	uint64_t into = address.value - range->start.value;
	if (into < range->size)
		return elf_address_of_offset(file, (struct file_offset){ range->offset.value + into }, out);
	vector_for_each(segment, &file->segments) {
		if (!(segment->p_flags & PF_X) || segment->p_offset + segment->p_filesz <= range->offset.value)
			continue;
		*out = (struct elf_address){ segment->p_vaddr - segment->p_offset + range->offset.value + into };
		return is_code(file, out->value);
	}
	return false;
}
