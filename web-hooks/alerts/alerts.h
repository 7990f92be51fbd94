/* alerts.h: sends a notice as signed JSON, in Slack's form or as mail. Errors never repeat the alert's URL. */
#pragma once

#include "db/notices.h"

struct ingest_config;
struct job;

/* ERR_INPUT for an alert to which nothing could be sent. */
MUST_USE struct error *alert_check(const struct alert *alert);
/* Tries once. ERR_TRANSIENT if it is worth trying again. */
MUST_USE struct error *alert_send(struct db *db, const struct notice *notice);
/* The handler of an ALERT_JOB. */
MUST_USE struct error *alert_run_job(const struct ingest_config *config, struct db *db, struct job *job);
