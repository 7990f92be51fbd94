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

struct unpickler {
	struct cursor in;
	struct arena *arena;
	VECTOR(struct pickled *) stack, memo;
	VECTOR(size_t) marks;
	struct buffer line, text;
};

static struct error *malformed(const struct unpickler *state)
{
	return error_new(ERR_INPUT, "the pickle is malformed before byte %zu", state->in.pos);
}

static struct pickled *push(struct unpickler *state, enum pickled_kind kind)
{
	struct pickled *value = arena_alloc(state->arena, 1, sizeof *value);
	value->kind = kind;
	vector_push(&state->stack, value);
	return value;
}

static void push_number(struct unpickler *state, double number, uint64_t whole)
{
	struct pickled *value = push(state, PICKLED_NUMBER);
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

static void push_real(struct unpickler *state, double value)
{
	push_number(state, value, value > 0 && value < 0x1p64 ? (uint64_t)value : 0);
}

static void push_float(struct unpickler *state, uint64_t reversed)
{
	union {
		uint64_t bits;
		double value;
	} number = { .bits = __builtin_bswap64(reversed) };
	push_real(state, number.value);
}

static struct error *push_sized(struct unpickler *state, enum action action, uint64_t size)
{
	struct bytes bytes;
	TRY(cursor_bytes(&state->in, "a value", size, &bytes));
	if (action == TEXT)
		push(state, PICKLED_TEXT)->text = arena_text_n(state->arena, (const char *)bytes.data, bytes.size);
	else
		push_number(state, size && bytes.data[size - 1] >= 0x80 ? -1 : (double)little_endian(bytes),
			    little_endian(bytes));
	return NULL;
}

static struct error *push_decimal(struct unpickler *state, const char *line)
{
	char *end, *whole_end;
	double number = strtod(line, &end);
	uint64_t whole = strtoull(line, &whole_end, 10);
	/* A long ends in L. */
	if (end == line || (*end && !text_equal(end, "L")))
		return malformed(state);
	if (whole_end == end)
		push_number(state, number, whole);
	else
		push_real(state, number);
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
static struct error *push_quoted(struct unpickler *state, const char *line)
{
	static const char letters[] = "\\'\"nrt", meanings[] = "\\'\"\n\r\t";
	char quote = *line++;
	if (quote != '\'' && quote != '"')
		return malformed(state);
	state->text.size = 0;
	while (*line && *line != quote) {
		uint32_t code = (uint8_t)*line++;
		if (code == '\\') {
			char escape = *line++;
			const char *letter = escape ? strchr(letters, escape) : NULL;
			if (letter)
				code = (uint8_t)meanings[letter - letters];
			else if (escape != 'x' || !read_hex(&line, 2, &code))
				return malformed(state);
		}
		buffer_add_byte(&state->text, (uint8_t)code);
	}
	if (!*line || line[1])
		return malformed(state);
	push(state, PICKLED_TEXT)->text = arena_text(state->arena, buffer_text(&state->text));
	return NULL;
}

/* Python's raw-unicode-escape: Latin-1, and \uXXXX or \UXXXXXXXX for other characters and for the backslash. */
static struct error *push_unicode(struct unpickler *state, const char *line)
{
	state->text.size = 0;
	while (*line) {
		uint32_t code = (uint8_t)*line++;
		if (code == '\\' && (*line == 'u' || *line == 'U')) {
			size_t digits = *line++ == 'u' ? 4 : 8;
			if (!read_hex(&line, digits, &code) || code > 0x10ffff)
				return malformed(state);
		}
		text_add_character(&state->text, code);
	}
	push(state, PICKLED_TEXT)->text = arena_text(state->arena, buffer_text(&state->text));
	return NULL;
}

/* Moves items from the stack into a new container, or into the container below them. */
static struct error *collect_items(struct unpickler *state, struct opcode opcode)
{
	size_t start = state->stack.count - opcode.number;
	if (opcode.number == FROM_MARK)
		start = state->marks.count ? state->marks.items[--state->marks.count] : SIZE_MAX;
	if (start > state->stack.count || (opcode.action == FILL && !start))
		return malformed(state);
	size_t count = state->stack.count - start;
	struct pickled *into = opcode.action == FILL ? state->stack.items[start - 1]
						     : push(state, opcode.action == DICT ? PICKLED_DICT : PICKLED_LIST);
	if (into->kind != PICKLED_LIST && (into->kind != PICKLED_DICT || count % 2))
		return malformed(state);
	if (into->count + count > into->capacity) {
		struct pickled **old = into->items;
		into->capacity = 2 * (size_t)into->count + count;
		into->items = arena_alloc(state->arena, into->capacity, sizeof(struct pickled *));
		for (size_t i = 0; i < into->count; i++)
			into->items[i] = old[i];
	}
	for (size_t i = 0; i < count; i++)
		into->items[into->count++] = state->stack.items[start + i];
	state->stack.count = start;
	if (opcode.action != FILL)
		vector_push(&state->stack, into);
	return NULL;
}

static struct error *memoize(struct unpickler *state, uint64_t index)
{
	/* Python 2 counts from 1. */
	if (!state->stack.count || index > state->memo.count + 1)
		return malformed(state);
	while (state->memo.count <= index)
		vector_push(&state->memo, NULL);
	state->memo.items[index] = state->stack.items[state->stack.count - 1];
	return NULL;
}

static struct error *execute(struct unpickler *state, struct opcode opcode, uint64_t operand)
{
	switch (opcode.action) {
	case MARK:
		vector_push(&state->marks, state->stack.count);
		return NULL;
	case NONE:
		push(state, PICKLED_NONE);
		return NULL;
	case NEW_LIST:
	case NEW_DICT:
		push(state, opcode.action == NEW_LIST ? PICKLED_LIST : PICKLED_DICT);
		return NULL;
	case BOOL:
	case INTEGER:
		push_number(state, (int32_t)(operand + opcode.number), operand + opcode.number);
		return NULL;
	case FLOAT:
		push_float(state, operand);
		return NULL;
	case LONG:
	case TEXT:
		return push_sized(state, opcode.action, operand);
	case DECIMAL:
		return push_decimal(state, buffer_text(&state->line));
	case QUOTED_TEXT:
		return push_quoted(state, buffer_text(&state->line));
	case UNICODE_TEXT:
		return push_unicode(state, buffer_text(&state->line));
	case TUPLE:
	case DICT:
	case FILL:
		return collect_items(state, opcode);
	case PUT:
		return memoize(state, opcode.number == NEXT_INDEX ? state->memo.count : operand);
	case GET:
		if (operand >= state->memo.count || !state->memo.items[operand])
			return malformed(state);
		vector_push(&state->stack, state->memo.items[operand]);
		return NULL;
	default:
		return NULL;
	}
}

/* An operand that is a line of text goes to state->line. */
static struct error *read_operand(struct unpickler *state, struct opcode opcode, uint64_t *out)
{
	struct bytes operand;
	if (opcode.operand != LINE) {
		TRY(cursor_bytes(&state->in, "the pickle", opcode.operand, &operand));
		*out = little_endian(operand);
		return NULL;
	}
	const uint8_t *start = state->in.data + state->in.pos, *end = memchr(start, '\n', cursor_left(&state->in));
	if (!end)
		return error_new(ERR_INPUT, "the pickle is cut short at byte %zu", state->in.pos);
	state->line.size = 0;
	buffer_add(&state->line, start, (size_t)(end - start));
	state->in.pos += state->line.size + 1;
	int64_t index = 0;
	if ((opcode.action == PUT || opcode.action == GET) && !text_to_i64(buffer_text(&state->line), &index))
		return malformed(state);
	*out = (uint64_t)index;
	return NULL;
}

static struct error *read_opcodes(struct unpickler *state, const struct pickled **out)
{
	for (size_t steps = 0; steps < PICKLE_MAX_STEPS; steps++) {
		uint8_t code;
		uint64_t operand = 0;
		TRY(cursor_u8(&state->in, "the pickle", &code));
		struct opcode opcode = opcodes[code];
		if (opcode.action == REFUSE)
			return error_new(ERR_INPUT, "the pickle's opcode 0x%02x at byte %zu is not plain data", code,
					 state->in.pos - 1);
		if (opcode.action == STOP) {
			*out = state->stack.count == 1 ? state->stack.items[0] : NULL;
			return *out ? NULL : malformed(state);
		}
		TRY(read_operand(state, opcode, &operand));
		TRY(execute(state, opcode, operand));
	}
	return error_new(ERR_LIMIT, "the pickle has more than the limit of %d opcodes", PICKLE_MAX_STEPS);
}

struct error *pickle_read(struct bytes content, struct arena *arena, const struct pickled **out)
{
	struct unpickler state = { .in = cursor_over(content), .arena = arena };
	struct error *err = read_opcodes(&state, out);
	vector_clear(&state.stack);
	vector_clear(&state.memo);
	vector_clear(&state.marks);
	buffer_clear(&state.line);
	buffer_clear(&state.text);
	return err;
}

const struct pickled *pickled_get(const struct pickled *dict, const char *key, enum pickled_kind kind)
{
	for (size_t i = 0; dict->kind == PICKLED_DICT && i < dict->count; i += 2)
		if (dict->items[i]->kind == PICKLED_TEXT && text_equal(dict->items[i]->text, key))
			return dict->items[i + 1]->kind == kind ? dict->items[i + 1] : NULL;
	return NULL;
}
