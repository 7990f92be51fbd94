#include "resolver/symbols/image.h"

#include <lzma.h>
#include <stdatomic.h>
#include <zlib.h>

#include "resolver/symbols/data_cache.h"
#include "resolver/symbols/data_names.h"
#include "resolver/symbols/dwarf_file.h"
#include "resolver/symbols/layout.h"
#include "resolver/symbols/plt.h"
#include "resolver/symbols/twins.h"
#include "resolver/symbols/unwind_tables.h"

enum { LARGEST_MINI_DEBUG_INFO = 256 << 20 };

struct image *image_new(struct elf_file *binary, const char *path)
{
	struct image *image = NEW(struct image);
	image->binary = binary;
	image->path = arena_text(&image->arena, path);
	image->data_cache = data_cache_new();
	pthread_mutex_init(&image->lock, NULL);
	return image;
}

void image_free(struct image *image)
{
	if (!image)
		return;
	dwarf_file_free(image->dwarf);
	twin_index_free(image->twins);
	data_cache_free(image->data_cache);
	data_names_free(image->data_names);
	unwind_tables_free(image->unwind_tables);
	symtab_free(image->stubs);
	symtab_free(image->functions);
	elf_file_free(image->binary);
	elf_file_free(image->debug);
	elf_file_free(image->mini);
	symtab_free(image->fuller_functions);
	elf_file_free(image->fuller);
	free(image->fuller_path);
	buffer_clear(&image->mini_bytes);
	vector_clear(&image->mapping_symbols);
	vector_clear(&image->plt_sections);
	arena_clear(&image->arena);
	pthread_mutex_destroy(&image->lock);
	free(image->debug_path);
	free(image);
}

/* .gnu_debuglink holds a name and, aligned to four bytes, that file's CRC. */
static const char *read_debuglink(const struct elf_file *file, uint32_t *crc)
{
	const struct elf_section *link = elf_section_named(file, ".gnu_debuglink");
	if (!link || link->bytes.size < 8 || !memchr(link->bytes.data, 0, link->bytes.size - 4))
		return NULL;
	*crc = load_u32(link->bytes.data + link->bytes.size - 4, file->swap);
	return (const char *)link->bytes.data;
}

static bool is_same_build(const struct elf_file *binary, const struct elf_file *file)
{
	uint32_t crc;
	uint64_t shift;
	if (!layout_shift(binary, file, &shift))
		return false;
	if (file->build_id.size && binary->build_id.size)
		return build_id_equal(&file->build_id, &binary->build_id);
	return read_debuglink(binary, &crc) && crc == crc32_z(0, file->bytes.data, file->bytes.size);
}

/* From the addresses of a file that is_same_build() to the binary's. */
static uint64_t shift_of(const struct image *image, const struct elf_file *file)
{
	uint64_t shift = 0;
	if (file != image->binary)
		layout_shift(image->binary, file, &shift);
	return shift;
}

/* A copy of the binary itself may come first under its build id, and adds nothing. */
static bool adds_debug_info(const struct elf_file *binary, const struct elf_file *file)
{
	return dwarf_is_in(file) || (elf_section_of_type(file, SHT_SYMTAB) && !elf_section_of_type(binary, SHT_SYMTAB));
}

static bool take_debug_file(struct wanted *wanted, const char *path)
{
	struct image *image = CONTAINER_OF(wanted, struct image, debug_search);
	if (text_equal(path, image->path))
		return false;
	SCOPED(elf_file) file = NULL;
	SCOPED(error) err = elf_file_open(path, &file);
	if (err || !adds_debug_info(image->binary, file) || !is_same_build(image->binary, file))
		return false;
	image->debug = TAKE(file);
	return true;
}

static void find_debug_file(struct image *image)
{
	struct wanted *search = &image->debug_search;
	if (!image->debug_searched && image->finder && (search->build_id.size || search->debuglink))
		image->debug_path = image->finder->search(image->finder, search);
	image->debug_searched = true;
}

/* .gnu_debugdata is an xz-compressed ELF file with the symbols that .dynsym lacks. */
static void open_mini_debug_info(struct image *image)
{
	enum { STEP = 64 * 1024 };
	const struct elf_section *section = elf_section_named(image->binary, ".gnu_debugdata");
	lzma_stream stream = LZMA_STREAM_INIT;
	if (!section || lzma_stream_decoder(&stream, LARGEST_MINI_DEBUG_INFO, 0) != LZMA_OK)
		return;
	stream.next_in = section->bytes.data;
	stream.avail_in = section->bytes.size;
	lzma_ret result = LZMA_OK;
	while (result == LZMA_OK && image->mini_bytes.size < LARGEST_MINI_DEBUG_INFO) {
		stream.next_out = buffer_reserve(&image->mini_bytes, STEP);
		stream.avail_out = STEP;
		result = lzma_code(&stream, LZMA_FINISH);
		image->mini_bytes.size += STEP - stream.avail_out;
	}
	lzma_end(&stream);
	if (result == LZMA_STREAM_END)
		error_free(elf_file_over(buffer_bytes(&image->mini_bytes), &image->mini));
	uint64_t shift;
	if (image->mini && !layout_shift(image->binary, image->mini, &shift))
		elf_file_free(TAKE(image->mini));
}

