/* Seeds: tests/fixtures/seeds/symbols.txt */
#include "model/demangle.h"
#include "resolver/symbols/apk.h"
#include "resolver/symbols/symbol_lists.h"
#include "tests/fuzz/fuzz.h"

/* kallsyms, JIT maps, mangled names, and the directory of an APK. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_BUFFER kernel = { 0 };
	AUTO_BUFFER jit = { 0 };
	AUTO_ARENA arena = { 0 };
	struct symbol symbol;
	struct bytes member;
	buffer_add(&kernel, data, size);
	buffer_add(&jit, data, size);
	SCOPED(kallsyms) kallsyms = kallsyms_parse(&kernel);
	SCOPED(symtab)
	of_module =
		kallsyms ? kallsyms_of_module(kallsyms, "[ext4]", (struct elf_address){ 0x1000 }, UINT32_MAX) : NULL;
	struct jit_map map = jit_map_parse(&jit);
	SCOPED(symtab) jitted = map.functions;
	symtab_free(map.disputed);
	if (symtab_find(jitted, (struct elf_address){ 0x1004 }, &symbol) &&
	    (symbol.address.value > 0x1004 || !demangle(&arena, symbol.name)))
		abort();
	SCOPED(error) err = apk_find_member((struct bytes){ data, size }, "a.so", &member);
	return 0;
}
