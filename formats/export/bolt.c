/* bolt.c: BOLT's .fdata, which places each count by a function's name and an offset into it. */
#include <assert.h>

#include "base/file.h"
#include "base/names.h"
#include "base/text.h"
#include "formats/export/formats.h"
#include "model/functions/function_choice.h"
#include "resolver/symbols/elf_file.h"

struct named_function {
	uint64_t address;
	size_t index;
	const char *name;
	bool is_local;
};

struct target {
	struct names names;
	VECTOR(struct named_function) functions;
	bool *is_target; /* For each of the profile's binaries, whether it is this one. */
};

static void target_clear(struct target *target)
{
	names_clear(&target->names);
	vector_clear(&target->functions);
}

static int compare_addresses(const void *left, const void *right)
{
	return COMPARE(((const struct named_function *)left)->address, ((const struct named_function *)right)->address);
}

static int compare_functions(const void *left, const void *right)
{
	const struct named_function *a = left, *b = right;
	return compare_addresses(a, b) ?: COMPARE(a->index, b->index);
}

/*
 * Names functions as BOLT does. Of several at one address the first is kept. A local one is NAME/N, counted by address.
 */
static void name_functions(const struct elf_file *file, struct target *target)
{
	const struct elf_section *table = elf_section_of_type(file, SHT_SYMTAB);
	struct elf_symbol symbol;
	for (size_t i = 0; elf_symbol_at(file, table, i, &symbol); i++)
		if ((symbol.type == STT_FUNC || symbol.type == STT_GNU_IFUNC) && symbol.section != SHN_UNDEF)
			vector_push(&target->functions, { .address = symbol.value,
							  .index = i,
							  .name = symbol.name,
							  .is_local = symbol.binding == STB_LOCAL });
	vector_sort(&target->functions, compare_functions);

	AUTO_VECTOR VECTOR(unsigned) uses = { 0 };
	size_t kept = 0;
	vector_for_each(function, &target->functions) {
		if (function->is_local) {
			size_t number = names_add(&target->names, function->name);
			if (number == uses.count)
				vector_add(&uses);
			assert(number < uses.count);
			function->name =
				arena_printf(&target->names.arena, "%s/%u", function->name, ++uses.items[number]);
		}
		if (!kept || target->functions.items[kept - 1].address != function->address)
			target->functions.items[kept++] = *function;
	}
	target->functions.count = kept;
}

/* Matches by build id, or by the file's name where the recording has no build id. */
static struct error *find_binary(const struct profile *profile, const char *path, const struct elf_file *file,
				 struct target *target)
{
	struct build_id_text id = build_id_format(&file->build_id);
	const struct profile_binary *other_build = NULL;
	bool found = false;
	target->is_target = arena_alloc(&target->names.arena, profile->binaries.count, sizeof(bool));
	vector_for_each(binary, &profile->binaries) {
		bool same_name = text_equal(path_name(binary->path), path_name(path));
		const char *padding = binary->build_id && *id.text ? text_after(binary->build_id, id.text) : NULL;
		bool same = binary->build_id ? padding && !padding[strspn(padding, "0")] : same_name;
		found |= target->is_target[binary - profile->binaries.items] = same;
		if (same_name && !same)
			other_build = binary;
	}
	if (!found && other_build)
		return error_new(ERR_INPUT, "the build id of %s is %s, but the recorded one is %s", path,
				 *id.text ? id.text : "absent", other_build->build_id);
	return found ? NULL : error_new(ERR_INPUT, "no sample falls in %s", path);
}

static bool add_location(const struct profile *profile, const struct target *target, struct profile_place place,
			 struct buffer *out)
{
	const struct profile_symbol *symbol = place.symbol == NO_SYMBOL ? NULL : &profile->symbols.items[place.symbol];
	if (!symbol || !target->is_target[symbol->binary]) {
		buffer_add_text(out, "0 [unknown] 0 ");
		return false;
	}
	const struct named_function *function =
		bsearch(&(struct named_function){ .address = symbol->address }, target->functions.items,
			target->functions.count, sizeof *function, compare_addresses);
	const char *name = function ? function->name : symbol->raw_name;
	bool is_stub = !function && text_ends_with(name, "@plt");
	buffer_add_text(out, "1 ");
	for (const char *end = name + strlen(name) - (is_stub ? strlen("@plt") : 0); name < end; name++) {
		if (*name == ' ' || *name == '\\')
			buffer_add_byte(out, '\\');
		buffer_add_byte(out, *name == '\n' ? ' ' : (uint8_t)*name);
	}
	buffer_printf(out, "%s %" PRIx64 " ", is_stub ? "@PLT" : "", place.address - symbol->address);
	return true;
}

static void write_samples(const struct profile *profile, const struct target *target, size_t event, struct buffer *out)
{
	for (uint32_t i = 0; i < profile->symbols.count; i++) {
		const struct profile_symbol *symbol = &profile->symbols.items[i];
		for (size_t hit = 0; target->is_target[symbol->binary] && hit < symbol->hit_count; hit++) {
			if (!symbol->hits[hit].costs[event].samples)
				continue;
			add_location(profile, target,
				     (struct profile_place){ .symbol = i, .address = symbol->hits[hit].address }, out);
			buffer_printf(out, "%" PRIu64 "\n", symbol->hits[hit].costs[event].samples);
		}
	}
}

static void write_branches(const struct profile *profile, const struct target *target, struct buffer *out)
{
	vector_for_each(branch, &profile->branches) {
		size_t start = out->size;
		bool from_inside = add_location(profile, target, branch->from, out);
		bool to_inside = add_location(profile, target, branch->to, out);
		buffer_printf(out, "%" PRIu64 " %" PRIu64 "\n", branch->mispredicted, branch->count);
		if (branch->straight || !(from_inside || to_inside))
			out->size = start;
	}
}

struct error *export_bolt(const struct profile *profile, const char *binary, const char *event_name, struct buffer *out,
			  double *outside)
{
	__attribute__((cleanup(target_clear))) struct target target = { 0 };
	SCOPED(elf_file) file = NULL;
	size_t event;
	if (profile->origin != ORIGIN_PERF)
		return error_new(ERR_INPUT, "BOLT needs sampled addresses, which only a perf recording has");
	TRY(event_choose(profile, event_name, &event));
	TRY(elf_file_open(binary, &file));
	TRY(find_binary(profile, binary, file, &target));
	name_functions(file, &target);
	if (!target.functions.count)
		return error_new(ERR_INPUT, "%s is stripped, and BOLT needs its symbol table", binary);

	if (!profile->branches.count) {
		const char *name = profile->events.items[event].name;
		buffer_printf(out, "no_lbr %s:\n", name);
	}
	size_t start = out->size;
	if (profile->branches.count)
		write_branches(profile, &target, out);
	else
		write_samples(profile, &target, event, out);
	if (out->size == start)
		return error_new(ERR_INPUT, "no sample falls in a function of %s", binary);

	struct cost inside = { 0 }, total = { .samples = profile->events.items[event].total.samples };
	for (size_t i = 0; i < profile->binaries.count; i++)
		inside.samples += target.is_target[i] ? profile->binaries.items[i].costs[event].samples : 0;
	*outside = 100 - cost_percent(inside, total);
	return NULL;
}
