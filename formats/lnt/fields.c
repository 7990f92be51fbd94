#include "formats/lnt/fields.h"

#include "base/text.h"
#include "formats/report/report.h"

struct error *lnt_check_fields(json_t *fields, const char *owner)
{
	if (json_object_size(fields) > REPORT_MAX_FIELDS)
		return error_new(ERR_LIMIT, "the %s has more than the limit of %d fields", owner, REPORT_MAX_FIELDS);
	size_t total = 0;
	const char *key;
	json_t *value;
	json_object_foreach(fields, key, value) {
		if (strlen(key) > REPORT_MAX_NAME)
			return error_new(ERR_LIMIT,
					 "the name of the %s's field '%.40s...' is longer than the limit of %d bytes",
					 owner, key, REPORT_MAX_NAME);
		size_t size = json_string_length(value);
		if (size <= REPORT_MAX_FIELD_BYTES)
			size = json_dumpb(value, NULL, 0, JSON_ENCODE_ANY | JSON_COMPACT);
		if (size > REPORT_MAX_FIELD_BYTES)
			return error_new(ERR_LIMIT, "the %s's field '%.100s' is larger than the limit of %d KiB", owner,
					 key, REPORT_MAX_FIELD_BYTES >> 10);
		total += strlen(key) + size;
	}
	if (total > REPORT_MAX_ALL_FIELD_BYTES)
		return error_new(ERR_LIMIT, "the %s's fields are together larger than the limit of %d MiB", owner,
				 REPORT_MAX_ALL_FIELD_BYTES >> 20);
	return NULL;
}

json_t *lnt_machine_fields(json_t *machine)
{
	json_t *fields = json_object(), *value;
	const char *key;
	json_object_foreach(machine, key, value)
		if (!json_is_null(value) && !text_equal(key, "id") && !text_equal(key, "name"))
			json_put(fields, key, json_incref(value));
	return fields;
}
