#include "bot/run/machine.h"

#include <glob.h>
#include <sys/utsname.h>

#include "base/file.h"
#include "base/names.h"
#include "base/text.h"

enum { LARGEST_FILE = 16 << 20 };

#define AUTO_GLOB __attribute__((cleanup(globfree))) glob_t

/* Empty if it cannot be read. */
static char *read_text(struct arena *arena, const char *path)
{
	AUTO_BUFFER text = { 0 };
	error_free(file_read(path, LARGEST_FILE, &text));
	while (text.size && text.data[text.size - 1] == '\n')
		text.size--;
	return arena_text(arena, buffer_text(&text));
}

static char *read_proc(struct arena *arena, const char *name)
{
	return read_text(arena, arena_printf(arena, "%s/%s", getenv("PROC_PATH") ?: "/proc", name));
}

static glob_t list_sysfs(const char *pattern)
{
	AUTO_FREE char *whole = path_join(getenv("SYSFS_PATH") ?: "/sys", pattern);
	glob_t found = { 0 };
	glob(whole, 0, NULL, &found);
	return found;
}

static const char *joined(struct arena *arena, struct strings texts, const char *separator)
{
	AUTO_BUFFER text = { 0 };
	vector_for_each(item, &texts)
		buffer_printf(&text, "%s%s", text.size ? separator : "", *item);
	return text.size ? arena_text(arena, buffer_text(&text)) : NULL;
}

/* AArch64 gives no model's name, and armv7 the same for all of its cores. Their numbers tell the kinds apart. */
static const char *processor(struct arena *arena)
{
	static const char *const names[] = { "model name", "cpu", "uarch" };
	static const char *const numbers[] = { "CPU implementer", "CPU part" };
	AUTO_NAMES parts = { 0 };
	size_t index;
	for (char *rest = read_proc(arena, "cpuinfo"), *value; (value = strsep(&rest, "\n"));) {
		const char *key = strsep(&value, "\t:");
		value = value ? value + strspn(value, "\t: ") : NULL;
		if (value && text_find(key, names, COUNT_OF(names), &index))
			names_add(&parts, value);
		else if (value && text_find(key, numbers, COUNT_OF(numbers), &index))
			names_add(&parts, arena_printf(arena, "%s %s", key, value));
	}
	return joined(arena, parts.list, ", ") ?: "unknown";
}

static const char *governor(struct arena *arena)
{
	AUTO_GLOB files = list_sysfs("devices/system/cpu/cpu[0-9]*/cpufreq/scaling_governor");
	AUTO_NAMES governors = { 0 };
	for (size_t i = 0; i < files.gl_pathc; i++)
		names_add(&governors, read_text(arena, files.gl_pathv[i]));
	return joined(arena, governors.list, ", ") ?: "none";
}

json_t *machine_describe(void)
{
	AUTO_ARENA arena = { 0 };
	struct utsname system = { 0 };
	uname(&system);
	json_t *fields = json_object();
	json_put(fields, "processor", json_text(processor(&arena)));
	json_put(fields, "hardware", json_text(system.machine));
	json_put(fields, "cores", json_text(arena_printf(&arena, "%ld", sysconf(_SC_NPROCESSORS_ONLN))));
	json_put(fields, "kernel", json_text(system.release));
	json_put(fields, "governor", json_text(governor(&arena)));
	return fields;
}

bool machine_kernel_setting(const char *name, int64_t *out)
{
	AUTO_ARENA arena = { 0 };
	return text_to_i64(read_proc(&arena, arena_printf(&arena, "sys/kernel/%s", name)), out);
}

/* As for perf, a core's PMU is called cpu or has the file `cpus`. The event is cpu-cycles, or on ARM cpu_cycles. */
const char *machine_cycle_events(struct arena *arena)
{
	AUTO_GLOB pmus = list_sysfs("bus/event_source/devices/*");
	AUTO_VECTOR struct strings events = { 0 };
	bool has_counters = false;
	for (size_t i = 0; i < pmus.gl_pathc; i++) {
		const char *folder = pmus.gl_pathv[i], *pmu = path_name(folder);
		if (!text_equal(pmu, "cpu") && !*read_text(arena, arena_printf(arena, "%s/cpus", folder)))
			continue;
		has_counters = true;
		for (const char *dash = "-_"; *dash; dash++)
			if (file_is_regular(arena_printf(arena, "%s/events/cpu%ccycles", folder, *dash)))
				vector_push(&events, arena_printf(arena, "%s/cpu%ccycles/u", pmu, *dash));
	}
	return events.count > 1 ? joined(arena, events, ",") : has_counters ? "cycles:u" : NULL;
}
