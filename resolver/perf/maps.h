/* maps.h: what a recording says was mapped, forked and executed, in file order. */
#pragma once

#include "base/names.h"
#include "resolver/perf/records.h"
#include "resolver/symbols/module.h"

#define KERNEL_PID UINT32_MAX
#define NO_MAP UINT32_MAX

/* One version of something that was mapped. */
struct mapped_file {
	enum module_kind kind;
	const char *path;
	struct build_id build_id;
	uint64_t device, inode;	      /* 0 unless the kernel itself reported them. */
	bool is_32_bit;		      /* A vdso below 4 GiB, so a 32-bit one. */
	bool in_memory;		      /* Generated code that only the recording itself can name. */
	uint64_t latest;	      /* When it was last mapped. */
	struct runtime_address start; /* Of a kernel module. */
	uint64_t size;
	uint32_t same_path; /* The file of that path that was seen before it, or NO_MAP. */
};

struct map {
	struct runtime_address start, end;
	struct file_offset offset; /* Of the byte that is mapped at `start`. */
	uint32_t file;
	const char *function; /* The name of code that the kernel generated, or NULL. */
};

static inline struct file_offset map_file_offset(const struct map *map, struct runtime_address address)
{
	return (struct file_offset){ address.value - map->start.value + map->offset.value };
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

struct maps {
	struct names paths;
	VECTOR(uint32_t) newest_of_path;
	VECTOR(struct mapped_file) files;
	VECTOR(struct map) list;
	VECTOR(struct space_change) changes;
	struct kernel_spec kernel;
};

void maps_init(struct maps *maps);
/* Takes an MMAP, MMAP2, KSYMBOL, COMM or FORK record. Those that do not bear on code are dropped. */
MUST_USE struct error *maps_read(struct maps *maps, struct record *record, uint64_t time);
/* A map of all addresses that belongs to no process. */
uint32_t maps_add_whole(struct maps *maps, enum module_kind kind, const char *path);
/* Whether the file was replaced during the recording, so that the one at its path is not the one that ran. */
bool maps_was_replaced(const struct maps *maps, const struct mapped_file *file);
void maps_clear(struct maps *maps);
