#include "resolver/dwarf/inline_frames.h"

#include <dwarf.h>

/* Real C++ and Rust nest entries some tens deep. */
enum { DEEPEST_ENTRY = 500 };
/* How often, on average, a byte may lie within an inlined call. */
enum { MOST_FRAMES_FOR_A_BYTE = 128 };
enum { LONGEST_CHAIN_OF_ORIGINS = 8 };

#define for_each_child(child, parent) \
	for (int more_ = dwarf_child(parent, child); more_ == 0; more_ = dwarf_siblingof(child, child))

static void list_functions(Dwarf_Die *parent, bool everywhere, unsigned depth, struct die_index *index)
{
	Dwarf_Die child;
	for_each_child(&child, parent)
	{
		int tag = dwarf_tag(&child);
		if (tag == DW_TAG_subprogram && !dwarf_hasattr(&child, DW_AT_declaration))
			die_index_add(index, &child, 0);
		if (depth < DEEPEST_ENTRY && (everywhere || tag == DW_TAG_namespace || tag == DW_TAG_module))
			list_functions(&child, everywhere, depth + 1, index);
	}
}

/* Nearly all functions stand at the top or in a namespace. Lambdas, methods of local types and Rust's lie deeper. */
bool unit_function_at(Dwarf_Die *unit, struct unit_functions *functions, struct elf_address address, Dwarf_Die *out)
{
	const struct die_range *found;
	while (!(found = die_index_find(&functions->index, address.value)) && functions->searches < 2) {
		functions->index.count = 0;
		list_functions(unit, functions->searches++ > 0, 0, &functions->index);
		die_index_sort(&functions->index);
	}
	if (found)
		*out = found->die;
	return found;
}

/* NULL also for a value in dwz's supplementary file, which is not opened. */
static Dwarf_Attribute *attribute_of(Dwarf_Die *die, unsigned name, Dwarf_Attribute *room)
{
	Dwarf_Attribute *attribute = dwarf_attr(die, name, room);
	switch (attribute ? dwarf_whatform(attribute) : 0) {
	case DW_FORM_GNU_ref_alt:
	case DW_FORM_GNU_strp_alt:
	case DW_FORM_ref_sup4:
	case DW_FORM_ref_sup8:
	case DW_FORM_strp_sup:
		return NULL;
	default:
		return attribute;
	}
}

static uint32_t number_of(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute room;
	Dwarf_Word value = 0;
	return dwarf_formudata(attribute_of(die, name, &room), &value) == 0 ? (uint32_t)value : 0;
}

static const char *text_of(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute room;
	return dwarf_formstring(attribute_of(die, name, &room));
}

/* Replaces the entry with the one to which an attribute of it refers. */
static bool follow(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute room;
	return dwarf_formref_die(attribute_of(die, name, &room), die);
}

/* g++ gives a lambda's operator() no line, but the type to which its `this` points has one. 0 if there is none. */
static uint32_t line_of_class(Dwarf_Die method)
{
	if (!follow(&method, DW_AT_object_pointer))
		return 0;
	Dwarf_Die type = method;
	for (int step = 0; step < LONGEST_CHAIN_OF_ORIGINS && follow(&type, DW_AT_type); step++)
		if (dwarf_tag(&type) == DW_TAG_structure_type || dwarf_tag(&type) == DW_TAG_class_type)
			return number_of(&type, DW_AT_decl_line);
	return 0;
}

/* A copy of a function refers to its definition, and that to its declaration. Any of them may have the names. */
static void read_declaration(Dwarf_Die die, struct code_frame *frame)
{
	const char *plain = NULL;
	for (int step = 0; step < LONGEST_CHAIN_OF_ORIGINS; step++) {
		frame->raw_name = frame->raw_name ?: text_of(&die, DW_AT_linkage_name) ?: text_of(&die, DW_AT_MIPS_linkage_name);
		frame->first_line = frame->first_line ?: number_of(&die, DW_AT_decl_line);
		plain = plain ?: text_of(&die, DW_AT_name);
		Dwarf_Attribute room;
		frame->is_external |= attribute_of(&die, DW_AT_external, &room) != NULL;
		if ((frame->raw_name && frame->first_line) ||
		    !(follow(&die, DW_AT_abstract_origin) || follow(&die, DW_AT_specification)))
			break;
	}
	frame->raw_name = frame->raw_name ?: plain;
	frame->first_line = frame->first_line ?: line_of_class(die);
}

