#include "formats/report/date.h"

#include <ctype.h>
#include <float.h>
#include <time.h>

#include "base/text.h"

static bool skip(const char **at, const char *any_of)
{
	bool found = **at && strchr(any_of, **at);
	*at += found;
	return found;
}

static bool read_digits(const char **at, int most_digits, int most, int *out)
{
	int digits = 0;
	for (*out = 0; digits < most_digits && isdigit((unsigned char)**at); digits++)
		*out = *out * 10 + *(*at)++ - '0';
	return digits && *out <= most;
}

/* HH[:MM[:SS[.fraction]]], with or without the colons. */
static bool read_time(const char **at, double *seconds)
{
	static const struct {
		int most, seconds;
	} parts[] = { { .most = 24, .seconds = 3600 }, { .most = 59, .seconds = 60 }, { .most = 60, .seconds = 1 } };
	for (size_t i = 0; i < COUNT_OF(parts) && (!i || skip(at, ":") || isdigit((unsigned char)**at)); i++) {
		int part;
		if (!read_digits(at, 2, parts[i].most, &part))
			return false;
		*seconds += part * parts[i].seconds;
	}
	double weight = 1;
	for (bool fraction = skip(at, ".,"); fraction && isdigit((unsigned char)**at); (*at)++) {
		weight /= 10;
		*seconds += (**at - '0') * weight;
	}
	return true;
}

static bool read_day(const char **at, double *seconds)
{
	int year, month, day;
	if (!read_digits(at, 4, 9999, &year) || year < 1000)
		return false;
	skip(at, "-/");
	if (!read_digits(at, 2, 12, &month))
		return false;
	skip(at, "-/");
	if (!read_digits(at, 2, 31, &day))
		return false;
	struct tm date = { .tm_year = year - 1900, .tm_mon = month - 1, .tm_mday = day };
	*seconds = (double)timegm(&date);
	return date.tm_mon == month - 1 && date.tm_mday == day;
}

bool date_parse(const char *text, double *out)
{
	double seconds, offset = 0;
	text += strspn(text, " ");
	if (!read_day(&text, &seconds))
		return false;
	if (skip(&text, "Tt ") && *text && !read_time(&text, &seconds))
		return false;
	skip(&text, " ");
	bool west = *text == '-';
	if (skip(&text, "+-") && !read_time(&text, &offset))
		return false;
	if (*text && strcasecmp(text, "Z") != 0 && strcasecmp(text, "UTC") != 0 && strcasecmp(text, "GMT") != 0)
		return false;
	/* 0 stands for no date, so the first moment of 1970 is taken to be a little later. */
	*out = (west ? seconds + offset : seconds - offset) ?: DBL_MIN;
	return true;
}

bool date_parse_or_seconds(const char *text, double *out)
{
	return (strlen(text) == strlen("YYYYMMDD") && date_parse(text, out)) || text_to_double(text, out) ||
	       date_parse(text, out);
}
