#include "ingest/pack.h"

#include <fcntl.h>

#include "base/file.h"
#include "ingest/tar_writer.h"

/* A damaged pack loses all its recordings, and a repair expands it whole for one of them. */
enum { PACK_BYTES = 4 << 20, LEAST_RECORDINGS = 64, TAR_HEADER_BYTES = 512 };

struct candidate {
	struct manifest_file *entry;
	struct blob file;
};

void packs_plan(struct manifest *manifest, struct packs *out)
{
	AUTO_VECTOR VECTOR(struct candidate) candidates = { 0 };
	vector_for_each(entry, &manifest->files) {
		if (entry->role != ROLE_RECORDING || *entry->hash.text || entry->pack)
			continue;
		struct blob file = { .path = (char *)entry->path };
		SCOPED(error) unreadable = blob_stamp(&file);
		if (!unreadable && file.stamp.size && file.stamp.size <= LARGEST_PACKED_RECORDING)
			vector_push(&candidates, { .entry = entry, .file = file });
	}
	if (candidates.count < LEAST_RECORDINGS)
		return;
	struct pack *pack = NULL;
	uint64_t size = 0;
	vector_for_each(candidate, &candidates) {
		if (!pack || size >= PACK_BYTES) {
			pack = NEW(struct pack);
			vector_push(out, pack);
			size = 0;
		}
		size += TAR_HEADER_BYTES + candidate->file.stamp.size;
		candidate->entry->pack = pack;
		candidate->entry->member = pack->members.count;
		vector_push(&pack->members, { .name = candidate->entry->name, .file = candidate->file });
	}
}

void pack_free(struct pack *pack)
{
	if (pack)
		vector_clear(&pack->members);
	free(pack);
}

struct error *pack_write(struct pack *pack, struct buffer *content)
{
	SCOPED(tar_writer) tar = NULL;
	content->size = 0;
	buffer_reserve(content, PACK_BYTES + 2 * LARGEST_PACKED_RECORDING);
	TRY(tar_writer_to_buffer(content, &tar));
	vector_for_each(member, &pack->members) {
		TRY(tar_writer_add_file(tar, member->name, &member->file));
		member->offset = content->size - member->file.stamp.size;
	}
	return tar_writer_finish(tar);
}

struct error *pack_extract(const char *path, const struct manifest_file *recording)
{
	AUTO_CLOSE int pack = -1;
	AUTO_BUFFER content = { 0 };
	TRY(file_open_regular(path, &pack, NULL));
	TRY(file_read_range(pack, recording->packed.offset, recording->packed.size, &content));
	if (content.size < recording->packed.size)
		return error_new(ERR_INPUT, "%s: its pack ends before it does", recording->name);
	AUTO_CLOSE int fd = open(recording->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	return fd < 0 ? error_errno("%s", recording->name) : file_write_fd(fd, recording->name, buffer_bytes(&content));
}
