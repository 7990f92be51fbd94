#include "base/process/scratch.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/process/scratch_signals.h"
#include "base/text.h"

#define NAME_PREFIX "perfledger-work-"
#define LOCK_NAME ".lock"

/* The owner holds a lock on a file in the folder, which the kernel releases however the owner ends. */
struct scratch {
	char *folder;
	int lock;
	atomic_uint paths_made;
};

/* -1 if another holds it, or has removed the folder meanwhile. A file, since NFS cannot lock a folder. */
static int take_lock(const char *folder)
{
	AUTO_FREE char *path = path_join(folder, LOCK_NAME);
	int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
	struct stat status;
	if (fd < 0 || (flock(fd, LOCK_EX | LOCK_NB) == 0 && fstat(fd, &status) == 0 && status.st_nlink))
		return fd;
	close(fd);
	errno = EAGAIN;
	return -1;
}

static void remove_abandoned(const char *parent)
{
	DIR *listing = opendir(parent);
	for (const struct dirent *entry; listing && (entry = readdir(listing));) {
		if (!text_after(entry->d_name, NAME_PREFIX))
			continue;
		AUTO_FREE char *folder = path_join(parent, entry->d_name);
		struct stat status;
		if (lstat(folder, &status) != 0 || !S_ISDIR(status.st_mode) || status.st_uid != geteuid())
			continue;
		AUTO_CLOSE int lock = take_lock(folder);
		if (lock >= 0)
			error_free(folder_remove(folder));
	}
	if (listing)
		closedir(listing);
}

struct error *scratch_create(const char *parent, struct scratch **out)
{
	TRY(folder_create(parent, 0777));
	AUTO_FREE char *absolute = realpath(parent, NULL);
	if (!absolute)
		return error_errno("%s", parent);
	remove_abandoned(absolute);
	for (;;) {
		AUTO_FREE char *folder = path_join(absolute, NAME_PREFIX "XXXXXX");
		if (!mkdtemp(folder))
			return error_errno("creating a folder in %s", parent);
		int lock = take_lock(folder);
		/* Until it is locked, another process may remove it as abandoned. */
		if (lock < 0 && (errno == EAGAIN || errno == ENOENT))
			continue;
		if (lock < 0)
			return error_errno("locking %s", folder);
		*out = NEW(struct scratch);
		(*out)->folder = TAKE(folder);
		(*out)->lock = lock;
		scratch_remember((*out)->folder);
		return NULL;
	}
}

struct error *scratch_create_temporary(struct scratch **out)
{
	const char *named = getenv("TMPDIR");
	return scratch_create(named && *named ? named : "/var/tmp", out);
}

const char *scratch_folder(const struct scratch *scratch)
{
	return scratch->folder;
}

char *scratch_new_path(struct scratch *scratch)
{
	return xasprintf("%s/%u", scratch->folder, scratch->paths_made++);
}

void scratch_free(struct scratch *scratch)
{
	if (!scratch)
		return;
	error_free(folder_remove(scratch->folder));
	scratch_forget(scratch->folder);
	close(scratch->lock);
	free(scratch->folder);
	free(scratch);
}
