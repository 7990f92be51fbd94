#include "ingest/intake_sources.h"

#include "base/file.h"
#include "base/http_client.h"
#include "base/url.h"
#include "ingest/scan.h"
#include "ingest/unpack.h"

static void search_in(struct intake *intake, const char *folder)
{
	vector_push(&intake->search.folders, arena_text(&intake->manifest->arena, folder));
	intake->needs_tests = true;
}

static struct error *add_folder(struct intake *intake, const char *folder)
{
	search_in(intake, folder);
	return scan_folder(folder, intake->manifest);
}

static struct error *add_archive(struct intake *intake, const char *path)
{
	AUTO_FREE char *folder = scratch_new_path(intake->scratch);
	AUTO_FREE char *top = NULL;
	TRY(unpack_archive(path, folder, &top));
	return add_folder(intake, top);
}

struct error *intake_add_path(struct intake *intake, const char *path)
{
	if (file_is_folder(path))
		return add_folder(intake, path);
	AUTO_CLOSE int fd = -1;
	TRY(file_open_regular(path, &fd, NULL));
	if (is_archive(path))
		return add_archive(intake, path);
	AUTO_FREE char *folder = path_folder(path);
	search_in(intake, folder);
	scan_file(path, path_name(path), intake->manifest);
	return NULL;
}

/* Under the URL's own file name where that is a free and harmless one, since names tell tests and binaries. */
static char *download_path(const char *folder, const char *url, size_t number)
{
	AUTO_FREE char *name = url_file_name(url);
	AUTO_FREE char *path = path_join(folder, name);
	bool usable = !strchr(name, '/') && strlen(name) < 200 && access(path, F_OK) != 0;
	return usable ? TAKE(path) : xasprintf("%s/download-%zu", folder, number);
}

struct error *intake_add_urls(struct intake *intake, struct strings urls, const struct strings *allowed, unsigned tries)
{
	SCOPED(http_client) client = http_client_new();
	AUTO_FREE char *folder = scratch_new_path(intake->scratch);
	TRY(folder_create(folder, 0700));
	for (size_t i = 0; i < urls.count; i++) {
		AUTO_FREE char *path = download_path(folder, urls.items[i], i + 1);
		AUTO_ANSWER answer = { 0 };
		struct http_call call = { .url = urls.items[i],
					  .save_path = path,
					  .limit = MOST_ARCHIVE_BYTES,
					  .follow = true,
					  .allowed = allowed };
		TRY(http_send_patiently(client, &call, tries, &answer));
		if (urls.count == 1)
			return intake_add_path(intake, path);
		if (is_archive(path))
			TRY(error_wrap(add_archive(intake, path), "%s", path_name(path)));
	}
	return add_folder(intake, folder);
}

struct error *intake_read(struct intake *intake)
{
	if (intake->reading)
		return NULL;
	TRY(reading_start(intake->manifest, &intake->reading));
	if (intake->needs_tests)
		scan_assign_tests(intake->reading->report, intake->manifest);
	if (!manifest_count(intake->manifest, ROLE_REPORT) && !manifest_has_recordings(intake->manifest))
		return error_new(ERR_INPUT,
				 "it holds no report, lit results or recording (*.perf_data, *.perf.data or *.data)");
	return NULL;
}
