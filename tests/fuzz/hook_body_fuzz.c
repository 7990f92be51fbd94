/* Seeds: tests/fixtures/hooks/run.json tests/fixtures/hooks/buildbot-?.json */
#include "tests/fuzz/fuzz.h"
#include "web-hooks/build_event.h"

/* Whatever is accepted either says why it is ignored, or names a whole run. */
static void read_with(struct error *(*read)(const json_t *, struct hook_request *), const json_t *body)
{
	AUTO_HOOK_REQUEST request = { 0 };
	SCOPED(error) err = read(body, &request);
	if (err || request.ignored)
		return;
	if (request.urls.count == 0 || request.urls.count > MOST_HOOK_URLS || !request.labels.machine ||
	    !(request.labels.order || request.labels.try_label))
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_JSON body = NULL;
	SCOPED(error) err = json_parse((struct bytes){ data, size }, &body);
	if (!err) {
		read_with(hook_read_run, body);
		read_with(hook_read_buildbot, body);
	}
	return 0;
}
