#include "resolver/symbols/plt.h"

struct stub {
	struct elf_address address, slot; /* The slot is the GOT entry that it jumps through. */
	uint64_t size;
	bool thumb;
};

struct stubs VECTOR_OF(struct stub);

/* Bytes past the end read as zeros. Instructions are little-endian on every machine here. */
static uint32_t word_at(struct bytes code, size_t at)
{
	return at <= code.size && code.size - at >= 4 ? le32toh(load_u32(code.data + at, false)) : 0;
}

bool section_is_plt(const struct elf_section *section)
{
	return section->header.sh_flags & SHF_EXECINSTR &&
	       (text_after(section->name, ".plt") || text_equal(section->name, ".iplt"));
}

/* What %ebx holds in position-independent i386 code. mold alone points it at .got. */
static uint64_t i386_got(const struct elf_file *file)
{
	const struct elf_section *comment = elf_section_named(file, ".comment"), *got = elf_section_named(file, ".got");
	if (got && comment && comment->bytes.size && memmem(comment->bytes.data, comment->bytes.size, "mold ", 5))
		return got->header.sh_addr;
	const struct elf_section *dynamic = elf_section_of_type(file, SHT_DYNAMIC);
	for (size_t at = 0; dynamic && at < dynamic->bytes.size; at += 8)
		if (word_at(dynamic->bytes, at) == DT_PLTGOT)
			return word_at(dynamic->bytes, at + 4);
	got = elf_section_named(file, ".got.plt") ?: got;
	return got ? got->header.sh_addr : 0;
}

/* [endbr] [mov $index, %r11d or %ecx] [bnd] jmp *slot, every 8 or 16 bytes. */
static void decode_x86(const struct elf_file *file, struct elf_address address, struct bytes code, struct stubs *stubs)
{
	bool is_i386 = file->header.e_machine == EM_386;
	uint64_t got = is_i386 ? i386_got(file) : 0;
	for (size_t start = 0; start < code.size; start += 8) {
		size_t at = start;
		at += (word_at(code, at) | 1 << 24) == 0xfb1e0ff3 ? 4 : 0;
		at += (uint16_t)word_at(code, at) == 0xbb41 ? 6 : (uint8_t)word_at(code, at) == 0xb9 ? 5 : 0;
		at += (uint8_t)word_at(code, at) == 0xf2;
		uint16_t opcode = (uint16_t)word_at(code, at);
		uint32_t operand = word_at(code, at + 2);
		if (opcode != 0x25ff && !(is_i386 && opcode == 0xa3ff))
			continue;
		uint64_t slot = !is_i386 ? address.value + at + 6 + (uint64_t)(int32_t)operand
					 : (uint32_t)(operand + (opcode == 0xa3ff ? got : 0));
		bool is_long = at + 6 > start + 8 || (uint8_t)word_at(code, at + 6) == 0x68; /* push $index */
		vector_push(stubs, (struct stub){ .address = elf_address_plus(address, start),
						  .slot = { slot },
						  .size = is_long ? 16 : 8 });
		start += is_long ? 8 : 0;
	}
}

/* [bti c] adrp x16, page; ldr x17, [x16, offset]; [add] [autia1716] br x17 */
static void decode_aarch64(struct elf_address address, struct bytes code, struct stubs *stubs)
{
	static const uint32_t BTI_C = 0xd503245f, BR_X17 = 0xd61f0220, NOP = 0xd503201f;
	for (size_t at = 0; at < code.size; at += 4) {
		uint32_t adrp = word_at(code, at), load = word_at(code, at + 4);
		if ((adrp & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211)
			continue;
		uint64_t pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);
		pages = (pages ^ 1 << 20) - (1 << 20);
		size_t start = word_at(code, at - 4) == BTI_C ? at - 4 : at, end = at + 8;
		while (end < at + 16 && word_at(code, end) != BR_X17)
			end += 4;
		end += 4;
		while (end < start + 24 && word_at(code, end) == NOP)
			end += 4;
		uint64_t slot = ((address.value + at) & ~0xfffULL) + (pages << 12) + (uint64_t)(load >> 10 & 0xfff) * 8;
		vector_push(stubs, (struct stub){ .address = elf_address_plus(address, start),
						  .slot = { slot },
						  .size = end - start });
	}
}

static uint32_t arm_immediate(uint32_t instruction)
{
	uint32_t value = instruction & 0xff, rotation = (instruction >> 8 & 0xf) * 2;
	return value >> rotation | value << (-rotation & 31);
}

