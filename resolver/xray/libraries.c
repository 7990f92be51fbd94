#include "resolver/xray/libraries.h"

#include "base/file.h"
#include "base/names.h"
#include "resolver/symbols/elf_file.h"

enum { MOST_OBJECTS = 512, MOST_FOLDERS = 32 };

struct order VECTOR_OF(size_t);

struct object {
	struct xray_binary binary; /* Zeroed for a runtime library that was not found. */
	struct order needs;
};

/* The program and its libraries, breadth first, as they are loaded. */
struct objects {
	struct names names;
	VECTOR(struct object) list; /* Numbered like the names. */
	struct arena *arena;
	const struct recording *log;
	const struct resolve_options *options;
};

static void objects_clear(struct objects *objects)
{
	vector_for_each(object, &objects->list)
		vector_clear(&object->needs);
	vector_clear(&objects->list);
	names_clear(&objects->names);
}

/* Appends the strings of the dynamic section's entries that have the tag. */
static void add_dynamic_strings(const struct elf_file *file, uint64_t tag, struct strings *out)
{
	const struct elf_section *section = elf_section_of_type(file, SHT_DYNAMIC);
	const struct elf_section *strings = section ? elf_section_numbered(file, section->header.sh_link) : NULL;
	size_t word = file->is_64 ? sizeof(uint64_t) : sizeof(uint32_t);
	for (size_t at = 0; strings && at + 2 * word <= section->bytes.size; at += 2 * word) {
		const uint8_t *entry = section->bytes.data + at;
		uint64_t found = file->is_64 ? load_u64(entry, file->swap) : load_u32(entry, file->swap);
		uint64_t offset = file->is_64 ? load_u64(entry + word, file->swap) : load_u32(entry + word, file->swap);
		if (found == DT_NULL)
			break;
		if (found == tag && offset < strings->bytes.size &&
		    memchr(strings->bytes.data + offset, '\0', strings->bytes.size - offset))
			vector_push(out, (const char *)strings->bytes.data + offset);
	}
}

/* The binary's own folder comes first: a copy that was kept with the log beats one that may have been rebuilt. */
static void add_folders_of(struct xray_binary binary, struct arena *arena, struct strings *out)
{
	AUTO_FREE char *origin = path_folder(binary.path);
	AUTO_VECTOR struct strings lists = { 0 };
	vector_push(out, arena_text(arena, origin));
	add_dynamic_strings(module_elf(binary.module), DT_RUNPATH, &lists);
	add_dynamic_strings(module_elf(binary.module), DT_RPATH, &lists);
	if (!lists.count)
		return;
	AUTO_FREE char *list = xstrdup(lists.items[0]);
	for (char *rest = list, *folder; out->count < MOST_FOLDERS && (folder = strsep(&rest, ":"));) {
		const char *within = text_after(folder, "$ORIGIN") ?: text_after(folder, "${ORIGIN}");
		if (*folder)
			vector_push(out, arena_printf(arena, "%s%s", within ? origin : "", within ?: folder));
	}
}

static void add_system_folders(const struct elf_file *program, struct strings *out)
{
	uint16_t machine = program->header.e_machine;
	vector_push(out, "/usr/local/lib");
	vector_push(out, machine == EM_X86_64	 ? "/usr/lib/x86_64-linux-gnu"
			 : machine == EM_AARCH64 ? "/usr/lib/aarch64-linux-gnu"
						 : "/usr/lib/arm-linux-gnueabihf");
	vector_push(out, "/usr/lib64");
	vector_push(out, "/usr/lib");
}

/* Of the C library or the compiler. The system's own copies of these are not instrumented. */
static bool is_runtime_library(const char *name)
{
	static const char *const starts[] = { "ld-",	    "libc.",	   "libm.",	 "libmvec.",   "libdl.",
					      "librt.",	    "libpthread.", "libutil.",	 "libresolv.", "libgcc_s.",
					      "libstdc++.", "libc++.",	   "libc++abi.", "libunwind.", "libatomic.",
					      "libgomp.",   "libomp." };
	for (size_t i = 0; i < COUNT_OF(starts); i++)
		if (text_after(name, starts[i]))
			return true;
	return false;
}

static struct xray_binary find_library(struct objects *objects, const char *name, struct xray_binary user)
{
	struct xray_binary program = objects->list.items[0].binary;
	const struct elf_file *program_file = module_elf(program.module);
	AUTO_ARENA arena = { 0 };
	AUTO_VECTOR struct strings folders = { 0 };
	add_folders_of(program, &arena, &folders);
	if (user.module != program.module)
		add_folders_of(user, &arena, &folders);
	if (!is_runtime_library(name))
		add_system_folders(program_file, &folders);
	AUTO_VECTOR struct strings paths = { 0 };
	vector_for_each(folder, &folders)
		vector_push(&paths, text_equal(*folder, ".") ? path_name(name)
							     : arena_printf(&arena, "%s/%s", *folder, path_name(name)));
	if (strchr(name, '/'))
		vector_push(&paths, name);
	vector_for_each(path, &paths) {
		struct module_spec spec = { .path = *path, .recording.path = objects->log->path };
		const struct module *module = module_open(objects->options->cache, objects->options->finder, &spec);
		const struct elf_file *file = module_elf(module);
		if (file && file->header.e_machine == program_file->header.e_machine &&
		    elf_section_of_type(file, SHT_DYNAMIC))
			return (struct xray_binary){ .path = arena_text(objects->arena, *path), .module = module };
	}
	return (struct xray_binary){ 0 };
}

