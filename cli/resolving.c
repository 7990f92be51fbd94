#include "cli/resolving.h"

#include "base/compression.h"
#include "base/file.h"
#include "cli/compressed.h"
#include "resolver/symbols/module.h"

static struct error *add_folders(const struct args *args, const char *option, struct strings *folders)
{
	struct strings given = args_list(args, option);
	vector_for_each(folder, &given) {
		if (!file_is_folder(*folder))
			return error_new(ERR_NOT_FOUND, "--%s %s: there is no such folder", option, *folder);
		vector_push(folders, *folder);
	}
	return NULL;
}

struct error *search_from_args(const struct args *args, const char *first_symfs, struct folder_finder_options *out)
{
	*out = (struct folder_finder_options){ .kallsyms = args_text(args, "kallsyms"),
					       .binary = args_text(args, "binary"),
					       .follow_links = true };
	if (first_symfs)
		TRY(add_folders(args, first_symfs, &out->folders));
	TRY(add_folders(args, "symfs", &out->folders));
	out->this_machine = !out->folders.count;
	AUTO_CLOSE int fd = -1;
	return out->kallsyms ? error_wrap(file_open_regular(out->kallsyms, &fd, NULL), "--kallsyms") : NULL;
}

struct error *resolving_open(const struct args *args, const char *first_symfs, struct resolving **out)
{
	AUTO_VECTOR struct folder_finder_options search = { 0 }; /* Starts with its list of folders. */
	double threshold = DEFAULT_THRESHOLD;
	bool any_compressed = false;
	vector_for_each(operand, &args->operands)
		any_compressed = any_compressed || file_is_compressed(*operand);
	if (any_compressed)
		TRY(compressed_prepare(args));
	TRY(search_from_args(args, first_symfs, &search));
	TRY(args_real(args, "threshold", 0, 100, &threshold));

	struct resolving *resolving = NEW(struct resolving);
	resolving->any_compressed = any_compressed;
	resolving->finder = folder_finder_new(&search);
	resolving->options = (struct resolve_options){ .finder = resolving->finder,
						       .cache = module_cache_new(),
						       .threshold = threshold,
						       .xray_binary = args_text(args, "binary") };
	*out = resolving;
	return NULL;
}

void resolving_free(struct resolving *resolving)
{
	if (!resolving)
		return;
	module_cache_free(resolving->options.cache);
	folder_finder_free(resolving->finder);
	free(resolving);
}

struct error *resolving_run(const struct resolving *resolving, const char *path, struct profile **out)
{
	if (resolving->any_compressed && file_is_compressed(path))
		return compressed_resolve(path, &resolving->options, out);
	return resolve(&(struct recording){ .path = path }, 1, &resolving->options, out);
}
