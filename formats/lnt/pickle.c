#include "formats/lnt/pickle.h"

#include <ctype.h>

#include "base/cursor.h"
#include "base/text.h"
#include "base/vector.h"

enum action {
	REFUSE,
	SKIP,
	STOP,
	MARK,
	NONE,
	BOOL,
	INTEGER,
	LONG,
	FLOAT,
	TEXT,
	DECIMAL,
	QUOTED_TEXT,
	UNICODE_TEXT,
	NEW_LIST,
	NEW_DICT,
	TUPLE,
	DICT,
	FILL,
	PUT,
	GET
};
enum { FROM_MARK = 255, NEXT_INDEX = 255, LINE = 255 };

/*
 * `operand` is its size in bytes, or LINE for the text of protocol 0, which was Python 2's default. `number` is a
 * boolean's value or how many items are taken from the stack.
 */
static const struct opcode {
	uint8_t action, operand, number;
} opcodes[256] = {
	[0x80] = { SKIP, 1 },
	[0x95] = { SKIP, 8 },
	['.'] = { STOP },
	['('] = { MARK },
	['N'] = { NONE },
	[0x88] = { BOOL, 0, 1 },
	[0x89] = { BOOL },
	['K'] = { INTEGER, 1 },
	['M'] = { INTEGER, 2 },
	['J'] = { INTEGER, 4 },
	[0x8a] = { LONG, 1 },
	['G'] = { FLOAT, 8 },
	[0x8c] = { TEXT, 1 },
	['X'] = { TEXT, 4 },
	['U'] = { TEXT, 1 },
	['T'] = { TEXT, 4 },
	[']'] = { NEW_LIST },
	['}'] = { NEW_DICT },
	[')'] = { TUPLE },
	[0x85] = { TUPLE, 0, 1 },
	[0x86] = { TUPLE, 0, 2 },
	[0x87] = { TUPLE, 0, 3 },
	['t'] = { TUPLE, 0, FROM_MARK },
	['a'] = { FILL, 0, 1 },
	['s'] = { FILL, 0, 2 },
	['e'] = { FILL, 0, FROM_MARK },
	['u'] = { FILL, 0, FROM_MARK },
	['q'] = { PUT, 1 },
	['r'] = { PUT, 4 },
	[0x94] = { PUT, 0, NEXT_INDEX },
	['h'] = { GET, 1 },
	['j'] = { GET, 4 },
	['I'] = { DECIMAL, LINE },
	['L'] = { DECIMAL, LINE },
	['F'] = { DECIMAL, LINE },
	['S'] = { QUOTED_TEXT, LINE },
	['V'] = { UNICODE_TEXT, LINE },
	['l'] = { TUPLE, 0, FROM_MARK },
	['d'] = { DICT, 0, FROM_MARK },
	['p'] = { PUT, LINE },
	['g'] = { GET, LINE },
};

struct machine {
	struct cursor in;
	struct arena *arena;
	VECTOR(struct pickled *) stack, memo;
	VECTOR(size_t) marks;
	struct buffer line, text;
};

static struct error *malformed(const struct machine *m)
{
	return error_new(ERR_INPUT, "the pickle is malformed before byte %zu", m->in.pos);
}

static struct pickled *push(struct machine *m, enum pickled_kind kind)
{
	struct pickled *value = arena_alloc(m->arena, 1, sizeof *value);
	value->kind = kind;
	vector_push(&m->stack, value);
	return value;
}

static void push_number(struct machine *m, double number, uint64_t whole)
{
	struct pickled *value = push(m, PICKLED_NUMBER);
	value->number = number;
	value->whole = number > 0 ? whole : 0;
}

static uint64_t little_endian(struct bytes bytes)
{
	uint64_t value = 0;
	for (size_t i = MIN(bytes.size, sizeof value); i--;)
		value = value << 8 | bytes.data[i];
	return value;
}

static void push_real(struct machine *m, double value)
{
	push_number(m, value, value > 0 && value < 0x1p64 ? (uint64_t)value : 0);
}

static void push_float(struct machine *m, uint64_t reversed)
{
	union {
		uint64_t bits;
		double value;
	} number = { __builtin_bswap64(reversed) };
	push_real(m, number.value);
}