struct frame_reader {
	struct code *code;
	uint64_t start;
	Dwarf_Files *files; /* Or NULL. */
	uint32_t *innermost;
	uint64_t bytes_left; /* To mark. */
	bool is_too_nested;
};

/* An inlined call on the way down. It becomes a frame only if some of these bytes lie in it or below it. */
struct pending_call {
	struct pending_call *caller; /* NULL for the function itself. */
	Dwarf_Die *die;
	uint32_t frame;
};

static uint32_t frame_of(struct frame_reader *reader, struct pending_call *call)
{
	if (call->frame || !call->caller)
		return call->frame;
	struct code_frame frame = { .caller = frame_of(reader, call->caller) };
	read_declaration(*call->die, &frame);
	uint32_t line = number_of(call->die, DW_AT_call_line);
	if (line && reader->files)
		frame.call_file = dwarf_filesrc(reader->files, number_of(call->die, DW_AT_call_file), NULL, NULL);
	if (frame.call_file) {
		frame.call_line = line;
		frame.call_column = number_of(call->die, DW_AT_call_column);
	}
	vector_push(&reader->code->frames, frame);
	return call->frame = (uint32_t)reader->code->frames.count - 1;
}

static void mark_bytes(struct frame_reader *reader, struct pending_call *call)
{
	Dwarf_Addr base, low, high;
	for (ptrdiff_t next = 0; (next = dwarf_ranges(call->die, next, &base, &low, &high)) > 0;) {
		low = MAX(low, reader->start);
		high = MIN(high, reader->start + reader->code->bytes.size);
		uint64_t size = low < high ? high - low : 0;
		/* A range elsewhere counts too, since any number of entries may share one long list. */
		reader->is_too_nested |= size >= reader->bytes_left;
		if (reader->is_too_nested)
			return;
		reader->bytes_left -= size + 1;
		uint32_t frame = size ? frame_of(reader, call) : 0;
		for (uint64_t at = 0; at < size; at++)
			reader->innermost[low - reader->start + at] = frame;
	}
}

/* Callers are marked before their callees, which then take their own bytes over. */
static void read_calls(struct frame_reader *reader, Dwarf_Die *scope, struct pending_call *caller, unsigned depth)
{
	Dwarf_Die child;
	reader->is_too_nested |= depth > DEEPEST_ENTRY;
	for_each_child(&child, scope)
	{
		if (reader->is_too_nested)
			return;
		int tag = dwarf_tag(&child);
		if (tag == DW_TAG_inlined_subroutine) {
			struct pending_call call = { .caller = caller, .die = &child };
			mark_bytes(reader, &call);
			read_calls(reader, &child, &call, depth + 1);
		} else if (tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block) {
			read_calls(reader, &child, caller, depth + 1);
		}
	}
}

uint32_t *inline_frames_read(Dwarf_Die *unit, Dwarf_Die *function, struct elf_address start, struct code *code)
{
	enum { RANGES_ELSEWHERE = 1 << 20 }; /* A small cold part has all those of its function. */
	AUTO_FREE uint32_t *innermost = xcalloc(code->bytes.size, sizeof *innermost);
	struct frame_reader reader = {
		.code = code,
		.start = start.value,
		.innermost = innermost,
		.bytes_left = (uint64_t)code->bytes.size * MOST_FRAMES_FOR_A_BYTE + RANGES_ELSEWHERE,
	};
	if (dwarf_getsrcfiles(unit, &reader.files, NULL) != 0)
		reader.files = NULL;
	read_declaration(*function, vector_add(&code->frames));
	read_calls(&reader, function, &(struct pending_call){ 0 }, 0);
	if (!reader.is_too_nested)
		return TAKE(innermost);
	code->frames.count = 0;
	return NULL;
}
