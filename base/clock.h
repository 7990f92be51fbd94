/* clock.h: times as seconds. Dates count from 1970 in UTC. */
#pragma once

#include "base/util.h"

/* For durations and deadlines. */
double clock_steady(void);
double clock_now(void);
/* A signal ends the sleep early. */
void clock_sleep(double seconds);
/* Seconds to wait before try number `attempt` (from 1): doubling from `first` up to `longest`, and randomised. */
double clock_backoff(unsigned attempt, double first, double longest);

struct date_text {
	char text[32];
};

/* 2026-01-31T02:00:00Z */
struct date_text clock_format(double date);
