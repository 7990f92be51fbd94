#include "resolver/symbols/symbol_lists.h"

#include <ctype.h>

#include "base/file.h"
#include "base/text.h"
#include "model/identity.h"

/* kallsyms gives no sizes. This bounds a symbol that no other follows. */
enum { LONGEST_KERNEL_FUNCTION = 256 * 1024 };
/* What follows a BPF program is often another that is gone by now, so only this much is credited to it. */
enum { LONGEST_LISTED_PROGRAM = 4096 };

/* A module's code comes first in its memory, and another boot moves it by whole pages. */
enum { SMALLEST_PAGE = 4096 };

static char *first_line(struct buffer *text)
{
	buffer_text(text);
	return (char *)text_skip_bom(buffer_bytes(text)).data;
}

/* Cuts off the next line, without the white space at its end. */
static char *take_line(char **rest)
{
	char *line = strsep(rest, "\n");
	for (char *end = line ? line + strlen(line) : NULL; end > line && isspace((unsigned char)end[-1]);)
		*--end = '\0';
	return line;
}

/* A number in hex and the blanks after it. */
static bool take_hex(char **text, uint64_t *out)
{
	char *end;
	*out = strtoull(*text, &end, 16);
	if (end == *text || !isblank((unsigned char)*end))
		return false;
	*text = end + strspn(end, " \t");
	return true;
}

static void add_kernel_symbol(struct kallsyms *kallsyms, struct elf_address address, char type, char *name)
{
	char *module = name + strcspn(name, "\t ");
	bool in_module = *module;
	if (in_module) {
		*module++ = '\0';
		memmove(module, module + strspn(module, "\t "), strlen(module + strspn(module, "\t ")) + 1);
	} else if (text_equal(name, "_text")) {
		kallsyms->text_address = address;
	} else if (text_equal(name, "_stext")) {
		kallsyms->stext_address = address;
	}
	if (*name == '$' || text_after(name, ".L") || tolower(type) == 'a')
		return;
	bool is_code = strchr("tTwW", type) && !text_equal(name, "_etext") && !text_equal(name, "_einittext");
	bool is_boundary = text_ends_with(name, "text_start") || text_ends_with(name, "text_end") ||
			   text_equal(name, "_text") || text_equal(name, "_stext");
	enum symbol_rank rank = type == 'T' ? RANK_GLOBAL : type == 't' ? RANK_LOCAL : RANK_WEAK;
	struct symtab_entry entry = { .name = is_code ? name : NULL,
				      .address = address,
				      .size = text_equal(module, BPF_PATH) ? LONGEST_LISTED_PROGRAM
									   : LONGEST_KERNEL_FUNCTION,
				      .unsized = true,
				      .rank = is_boundary ? RANK_LABEL : rank };
	if (!in_module)
		*symtab_add(kallsyms->core) = entry;
	else if (is_code)
		vector_push(&kallsyms->of_modules, entry);
}

struct kallsyms *kallsyms_parse(struct buffer *text)
{
	SCOPED(kallsyms) kallsyms = NEW(struct kallsyms);
	kallsyms->text = *text;
	*text = (struct buffer){ 0 };
	kallsyms->core = symtab_new(kallsyms->text.size / 40);
	bool any = false;
	for (char *rest = first_line(&kallsyms->text), *line; (line = take_line(&rest));) {
		struct elf_address address;
		if (!take_hex(&line, &address.value) || !address.value || !line[0] || !isblank((unsigned char)line[1]))
			continue;
		add_kernel_symbol(kallsyms, address, line[0], line + 1 + strspn(line + 1, " \t"));
		any = true;
	}
	symtab_finish(kallsyms->core);
	return any ? TAKE(kallsyms) : NULL;
}

struct symtab *kallsyms_of_module(const struct kallsyms *kallsyms, const char *path, struct elf_address start,
				  uint64_t size)
{
	const char *name = path_name(path) + (*path == '[');
	AUTO_FREE char *label = xasprintf("[%.*s]", (int)strcspn(name, ".]"), name);
	for (char *dash = label; (dash = strchr(dash, '-'));)
		*dash = '_';
	SCOPED(symtab) tab = symtab_new(0);
	struct elf_address lowest = { UINT64_MAX };
	vector_for_each(symbol, &kallsyms->of_modules) {
		if (!text_equal(symbol->name + strlen(symbol->name) + 1, label))
			continue;
		lowest.value = MIN(lowest.value, symbol->address.value);
		uint64_t into = elf_address_distance(start, symbol->address);
		if (into >= size)
			continue;
		struct symtab_entry entry = *symbol;
		entry.size = MIN(entry.size, size - into);
		*symtab_add(tab) = entry;
	}
	if (!text_equal(path, BPF_PATH) && elf_address_distance(start, lowest) >= SMALLEST_PAGE)
		return NULL;
	symtab_finish(tab);
	return TAKE(tab);
}

void kallsyms_free(struct kallsyms *kallsyms)
{
	if (!kallsyms)
		return;
	buffer_clear(&kallsyms->text);
	symtab_free(kallsyms->core);
	vector_clear(&kallsyms->of_modules);
	free(kallsyms);
}

static int compare_starts(const void *left, const void *right)
{
	return COMPARE(((const struct symtab_entry *)left)->address.value,
		       ((const struct symtab_entry *)right)->address.value);
}

static uint64_t end_of(const struct symtab_entry *entry)
{
	return entry->address.value + entry->size;
}

/* `pieces` is by address. */
static struct symtab *find_disputed(const struct symtab_entry *pieces, size_t count)
{
	struct symtab *disputed = symtab_new(0);
	const char *furthest = NULL; /* The name that reaches furthest so far. */
	uint64_t its_end = 0, others_end = 0, disputed_end = 0;
	for (const struct symtab_entry *piece = pieces; piece && piece < pieces + count; piece++) {
		bool is_furthest = piece->address.value < its_end && text_equal(piece->name, furthest);
		uint64_t start = MAX(piece->address.value, disputed_end);
		uint64_t end = MIN(end_of(piece), is_furthest ? others_end : its_end);
		if (start < end) {
			*symtab_add(disputed) =
				(struct symtab_entry){ .name = "", .address = { start }, .size = end - start };
			disputed_end = end;
		}
		if (!is_furthest)
			others_end = MAX(others_end, MIN(its_end, end_of(piece)));
		if (end_of(piece) > its_end) {
			its_end = end_of(piece);
			furthest = piece->name;
		}
	}
	symtab_finish(disputed);
	return disputed;
}

struct jit_map jit_map_parse(struct buffer *text)
{
	AUTO_VECTOR VECTOR(struct symtab_entry) pieces = { 0 };
	for (char *rest = first_line(text), *line; (line = take_line(&rest));) {
		uint64_t address, size;
		if (take_hex(&line, &address) && take_hex(&line, &size) && *line && size &&
		    size <= UINT64_MAX - address)
			vector_push(&pieces,
				    (struct symtab_entry){ .name = line, .address = { address }, .size = size });
	}
	vector_sort(&pieces, compare_starts);
	struct jit_map map = { .functions = symtab_new(pieces.count),
			       .disputed = find_disputed(pieces.items, pieces.count) };
	vector_for_each(piece, &pieces)
		*symtab_add(map.functions) = *piece;
	symtab_finish(map.functions);
	return map;
}