/* The file with the fullest table. */
static const struct elf_file *file_with_symbols(const struct image *image)
{
	return elf_section_of_type(image->binary, SHT_SYMTAB) ? image->binary : image->debug ?: image->mini ?: image->binary;
}

static int compare_mapping_symbols(const void *left, const void *right)
{
	const struct mapping_symbol *a = left, *b = right;
	return COMPARE(a->address.value, b->address.value) ?: COMPARE(a->mode, b->mode);
}

static void read_symbols(struct image *image)
{
	if (!elf_section_of_type(image->binary, SHT_SYMTAB)) {
		find_debug_file(image);
		if (!image->debug)
			open_mini_debug_info(image);
	}
	const struct elf_file *source = file_with_symbols(image);
	const struct elf_section *full = elf_section_of_type(source, SHT_SYMTAB);
	const struct elf_section *exported = elf_section_of_type(image->binary, SHT_DYNSYM);
	image->has_symtab = full;
	image->functions = symtab_new((full ? full->entry_count : 0) + (exported ? exported->entry_count : 0));
	elf_functions_read(source, full, shift_of(image, source), image->functions, &image->mapping_symbols);
	elf_functions_read(image->binary, exported, 0, image->functions, &image->mapping_symbols);
	symtab_finish(image->functions);
	vector_sort(&image->mapping_symbols, compare_mapping_symbols);
	vector_for_each(section, &image->binary->sections)
		if (section_is_plt(section))
			vector_push(&image->plt_sections, section);
}

void image_load(struct image *image, const struct finder *finder, const struct wanted *found)
{
	pthread_mutex_lock(&image->lock);
	if (!image->functions) {
		uint32_t crc;
		image->finder = finder;
		image->debug_search = (struct wanted){
			.kind = WANT_DEBUG_FILE,
			.path = arena_text(&image->arena, found->path),
			.build_id = image->binary->build_id,
			.debuglink = read_debuglink(image->binary, &crc),
			.recording = { .path = arena_text(&image->arena, found->recording.path),
				       .written_to = arena_text(&image->arena, found->recording.written_to) },
			.verified = true,
			.take = take_debug_file,
			.for_lines = elf_section_of_type(image->binary, SHT_SYMTAB),
		};
		read_symbols(image);
	}
	pthread_mutex_unlock(&image->lock);
}

/* A large library has very many relocations, so they are read only once a stub is asked for. */
static const struct symtab *stubs_around(struct image *image, struct elf_address address)
{
	vector_for_each(section, &image->plt_sections) {
		if (elf_address_distance(elf_section_address(*section), address) >= (*section)->header.sh_size)
			continue;
		if (!image->stubs) {
			pthread_mutex_lock(&image->lock);
			if (!image->stubs)
				image->stubs = plt_read(image->binary, image->functions, &image->arena);
			pthread_mutex_unlock(&image->lock);
		}
		return image->stubs;
	}
	return NULL;
}

/* Anybody can forge a build id, so a copy must also agree with all the names that are known. */
static bool take_fuller_copy(struct wanted *wanted, const char *path)
{
	struct image *image = CONTAINER_OF(wanted, struct image, fuller_search);
	if (text_equal(path, image->path) || text_equal(path, image->debug_path) ||
	    text_equal(path, image->fuller_path))
		return false;
	SCOPED(elf_file) file = NULL;
	SCOPED(error) err = elf_file_open(path, &file);
	const struct elf_file *known = image->fuller ?: file_with_symbols(image);
	if (err || !is_same_build(image->binary, file) || elf_functions_count(file) <= wanted->known_functions ||
	    !elf_functions_include(file, known, shift_of(image, file) - shift_of(image, known)))
		return false;
	elf_file_free(image->fuller);
	image->fuller = TAKE(file);
	return true;
}

static void find_fullest_copy(struct image *image)
{
	struct wanted *search = &image->fuller_search;
	*search = image->debug_search;
	search->take = take_fuller_copy;
	search->for_lines = false;
	/* For a wholly stripped binary without a debug file, this search has just failed. */
	if (!image->finder || !(search->build_id.size || search->debuglink) ||
	    !(image->debug || elf_section_of_type(image->binary, SHT_SYMTAB)))
		return;
	for (;;) {
		search->known_functions = elf_functions_count(image->fuller ?: file_with_symbols(image));
		char *path = image->finder->search(image->finder, search);
		if (!path)
			return;
		free(image->fuller_path);
		image->fuller_path = path;
	}
}

