#include "resolver/symbols/file_identity.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"

/* Files get their times from a clock that moves in ticks, and that NTP may slow against the recording's. */
#define TICK_SECONDS 0.01
#define CLOCK_DRIFT 0.001
/* Archives and some file systems cut times to one or two whole seconds. */
#define CUT_SECONDS 2.0

struct file_state {
	struct inode_id inode;
	double born; /* 0 where the file system does not say. */
	double written, changed;
	bool has_whole_seconds, has_other_links;
};

static double seconds_of(struct statx_timestamp time)
{
	return (double)time.tv_sec + time.tv_nsec / 1e9;
}

static bool read_state(int fd, struct file_state *out)
{
	struct statx status;
	if (statx(fd, "", AT_EMPTY_PATH, STATX_INO | STATX_NLINK | STATX_MTIME | STATX_CTIME | STATX_BTIME, &status) !=
	    0)
		return false;
	*out = (struct file_state){
		.inode = { .major = status.stx_dev_major, .minor = status.stx_dev_minor, .number = status.stx_ino },
		.born = status.stx_mask & STATX_BTIME ? seconds_of(status.stx_btime) : 0,
		.written = seconds_of(status.stx_mtime),
		.changed = seconds_of(status.stx_ctime),
		.has_other_links = status.stx_nlink > 1,
		.has_whole_seconds = !status.stx_mtime.tv_nsec,
	};
	return true;
}

/* 0 where the file system has none, or keeps it to itself as overlayfs and tmpfs do. */
static uint32_t generation_of(int fd)
{
	/* The request's number says that it writes a long, but file systems write an int. */
	uint32_t words[2] = { 0 };
	return ioctl(fd, FS_IOC_GETVERSION, words) == 0 ? words[0] : 0;
}

/* cp -p, tar, rsync -t and package managers date a new file back to when its content was written. */
static bool may_be_dated_back(const struct file_state *file)
{
	return !file->born || file->written < file->born;
}

static bool inodes_share_device(const struct inode_id *a, const struct inode_id *b)
{
	return a->number && b->number && a->major == b->major && a->minor == b->minor;
}

static bool generations_differ(const struct inode_id *a, const struct inode_id *b)
{
	return a->generation && b->generation && a->generation != b->generation;
}

bool inodes_differ(const struct inode_id *a, const struct inode_id *b)
{
	return inodes_share_device(a, b) && (a->number != b->number || generations_differ(a, b));
}

struct recording_origin recording_origin_of(int fd, double seconds, const char *host)
{
	struct file_state file;
	char here[HOST_NAME_MAX + 1] = "";
	if (!read_state(fd, &file))
		return (struct recording_origin){ 0 };
	/* A recorder keeps its file open all the while, and a copy is made in a moment. */
	bool is_original = file.born && file.written - file.born >= MAX(seconds - TICK_SECONDS, TICK_SECONDS);
	return (struct recording_origin){
		.ended_by = file.written + (file.has_whole_seconds ? CUT_SECONDS : TICK_SECONDS),
		.is_exact = is_original || file.written < file.born,
		.is_original = is_original,
		.is_from_here = gethostname(here, HOST_NAME_MAX) == 0 && text_equal(host, here),
	};
}

enum file_match file_identity_match(const struct file_identity *identity, const char *recorded_path, const char *path)
{
	const struct inode_id *recorded = &identity->inode;
	const struct recording_origin *recording = &identity->recording;
	if (!recorded->number || !recording->ended_by)
		return MATCH_UNPROVEN;
	struct file_state file;
	AUTO_CLOSE int fd = -1;
	SCOPED(error) err = file_open_regular(path, &fd, NULL);
	if (err || !read_state(fd, &file))
		return MATCH_UNPROVEN;
	AUTO_FREE char *real_path = realpath(path, NULL);
	bool is_in_place = text_equal(real_path, recorded_path);
	bool has_same_number = file.inode.number == recorded->number;
	file.inode.generation = has_same_number ? generation_of(fd) : 0;
	double mapped_by = recording->ended_by - identity->seconds_before_end * (1 - CLOCK_DRIFT);

	/* On overlayfs and btrfs, stat() and the kernel's records name different devices for one file. */
	bool is_same_inode =
		has_same_number && !generations_differ(&file.inode, recorded) &&
		((file.inode.generation && recorded->generation) || (is_in_place && recording->is_from_here));
	/*
	 * cp -p overwrites a file and dates it back. But perf's cache, which links to files, changes their
	 * ctime too.
	 */
	bool was_overwritten = file.changed > mapped_by && file.written < file.born && !file.has_other_links;
	if (is_same_inode && (file.written > mapped_by || was_overwritten))
		return MATCH_CHANGED;
	if (is_same_inode)
		return file.changed <= mapped_by && recording->is_exact ? MATCH_PROVEN : MATCH_UNPROVEN;

	/* A copy has an inode and times of its own, so they tell nothing unless it lies where the original did. */
	if (!is_in_place)
		return MATCH_UNPROVEN;
	bool is_other_inode = inodes_differ(&file.inode, recorded);
	/* Each container has a host name of its own, but may share its folders with the one that recorded. */
	if (!recording->is_from_here)
		return recording->is_original && is_other_inode && file.written > mapped_by ? MATCH_CHANGED
											    : MATCH_UNPROVEN;
	bool was_replaced = is_other_inode || file.changed > mapped_by;
	/* Together with the recording, as from an archive. */
	bool may_be_restored = !recording->is_original && file.written <= mapped_by && may_be_dated_back(&file);
	return was_replaced && !may_be_restored ? MATCH_CHANGED : MATCH_UNPROVEN;
}
