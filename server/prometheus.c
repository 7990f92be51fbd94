#include "server/prometheus.h"

void prometheus_family(struct buffer *out, const char *name, const char *type, const char *help)
{
	buffer_printf(out, "# HELP perfledger_%s %s\n# TYPE perfledger_%s %s\n", name, help, name, type);
}

void prometheus_label(struct buffer *labels, const char *name, const char *value)
{
	buffer_printf(labels, "%s%s=\"", labels->size ? "," : "", name);
	for (; *value; value++) {
		if (strchr("\\\"\n", *value))
			buffer_add_byte(labels, '\\');
		buffer_add_byte(labels, *value == '\n' ? 'n' : (uint8_t)*value);
	}
	buffer_add_byte(labels, '"');
}

void prometheus_sample(struct buffer *out, const char *name, const char *labels, double value)
{
	buffer_printf(out, *labels ? "perfledger_%s{%s} %.15g\n" : "perfledger_%s%s %.15g\n", name, labels, value);
}

void prometheus_single(struct buffer *out, const char *name, const char *type, const char *help, double value)
{
	prometheus_family(out, name, type, help);
	prometheus_sample(out, name, "", value);
}
