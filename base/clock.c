#include "base/clock.h"

#include <math.h>
#include <sys/random.h>
#include <time.h>

static double read_clock(clockid_t clock)
{
	struct timespec now;
	clock_gettime(clock, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

double clock_steady(void)
{
	return read_clock(CLOCK_MONOTONIC);
}

double clock_now(void)
{
	return read_clock(CLOCK_REALTIME);
}

void clock_sleep(double seconds)
{
	struct timespec span = { (time_t)seconds, (long)(fmod(seconds, 1) * 1e9) };
	nanosleep(&span, NULL);
}

double clock_backoff(unsigned attempt, double first, double longest)
{
	uint16_t random;
	if (getrandom(&random, sizeof random, GRND_NONBLOCK) != sizeof random)
		random = UINT16_MAX;
	return fmin(longest, ldexp(first, (int)MIN(attempt, 32) - 1)) * (0.5 + 0.5 * random / UINT16_MAX);
}

struct date_text clock_format(double date)
{
	struct date_text out = { "" };
	time_t seconds = (time_t)floor(date);
	struct tm parts;
	if (gmtime_r(&seconds, &parts))
		strftime(out.text, sizeof out.text, "%Y-%m-%dT%H:%M:%SZ", &parts);
	return out;
}