/* The length of the ARM stub at `at`, or 0. */
static size_t decode_arm_stub(uint32_t address, struct bytes code, size_t at, uint32_t *slot)
{
	/* ldr ip, [pc, #4]; add ip, ip, pc; ldr pc, [ip]; .word distance */
	uint32_t second = word_at(code, at + 4);
	if (word_at(code, at) == 0xe59fc004 && (second == 0xe08cc00f || second == 0xe08fc00c)) {
		*slot = address + 12 + word_at(code, at + 12);
		return word_at(code, at + 8) == 0xe59cf000 ? 16 : 0;
	}
	/* add ip, pc, #n; add ip, ip, #n once or twice; ldr pc, [ip, #n]! */
	if ((word_at(code, at) & 0xfffff000) != 0xe28fc000)
		return 0;
	*slot = address + 8 + arm_immediate(word_at(code, at));
	size_t size = 4;
	for (; size < 12 && (word_at(code, at + size) & 0xfffff000) == 0xe28cc000; size += 4)
		*slot += arm_immediate(word_at(code, at + size));
	*slot += word_at(code, at + size) & 0xfff;
	return (word_at(code, at + size) & 0xfffff000) == 0xe5bcf000 ? size + 4 : 0;
}

static void decode_arm(struct elf_address address, struct bytes code, struct stubs *stubs)
{
	enum { THUMB_BX_PC = 0x4778 };
	for (size_t at = 0; at < code.size; at += 4) {
		uint32_t slot;
		size_t size = decode_arm_stub((uint32_t)(address.value + at), code, at, &slot);
		size_t prefix = (uint16_t)word_at(code, at - 4) == THUMB_BX_PC ? 4 : 0;
		if (size)
			vector_push(stubs, (struct stub){ .address = elf_address_plus(address, (uint64_t)at - prefix),
							  .slot = { slot },
							  .size = size + prefix,
							  .thumb = prefix > 0 });
	}
}

enum { LONGEST_RELATIVE_RUN = 2000 };

static int compare_slots(const void *left, const void *right)
{
	return COMPARE(((const struct stub *)left)->slot.value, ((const struct stub *)right)->slot.value);
}

static const char *name_of_target(const struct elf_file *file, const struct elf_section *table,
				  const struct elf_relocation *relocation, const struct symtab *functions)
{
	struct elf_symbol symbol;
	if (relocation->symbol)
		return elf_symbol_at(file, elf_section_numbered(file, table->header.sh_link), relocation->symbol,
				     &symbol)
			       ? symbol.name
			       : "";
	/* Without a symbol it is IRELATIVE, and gives the address of an IFUNC's resolver. */
	struct elf_address resolver = { (uint64_t)relocation->addend &
					(file->header.e_machine == EM_ARM ? ~1ULL : ~0ULL) };
	const struct symtab_entry *entry = symtab_entry_at(functions, resolver);
	return entry ? entry->name : "";
}

struct symtab *plt_read(const struct elf_file *file, const struct symtab *functions, struct arena *arena)
{
	AUTO_VECTOR struct stubs stubs = { 0 };
	size_t decoded = 0;
	vector_for_each(section, &file->sections) {
		if (!section_is_plt(section))
			continue;
		decoded += section->bytes.size;
		if (decoded > file->bytes.size)
			continue;
		if (file->header.e_machine == EM_X86_64 || file->header.e_machine == EM_386)
			decode_x86(file, elf_section_address(section), section->bytes, &stubs);
		else if (file->header.e_machine == EM_AARCH64)
			decode_aarch64(elf_section_address(section), section->bytes, &stubs);
		else if (file->header.e_machine == EM_ARM)
			decode_arm(elf_section_address(section), section->bytes, &stubs);
	}
	vector_sort(&stubs, compare_slots);

	struct symtab *tab = symtab_new(stubs.count);
	vector_for_each(table, &file->sections) {
		struct elf_relocation relocation;
		/* The tables that --emit-relocs keeps are not loaded, and say nothing of the GOT. */
		if (!stubs.count || !(table->header.sh_flags & SHF_ALLOC))
			continue;
		/*
		 * Linkers put the relative relocations first, and a large library has very many: so go backwards up to
		 * them.
		 */
		for (size_t i = table->entry_count, relative = 0;
		     i-- > 0 && relative < LONGEST_RELATIVE_RUN && elf_relocation_at(file, table, i, &relocation);) {
			struct stub key = { .slot = relocation.address };
			bool is_elsewhere = compare_slots(&key, &stubs.items[0]) < 0 ||
					    compare_slots(&key, &stubs.items[stubs.count - 1]) > 0;
			relative = is_elsewhere && !relocation.symbol ? relative + 1 : 0;
			if (is_elsewhere)
				continue;
			struct stub *stub = bsearch(&key, stubs.items, stubs.count, sizeof key, compare_slots);
			const char *name =
				stub && stub->size ? name_of_target(file, table, &relocation, functions) : "";
			if (!*name)
				continue;
			*symtab_add(tab) = (struct symtab_entry){ .name = arena_printf(arena, "%s@plt", name),
								  .address = stub->address,
								  .size = stub->size,
								  .tag = stub->thumb };
			stub->size = 0;
		}
	}
	symtab_finish(tab);
	return tab;
}
