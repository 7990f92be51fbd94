#include "resolver/disasm/x86_layout.h"

enum { LONGEST_INSTRUCTION = 15, REX_WIDE = 8 };

/*
 * What follows each opcode, sixteen to a row.
 *
 *   .  nothing          m  a ModRM byte              r  a distance of 1 byte
 *   b  1 byte           B  ModRM and 1 byte          j  a distance of 4 bytes
 *   z  2 or 4 bytes     Z  ModRM and 2 or 4 bytes    o  an address
 *   v  2, 4 or 8 bytes  T  ModRM, and for `test` an operand
 *   w  2 bytes          e  3 bytes
 *   p  it is a prefix   >  it leads to another map   x  it is invalid
 */
static const char one_byte_forms[16][17] = {
	"mmmmbzxxmmmmbzx>", "mmmmbzxxmmmmbzxx", "mmmmbzpxmmmmbzpx", "mmmmbzpxmmmmbzpx",
	"pppppppppppppppp", "................", "xx>mppppzZbB....", "rrrrrrrrrrrrrrrr",
	"BZxBmmmmmmmmmmmm", "..........x.....", "oooo....bz......", "bbbbbbbbvvvvvvvv",
	"BBw.>>BZe.w..bx.", "mmmmxxx.mmmmmmmm", "rrrrbbbbjjxr....", "p.pp..TT......mm",
};
static const char two_byte_forms[16][17] = {
	"mmmmx.....x.xm.B", "mmmmmmmmmmmmmmmm", "mmmmxxxxmmmmmmmm", "......x.xxxxxxxx",
	"mmmmmmmmmmmmmmmm", "mmmmmmmmmmmmmmmm", "mmmmmmmmmmmmmmmm", "BBBBmmm.mmmmmmmm",
	"jjjjjjjjjjjjjjjj", "mmmmmmmmmmmmmmmm", "...mBmxx...mBmmm", "mmmmmmmmmmBmmmmm",
	"mmBmBBBm........", "mmmmmmmmmmmmmmmm", "mmmmmmmmmmmmmmmm", "mmmmmmmmmmmmmmmm",
};

/* Reads zeros past the end, which the instruction's length then shows. */
struct scan {
	struct bytes bytes;
	size_t at;
	bool short_operand, short_address, wide_operand;
};

static uint8_t next_byte(struct scan *scan)
{
	size_t at = scan->at++;
	return at < scan->bytes.size ? scan->bytes.data[at] : 0;
}

static char form_in_map(unsigned map, uint8_t opcode)
{
	return map == 1 ? two_byte_forms[opcode >> 4][opcode & 15] : map == 3 ? 'B' : 'm';
}

/* After 0x0f, or the first byte of a VEX or EVEX prefix. */
static char escaped_form(struct scan *scan, uint8_t escape)
{
	uint8_t second = next_byte(scan);
	switch (escape) {
	case 0xc5:
		return form_in_map(1, next_byte(scan));
	case 0xc4:
		scan->at += 1;
		return form_in_map(second & 0x1f, next_byte(scan));
	case 0x62:
		scan->at += 2;
		return form_in_map(second & 7, next_byte(scan));
	default:
		if (second != 0x38 && second != 0x3a)
			return form_in_map(1, second);
		return form_in_map(second == 0x38 ? 2 : 3, next_byte(scan));
	}
}

/* Gives the first byte after the prefixes. */
static uint8_t read_prefixes(struct scan *scan)
{
	for (;;) {
		uint8_t byte = next_byte(scan);
		if (one_byte_forms[byte >> 4][byte & 15] != 'p' || scan->at > LONGEST_INSTRUCTION)
			return byte;
		scan->short_operand |= byte == 0x66;
		scan->short_address |= byte == 0x67;
		scan->wide_operand = byte >> 4 == 4 && byte & REX_WIDE;
	}
}

static struct x86_field take_field(struct scan *scan, size_t size, bool is_relative)
{
	scan->at += size;
	return (struct x86_field){ .offset = scan->at - size, .size = size, .is_relative = is_relative };
}

static struct x86_field read_displacement(struct scan *scan, uint8_t modrm)
{
	unsigned mode = modrm >> 6, base = modrm & 7;
	bool has_index = mode != 3 && base == 4;
	if (has_index)
		base = next_byte(scan) & 7;
	bool has_no_base = mode == 0 && base == 5;
	return take_field(scan, mode == 2 || has_no_base ? 4 : mode == 1, has_no_base && !has_index);
}

static size_t immediate_size(const struct scan *scan, char form)
{
	size_t operand = scan->short_operand && !scan->wide_operand ? 2 : 4;
	switch (form) {
	case 'b':
	case 'B':
	case 'r':
		return 1;
	case 'w':
		return 2;
	case 'e':
		return 3;
	case 'j':
		return 4;
	case 'z':
	case 'Z':
		return operand;
	case 'v':
		return scan->wide_operand ? 8 : operand;
	case 'o':
		return scan->short_address ? 4 : 8;
	default:
		return 0;
	}
}

bool x86_layout_of(struct bytes bytes, struct x86_layout *out)
{
	struct scan scan = { .bytes = bytes };
	struct x86_layout layout = { 0 };
	uint8_t opcode = read_prefixes(&scan);
	char form = one_byte_forms[opcode >> 4][opcode & 15];
	if (form == '>')
		form = escaped_form(&scan, opcode);
	if (form == 'm' || form == 'B' || form == 'Z' || form == 'T') {
		uint8_t modrm = next_byte(&scan);
		layout.displacement = read_displacement(&scan, modrm);
		if (form == 'T' && (modrm >> 3 & 7) < 2)
			form = opcode & 1 ? 'z' : 'b';
	}
	layout.immediate = take_field(&scan, immediate_size(&scan, form), form == 'r' || form == 'j');
	layout.length = scan.at;
	if (form == 'x' || layout.length > MIN(bytes.size, LONGEST_INSTRUCTION))
		return false;
	*out = layout;
	return true;
}
