/* add_symbols.c: the add-symbols command. */
#include <elf.h>
#include <errno.h>
#include <fts.h>

#include "base/compression.h"
#include "base/file.h"
#include "base/log.h"
#include "cli/commands.h"
#include "cli/ingest_setup.h"
#include "cli/print/print.h"
#include "cli/remote.h"
#include "ingest/late_symbols.h"

static bool is_elf(const char *path)
{
	AUTO_BUFFER head = { 0 };
	error_free(file_read_head(path, SELFMAG, &head));
	return head.size == SELFMAG && memcmp(head.data, ELFMAG, SELFMAG) == 0;
}

static struct error *find_elf_files(const char *top, struct names *paths, size_t *compressed)
{
	FTS *walk = fts_open((char *[]){ (char *)top, NULL }, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
	if (!walk)
		return error_errno("%s", top);
	struct error *err = NULL;
	for (const FTSENT *entry; !err && (entry = fts_read(walk));) {
		errno = entry->fts_errno;
		if (entry->fts_info == FTS_NS || entry->fts_info == FTS_DNR)
			err = error_errno("%s", entry->fts_path);
		else if (entry->fts_info == FTS_F && is_elf(entry->fts_path))
			names_add(paths, entry->fts_path);
		else if (entry->fts_info == FTS_F)
			*compressed += file_is_compressed(entry->fts_path);
	}
	fts_close(walk);
	return err;
}

static struct error *add_remotely(const char *server, struct strings paths, struct added_symbols *added)
{
	SCOPED(remote) remote = NULL;
	TRY(remote_open(server, &remote));
	vector_for_each(path, &paths) {
		AUTO_JSON reply = NULL;
		log_progress("uploading %s", *path);
		SCOPED(error)
		err = remote_json(remote, &(struct remote_call){ .path = "symbols", .file = *path }, &reply);
		if (err && !error_is(err, ERR_INPUT))
			return TAKE(err);
		added->files += !err;
		added->runs = MAX(added->runs, (size_t)json_get_integer(reply, "runs"));
	}
	return NULL;
}

static struct error *add_here(const struct args *args, struct strings paths, struct added_symbols *added)
{
	SCOPED(service) service = NULL;
	TRY(service_open(args, &service));
	TRY(late_symbols_add(service->config.store, service->db, paths, added));
	return service_repair_now(service);
}

static struct error *run(struct args *args)
{
	AUTO_NAMES paths = { 0 };
	struct added_symbols added = { 0 };
	const char *server = args_text(args, "server");
	size_t compressed = 0;
	vector_for_each(top, &args->operands)
		TRY(find_elf_files(*top, &paths, &compressed));
	if (compressed)
		log_warning("left out %zu compressed file%s: decompress any binaries first", compressed,
			    plural(compressed));
	TRY(server ? add_remotely(server, paths.list, &added) : add_here(args, paths.list, &added));
	if (!added.files)
		return error_new(ERR_INPUT,
				 "found no ELF file with a build id; a binary without one must come with its run");
	if (added.files < paths.list.count)
		log_warning("left out %zu ELF files that are damaged or have no build id",
			    paths.list.count - added.files);
	print_line("added %zu file%s, for which %s%zu run%s had waited", added.files, plural(added.files),
		   server && added.runs ? "at least " : "", added.runs, plural(added.runs));
	return NULL;
}

const struct command add_symbols_command = {
	.name = "add-symbols",
	.operands = "PATH...",
	.least_operands = 1,
	.most_operands = ANY_NUMBER,
	.summary = "add binaries or debug files, and repair the profiles that lacked them",
	.details =
		"Folders are searched for ELF files. Each is known by the build id inside it, and serves later runs too.",
	.example =
		"perfledger add-symbols sysroot/usr/lib\nperfledger add-symbols --server https://perf.example.org app.debug",
	.options =
		OPTIONS({ .name = "server", .value = "URL", .help = "upload to this server, with PERFLEDGER_TOKEN" }),
	.run = run,
};
