/* map.h: a binary's XRay instrumentation map, which says what function each id in a log stands for. */
#pragma once

#include "resolver/symbols/module.h"

/* The compiler's own numbers. */
enum xray_sled_kind {
	SLED_ENTER,
	SLED_EXIT,
	SLED_TAIL_EXIT,
	SLED_ENTER_WITH_ARGS,
	SLED_CUSTOM_EVENT,
	SLED_TYPED_EVENT
};

/* A place where the runtime can patch in a call. */
struct xray_sled {
	uint32_t id; /* Its function's. Ids count from 1, in the order of the map. */
	struct elf_address address, function;
	enum xray_sled_kind kind;
	bool always;
	uint8_t version;
};

/* The caller clears it. */
struct xray_map VECTOR_OF(struct xray_sled);

/* Fills an empty map. ERR_INPUT if the file has none, or a damaged one. */
MUST_USE struct error *xray_map_read(const struct elf_file *file, struct xray_map *out);
/* The function that holds a sled. */
struct location xray_sled_locate(const struct module *module, const struct xray_sled *sled);
