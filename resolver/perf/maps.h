/* maps.h: what a recording says was mapped, forked and executed, in file order. */
#pragma once

#include "base/names.h"
#include "resolver/perf/records.h"
#include "resolver/symbols/layout.h"
#include "resolver/symbols/module.h"

#define KERNEL_PID UINT32_MAX
#define NO_MAP UINT32_MAX

/* One version of something that was mapped. */
struct mapped_file {
	enum module_kind kind;
	const char *path;
	struct build_id build_id;
	struct inode_id inode;
	bool was_running; /* The recorder found it in /proc, so its maps may have been split since it was loaded. */
	bool is_32_bit;	  /* A vdso below 4 GiB, so a 32-bit one. */
	bool in_memory;	  /* Generated code that only the recording itself can name. */
	uint64_t earliest, latest; /* When it was mapped. */
	struct mapped_range widest;
	uint32_t pid;		      /* Of a JIT map. */
	struct runtime_address start; /* Of a kernel module. */
	uint64_t size;
	uint32_t same_path; /* The file of that path that was seen before it, or NO_MAP. */
};

struct map {
	struct runtime_address start, end;
	struct file_offset offset; /* Of the byte that is mapped at `start`. */
	uint32_t file;
	const char *function; /* The name of code that the kernel generated, or NULL. */
	bool is_anonymous;
	/* Set by address_spaces_new(). */
	bool follows_exec; /* It is the first after an exec, and so the program's. */
	uint32_t program;  /* For an anonymous map next to or over the code of its process's first file: that file's
			      first map. Else NO_MAP. */
};

static inline struct file_offset map_file_offset(const struct map *map, struct runtime_address address)
{
	return (struct file_offset){ address.value - map->start.value + map->offset.value };
}

static inline struct mapped_range range_of_map(const struct map *map)
{
	return (struct mapped_range){ .start = map->start,
				      .offset = map->offset,
				      .size = map->end.value - map->start.value };
}

struct space_change {
	enum { CHANGE_MAP, CHANGE_FORK, CHANGE_EXEC } kind;
	uint32_t pid;
	uint32_t subject; /* The map, or the parent's pid. */
	uint64_t time;	  /* 0 for what the recorder synthesised from /proc. */
};

/* The first maps cover all addresses. */
enum {
	WHOLE_KERNEL_MAP, /* For the kernel's addresses that no other map claims. */
	LISTED_BPF_MAP,	  /* For those of them that kallsyms lists as BPF programs. */
	GUEST_MAP,	  /* For a virtual machine's code, which is never named. */
	HYPERVISOR_MAP,	  /* Likewise. */
};

/* Of the system that was recorded. */
static inline bool map_is_outside(uint32_t map)
{
	return map == GUEST_MAP || map == HYPERVISOR_MAP;
}

struct forked_child {
	uint32_t pid, parent;
	uint32_t jit_map; /* A map of all addresses. */
};

struct maps {
	struct names paths;
	VECTOR(uint32_t) newest_of_path;
	VECTOR(struct mapped_file) files;
	VECTOR(struct map) list;
	VECTOR(struct space_change) changes;
	struct kernel_spec kernel;
	bool has_anonymous;
	uint64_t first_time, last_time;	      /* Of the changes that have one. */
	VECTOR(struct forked_child) children; /* By pid. */
};

void maps_init(struct maps *maps);
/* Takes an MMAP, MMAP2, KSYMBOL, COMM or FORK record. Those that do not bear on code are dropped. */
MUST_USE struct error *maps_read(struct maps *maps, struct record *record, uint64_t time);
/* A map of all addresses that belongs to no process. */
uint32_t maps_add_whole(struct maps *maps, enum module_kind kind, const char *path);
/* After the last record: gives each forked child a JIT map of its own, if it may have inherited anonymous code. */
void maps_add_children(struct maps *maps);
/* NULL if there is none. */
const struct forked_child *maps_child(const struct maps *maps, uint32_t pid);
/* Whether the kernel reported all of the file's maps, so that the widest is a whole segment. */
bool maps_saw_loading(const struct maps *maps, const struct mapped_file *file);
/* Whether the file was replaced during the recording, so that the one at its path is not the one that ran. */
bool maps_was_replaced(const struct maps *maps, const struct mapped_file *file);
void maps_clear(struct maps *maps);
