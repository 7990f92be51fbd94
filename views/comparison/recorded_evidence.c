#include "views/comparison/recorded_evidence.h"

#include "base/process/parallel.h"

/* Both are by side. */
struct code_job {
	const struct symbol_modules *modules;
	const struct code_request *requests;
};

static void load_side(void *context, size_t side)
{
	const struct code_job *job = context;
	const struct code_request *request = &job->requests[side];
	for (size_t i = 0; i < request->profile->symbols.count; i++)
		if (request->wanted[i])
			resolve_add_code(&job->modules[side], request->profile, i);
}

static void load_code(struct evidence_source *source, const struct code_request *requests, size_t count)
{
	assert(count == SIDES);
	parallel_for(count, load_side, &(struct code_job){ ((struct recorded_evidence *)source)->modules, requests });
}

struct recorded_evidence recorded_evidence_of(const struct symbol_modules modules[SIDES])
{
	return (struct recorded_evidence){ .source.load_code = load_code, .modules = modules };
}
