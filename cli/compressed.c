#include "cli/compressed.h"

#include "base/process/child.h"
#include "base/process/scratch.h"
#include "ingest/child/decompress.h"
#include "ingest/sources/file_names.h"

struct error *compressed_prepare(const struct args *args UNUSED)
{
	return child_prepare();
}

struct error *compressed_resolve(const char *path, const struct resolve_options *options, struct profile **out)
{
	SCOPED(scratch) scratch = NULL;
	SCOPED(decompressor) decompressor = decompressor_new(0);
	TRY(scratch_create_temporary(&scratch));
	AUTO_FREE char *plain = scratch_new_path(scratch);
	TRY(error_wrap(decompress_file(decompressor, path, plain), "%s", path));
	/* The original name is passed on, since an XRay log's program is found by it. */
	AUTO_FREE char *name = name_without_compression(path);
	TRY(resolve(&(struct recording){ .path = plain, .name = name ?: path }, 1, options, out));
	(*out)->file = arena_text(&(*out)->arena, path);
	return NULL;
}
