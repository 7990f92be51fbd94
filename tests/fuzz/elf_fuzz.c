/* Seeds: examples/a?*7/night1/opt/bench/regress/app examples/aarch64/night1/opt/bench/regress/app
 * tests/fixtures/seeds/?*.elf */
#include "resolver/symbol_names.h"
#include "resolver/symbols/layout.h"
#include "resolver/symbols/module.h"
#include "resolver/xray/map.h"
#include "tests/fuzz/fuzz.h"

static char *offer_input(const struct finder *finder UNUSED, struct wanted *wanted)
{
	return wanted->kind == WANT_BINARY && wanted_offer(wanted, wanted->path) ? xstrdup(wanted->path) : NULL;
}

/* Symbols, PLT stubs, code with source lines, and the XRay map. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct finder finder = { offer_input };
	SCOPED(module_cache) cache = module_cache_new();
	const struct module *module =
		module_open(cache, &finder, &(struct module_spec){ .path = fuzz_file(data, size) });
	uint64_t last = 0;
	const struct elf_file *binary = module_elf(module);
	struct mapped_range whole = { .start = { 0x7000000 }, .size = size };
	for (uint64_t offset = 0; binary && offset < MIN(size, 8192); offset += 12) {
		struct elf_address address;
		if (!layout_address(binary, &whole, (struct runtime_address){ whole.start.value + offset }, &address))
			continue;
		struct location found;
		module_locate(module, address, &found);
		if (!found.symbol.name || found.symbol.address.value == last)
			continue;
		if (elf_address_distance(found.symbol.address, found.address) >= found.symbol.size)
			abort();
		AUTO_BUFFER code = { 0 };
		struct fingerprint fingerprint;
		module_read_code(
			module, &found.symbol,
			(struct code_wanted){ .packed = &code, .with_references = true, .fingerprint = &fingerprint });
		AUTO_ARENA arena = { 0 };
		struct profile_symbol named = { 0 };
		symbol_names_set(module, &found.symbol, &arena, &named);
		symbol_names_tell_twins(module, &found.symbol, &arena, &named);
		last = found.symbol.address.value;
	}
	AUTO_VECTOR struct xray_map map = { 0 };
	SCOPED(error) err = module_elf(module) ? xray_map_read(module_elf(module), &map) : NULL;
	return 0;
}
