#include "resolver/symbols/dwarf_file.h"

#include "resolver/dwarf/debug_sections.h"
#include "resolver/dwarf/inline_frames.h"

struct dwarf_file {
	const struct elf_file *binary;
	const char *path; /* Until it has been tried. */
	uint64_t shift;
	struct debug_sections sections;
	bool indexed;
	struct die_index units;			 /* Each range has its unit's number. */
	VECTOR(struct unit_functions) functions; /* By unit. */
	Elf *elf; /* A handle of our own, since libdw changes the one that it is given. */
	Dwarf_CFI *eh_frame;
};

bool dwarf_is_in(const struct elf_file *file)
{
	return elf_section_named(file, ".debug_line") || elf_section_named(file, ".zdebug_line") ||
	       elf_section_named(file, ".debug_frame");
}

struct dwarf_file *dwarf_file_open(const struct elf_file *binary, const char *path, uint64_t shift)
{
	struct dwarf_file *file = NEW(struct dwarf_file);
	*file = (struct dwarf_file){ .binary = binary, .path = path, .shift = shift };
	return file;
}

void dwarf_file_free(struct dwarf_file *file)
{
	if (!file)
		return;
	dwarf_cfi_end(file->eh_frame);
	elf_end(file->elf);
	debug_sections_close(&file->sections);
	vector_clear(&file->units);
	vector_for_each(functions, &file->functions)
		vector_clear(&functions->index);
	vector_clear(&file->functions);
	free(file);
}

static Dwarf *dwarf_of(struct dwarf_file *file)
{
	if (file->path)
		debug_sections_open(TAKE(file->path), &file->sections);
	return file->sections.dwarf;
}

/* clang writes no .debug_aranges, which libdw's own lookup needs. */
static void index_units(struct dwarf_file *file)
{
	Dwarf *dwarf = dwarf_of(file);
	Dwarf_Die die;
	file->indexed = true;
	for (Dwarf_CU *unit = NULL; dwarf && dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0;)
		if (die_index_add(&file->units, &die, file->functions.count))
			vector_add(&file->functions);
	die_index_sort(&file->units);
}

static uint64_t address_of_row(Dwarf_Lines *rows, size_t index)
{
	Dwarf_Addr address = 0;
	dwarf_lineaddr(dwarf_onesrcline(rows, index), &address);
	return address;
}

static void add_line(struct code *code, struct code_line line)
{
	struct code_line last = code->lines.count ? code->lines.items[code->lines.count - 1] : (struct code_line){ 0 };
	if (last.line != line.line || last.column != line.column || last.file != line.file || last.frame != line.frame)
		vector_push(&code->lines, line);
}

static struct code_line line_of_row(Dwarf_Line *row)
{
	bool is_end = false;
	int number = 0, column = 0;
	dwarf_lineendsequence(row, &is_end);
	dwarf_lineno(row, &number);
	dwarf_linecol(row, &column);
	const char *name = is_end || number <= 0 ? NULL : dwarf_linesrc(row, NULL, NULL);
	return name ? (struct code_line){ .file = name, .line = (uint32_t)number, .column = (uint32_t)column }
		    : (struct code_line){ 0 };
}

/* `frames` has the innermost frame of each byte, or is NULL. An entry starts where the row or the frame changes. */
static void add_lines(Dwarf_Die *unit, uint64_t start, const uint32_t *frames, struct code *code)
{
	Dwarf_Lines *rows;
	size_t count;
	if (dwarf_getsrclines(unit, &rows, &count) != 0)
		count = 0;
	size_t row = count_before(count, i, address_of_row(rows, i) <= start);
	for (uint64_t offset = 0; offset < code->bytes.size; row++) {
		uint64_t end =
			row < count ? MIN(address_of_row(rows, row) - start, code->bytes.size) : code->bytes.size;
		if (end <= offset) /* Of several rows for one address, the last holds. */
			continue;
		struct code_line line = row ? line_of_row(dwarf_onesrcline(rows, row - 1)) : (struct code_line){ 0 };
		for (line.offset = offset; offset < end; line.offset = offset) {
			line.frame = frames ? frames[offset] : 0;
			add_line(code, line);
			while (offset < end && (!frames || frames[offset] == line.frame))
				offset++;
		}
	}
}

/* Returns whether one of its functions starts there. */
static bool read_source(struct dwarf_file *file, struct elf_address start, struct code *code)
{
	struct die_range *unit = die_index_find(&file->units, start.value);
	if (!unit)
		return false;
	Dwarf_Die function;
	AUTO_FREE uint32_t *frames = NULL;
	bool is_described = unit_function_at(&unit->die, &file->functions.items[unit->number], start, &function);
	if (is_described)
		frames = inline_frames_read(&unit->die, &function, start, code);
	add_lines(&unit->die, start.value, frames, code);
	return is_described && dwarf_haspc(&function, start.value - 1) == 0;
}

/* If it is another function's, it is dropped. */
static bool read_source_of(struct dwarf_file *file, struct elf_address start, const char *name, struct code *code)
{
	if (read_source(file, start, code) && code->frames.count && code->frames.items[0].raw_name &&
	    strstr(name, code->frames.items[0].raw_name))
		return true;
	code->frames.count = code->lines.count = 0;
	return false;
}

/* objcopy moves a file's sections and symbols, but leaves the addresses in its DWARF as they are. */
void dwarf_file_source(struct dwarf_file *file, struct elf_address start, const char *name, struct code *code)
{
	if (!file->indexed)
		index_units(file);
	if (!file->shift)
		read_source(file, start, code);
	else if (!read_source_of(file, (struct elf_address){ start.value - file->shift }, name, code))
		read_source_of(file, start, name, code);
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
	Dwarf_CFI *debug_frame = dwarf_of(file) ? dwarf_getcfi(file->sections.dwarf) : NULL;
	return debug_frame && dwarf_cfi_addrframe(debug_frame, address.value - file->shift, &frame) == 0 ? frame : NULL;
}
