#include "resolver/disasm/normal_form.h"

#include <ctype.h>

#include "base/text.h"

/* objdump writes a target as "4005d0 <main+0x20>". */
static bool is_address(const char *text, const char *start, const char *end)
{
	return text_after(end, "(%rip)") || text_after(end, " <") || (*end == '>' && start > text && start[-1] == '+');
}

void normal_form_write(const char *text, enum masking masking, struct buffer *out)
{
	bool masks_all =
		masking == MASK_NUMBERS || text_after(text + strspn(text, " \t"), "adr") || strstr(text, "[pc");
	for (const char *at = text; *at;) {
		const char *digits = at + strspn(at, "#$-"), *end = digits + strspn(digits, "0123456789abcdefx");
		bool is_word = end > digits && !isalnum((unsigned char)*end) &&
			       (at == text || !isalnum((unsigned char)at[-1]));
		if (is_word && (is_address(text, at, end) || (masks_all && isdigit((unsigned char)*digits))))
			at = end;
		else
			buffer_add_byte(out, (uint8_t)*at++);
	}
}
