/* Seeds: tests/fixtures/seeds/report-?* tests/fixtures/harnesses/?*.?* tests/fixtures/seeds/[sm]?*.[jy]?* */
#include "formats/lnt/schema.h"
#include "formats/report/report.h"
#include "ingest/manifest.h"
#include "tests/fuzz/fuzz.h"

/* Reports in every format, which must survive the child's pipe; suite schemas; and manifests. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct bytes content = { data, size };
	report_sniff(content, size);
	report_advice(content);
	SCOPED(report) report = NULL;
	SCOPED(error) not_report = report_read(content, NULL, &report);
	if (report) {
		AUTO_BUFFER packed = { 0 };
		SCOPED(report) copy = NULL;
		report_pack(report, &packed);
		if (report_unpack(buffer_bytes(&packed), &copy) || copy->run->tests.count != report->run->tests.count)
			abort();
	}
	SCOPED(suite) suite = NULL;
	SCOPED(error) not_schema = schema_read(content, &suite);
	AUTO_JSON json = NULL;
	SCOPED(manifest) manifest = NULL;
	SCOPED(error) not_manifest = json_parse(content, &json) ?: manifest_parse(json, &manifest);
	return 0;
}
