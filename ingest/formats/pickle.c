#include "ingest/formats/pickle.h"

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
	NEW_LIST,
	NEW_DICT,
	TUPLE,
	FILL,
	PUT,
	GET
};
enum { FROM_MARK = 255, NEXT_INDEX = 255 };

/* `operand` is its size in bytes; `number` is a boolean's value or how many items are taken from the stack. */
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
};

struct machine {
	struct cursor in;
	struct arena *arena;
	VECTOR(struct pickled *) stack, memo;
	VECTOR(size_t) marks;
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

static void push_float(struct machine *m, uint64_t reversed)
{
	union {
		uint64_t bits;
		double value;
	} number = { __builtin_bswap64(reversed) };
	push_number(m, number.value, number.value > 0 && number.value < 0x1p64 ? (uint64_t)number.value : 0);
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

/* Moves items from the stack into a new tuple, or into the container below them. */
static struct error *gather(struct machine *m, struct opcode opcode)
{
	size_t start = m->stack.count - opcode.number;
	if (opcode.number == FROM_MARK)
		start = m->marks.count ? m->marks.items[--m->marks.count] : SIZE_MAX;
	if (start > m->stack.count || (opcode.action == FILL && !start))
		return malformed(m);
	size_t count = m->stack.count - start;
	struct pickled *into = opcode.action == TUPLE ? push(m, PICKLED_LIST) : m->stack.items[start - 1];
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
	if (opcode.action == TUPLE)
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
	case TUPLE:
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

static struct error *run(struct machine *m, const struct pickled **out)
{
	for (size_t steps = 0; steps < PICKLE_MAX_STEPS; steps++) {
		uint8_t code;
		struct bytes operand;
		TRY(cursor_u8(&m->in, "the pickle", &code));
		struct opcode opcode = opcodes[code];
		if (opcode.action == REFUSE)
			return error_new(ERR_INPUT, "the pickle's opcode 0x%02x at byte %zu is not plain data", code,
					 m->in.pos - 1);
		if (opcode.action == STOP) {
			*out = m->stack.count == 1 ? m->stack.items[0] : NULL;
			return *out ? NULL : malformed(m);
		}
		TRY(cursor_bytes(&m->in, "the pickle", opcode.operand, &operand));
		TRY(act(m, opcode, little_endian(operand)));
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
	return err;
}

const struct pickled *pickled_get(const struct pickled *dict, const char *key, enum pickled_kind kind)
{
	for (size_t i = 0; dict->kind == PICKLED_DICT && i < dict->count; i += 2)
		if (dict->items[i]->kind == PICKLED_TEXT && text_equal(dict->items[i]->text, key))
			return dict->items[i + 1]->kind == kind ? dict->items[i + 1] : NULL;
	return NULL;
}
