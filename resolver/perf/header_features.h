/*
 * header_features.h: what a recording says beside its samples and maps, in its feature sections or in records like
 * them.
 */
#pragma once

#include "base/names.h"
#include "model/build_id.h"
#include "resolver/perf/events.h"
#include "resolver/perf/simpleperf.h"

enum feature {
	FEATURE_BUILD_IDS = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_RELEASE = 4,
	FEATURE_MACHINE = 6,
	FEATURE_COMMAND_LINE = 11,
	FEATURE_EVENT_NAMES = 12,
	FEATURE_GROUPS = 17,
	FEATURE_FOLDER = 24,
	FEATURE_SIMPLEPERF_FILE = 128,
	FEATURE_SIMPLEPERF_META_INFO = 129,
	FEATURE_SIMPLEPERF_FILE2 = 132,
	FEATURE_SIMPLEPERF_INIT_MAP = 134,
};

/* Some of perf's kinds of hardware trace. */
enum { TRACE_INTEL_PT = 1, TRACE_CORESIGHT = 3, TRACE_ARM_SPE = 4 };

struct recorded_id {
	struct build_id id;
	bool is_ambiguous; /* The recording gives the path two different ids. */
};

/* Zeroed, it is empty. */
struct header_features {
	struct arena arena;
	struct names paths;
	VECTOR(struct recorded_id) ids; /* Numbered like `paths`. */
	const char *written_to;		/* The -o of the recorder's command line, or NULL. */
	const char *host, *release;	/* Or NULL. */
	const char *machine;		/* As `uname -m` prints it, or NULL. */
	bool has_trace;			/* A hardware trace, which nothing here decodes. */
	uint32_t trace_kind;
	bool has_parts; /* The records go on in files named data.N. */
	struct bytes kallsyms;
	struct embedded_tables tables;
};

bool header_feature_is_needed(uint64_t feature);
/* Event names go to `events`. */
MUST_USE struct error *header_features_read_section(struct header_features *features, struct events *events,
						    uint64_t feature, struct cursor body);
/* Takes any record that a recorder, and not the kernel, wrote. */
MUST_USE struct error *header_features_read_record(struct header_features *features, struct events *events,
						   struct record *record);
struct recorded_id header_features_build_id(const struct header_features *features, const char *path);
void header_features_clear(struct header_features *features);
