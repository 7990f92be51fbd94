#include "resolver/perf/maps.h"

#include <stdio.h>
#include <sys/mman.h>

#include "model/identity.h"

enum {
	MISC_BUILD_ID = 1 << 14,
	SIMPLEPERF_PROT_JIT = 0x4000,
	KSYMBOL_BPF = 1,
	KSYMBOL_REMOVED = 1 << 0,
	/* When a path is mapped again, only so many of its latest versions are compared. */
	MOST_VERSIONS_SEARCHED = 16,
};

static bool is_same_file(const struct mapped_file *a, const struct mapped_file *b)
{
	return a->kind == b->kind && a->device == b->device && a->inode == b->inode && a->is_32_bit == b->is_32_bit &&
	       a->in_memory == b->in_memory && a->start.value == b->start.value &&
	       build_id_equal(&a->build_id, &b->build_id);
}

static uint32_t add_file(struct maps *maps, struct mapped_file file)
{
	size_t path = names_add(&maps->paths, file.path);
	if (path == maps->newest_of_path.count)
		vector_push(&maps->newest_of_path, NO_MAP);
	uint32_t index = file.same_path = maps->newest_of_path.items[path];
	for (int tries = 0; index != NO_MAP && tries < MOST_VERSIONS_SEARCHED; tries++) {
		struct mapped_file *known = &maps->files.items[index];
		if (is_same_file(known, &file)) {
			known->latest = MAX(known->latest, file.latest);
			return index;
		}
		index = known->same_path;
	}
	file.path = maps->paths.list.items[path];
	vector_push(&maps->files, file);
	return maps->newest_of_path.items[path] = (uint32_t)maps->files.count - 1;
}

uint32_t maps_add_whole(struct maps *maps, enum module_kind kind, const char *path)
{
	uint32_t file = add_file(maps, (struct mapped_file){ .kind = kind, .path = path });
	vector_push(&maps->list, (struct map){ .end = { UINT64_MAX }, .file = file });
	return (uint32_t)maps->list.count - 1;
}

void maps_init(struct maps *maps)
{
	*maps = (struct maps){ 0 };
	maps_add_whole(maps, MODULE_KERNEL, KERNEL_PATH);
	maps_add_whole(maps, MODULE_KERNEL_MODULE, BPF_PATH);
	maps->files.items[LISTED_BPF_MAP].size = UINT64_MAX;
	maps_add_whole(maps, MODULE_FILE, GUEST_PATH);
	maps_add_whole(maps, MODULE_FILE, HYPERVISOR_PATH);
}

static void add_map(struct maps *maps, struct map map, uint32_t pid, uint64_t time)
{
	vector_push(&maps->changes,
		    (struct space_change){
			    .kind = CHANGE_MAP, .pid = pid, .subject = (uint32_t)maps->list.count, .time = time });
	vector_push(&maps->list, map);
}

static bool is_anonymous(const char *path)
{
	static const char *const starts[] = { "//anon", "/dev/zero", "/anon_hugepage", "[heap]",
					      "[stack", "[anon",     "/SYSV",	       "/memfd:" };
	for (size_t i = 0; i < COUNT_OF(starts); i++)
		if (text_after(path, starts[i]))
			return true;
	return !*path;
}

/* The part that MMAP2 adds. *holds_code is left alone unless the protection says more. */
static struct error *read_identity(struct record *record, bool from_kernel, struct mapped_file *file, bool *holds_code)
{
	struct bytes identity;
	uint32_t protection;
	TRY(cursor_bytes(&record->body, "a map's file", 24, &identity));
	TRY(cursor_u32(&record->body, "a map's protection", &protection));
	TRY(cursor_skip(&record->body, "a map's flags", 4));
	if (record->misc & MISC_BUILD_ID) {
		file->build_id = build_id_of((struct bytes){ identity.data + 4, identity.data[0] });
	} else if (from_kernel) {
		file->device = load_u64(identity.data, false);
		file->inode = load_u64(identity.data + 8, record->body.swap);
	}
	*holds_code = protection & (PROT_EXEC | SIMPLEPERF_PROT_JIT);
	file->in_memory = protection & SIMPLEPERF_PROT_JIT;
	return NULL;
}

/* The kernel's map is named "[kernel.kallsyms]SYMBOL", and its offset field holds that symbol's runtime address. */
static bool read_kernel_map(struct maps *maps, const struct mapped_file *file, const struct map *map)
{
	const char *anchor = text_after(file->path, "[kernel.kallsyms]");
	if (!anchor)
		return false;
	maps->kernel.build_id = file->build_id;
	maps->kernel.anchor = *anchor && map->offset.value ? arena_text(&maps->paths.arena, anchor) : NULL;
	maps->kernel.anchor_address = (struct runtime_address){ map->offset.value };
	return true;
}

