#include "ingest/child/run_binaries.h"

#include <pthread.h>

#include "resolver/symbols/elf_file.h"

struct binary {
	const char *path;
	struct build_id id;
};

struct run_binaries {
	pthread_mutex_t lock;
	bool are_read;
	VECTOR(struct binary) list;
};

struct run_binaries *run_binaries_new(struct strings paths)
{
	struct run_binaries *binaries = NEW(struct run_binaries);
	pthread_mutex_init(&binaries->lock, NULL);
	vector_for_each(path, &paths)
		vector_push(&binaries->list, { .path = *path });
	return binaries;
}

void run_binaries_free(struct run_binaries *binaries)
{
	if (!binaries)
		return;
	pthread_mutex_destroy(&binaries->lock);
	vector_clear(&binaries->list);
	free(binaries);
}

static void read_ids(struct run_binaries *binaries)
{
	vector_for_each(binary, &binaries->list) {
		SCOPED(elf_file) file = NULL;
		SCOPED(error) not_elf = elf_file_open(binary->path, &file);
		if (file)
			binary->id = file->build_id;
	}
	binaries->are_read = true;
}

char *run_binaries_search(struct run_binaries *binaries, struct wanted *wanted)
{
	pthread_mutex_lock(&binaries->lock);
	if (!binaries->are_read)
		read_ids(binaries);
	pthread_mutex_unlock(&binaries->lock);
	vector_for_each(binary, &binaries->list)
		if (build_id_equal(&binary->id, &wanted->build_id) && wanted_offer(wanted, binary->path))
			return xstrdup(binary->path);
	return NULL;
}
