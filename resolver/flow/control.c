#include "resolver/flow/control.h"

#include "base/hash.h"
#include "base/text.h"

struct words {
	char mnemonic[48];
	const char *operands;
};

/* `list` has a space on both sides of each word. */
static bool is_among(const char *word, const char *list)
{
	size_t length = strlen(word);
	for (const char *at = list; length && (at = strstr(at, word)); at++)
		if (at[-1] == ' ' && at[length] == ' ')
			return true;
	return false;
}

static struct words words_of(const char *text)
{
	struct words words = { .operands = text };
	do {
		size_t length = strcspn(words.operands, " ");
		*(char *)mempcpy(words.mnemonic, words.operands, MIN(length, sizeof words.mnemonic - 1)) = '\0';
		words.operands += length + strspn(words.operands + length, " ");
	} while (*words.operands && is_among(words.mnemonic, " notrack bnd rep repne cs ds data16 addr32 "));
	return words;
}

static enum control_kind x86_kind(const struct words *words, struct control *control)
{
	const char *mnemonic = words->mnemonic, *operands = words->operands;
	if (text_after(mnemonic, "jmp") && operands[0] == '*')
		return text_ends_with(operands, "(%rip)") ? CONTROL_RETURN : CONTROL_INDIRECT_JUMP;
	if (mnemonic[0] == 'j' || text_after(mnemonic, "loop") || text_equal(mnemonic, "xbegin")) {
		control->is_conditional = !text_after(mnemonic, "jmp");
		return CONTROL_JUMP;
	}
	if (text_after(mnemonic, "call"))
		return CONTROL_CALL;
	if (text_after(mnemonic, "ret") || text_after(mnemonic, "iret") || text_after(mnemonic, "sysret"))
		return CONTROL_RETURN;
	if (is_among(mnemonic, " ud2 int3 "))
		return CONTROL_TRAP;
	if (text_after(mnemonic, "nop"))
		return CONTROL_PADDING;
	bool raises_stack = text_after(mnemonic, "add") && text_ends_with(operands, "sp");
	return raises_stack || is_among(mnemonic, " popq popl leave ") ? CONTROL_RELEASE : CONTROL_NEXT;
}

static enum control_kind aarch64_kind(const struct words *words, struct control *control)
{
	const char *mnemonic = words->mnemonic, *operands = words->operands;
	control->is_conditional = text_after(mnemonic, "b.") || text_after(mnemonic, "bc.") ||
				  text_after(mnemonic, "cb") || is_among(mnemonic, " tbz tbnz ");
	if (control->is_conditional || text_equal(mnemonic, "b"))
		return CONTROL_JUMP;
	if (is_among(mnemonic, " br braa braaz brab brabz "))
		return CONTROL_INDIRECT_JUMP;
	if (text_after(mnemonic, "bl"))
		return CONTROL_CALL;
	if (text_after(mnemonic, "ret") || text_after(mnemonic, "eret"))
		return CONTROL_RETURN;
	if (is_among(mnemonic, " brk udf "))
		return CONTROL_TRAP;
	if (text_equal(mnemonic, "nop"))
		return CONTROL_PADDING;
	bool raises_stack = strstr(operands, "[sp], #") || (text_equal(mnemonic, "add") && text_after(operands, "sp,"));
	return raises_stack ? CONTROL_RELEASE : CONTROL_NEXT;
}

/* Whether the mnemonic is `base`, perhaps with a condition, which it notes. */
static bool is_arm(const struct words *words, const char *base, struct control *control)
{
	const char *rest = text_after(words->mnemonic, base);
	if (!rest || (*rest && !is_among(rest, " eq ne hs cs lo cc mi pl vs vc hi ls ge lt gt le ")))
		return false;
	control->is_conditional = *rest;
	return true;
}