static struct error *read_map(struct maps *maps, struct record *record, uint64_t time)
{
	struct cursor *body = &record->body;
	struct map map = { 0 };
	struct mapped_file file = { .latest = time };
	uint32_t pid;
	uint64_t size;
	TRY(cursor_u32(body, "a map's process", &pid));
	TRY(cursor_skip(body, "a map's thread", 4));
	TRY(cursor_u64(body, "a map's start", &map.start.value));
	TRY(cursor_u64(body, "a map's size", &size));
	TRY(cursor_u64(body, "a map's offset", &map.offset.value));
	bool holds_code = !(record->misc & PERF_RECORD_MISC_MMAP_DATA);
	if (record->type == PERF_RECORD_MMAP2)
		TRY(read_identity(record, time != 0, &file, &holds_code));
	TRY(cursor_text(body, "a map's path", &file.path));
	map.end.value = map.start.value + MIN(size, UINT64_MAX - map.start.value);

	char jit_map[32];
	unsigned mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	if (mode == PERF_RECORD_MISC_KERNEL) {
		if (read_kernel_map(maps, &file, &map))
			return NULL;
		pid = KERNEL_PID;
		file.kind = MODULE_KERNEL_MODULE;
		file.start = map.start;
		file.size = size;
	} else if (!holds_code || mode > PERF_RECORD_MISC_USER) {
		return NULL;
	} else if (text_equal(file.path, VDSO_PATH)) {
		map.offset.value = 0;
		file.is_32_bit = map.start.value <= UINT32_MAX;
	} else if (!file.in_memory && is_anonymous(file.path)) {
		snprintf(jit_map, sizeof jit_map, "/tmp/perf-%" PRIu32 ".map", pid);
		file = (struct mapped_file){ .kind = MODULE_JIT_MAP, .path = jit_map };
	}
	if (!size)
		return NULL;
	map.file = add_file(maps, file);
	add_map(maps, map, pid, time);
	return NULL;
}

/* A BPF program or a trampoline came or went. What comes in its place may go unreported, so a name ends there. */
static struct error *read_kernel_symbol(struct maps *maps, struct cursor *body, uint64_t time)
{
	struct map map = { 0 };
	uint32_t size;
	uint16_t kind, flags;
	const char *name;
	TRY(cursor_u64(body, "a kernel symbol's address", &map.start.value));
	TRY(cursor_u32(body, "a kernel symbol's size", &size));
	TRY(cursor_u16(body, "a kernel symbol's kind", &kind));
	TRY(cursor_u16(body, "a kernel symbol's flags", &flags));
	TRY(cursor_text(body, "a kernel symbol's name", &name));
	map.end.value = map.start.value + MIN((uint64_t)size, UINT64_MAX - map.start.value);
	if (map.end.value == map.start.value)
		return NULL;
	map.function = *name && !(flags & KSYMBOL_REMOVED) ? arena_text(&maps->paths.arena, name) : NULL;
	map.file = add_file(maps, (struct mapped_file){ .kind = MODULE_KERNEL_MODULE,
							.path = kind == KSYMBOL_BPF ? BPF_PATH : "[trampolines]",
							.in_memory = true });
	add_map(maps, map, KERNEL_PID, time);
	return NULL;
}

struct error *maps_read(struct maps *maps, struct record *record, uint64_t time)
{
	if (record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2)
		return read_map(maps, record, time);
	if (record->type == RECORD_KSYMBOL)
		return read_kernel_symbol(maps, &record->body, time);
	uint32_t pid, parent;
	TRY(cursor_u32(&record->body, "a process id", &pid));
	TRY(cursor_u32(&record->body, "a process id", &parent));
	/* One bit marks an exec on a COMM, and on a FORK a process that was running already. */
	bool marked = record->misc & PERF_RECORD_MISC_COMM_EXEC;
	if (record->type == PERF_RECORD_COMM && marked)
		vector_push(&maps->changes, (struct space_change){ .kind = CHANGE_EXEC, .pid = pid, .time = time });
	if (record->type == PERF_RECORD_FORK && !marked && pid != parent)
		vector_push(&maps->changes,
			    (struct space_change){ .kind = CHANGE_FORK, .pid = pid, .subject = parent, .time = time });
	return NULL;
}

bool maps_was_replaced(const struct maps *maps, const struct mapped_file *file)
{
	size_t path;
	if (!file->inode || !names_find(&maps->paths, file->path, &path))
		return false;
	uint32_t index = maps->newest_of_path.items[path];
	for (int tries = 0; index != NO_MAP && tries < MOST_VERSIONS_SEARCHED; tries++) {
		const struct mapped_file *other = &maps->files.items[index];
		if (other->inode && other->inode != file->inode && other->device == file->device &&
		    other->latest > file->latest)
			return true;
		index = other->same_path;
	}
	return false;
}

void maps_clear(struct maps *maps)
{
	names_clear(&maps->paths);
	vector_clear(&maps->newest_of_path);
	vector_clear(&maps->files);
	vector_clear(&maps->list);
	vector_clear(&maps->changes);
}