static struct error *push_sized(struct machine *m, enum action action, uint64_t size)
{
	struct bytes bytes;
	TRY(cursor_bytes(&m->in, "a value", size, &bytes));
	if (action == TEXT)
		push(m, PICKLED_TEXT)->text = arena_text_n(m->arena, (const char *)bytes.data, bytes.size);
	else
		push_number(m, size && bytes.data[size - 1] >= 0x80 ? -1 : (double)little_endian(bytes),
			    little_endian(bytes));
	return NULL;
}

static struct error *push_decimal(struct machine *m, const char *line)
{
	char *end, *whole_end;
	double number = strtod(line, &end);
	uint64_t whole = strtoull(line, &whole_end, 10);
	/* A long ends in L. */
	if (end == line || (*end && !text_equal(end, "L")))
		return malformed(m);
	if (whole_end == end)
		push_number(m, number, whole);
	else
		push_real(m, number);
	return NULL;
}

static bool read_hex(const char **at, size_t count, uint32_t *out)
{
	char digits[9] = { 0 };
	for (size_t i = 0; i < count; i++) {
		if (!isxdigit((unsigned char)**at))
			return false;
		digits[i] = *(*at)++;
	}
	*out = (uint32_t)strtoul(digits, NULL, 16);
	return true;
}

/* Python 2's repr() of a string of bytes. */
static struct error *push_quoted(struct machine *m, const char *line)
{
	static const char letters[] = "\\'\"nrt", meanings[] = "\\'\"\n\r\t";
	char quote = *line++;
	if (quote != '\'' && quote != '"')
		return malformed(m);
	m->text.size = 0;
	while (*line && *line != quote) {
		uint32_t code = (uint8_t)*line++;
		if (code == '\\') {
			char escape = *line++;
			const char *letter = escape ? strchr(letters, escape) : NULL;
			if (letter)
				code = (uint8_t)meanings[letter - letters];
			else if (escape != 'x' || !read_hex(&line, 2, &code))
				return malformed(m);
		}
		buffer_add_byte(&m->text, (uint8_t)code);
	}
	if (!*line || line[1])
		return malformed(m);
	push(m, PICKLED_TEXT)->text = arena_text(m->arena, buffer_text(&m->text));
	return NULL;
}

/* Python's raw-unicode-escape: Latin-1, and \uXXXX or \UXXXXXXXX for other characters and for the backslash. */
static struct error *push_unicode(struct machine *m, const char *line)
{
	m->text.size = 0;
	while (*line) {
		uint32_t code = (uint8_t)*line++;
		if (code == '\\' && (*line == 'u' || *line == 'U')) {
			size_t digits = *line++ == 'u' ? 4 : 8;
			if (!read_hex(&line, digits, &code) || code > 0x10ffff)
				return malformed(m);
		}
		text_add_character(&m->text, code);
	}
	push(m, PICKLED_TEXT)->text = arena_text(m->arena, buffer_text(&m->text));
	return NULL;
}

/* Moves items from the stack into a new container, or into the container below them. */
static struct error *gather(struct machine *m, struct opcode opcode)
{
	size_t start = m->stack.count - opcode.number;
	if (opcode.number == FROM_MARK)
		start = m->marks.count ? m->marks.items[--m->marks.count] : SIZE_MAX;
	if (start > m->stack.count || (opcode.action == FILL && !start))
		return malformed(m);
	size_t count = m->stack.count - start;
	struct pickled *into = opcode.action == FILL ? m->stack.items[start - 1]
						     : push(m, opcode.action == DICT ? PICKLED_DICT : PICKLED_LIST);
	if (into->kind != PICKLED_LIST && (into->kind != PICKLED_DICT || count % 2))
		return malformed(m);
	if (into->count + count > into->capacity) {
		struct pickled **old = into->items;
		into->capacity = 2 * (size_t)into->count + count;
		into->items = arena_alloc(m->arena, into->capacity, sizeof(struct pickled *));
		for (size_t i = 0; i < into->count; i++)
			into->items[i] = old[i];
	}
	for (size_t i = 0; i < count; i++)
		into->items[into->count++] = m->stack.items[start + i];
	m->stack.count = start;
	if (opcode.action != FILL)
		vector_push(&m->stack, into);
	return NULL;
}

