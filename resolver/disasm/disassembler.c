#include "resolver/disasm/disassembler.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

enum { OLDEST_LLVM = 11, FIRST_WITH_DOTTED_NAME = 18, NEWEST_LLVM = 30 };
/* From llvm-c/Disassembler.h and DisassemblerTypes.h. */
enum { OPTION_HEX = 2, REFERENCE_NONE = 0, REFERENCE_BRANCH = 1 };

typedef const char *symbol_lookup(void *context, uint64_t value, uint64_t *type, uint64_t address, const char **name);

/* LLVM complains on standard error of a feature that it does not know, so each generation has its own lists. */
enum generation { SINCE_LLVM_11, SINCE_LLVM_14, SINCE_LLVM_15, GENERATION_COUNT };

static struct {
	void *library;
	enum generation generation;
	void *(*create)(const char *triple, const char *cpu, const char *features, void *context, int tag,
			void *operand_info, symbol_lookup *lookup);
	int (*set_options)(void *handle, uint64_t options);
	size_t (*decode)(void *handle, const uint8_t *bytes, uint64_t size, uint64_t address, char *text, size_t room);
	void (*dispose)(void *handle);
} llvm;

#define AARCH64_FEATURES                                                                                             \
	"+v8.6a,+sve2,+sve2-aes,+sve2-bitperm,+sve2-sha3,+sve2-sm4,+mte,+lse,+crypto,+sha3,+sm4,+fullfp16,+fp16fml," \
	"+bf16,+i8mm,+f32mm,+f64mm,+rand,+spe,+tme"
#define ARM_FEATURES "+v8.6a,+fp-armv8,+crc,+crypto,+dotprod,+fullfp16,+fp16fml,+bf16,+i8mm,+ras,+sb"
#define RISCV_FEATURES "+m,+a,+f,+d,+c"

static const struct {
	const char *triple, *cpu;
	const char *features[GENERATION_COUNT]; /* NULL stands for those of the generation before. */
} targets[CODE_MODE_COUNT] = {
	[CODE_X86_64] = { .triple = "x86_64-linux-gnu", .cpu = "", .features = { "" } },
	[CODE_I386] = { .triple = "i386-linux-gnu", .cpu = "", .features = { "" } },
	[CODE_AARCH64] = { .triple = "aarch64-linux-gnu",
			   .cpu = "",
			   .features = { AARCH64_FEATURES,
					 AARCH64_FEATURES ",+v9.3a,+mops,+hbc,+ls64,+brbe,+rme,+sme,+sme-f64,+sme-i64",
					 "+all" } },
	[CODE_ARM] = { .triple = "armv7-linux-gnueabihf", .cpu = "cortex-a15", .features = { ARM_FEATURES } },
	[CODE_THUMB] = { .triple = "thumbv7-linux-gnueabihf", .cpu = "cortex-a15", .features = { ARM_FEATURES } },
	[CODE_RISCV64] = { .triple = "riscv64-linux-gnu",
			   .cpu = "",
			   .features = { RISCV_FEATURES, RISCV_FEATURES ",+v,+zba,+zbb,+zbc,+zbs,+zfh,+zk,+zks" } },
};

static const char *features_of(enum code_mode mode)
{
	enum generation generation = llvm.generation;
	while (!targets[mode].features[generation])
		generation--;
	return targets[mode].features[generation];
}

/* LLVM tells its version only since 16. These two functions came with 15 and 14. */
static enum generation generation_of(void *library)
{
	if (dlsym(library, "LLVMGetVersion") || dlsym(library, "LLVMPointerTypeInContext"))
		return SINCE_LLVM_15;
	return dlsym(library, "LLVMAddAlias2") ? SINCE_LLVM_14 : SINCE_LLVM_11;
}

PRINTF_LIKE(1) static void *open_named(const char *format, ...)
{
	va_list args;
	va_start(args, format);
	AUTO_FREE char *name = xvasprintf(format, args);
	va_end(args);
	return dlopen(name, RTLD_LAZY);
}

/* packaging/small-llvm.mk may have linked the disassemblers alone. They read as that version's whole library does. */
static void *open_version(int version)
{
	void *library = open_named("$ORIGIN/perfledger-llvm-%d.so", version);
	library = library ?: open_named("$ORIGIN/../libexec/perfledger/perfledger-llvm-%d.so", version);
	if (version >= FIRST_WITH_DOTTED_NAME)
		library = library ?: open_named("libLLVM.so.%d.1", version);
	return library ?: open_named("libLLVM-%d.so.1", version);
}

/* The newest that is installed, since it knows the most instructions. */
static void *open_library(enum generation *generation)
{
	const char *named = getenv("PERFLEDGER_LLVM");
	void *library = named && *named ? dlopen(named, RTLD_LAZY) : NULL;
	if (library)
		*generation = generation_of(library);
	for (int version = NEWEST_LLVM; !named && !library && version >= OLDEST_LLVM; version--) {
		library = open_version(version);
		*generation = version >= 15 ? SINCE_LLVM_15 : version == 14 ? SINCE_LLVM_14 : SINCE_LLVM_11;
	}
	return library;
}

