#include "recording.h"

#include <linux/perf_event.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "util.h"

/* HAS_BUILD_ID is PERF_RECORD_MISC_MMAP_BUILD_ID, which headers before Linux 5.12 lack. */
enum { PID = 1000, LOAD_ADDRESS = 0x400000, MAP_SIZE = 0x10000, HAS_BUILD_ID = 1 << 14 };
enum { PERIOD = 1000000000 / SAMPLES_PER_SECOND };

struct section {
	uint64_t offset, size;
};

struct file_header {
	uint64_t magic, size, event_size;
	struct section events, data, unused;
	uint64_t features[4];
};

struct file_start {
	struct file_header header;
	struct perf_event_attr event;
	struct section event_ids;
};

struct map_record {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t start, size, offset;
	uint8_t build_id_size, reserved[3], build_id[20];
	uint32_t protection, flags;
	char path[64];
	uint32_t sample_pid, sample_tid;
	uint64_t time;
};

struct sample_record {
	struct perf_event_header header;
	uint64_t address;
	uint32_t pid, tid;
	uint64_t time, period, chain_length, chain[2 + MOST_CALLERS];
};

static void write_start(FILE *file, uint64_t file_size)
{
	struct file_start start = {
		.header = { .magic = 0x32454c4946524550, /* "PERFILE2" */
			    .size = sizeof start.header,
			    .event_size = sizeof start.event + sizeof start.event_ids,
			    .events = { sizeof start.header, sizeof start - sizeof start.header },
			    .data = { sizeof start, file_size - sizeof start } },
		.event = { .type = PERF_TYPE_SOFTWARE,
			   .size = sizeof start.event,
			   .config = PERF_COUNT_SW_CPU_CLOCK,
			   .sample_period = PERIOD,
			   .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD |
					  PERF_SAMPLE_CALLCHAIN,
			   .exclude_kernel = 1,
			   .exclude_hv = 1,
			   .sample_id_all = 1 },
	};
	if (fseek(file, 0, SEEK_SET) != 0)
		err(1, "going to a recording's start");
	fwrite(&start, sizeof start, 1, file);
}

struct recording recording_open(const char *path, const char *program, const char *build_id)
{
	struct map_record map = {
		.header = { PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER | HAS_BUILD_ID, sizeof map },
		.pid = PID,
		.tid = PID,
		.start = LOAD_ADDRESS,
		.size = MAP_SIZE,
		.build_id_size = sizeof map.build_id,
		.protection = PROT_READ | PROT_EXEC,
		.flags = MAP_PRIVATE,
		.sample_pid = PID,
		.sample_tid = PID,
		.time = 1,
	};
	if (strlen(build_id) != 2 * sizeof map.build_id)
		errx(1, "'%s' is no build id", build_id);
	for (size_t i = 0; i < sizeof map.build_id; i++)
		map.build_id[i] = strtoul((char[]){ build_id[2 * i], build_id[2 * i + 1], '\0' }, NULL, 16);
	snprintf(map.path, sizeof map.path, "%s", program);

	FILE *file = open_file(path, "w");
	write_start(file, sizeof(struct file_start));
	fwrite(&map, sizeof map, 1, file);
	return (struct recording){ path, file, map.time };
}

void recording_add_sample(struct recording *recording, const struct call_stack *stack, uint64_t address)
{
	struct sample_record sample = {
		.header = { PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER },
		.address = LOAD_ADDRESS + address,
		.pid = PID,
		.tid = PID,
		.time = recording->time += PERIOD,
		.period = PERIOD,
		.chain_length = 2,
		.chain = { PERF_CONTEXT_USER, LOAD_ADDRESS + address },
	};
	for (size_t i = stack->depth; i-- > 0;)
		sample.chain[sample.chain_length++] = LOAD_ADDRESS + stack->returns[i];
	sample.header.size = offsetof(struct sample_record, chain) + sample.chain_length * sizeof *sample.chain;
	fwrite(&sample, sample.header.size, 1, recording->file);
}

void recording_close(struct recording *recording)
{
	long size = ftell(recording->file);
	if (size < 0 || fflush(recording->file) != 0)
		err(1, "%s", recording->path);
	write_start(recording->file, size);
	close_file(recording->file, recording->path);
}