static enum control_kind arm_kind(struct words *words, struct control *control)
{
	const char *operands = words->operands;
	words->mnemonic[strcspn(words->mnemonic, ".")] = '\0';
	control->is_conditional = is_among(words->mnemonic, " cbz cbnz ");
	if (control->is_conditional || is_arm(words, "b", control))
		return CONTROL_JUMP;
	if (is_arm(words, "bl", control) || is_arm(words, "blx", control))
		return CONTROL_CALL;
	if (is_arm(words, "bx", control))
		return text_equal(operands, "lr") ? CONTROL_RETURN : CONTROL_INDIRECT_JUMP;
	if (is_arm(words, "tbb", control))
		return CONTROL_BYTE_TABLE;
	if (is_arm(words, "tbh", control))
		return CONTROL_HALFWORD_TABLE;
	if (is_arm(words, "pop", control) || is_arm(words, "ldm", control))
		return text_ends_with(operands, "pc}") ? CONTROL_RETURN : CONTROL_RELEASE;
	if (text_after(operands, "pc, ") && is_arm(words, "ldr", control))
		return strstr(operands, "[sp") ? CONTROL_RETURN : CONTROL_INDIRECT_JUMP;
	if (text_after(operands, "pc, ") && (is_arm(words, "add", control) || is_arm(words, "mov", control)))
		return text_after(operands, "pc, lr") ? CONTROL_RETURN : CONTROL_COMPUTED_JUMP;
	if (is_among(words->mnemonic, " udf trap bkpt "))
		return CONTROL_TRAP;
	return text_equal(words->mnemonic, "nop") ? CONTROL_PADDING : CONTROL_NEXT;
}

/* LLVM gives these targets as distances, in the last operand. */
static enum control_kind riscv_kind(const struct words *words, uint64_t address, struct control *control)
{
	const char *mnemonic = words->mnemonic, *last = strrchr(words->operands, ' ') ?: words->operands;
	control->is_conditional = is_among(mnemonic, " beq bne blt bge bltu bgeu beqz bnez blez bgez bltz bgtz ");
	control->has_target = control->is_conditional || is_among(mnemonic, " j jal ");
	control->target = address + (uint64_t)strtoll(last, NULL, 0);
	if (is_among(mnemonic, " jal jalr "))
		return CONTROL_CALL;
	if (control->has_target)
		return CONTROL_JUMP;
	if (text_equal(mnemonic, "jr"))
		return strstr(words->operands, "t1") ? CONTROL_RETURN : CONTROL_INDIRECT_JUMP;
	if (text_equal(mnemonic, "ret"))
		return CONTROL_RETURN;
	return is_among(mnemonic, " unimp ebreak ") ? CONTROL_TRAP : CONTROL_NEXT;
}

struct control control_of(enum code_mode mode, const struct decoded *decoded, uint64_t address)
{
	struct words words = words_of(decoded->text);
	struct control control = { .has_target = decoded->has_target, .target = decoded->target };
	if (mode == CODE_X86_64 || mode == CODE_I386)
		control.kind = x86_kind(&words, &control);
	else if (mode == CODE_AARCH64)
		control.kind = aarch64_kind(&words, &control);
	else if (mode == CODE_RISCV64)
		control.kind = riscv_kind(&words, address, &control);
	else
		control.kind = arm_kind(&words, &control);
	control.mnemonic = hash_u64(kh_str_hash_func(words.mnemonic));
	const char *immediate = strpbrk(words.operands, "$#");
	if (immediate && !control.has_target)
		control.constant = hash_u64(strtoull(immediate + 1, NULL, 0) << 32 | control.mnemonic);
	return control;
}

bool function_never_returns(const char *raw_name)
{
	static const char *const parts[] = { "__throw_", "panicking", "runtime.panic", "runtime.goPanic", "longjmp" };
	for (size_t i = 0; i < COUNT_OF(parts); i++)
		if (strstr(raw_name, parts[i]))
			return true;
	AUTO_FREE char *name = xasprintf("%.*s", (int)strcspn(raw_name, "@"), raw_name);
	return is_among(name,
			" abort exit _exit _Exit quick_exit pthread_exit err errx __assert_fail __stack_chk_fail"
			" __stack_chk_fail_local __chk_fail __fortify_fail __cxa_throw __cxa_rethrow __cxa_bad_cast"
			" __cxa_end_cleanup __cxa_throw_bad_array_new_length _Unwind_Resume _ZSt9terminatev"
			" __clang_call_terminate runtime.gopanic runtime.throw ");
}
