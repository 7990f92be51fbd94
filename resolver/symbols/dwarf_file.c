#include "resolver/symbols/dwarf_file.h"

#include <dwarf.h>

#include "base/file.h"

struct unit_range {
	uint64_t start, end;
	Dwarf_Die unit;
};

struct dwarf_file {
	const struct elf_file *binary;
	const char *path; /* Until it has been tried. */
	int fd;
	Dwarf *dwarf;
	bool indexed;
	VECTOR(struct unit_range) ranges; /* By start. */
	Elf *elf;			  /* A handle of our own, since libdw changes the one that it is given. */
	Dwarf_CFI *eh_frame;
};

bool dwarf_is_in(const struct elf_file *file)
{
	return elf_section_named(file, ".debug_line") || elf_section_named(file, ".zdebug_line") ||
	       elf_section_named(file, ".debug_frame");
}

struct dwarf_file *dwarf_file_open(const struct elf_file *binary, const char *path)
{
	struct dwarf_file *file = NEW(struct dwarf_file);
	*file = (struct dwarf_file){ .binary = binary, .path = path, .fd = -1 };
	return file;
}

void dwarf_file_free(struct dwarf_file *file)
{
	if (!file)
		return;
	dwarf_cfi_end(file->eh_frame);
	elf_end(file->elf);
	dwarf_end(file->dwarf);
	auto_close(&file->fd);
	vector_clear(&file->ranges);
	free(file);
}

/*
 * libdw would open, by a path in the file, the supplement that .gnu_debugaltlink names. Setting the file as its own
 * supplement prevents that. Line tables need nothing from the real one.
 */
static Dwarf *dwarf_of(struct dwarf_file *file)
{
	if (file->path) {
		SCOPED(error) err = file_open_regular(TAKE(file->path), &file->fd, NULL);
		file->dwarf = err ? NULL : dwarf_begin(file->fd, DWARF_C_READ);
		if (file->dwarf)
			dwarf_setalt(file->dwarf, file->dwarf);
	}
	return file->dwarf;
}

static int compare_ranges(const void *left, const void *right)
{
	return COMPARE(((const struct unit_range *)left)->start, ((const struct unit_range *)right)->start);
}

/* clang writes no .debug_aranges, which libdw's own lookup needs. */
static void index_units(struct dwarf_file *file)
{
	struct unit_range range;
	Dwarf_Addr base;
	file->indexed = true;
	for (Dwarf_CU *unit = NULL;
	     dwarf_of(file) && dwarf_get_units(file->dwarf, unit, &unit, NULL, NULL, &range.unit, NULL) == 0;)
		for (ptrdiff_t next = 0; (next = dwarf_ranges(&range.unit, next, &base, &range.start, &range.end)) > 0;)
			if (range.start > 1 && range.start < range.end) /* Linkers move discarded code to 0 or 1. */
				vector_push(&file->ranges, range);
	vector_sort(&file->ranges, compare_ranges);
}

static Dwarf_Die *unit_at(struct dwarf_file *file, uint64_t address)
{
	if (!file->indexed)
		index_units(file);
	size_t low = 0, high = file->ranges.count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (file->ranges.items[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low && address < file->ranges.items[low - 1].end ? &file->ranges.items[low - 1].unit : NULL;
}

static uint64_t address_of_row(Dwarf_Lines *rows, size_t index)
{
	Dwarf_Addr address = 0;
	dwarf_lineaddr(dwarf_onesrcline(rows, index), &address);
	return address;
}

static void add_row(Dwarf_Line *row, uint64_t address, size_t first, struct source_lines *out)
{
	bool is_end = false;
	int number = 0;
	dwarf_lineendsequence(row, &is_end);
	dwarf_lineno(row, &number);
	const char *name = is_end || number <= 0 ? NULL : dwarf_linesrc(row, NULL, NULL);
	struct source_line line = { .address = { address }, .file = name, .line = name ? (uint32_t)number : 0 };
	/* Of several rows for one address, the last holds. */
	if (out->count > first && out->items[out->count - 1].address.value == address)
		out->count--;
	const struct source_line *last = out->count > first ? &out->items[out->count - 1] : NULL;
	if (last ? last->line != line.line || last->file != line.file : line.file != NULL)
		vector_push(out, line);
}

void dwarf_file_lines(struct dwarf_file *file, struct elf_address start, uint64_t size, struct source_lines *out)
{
	Dwarf_Die *unit = unit_at(file, start.value);
	Dwarf_Lines *rows;
	size_t count, low = 0, first = out->count;
	if (!unit || dwarf_getsrclines(unit, &rows, &count) != 0)
		return;
	for (size_t high = count; high - low > 1;) {
		size_t middle = low + (high - low) / 2;
		*(address_of_row(rows, middle) <= start.value ? &low : &high) = middle;
	}
	for (uint64_t address; low < count && (address = address_of_row(rows, low)) < start.value + size; low++)
		add_row(dwarf_onesrcline(rows, low), MAX(address, start.value), first, out);
}

Dwarf_Frame *dwarf_file_frame(struct dwarf_file *file, struct elf_address address)
{
	if (!file->elf) {
		file->elf = elf_memory((char *)file->binary->bytes.data, file->binary->bytes.size);
		file->eh_frame = file->elf ? dwarf_getcfi_elf(file->elf) : NULL;
	}
	Dwarf_Frame *frame = NULL;
	if (file->eh_frame && dwarf_cfi_addrframe(file->eh_frame, address.value, &frame) == 0)
		return frame;
	Dwarf_CFI *debug_frame = dwarf_of(file) ? dwarf_getcfi(file->dwarf) : NULL;
	return debug_frame && dwarf_cfi_addrframe(debug_frame, address.value, &frame) == 0 ? frame : NULL;
}