static struct error *remember(struct machine *m, uint64_t index)
{
	/* Python 2 counts from 1. */
	if (!m->stack.count || index > m->memo.count + 1)
		return malformed(m);
	while (m->memo.count <= index)
		vector_push(&m->memo, NULL);
	m->memo.items[index] = m->stack.items[m->stack.count - 1];
	return NULL;
}

static struct error *act(struct machine *m, struct opcode opcode, uint64_t operand)
{
	switch (opcode.action) {
	case MARK:
		vector_push(&m->marks, m->stack.count);
		return NULL;
	case NONE:
		push(m, PICKLED_NONE);
		return NULL;
	case NEW_LIST:
	case NEW_DICT:
		push(m, opcode.action == NEW_LIST ? PICKLED_LIST : PICKLED_DICT);
		return NULL;
	case BOOL:
	case INTEGER:
		push_number(m, (int32_t)(operand + opcode.number), operand + opcode.number);
		return NULL;
	case FLOAT:
		push_float(m, operand);
		return NULL;
	case LONG:
	case TEXT:
		return push_sized(m, opcode.action, operand);
	case DECIMAL:
		return push_decimal(m, buffer_text(&m->line));
	case QUOTED_TEXT:
		return push_quoted(m, buffer_text(&m->line));
	case UNICODE_TEXT:
		return push_unicode(m, buffer_text(&m->line));
	case TUPLE:
	case DICT:
	case FILL:
		return gather(m, opcode);
	case PUT:
		return remember(m, opcode.number == NEXT_INDEX ? m->memo.count : operand);
	case GET:
		if (operand >= m->memo.count || !m->memo.items[operand])
			return malformed(m);
		vector_push(&m->stack, m->memo.items[operand]);
		return NULL;
	default:
		return NULL;
	}
}

/* A line goes to m->line. */
static struct error *read_operand(struct machine *m, struct opcode opcode, uint64_t *out)
{
	struct bytes operand;
	if (opcode.operand != LINE) {
		TRY(cursor_bytes(&m->in, "the pickle", opcode.operand, &operand));
		*out = little_endian(operand);
		return NULL;
	}
	const uint8_t *start = m->in.data + m->in.pos, *end = memchr(start, '\n', cursor_left(&m->in));
	if (!end)
		return error_new(ERR_INPUT, "the pickle is cut short at byte %zu", m->in.pos);
	m->line.size = 0;
	buffer_add(&m->line, start, (size_t)(end - start));
	m->in.pos += m->line.size + 1;
	int64_t index = 0;
	if ((opcode.action == PUT || opcode.action == GET) && !text_to_i64(buffer_text(&m->line), &index))
		return malformed(m);
	*out = (uint64_t)index;
	return NULL;
}

static struct error *run(struct machine *m, const struct pickled **out)
{
	for (size_t steps = 0; steps < PICKLE_MAX_STEPS; steps++) {
		uint8_t code;
		uint64_t operand = 0;
		TRY(cursor_u8(&m->in, "the pickle", &code));
		struct opcode opcode = opcodes[code];
		if (opcode.action == REFUSE)
			return error_new(ERR_INPUT, "the pickle's opcode 0x%02x at byte %zu is not plain data", code,
					 m->in.pos - 1);
		if (opcode.action == STOP) {
			*out = m->stack.count == 1 ? m->stack.items[0] : NULL;
			return *out ? NULL : malformed(m);
		}
		TRY(read_operand(m, opcode, &operand));
		TRY(act(m, opcode, operand));
	}
	return error_new(ERR_LIMIT, "the pickle has more than the limit of %d opcodes", PICKLE_MAX_STEPS);
}

struct error *pickle_read(struct bytes content, struct arena *arena, const struct pickled **out)
{
	struct machine m = { cursor_over(content), arena };
	struct error *err = run(&m, out);
	vector_clear(&m.stack);
	vector_clear(&m.memo);
	vector_clear(&m.marks);
	buffer_clear(&m.line);
	buffer_clear(&m.text);
	return err;
}

const struct pickled *pickled_get(const struct pickled *dict, const char *key, enum pickled_kind kind)
{
	for (size_t i = 0; dict->kind == PICKLED_DICT && i < dict->count; i += 2)
		if (dict->items[i]->kind == PICKLED_TEXT && text_equal(dict->items[i]->text, key))
			return dict->items[i + 1]->kind == kind ? dict->items[i + 1] : NULL;
	return NULL;
}