static void load_llvm(void)
{
	static const char *const families[] = { "X86", "AArch64", "ARM", "RISCV" };
	static const char *const parts[] = { "TargetInfo", "TargetMC", "Disassembler" };
	void *library = open_library(&llvm.generation);
	if (!library)
		return;
	for (size_t family = 0; family < COUNT_OF(families); family++) {
		for (size_t part = 0; part < COUNT_OF(parts); part++) {
			AUTO_FREE char *name = xasprintf("LLVMInitialize%s%s", families[family], parts[part]);
			void (*initialize)(void) = dlsym(library, name);
			if (initialize)
				initialize();
		}
	}
	llvm.create = dlsym(library, "LLVMCreateDisasmCPUFeatures");
	llvm.set_options = dlsym(library, "LLVMSetDisasmOptions");
	llvm.decode = dlsym(library, "LLVMDisasmInstruction");
	llvm.dispose = dlsym(library, "LLVMDisasmDispose");
	if (llvm.create && llvm.set_options && llvm.decode && llvm.dispose)
		llvm.library = library;
}

struct disassembler {
	void *handle;
	enum code_mode mode;
	struct decoded *current;
};

/* Setting one up takes as long as decoding a small function, so freed ones are kept for the next. */
enum { MOST_SPARES = 8 };
static _Atomic(struct disassembler *) spares[CODE_MODE_COUNT][MOST_SPARES];

/* Having a callback makes LLVM print targets as addresses and not as distances. It also tells us the target. */
static const char *note_target(void *context, uint64_t value, uint64_t *type, uint64_t address UNUSED,
			       const char **name)
{
	struct decoded *decoded = ((struct disassembler *)context)->current;
	if (*type == REFERENCE_BRANCH) {
		decoded->has_target = true;
		decoded->target = value;
	}
	*type = REFERENCE_NONE;
	*name = NULL;
	return NULL;
}

void disassembler_preload(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, load_llvm);
}

struct disassembler *disassembler_new(enum code_mode mode)
{
	disassembler_preload();
	if (!llvm.library || !targets[mode].triple)
		return NULL;
	for (size_t i = 0; i < MOST_SPARES; i++) {
		struct disassembler *spare = atomic_exchange(&spares[mode][i], NULL);
		if (spare)
			return spare;
	}
	AUTO_FREE struct disassembler *own = NEW(struct disassembler);
	own->mode = mode;
	own->handle =
		llvm.create(targets[mode].triple, targets[mode].cpu, features_of(mode), own, 0, NULL, note_target);
	if (!own->handle)
		return NULL;
	llvm.set_options(own->handle, OPTION_HEX);
	return TAKE(own);
}

void disassembler_free(struct disassembler *disassembler)
{
	disassembler_reset(disassembler);
	for (size_t i = 0; disassembler && i < MOST_SPARES; i++)
		disassembler = atomic_exchange(&spares[disassembler->mode][i], disassembler);
	if (disassembler)
		llvm.dispose(disassembler->handle);
	free(disassembler);
}

size_t disassemble(struct disassembler *disassembler, struct bytes bytes, uint64_t address, struct decoded *out)
{
	char raw[sizeof out->text - 16] = "";
	*out = (struct decoded){ 0 };
	disassembler->current = out;
	size_t size = llvm.decode(disassembler->handle, bytes.data, bytes.size, address, raw, sizeof raw);
	raw[strcspn(raw, "\n")] = '\0';
	for (char *comment = raw; (comment = strpbrk(comment, "#@/")); comment++)
		if (comment > raw && strchr(" \t", comment[-1]) && (comment[1] == ' ' || comment[1] == '/'))
			*comment = '\0';
	for (size_t length = strlen(raw); length && strchr(" \t", raw[length - 1]);)
		raw[--length] = '\0';

	char *operands = raw + strspn(raw, " \t");
	const char *mnemonic = strsep(&operands, "\t");
	for (char *tab = operands; tab && (tab = strchr(tab, '\t'));)
		*tab = ' ';
	snprintf(out->text, sizeof out->text, "%-*.40s%s%.140s", operands ? 7 : 0, mnemonic, operands ? " " : "",
		 operands ?: "");
	return size;
}

void disassembler_reset(struct disassembler *disassembler)
{
	/* LLVM has no call for it, but a block ends after at most four instructions. */
	static const uint8_t thumb_nop[] = { 0x00, 0xbf };
	struct decoded ignored;
	for (int i = 0; disassembler && disassembler->mode == CODE_THUMB && i < 4; i++)
		disassemble(disassembler, (struct bytes){ thumb_nop, sizeof thumb_nop }, 0, &ignored);
}