static void load_fuller_functions(struct image *image)
{
	pthread_mutex_lock(&image->lock);
	if (!image->fuller_functions) {
		struct symtab *functions = symtab_new(0);
		find_fullest_copy(image);
		if (image->fuller)
			elf_functions_read(image->fuller, elf_section_of_type(image->fuller, SHT_SYMTAB),
					   shift_of(image, image->fuller), functions, NULL);
		symtab_finish(functions);
		image->fuller_functions = functions;
	}
	pthread_mutex_unlock(&image->lock);
}

static const struct unwind_tables *unwind_tables_of(struct image *image)
{
	if (!image->unwind_tables) {
		pthread_mutex_lock(&image->lock);
		if (!image->unwind_tables)
			image->unwind_tables = unwind_tables_open(image->binary);
		pthread_mutex_unlock(&image->lock);
	}
	return image->unwind_tables;
}

/* Assembly often has neither sizes nor unwinding tables, so the tables may go on only after several such symbols. */
static bool is_amid_described_code(struct image *image, struct symbol symbol)
{
	enum { MOST_SYMBOLS_PASSED = 32 };
	for (int passed = 0; passed < MOST_SYMBOLS_PASSED && symbol.unsized; passed++) {
		if (unwind_tables_extent(unwind_tables_of(image), symbol.address, symbol.size).is_described)
			return true;
		if (!symtab_find(image->functions, elf_address_plus(symbol.address, symbol.size), &symbol))
			break;
	}
	return false;
}

/* Ends a symbol without a size where the next function starts, named or not. False if the address is not in it then. */
static bool bound_unsized(struct image *image, struct elf_address address, bool has_local_names, struct symbol *symbol)
{
	if (!has_local_names && !is_amid_described_code(image, *symbol))
		return false;
	symbol->size = unwind_tables_extent(unwind_tables_of(image), symbol->address, symbol->size).size;
	return elf_address_distance(symbol->address, address) < symbol->size;
}

/*
 * For an address without a symbol, or with one that has no size and so may cover functions whose names
 * were stripped.
 */
static bool find_unsure_symbol(struct image *image, struct elf_address address, bool may_search, bool is_found,
			       struct symbol *out)
{
	if (may_search && !image->fuller_functions)
		load_fuller_functions(image);
	bool is_in_fuller = symtab_find(image->fuller_functions, address, out);
	if (!is_found && !is_in_fuller)
		return false;
	if (!out->unsized || bound_unsized(image, address, is_in_fuller || image->has_symtab, out))
		return true;
	*out = (struct symbol){ 0 };
	return false;
}

static bool find_symbol(struct image *image, struct elf_address address, bool may_search, struct symbol *out)
{
	const struct symtab *stubs = stubs_around(image, address);
	if (stubs && symtab_find(stubs, address, out))
		return true;
	bool is_found = symtab_find(image->functions, address, out);
	return (is_found && !out->unsized) || find_unsure_symbol(image, address, may_search, is_found, out);
}

bool image_find(struct image *image, struct elf_address address, struct symbol *out)
{
	return find_symbol(image, address, false, out);
}

bool image_find_sampled(struct image *image, struct elf_address address, struct symbol *out)
{
	return find_symbol(image, address, true, out);
}

const struct symtab_entry *image_entry_at(struct image *image, struct elf_address address)
{
	return symtab_entry_at(stubs_around(image, address), address)
		       ?: symtab_entry_at(image->functions, address) ?: symtab_entry_at(image->fuller_functions, address);
}

bool image_address_of(const struct image *image, const char *name, struct elf_address *out)
{
	const struct elf_file *source = file_with_symbols(image);
	const struct elf_section *table = elf_section_of_type(source, SHT_SYMTAB);
	struct elf_symbol symbol;
	for (size_t i = 1; elf_symbol_at(source, table, i, &symbol); i++) {
		if (symbol.section != SHN_UNDEF && text_equal(symbol.name, name)) {
			*out = (struct elf_address){ symbol.value + shift_of(image, source) };
			return true;
		}
	}
	return false;
}

struct dwarf_file *image_dwarf(struct image *image)
{
	if (image->dwarf)
		return image->dwarf;
	if (image->path && dwarf_is_in(image->binary))
		return image->dwarf = dwarf_file_open(image->binary, image->path, 0);
	if (image->fuller && dwarf_is_in(image->fuller))
		return image->dwarf =
			       dwarf_file_open(image->binary, image->fuller_path, shift_of(image, image->fuller));
	find_debug_file(image);
	if (image->debug && dwarf_is_in(image->debug))
		return image->dwarf = dwarf_file_open(image->binary, image->debug_path, shift_of(image, image->debug));
	return image->dwarf = dwarf_file_open(image->binary, NULL, 0);
}

const struct data_names *image_data_names(struct image *image)
{
	if (!image->data_names) {
		pthread_mutex_lock(&image->lock);
		const struct elf_file *source = file_with_symbols(image);
		if (!image->data_names)
			image->data_names = data_names_read(image->binary, source, shift_of(image, source));
		pthread_mutex_unlock(&image->lock);
	}
	return image->data_names;
}
