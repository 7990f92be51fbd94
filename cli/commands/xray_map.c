/* xray_map.c: the xray-map command, which prints the YAML that llvm-xray extract --symbolize prints. */
#include <ctype.h>
#include <stdio.h>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/print/print.h"
#include "model/demangle.h"
#include "resolver/symbols/elf_file.h"
#include "resolver/xray/map.h"

/* Whether YAML reads the name back as the same text without quotes, by LLVM's rules. */
static bool is_plain(const char *name)
{
	static const char *const other_values[] = { "null",  "Null", "NULL", "true", "True", "TRUE", "false", "False",
						    "FALSE", ".nan", ".NaN", ".NAN", ".inf", ".Inf", ".INF" };
	for (size_t i = 0; i < COUNT_OF(other_values); i++)
		if (text_equal(name, other_values[i]))
			return false;
	if (!isalpha((unsigned char)*name) && *name != '_' && !(*name == '.' && !isdigit((unsigned char)name[1])))
		return false;
	for (; *name; name++)
		if (!isalnum((unsigned char)*name) && !strchr("_-^.,", *name))
			return false;
	return true;
}

static const char *quoted(struct arena *arena, const char *name)
{
	if (is_plain(name))
		return name;
	AUTO_BUFFER text = { 0 };
	for (; *name; name++) {
		if (*name == '\'')
			buffer_add_byte(&text, '\'');
		buffer_add_byte(&text, (uint8_t)*name);
	}
	return arena_printf(arena, "'%s'", buffer_text(&text));
}

static const char *function_name(struct arena *arena, const struct module *module, const struct xray_sled *sled)
{
	const char *raw = xray_sled_locate(module, sled).symbol.name;
	return quoted(arena, raw ? demangle(arena, raw) : arena_printf(arena, "@(%" PRIx64 ")", sled->function.value));
}

static void print_map(const struct module *module, const struct xray_map *map)
{
	static const char *const kinds[] = { "function-enter", "function-exit", "tail-exit",
					     "log-args-enter", "custom-event",	"typed-event" };
	AUTO_ARENA arena = { 0 };
	const char *name = NULL;
	print_line("---");
	vector_for_each(sled, map) {
		if (!name || sled->id != sled[-1].id)
			name = function_name(&arena, module, sled);
		char version[sizeof ", version: 255"] = "";
		if (sled->version)
			snprintf(version, sizeof version, ", version: %u", sled->version);
		print_line("- { id: %u, address: 0x%" PRIX64 ", function: 0x%" PRIX64
			   ", kind: %s, always-instrument: %s, function-name: %s%s }",
			   sled->id, sled->address.value, sled->function.value, kinds[sled->kind],
			   sled->always ? "true" : "false", name, version);
	}
	print_line("...");
}

static struct error *xray_map(struct args *args)
{
	const char *path = args->operands.items[0];
	SCOPED(elf_file) file = NULL;
	AUTO_VECTOR struct xray_map map = { 0 };
	TRY(elf_file_open(path, &file));
	TRY(error_wrap(xray_map_read(file, &map), "%s", path));

	AUTO_FREE char *absolute = realpath(path, NULL);
	if (!absolute)
		return error_errno("%s", path);
	SCOPED(finder) finder = folder_finder_new(&(struct folder_finder_options){ .this_machine = true });
	SCOPED(module_cache) cache = module_cache_new();
	const struct module *module = module_open(cache, finder, &(struct module_spec){ .path = absolute });
	print_map(module, &map);
	return NULL;
}

const struct command xray_map_command = {
	.name = "xray-map",
	.operands = "BINARY",
	.least_operands = 1,
	.most_operands = 1,
	.summary = "print a binary's XRay instrumentation map",
	.details =
		"The output is that of llvm-xray extract --symbolize. ARM, AArch64 and x86-64 binaries are read on any "
		"host. The profile and ingest commands read XRay basic-mode logs through the same map.",
	.example = "perfledger xray-map build/matmul",
	.run = xray_map,
};
