#include "resolver/references/x86_layout.h"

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
/* The rows that differ on i386. Instructions that compilers do not use are left invalid. */
static const char *const rows_of_i386[16] = { [4] = "................" };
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
	bool is_64, short_operand, short_address;
	struct x86_layout layout;
};

static uint8_t next_byte(struct scan *scan)
{
	size_t at = scan->at++;
	return at < scan->bytes.size ? scan->bytes.data[at] : 0;
}

static char one_byte_form(const struct scan *scan, uint8_t opcode)
{
	const char *row = scan->is_64 ? NULL : rows_of_i386[opcode >> 4];
	return (row ?: one_byte_forms[opcode >> 4])[opcode & 15];
}

static char form_in_map(struct scan *scan, unsigned map, uint8_t opcode)
{
	scan->layout.map = (uint8_t)map;
	scan->layout.opcode = opcode;
	return map == 1 ? two_byte_forms[opcode >> 4][opcode & 15] : map == 3 ? 'B' : 'm';
}

/* The byte of a VEX or EVEX prefix that stands for 66, f3 or f2. */
static void read_vector_byte(struct scan *scan, uint8_t byte, bool has_width)
{
	static const uint8_t prefixes[] = { 0, 0x66, 0xf3, 0xf2 };
	scan->layout.vector_prefix = prefixes[byte & 3];
	scan->layout.vector_size = byte & 4 ? 32 : 16;
	scan->layout.is_wide = has_width && byte >> 7;
}

/* After 0x0f, or the first byte of a VEX or EVEX prefix. */
static char escaped_form(struct scan *scan, uint8_t escape)
{
	uint8_t second = next_byte(scan), last;
	switch (escape) {
	case 0xc5:
		read_vector_byte(scan, second, false);
		return form_in_map(scan, 1, next_byte(scan));
	case 0xc4:
		read_vector_byte(scan, next_byte(scan), true);
		return form_in_map(scan, second & 0x1f, next_byte(scan));
	case 0x62:
		read_vector_byte(scan, next_byte(scan), true);
		last = next_byte(scan);
		scan->layout.vector_size = (uint8_t)(16 << MIN(last >> 5 & 3, 2));
		scan->layout.broadcasts = last >> 4 & 1;
		return form_in_map(scan, second & 7, next_byte(scan));
	default:
		if (second != 0x38 && second != 0x3a)
			return form_in_map(scan, 1, second);
		return form_in_map(scan, second == 0x38 ? 2 : 3, next_byte(scan));
	}
}

/* Gives the first byte after the prefixes. */
static uint8_t read_prefixes(struct scan *scan)
{
	struct x86_layout *layout = &scan->layout;
	for (;;) {
		uint8_t byte = next_byte(scan);
		if (one_byte_form(scan, byte) != 'p' || scan->at > LONGEST_INSTRUCTION)
			return byte;
		scan->short_operand |= byte == 0x66;
		scan->short_address |= byte == 0x67;
		layout->is_wide = byte >> 4 == 4 && byte & REX_WIDE;
		layout->has_segment |= byte == 0x64 || byte == 0x65;
		if (byte == 0xf2 || byte == 0xf3 || (byte == 0x66 && !layout->vector_prefix))
			layout->vector_prefix = byte;
	}
}

static struct x86_field take_field(struct scan *scan, size_t size, bool is_relative)
{
	scan->at += size;
	return (struct x86_field){ .offset = scan->at - size, .size = size, .is_relative = is_relative };
}

static void read_modrm(struct scan *scan)
{
	enum { NO_INDEX = 4 };
	struct x86_layout *layout = &scan->layout;
	layout->modrm = next_byte(scan);
	unsigned mode = layout->modrm >> 6;
	bool has_sib = mode != 3 && (layout->modrm & 7) == 4;
	uint8_t last = has_sib ? next_byte(scan) : layout->modrm;
	layout->base = last & 7;
	layout->has_index = has_sib && (last >> 3 & 7) != NO_INDEX;
	layout->has_base = mode || layout->base != 5;
	layout->displacement = take_field(scan, mode == 2 || !layout->has_base ? 4 : mode == 1,
					  scan->is_64 && !layout->has_base && !has_sib);
}

static size_t immediate_size(const struct scan *scan, char form)
{
	size_t operand = scan->short_operand && !scan->layout.is_wide ? 2 : 4;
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
		return scan->layout.is_wide ? 8 : operand;
	default:
		return 0;
	}
}

bool x86_layout_of(struct bytes bytes, bool is_64, struct x86_layout *out)
{
	struct scan scan = { .bytes = bytes, .is_64 = is_64, .layout.vector_size = 16 };
	struct x86_layout *layout = &scan.layout;
	layout->opcode = read_prefixes(&scan);
	char form = one_byte_form(&scan, layout->opcode);
	if (form == '>')
		form = escaped_form(&scan, layout->opcode);
	if (form == 'm' || form == 'B' || form == 'Z' || form == 'T')
		read_modrm(&scan);
	if (form == 'T' && (layout->modrm >> 3 & 7) < 2)
		form = layout->opcode & 1 ? 'z' : 'b';
	if (form == 'o')
		layout->displacement = take_field(&scan, is_64 && !scan.short_address ? 8 : 4, false);
	layout->immediate = take_field(&scan, immediate_size(&scan, form), form == 'r' || form == 'j');
	layout->length = scan.at;
	if (form == 'x' || layout->length > MIN(bytes.size, LONGEST_INSTRUCTION))
		return false;
	*out = *layout;
	return true;
}
