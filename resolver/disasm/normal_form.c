#include "resolver/disasm/normal_form.h"

#include <ctype.h>
#include <endian.h>

#include "base/cursor.h"
#include "base/text.h"

/* In position-independent code, a literal nearer to zero than this is taken for a distance to data. */
enum { FARTHEST_DATA = 1 << 26 };
/* How many bytes after an adrp its register may still be in use. */
enum { PAGE_REACH = 4096 };

static bool is_fixed_address(const struct code *code, uint64_t value)
{
	return value >= code->fixed_start && value < code->fixed_end;
}

/* Whether the instruction addresses data by a page and an offset within it, both of which move. */
static bool uses_page(uint32_t *adrp_registers, const char *text)
{
	const char *operands = strchr(text, ' ') ?: "";
	const char *first = operands + strspn(operands, " "), *base = strstr(text, "[x");
	if (!base && text_after(text, "add "))
		base = strstr(text, " x") ? strstr(first, " x") : NULL;
	bool uses = base && *adrp_registers >> (strtoul(base + 2, NULL, 10) % 32) & 1;
	if ((*first == 'x' || *first == 'w') && !text_after(text, "st"))
		*adrp_registers &= ~(1U << strtoul(first + 1, NULL, 10) % 32);
	if (text_after(text, "adrp "))
		*adrp_registers |= 1U << strtoul(first + 1, NULL, 10) % 32;
	return uses || text_after(text, "adr");
}

void normal_form_write(const struct code *code, const char *text, bool all_numbers_move, uint32_t *adrp_registers,
		       struct buffer *out)
{
	all_numbers_move |= uses_page(adrp_registers, text) || strstr(text, "[pc");
	for (const char *at = text; *at;) {
		const char *digits = at + strspn(at, "#$-");
		if (!isdigit((unsigned char)*digits) || (at > text && isalnum((unsigned char)at[-1]))) {
			buffer_add_byte(out, (uint8_t)*at++);
			continue;
		}
		char *end;
		uint64_t value = strtoull(digits, &end, 0);
		if (!all_numbers_move && !text_after(end, "(%rip)") && !is_fixed_address(code, value))
			buffer_add(out, at, (size_t)(end - at));
		at = end;
	}
}

bool literal_is_address(const struct code *code, uint32_t value, size_t size)
{
	return code->fixed_end ? is_fixed_address(code, value) : size == 4 && llabs((int32_t)value) < FARTHEST_DATA;
}

uint32_t adrp_registers_before(const struct code *code, size_t offset)
{
	uint32_t adrp_registers = 0;
	for (size_t back = 4; back <= MIN(offset, PAGE_REACH); back += 4) {
		uint32_t word = le32toh(load_u32(code->bytes.data + offset - back, false));
		if ((word & 0x9f000000) == 0x90000000)
			adrp_registers |= 1U << (word & 31);
	}
	return adrp_registers;
}
