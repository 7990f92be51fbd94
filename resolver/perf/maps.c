#include "resolver/perf/maps.h"

#include <stdio.h>
#include <sys/mman.h>

#include "base/file.h"
#include "base/radix.h"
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
	return a->kind == b->kind && !memcmp(&a->inode, &b->inode, sizeof a->inode) && a->is_32_bit == b->is_32_bit &&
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
			if (file.widest.size > known->widest.size ||
			    (file.widest.size == known->widest.size && file.earliest < known->earliest))
				known->widest = file.widest;
			known->was_running |= file.was_running;
			known->earliest = MIN(known->earliest, file.earliest);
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
	return !*path || text_after(path_name(path), "libhugetlbfs.tmp.");
}

/* The part that MMAP2 adds. *holds_code is left alone unless the protection says more. */
static struct error *read_identity(struct record *record, struct mapped_file *file, bool *holds_code)
{
	struct bytes identity;
	uint32_t protection;
	TRY(cursor_bytes(&record->body, "a map's file", 24, &identity));
	TRY(cursor_u32(&record->body, "a map's protection", &protection));
	TRY(cursor_skip(&record->body, "a map's flags", 4));
	if (record->misc & MISC_BUILD_ID) {
		file->build_id = build_id_of((struct bytes){ identity.data + 4, identity.data[0] });
	} else {
		bool swap = record->body.swap;
		/* /proc does not show the generation. */
		file->inode =
			(struct inode_id){ .major = load_u32(identity.data, swap),
					   .minor = load_u32(identity.data + 4, swap),
					   .number = load_u64(identity.data + 8, swap),
					   .generation = file->was_running ? 0 : load_u64(identity.data + 16, swap) };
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

struct jit_map_path {
	char text[32];
};

static struct jit_map_path jit_map_path(uint32_t pid)
{
	struct jit_map_path path;
	snprintf(path.text, sizeof path.text, "/tmp/perf-%" PRIu32 ".map", pid);
	return path;
}

static struct error *read_map(struct maps *maps, struct record *record, uint64_t time)
{
	struct cursor *body = &record->body;
	struct map map = { 0 };
	struct mapped_file file = { .was_running = !time, .earliest = time, .latest = time };
	uint32_t pid;
	uint64_t size;
	TRY(cursor_u32(body, "a map's process", &pid));
	TRY(cursor_skip(body, "a map's thread", 4));
	TRY(cursor_u64(body, "a map's start", &map.start.value));
	TRY(cursor_u64(body, "a map's size", &size));
	TRY(cursor_u64(body, "a map's offset", &map.offset.value));
	bool holds_code = !(record->misc & PERF_RECORD_MISC_MMAP_DATA);
	if (record->type == PERF_RECORD_MMAP2)
		TRY(read_identity(record, &file, &holds_code));
	TRY(cursor_text(body, "a map's path", &file.path));
	map.end.value = map.start.value + MIN(size, UINT64_MAX - map.start.value);

	struct jit_map_path jit_map;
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
		jit_map = jit_map_path(pid);
		file = (struct mapped_file){ .kind = MODULE_JIT_MAP, .path = jit_map.text, .pid = pid };
		map.is_anonymous = maps->has_anonymous = true;
	}
	if (!size)
		return NULL;
	file.widest = range_of_map(&map);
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
	maps->first_time = MIN(maps->first_time ?: time, time ?: maps->first_time);
	maps->last_time = MAX(maps->last_time, time);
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

static uint64_t pid_of_child(const void *child)
{
	return ((const struct forked_child *)child)->pid;
}

void maps_add_children(struct maps *maps)
{
	vector_for_each(change, &maps->changes)
		if (maps->has_anonymous && change->kind == CHANGE_FORK)
			vector_push(&maps->children, { .pid = change->pid,
						       .parent = change->subject,
						       .jit_map = maps_add_whole(maps, MODULE_JIT_MAP,
										 jit_map_path(change->pid).text) });
	vector_sort_by(&maps->children, pid_of_child);
}

static int compare_children(const void *left, const void *right)
{
	return COMPARE(pid_of_child(left), pid_of_child(right));
}

const struct forked_child *maps_child(const struct maps *maps, uint32_t pid)
{
	if (!maps->children.count)
		return NULL;
	return bsearch(&(struct forked_child){ .pid = pid }, maps->children.items, maps->children.count,
		       sizeof *maps->children.items, compare_children);
}

/* Among the latest versions of the file's path, which include itself. */
static bool any_version(const struct maps *maps, const struct mapped_file *file,
			bool (*test)(const struct mapped_file *file, const struct mapped_file *version))
{
	size_t path;
	uint32_t index = names_find(&maps->paths, file->path, &path) ? maps->newest_of_path.items[path] : NO_MAP;
	for (int tries = 0; index != NO_MAP && tries < MOST_VERSIONS_SEARCHED; tries++) {
		if (test(file, &maps->files.items[index]))
			return true;
		index = maps->files.items[index].same_path;
	}
	return false;
}

static bool was_running(const struct mapped_file *file, const struct mapped_file *version)
{
	return file->was_running || version->was_running;
}

bool maps_saw_loading(const struct maps *maps, const struct mapped_file *file)
{
	return file->inode.number && !any_version(maps, file, was_running);
}

static bool is_replaced_by(const struct mapped_file *file, const struct mapped_file *version)
{
	return version->latest > file->latest && inodes_differ(&file->inode, &version->inode);
}

bool maps_was_replaced(const struct maps *maps, const struct mapped_file *file)
{
	return any_version(maps, file, is_replaced_by);
}

void maps_clear(struct maps *maps)
{
	names_clear(&maps->paths);
	vector_clear(&maps->newest_of_path);
	vector_clear(&maps->files);
	vector_clear(&maps->list);
	vector_clear(&maps->changes);
	vector_clear(&maps->children);
}