/* Returns the name of a library that is missing, or NULL. */
static const char *add_needed(struct objects *objects, size_t user)
{
	struct xray_binary binary = objects->list.items[user].binary;
	AUTO_VECTOR struct strings needed = { 0 };
	if (binary.module)
		add_dynamic_strings(module_elf(binary.module), DT_NEEDED, &needed);
	vector_for_each(name, &needed) {
		size_t number = names_add(&objects->names, *name);
		if (number == MOST_OBJECTS || objects->list.items[user].needs.count == MOST_OBJECTS)
			return *name;
		if (number == objects->list.count) {
			struct xray_binary library = find_library(objects, *name, binary);
			if (!library.module && !is_runtime_library(*name))
				return *name;
			vector_push(&objects->list, (struct object){ .binary = library });
		}
		vector_push(&objects->list.items[user].needs, number);
	}
	return NULL;
}

static void visit(const struct objects *objects, size_t number, bool *visited, struct order *out)
{
	if (visited[number])
		return;
	visited[number] = true;
	vector_for_each(needed, &objects->list.items[number].needs)
		visit(objects, *needed, visited, out);
	vector_push(out, number);
}

/* From 2.35 on, glibc starts the last library first, each after those that it needs. */
static void order_of_newer_glibc(const struct objects *objects, struct order *out)
{
	bool visited[MOST_OBJECTS] = { true };
	for (size_t number = objects->list.count; number-- > 1;)
		visit(objects, number, visited, out);
}

static bool needs(const struct object *object, size_t number)
{
	vector_for_each(needed, &object->needs)
		if (*needed == number)
			return true;
	return false;
}

/* Before that, it moved each library just ahead of the earliest that needs it. Nothing comes of a cycle. */
static void order_of_older_glibc(const struct objects *objects, struct order *out)
{
	for (size_t number = objects->list.count; number-- > 1;)
		vector_push(out, number);
	for (size_t left = out->count, moves = 0; left > 1;) {
		size_t last = out->items[left - 1], user = 0;
		while (user < left - 1 && !needs(&objects->list.items[out->items[user]], last))
			user++;
		if (user == left - 1) {
			left--;
			continue;
		}
		memmove(out->items + user + 1, out->items + user, (left - 1 - user) * sizeof *out->items);
		out->items[user] = last;
		if (++moves > 8 * MOST_OBJECTS)
			left = out->count = 0;
	}
}

static bool gets_a_number(const struct object *object)
{
	const struct elf_file *file = object->binary.module ? module_elf(object->binary.module) : NULL;
	const struct elf_section *sleds = file ? elf_section_named(file, "xray_instr_map") : NULL;
	if (!sleds || !sleds->bytes.size)
		return false;
	const struct elf_section *imports = elf_section_of_type(file, SHT_DYNSYM);
	struct elf_symbol symbol;
	for (size_t i = 0; elf_symbol_at(file, imports, i, &symbol); i++)
		if (text_equal(symbol.name, "__xray_register_dso"))
			return true;
	return false;
}

static void keep_numbered(const struct objects *objects, struct order *order)
{
	size_t kept = 0;
	vector_for_each(number, order)
		if (gets_a_number(&objects->list.items[*number]))
			order->items[kept++] = *number;
	order->count = kept;
}

void xray_libraries_find(struct xray_binary program, const struct recording *log, const struct resolve_options *options,
			 struct xray_libraries *out)
{
	__attribute__((cleanup(objects_clear))) struct objects objects = { .arena = &out->arena,
									   .log = log,
									   .options = options };
	names_add(&objects.names, "");
	vector_push(&objects.list, (struct object){ .binary = program });
	for (size_t user = 0; user < objects.list.count; user++) {
		out->missing = add_needed(&objects, user);
		if (out->missing)
			return;
	}

	AUTO_VECTOR struct order newer = { 0 };
	AUTO_VECTOR struct order older = { 0 };
	order_of_newer_glibc(&objects, &newer);
	order_of_older_glibc(&objects, &older);
	keep_numbered(&objects, &newer);
	keep_numbered(&objects, &older);
	bool has_glibc = names_find(&objects.names, "libc.so.6", NULL);
	for (size_t i = 0; i < newer.count; i++) {
		bool is_sure = newer.count == 1 || (has_glibc && i < older.count && older.items[i] == newer.items[i]);
		vector_push(&out->list,
			    is_sure ? objects.list.items[newer.items[i]].binary : (struct xray_binary){ 0 });
	}
}

void xray_libraries_clear(struct xray_libraries *libraries)
{
	vector_clear(&libraries->list);
	arena_clear(&libraries->arena);
}
