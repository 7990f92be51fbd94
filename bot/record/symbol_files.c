#include "bot/record/symbol_files.h"

#include <pthread.h>
#include <sys/stat.h>

#include "base/file.h"
#include "bot/record/run_folder.h"
#include "resolver/resolve.h"
#include "resolver/symbols/finder.h"
#include "resolver/symbols/running_kernel.h"

struct copying_finder {
	struct finder finder;
	const struct finder *machine;
	const char *folder, *test;
	pthread_mutex_t lock;
	struct error *error; /* The first. */
};

/* Where the folder's own finder looks for it. The caller frees it. */
static char *place_of(const char *folder, const struct wanted *wanted)
{
	const char *ending = wanted->kind == WANT_DEBUG_FILE ? ".debug" : "";
	struct build_id_text id = build_id_format(&wanted->build_id);
	if (wanted->build_id.size)
		return xasprintf("%s/.build-id/%.2s/%s%s", folder, id.text, id.text + 2, ending);
	return xasprintf("%s/%s%s", folder, wanted->path + (*wanted->path == '/'), ending);
}

static struct error *keep(const struct copying_finder *copying, const struct wanted *wanted, const char *found)
{
	SCOPED(mapping) file = NULL;
	SCOPED(mapping) present = NULL;
	if (!text_equal(found, RUNNING_VDSO))
		TRY(mapping_open(found, &file));
	struct bytes content = file ? file->bytes : running_vdso();
	AUTO_FREE char *place = place_of(copying->folder, wanted);
	SCOPED(error) absent = mapping_open(place, &present);
	if (absent)
		return file_replace(place, content);
	/* Of two files with one build id, the larger is less stripped. */
	if (wanted->build_id.size)
		return content.size > present->bytes.size ? file_replace(place, content) : NULL;
	if (content.size == present->bytes.size && memcmp(content.data, present->bytes.data, content.size) == 0)
		return NULL;
	bool may_be_needed = false;
	if (wanted->kind != WANT_JIT_MAP)
		TRY(run_folder_has_others(copying->folder, copying->test, &may_be_needed));
	if (!may_be_needed)
		return file_replace(place, content);
	return error_new(
		ERR_CONFLICT,
		"%s has no build id, and another test in the folder ran another file at that path: link it with "
		"-Wl,--build-id, or record into an empty folder",
		wanted->path);
}

static char *search_and_copy(const struct finder *finder, struct wanted *wanted)
{
	struct copying_finder *copying = (struct copying_finder *)finder;
	char *found = copying->machine->search(copying->machine, wanted);
	/* Only user code is sampled. */
	if (!found || wanted->kind == WANT_KALLSYMS || text_equal(wanted->path, KERNEL_PATH))
		return found;
	pthread_mutex_lock(&copying->lock);
	if (!copying->error && wanted->match == MATCH_CHANGED)
		copying->error = error_new(
			ERR_CONFLICT, "%s has no build id, and was replaced after it ran: link it with -Wl,--build-id",
			wanted->path);
	copying->error = copying->error ?: keep(copying, wanted, found);
	pthread_mutex_unlock(&copying->lock);
	return found;
}

struct error *symbol_files_keep(const char *recording, const char *folder, const char *test, struct profile **out)
{
	SCOPED(finder) machine = folder_finder_new(&(struct folder_finder_options){ .this_machine = true });
	struct copying_finder copying = { .finder = { search_and_copy },
					  .machine = machine,
					  .folder = folder,
					  .test = test,
					  .lock = PTHREAD_MUTEX_INITIALIZER };
	/* With the code, the files for its source lines are asked for too. */
	const struct resolve_options options = { .finder = folder ? &copying.finder : machine,
						 .threshold = DEFAULT_THRESHOLD,
						 .hits = folder,
						 .code = folder,
						 .stacks = true };
	SCOPED(profile) profile = NULL;
	SCOPED(error)
	unreadable =
		resolve(&(struct recording){ .path = recording, .name = "perf's recording" }, 1, &options, &profile);
	TRY(copying.error);
	if (profile)
		*out = TAKE(profile);
	return TAKE(unreadable);
}
