#include "cli/resolving.h"

#include "base/file.h"
#include "resolver/module.h"

struct error *symfs_add(const struct args *args, const char *option, struct strings *folders)
{
	struct strings given = args_list(args, option);
	vector_for_each(folder, &given) {
		if (!file_is_folder(*folder))
			return error_new(ERR_NOT_FOUND, "--%s %s: there is no such folder", option, *folder);
		vector_push(folders, *folder);
	}
	return NULL;
}

struct error *resolving_open(const struct args *args, const char *first_symfs, struct resolving **out)
{
	AUTO_VECTOR struct strings folders = { 0 };
	if (first_symfs)
		TRY(symfs_add(args, first_symfs, &folders));
	TRY(symfs_add(args, "symfs", &folders));
	const char *kallsyms = args_text(args, "kallsyms");
	AUTO_CLOSE int fd = -1;
	if (kallsyms)
		TRY(error_wrap(file_open_regular(kallsyms, &fd, NULL), "--kallsyms"));
	double threshold = DEFAULT_THRESHOLD;
	TRY(args_real(args, "threshold", 0, 100, &threshold));

	struct resolving *resolving = NEW(struct resolving);
	resolving->finder = folder_finder_new(&(struct folder_finder_options){
		.folders = folders, .kallsyms = kallsyms, .binary = args_text(args, "binary"), .this_machine = !folders.count, .follow_links = true });
	resolving->options = (struct resolve_options){ .finder = resolving->finder, .cache = module_cache_new(),
						       .threshold = threshold, .xray_binary = args_text(args, "binary") };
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
	return resolve(&(struct recording){ path }, 1, &resolving->options, out);
}
