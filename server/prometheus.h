/* prometheus.h: Prometheus's text format. */
#pragma once

#include "base/buffer.h"

#define PROMETHEUS_CONTENT_TYPE "text/plain; version=0.0.4; charset=utf-8"

/* Starts a family. Every name gets "perfledger_" in front. */
void prometheus_family(struct buffer *out, const char *name, const char *type, const char *help);
/* Appends name="value" to a list of labels, with the value escaped. */
void prometheus_label(struct buffer *labels, const char *name, const char *value);
/* `labels` is as between the braces, or "". */
void prometheus_sample(struct buffer *out, const char *name, const char *labels, double value);
/* A family with a single sample. */
void prometheus_single(struct buffer *out, const char *name, const char *type, const char *help, double value);
