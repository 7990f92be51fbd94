/* event_identity.c: the part of identity.h that reads the names of events. */
#include <ctype.h>

#include "base/text.h"
#include "model/identity.h"

struct event_name {
	char text[128];
	size_t pmu_length;
	enum coverage coverage;
};

/* Naming any of the user's, the kernel's and the hypervisor's code leaves out the others. */
static enum coverage coverage_of_modifiers(const char *start, const char *end)
{
	bool user = memchr(start, 'u', (size_t)(end - start)), kernel = memchr(start, 'k', (size_t)(end - start));
	return user == kernel ? COVERS_ALL : user ? COVERS_USER : COVERS_KERNEL;
}

static struct event_name plain_event_name(const char *name)
{
	static const char *const aliases[][2] = {
		{ "cpu-cycles", "cycles" },
		{ "raw-cpu-cycles", "cycles" },
		{ "inst-retired", "instructions" },
		{ "raw-inst-retired", "instructions" },
		{ "branch-instructions", "branches" },
		{ "task-clock", "cpu-clock" },
		{ "faults", "page-faults" },
		{ "cs", "context-switches" },
	};
	const char *start = name, *end = name + strlen(name), *slash = strchr(name, '/'), *colon = strrchr(name, ':');
	struct event_name plain = { .coverage = COVERS_ALL };
	if (slash && strchr(slash + 1, '/')) {
		/* "PMU/EVENT,period=9/u", "PMU/event=0x11/" or "EVENT/period=9/". */
		const char *term_end = slash + 1 + strcspn(slash + 1, ",=/");
		bool is_setting =
			*term_end == '=' && !text_after(slash + 1, "event=") && !text_after(slash + 1, "config=");
		plain.pmu_length = is_setting ? 0 : (size_t)(slash - name);
		plain.coverage = coverage_of_modifiers(strrchr(name, '/'), end);
		start = is_setting ? name : slash + 1;
		end = is_setting ? slash : *term_end == '=' ? strrchr(name, '/') : term_end;
		colon = memrchr(start, ':', (size_t)(end - start));
	}
	if (colon && colon + 1 + strspn(colon + 1, "ukhIGHpPSDWeb") >= end) {
		plain.coverage = coverage_of_modifiers(colon, end) & plain.coverage ?: COVERS_ALL;
		end = colon;
	}

	for (size_t i = 0; start + i < end && i + 1 < sizeof plain.text; i++)
		plain.text[i] = (char)(start[i] == '_' ? '-' : tolower((unsigned char)start[i]));
	for (size_t i = 0; i < COUNT_OF(aliases); i++)
		if (strcmp(plain.text, aliases[i][0]) == 0)
			memcpy(plain.text, aliases[i][1], strlen(aliases[i][1]) + 1);
	return plain;
}

void event_identity(const char *name, struct buffer *out)
{
	buffer_add_text(out, plain_event_name(name).text);
}

bool events_are_same(const char *a, const char *b)
{
	return strcmp(a, b) == 0 || strcmp(plain_event_name(a).text, plain_event_name(b).text) == 0;
}

/* The period of a tracepoint, SYSTEM:NAME, is 1 even if its name ends like that of sys_enter_clock_gettime. */
static bool counts_nanoseconds(const char *plain)
{
	static const char *const clocks[] = { "cpu-clock", "xray-ns", "sched:sched-stat-runtime" };
	size_t index;
	return text_find(plain, clocks, COUNT_OF(clocks), &index) ||
	       (text_ends_with(plain, "time") && !strchr(plain, ':'));
}

enum event_kind event_kind(const char *name)
{
	struct event_name plain = plain_event_name(name);
	if (strcmp(plain.text, "cycles") == 0)
		return EVENT_CYCLES;
	if (counts_nanoseconds(plain.text))
		return EVENT_TIME;
	return strcmp(plain.text, "instructions") == 0 ? EVENT_INSTRUCTIONS : EVENT_OTHER;
}

const char *event_unit(const char *name)
{
	return event_kind(name) == EVENT_TIME ? "ns" : NULL;
}

enum coverage event_coverage(const char *name)
{
	return plain_event_name(name).coverage;
}

size_t event_pmu_length(const char *name)
{
	return strchr(name, '/') ? plain_event_name(name).pmu_length : 0;
}
