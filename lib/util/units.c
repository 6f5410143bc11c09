#include "lib/util/units.h"

#include <glib.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/util/clock.h"
#include "lib/util/text.h"

#define DIGITS "0123456789"
/* A pebibyte, or 13 days: far above real use, and sums of such values cannot overflow. */
#define LARGEST 0x1p50

static const char size_letters[] = "KMGT";

/* Reads plain decimal digits with an optional point, and returns the trimmed rest, or NULL. */
static char *split_number(const char *text, double *number)
{
	AUTO_FREE char *copy = text_trim(xstrdup(text));
	const size_t whole = strspn(copy, DIGITS);
	const size_t decimals = copy[whole] == '.' ? strspn(copy + whole + 1, DIGITS) : 0;
	const size_t length = whole + (copy[whole] == '.') + decimals;
	char *rest;

	if (whole + decimals == 0)
		return NULL;
	rest = text_trim(xstrdup(copy + length));
	copy[length] = '\0';
	*number = strtod(copy, NULL);
	return rest;
}

static double size_factor(const char *suffix)
{
	double factor = 1;

	if (!*suffix || text_names_any(suffix, "b byte bytes"))
		return factor;
	for (const char *letter = size_letters; *letter; letter++) {
		const char *rest = suffix + 1;

		factor *= 1024;
		if ((*suffix & ~0x20) == *letter &&
		    (!*rest || text_names_any(rest, "b i ib byte bytes")))
			return factor;
	}
	return 0;
}

int parse_size(const char *text, uint64_t *bytes, struct error *err)
{
	double number = 0;
	AUTO_FREE char *suffix = split_number(text, &number);
	const double factor = suffix ? size_factor(suffix) : 0;

	if (factor == 0 || (factor == 1 && number != floor(number)))
		return fail(err, "\"%s\" is not a size; write one like 512M or 1.5G", text);
	if (number * factor > LARGEST)
		return fail(err, "the size \"%s\" is too large; the limit is 1024T", text);
	*bytes = (uint64_t)llround(number * factor);
	return 0;
}

static double time_factor(const char *unit)
{
	static const struct {
		const char *names;
		double ns;
	} units[] = {
		{ "us usec", 1e3 },
		{ "ms msec", 1e6 },
		{ "s sec secs second seconds", 1e9 },
		{ "m min mins minute minutes", 60e9 },
		{ "h hr hrs hour hours", 3600e9 },
		{ "d day days", 86400e9 },
	};

	for (size_t i = 0; i < COUNT_OF(units); i++)
		if (text_names_any(unit, units[i].names))
			return units[i].ns;
	return 0;
}

/* NaN unless each part has a unit, smaller than the one before: "1h30" could mean two things. */
static double sum_of_parts(const char *text, double factor_before)
{
	double number = 0;
	AUTO_FREE char *rest = split_number(text, &number);
	const size_t length = rest ? strcspn(rest, DIGITS ". \t") : 0;
	AUTO_FREE char *unit = must(strndup(rest ? rest : "", length));
	const double factor = time_factor(unit);

	if (!rest || factor == 0 || factor >= factor_before)
		return NAN;
	return number * factor + (rest[length] ? sum_of_parts(rest + length, factor) : 0);
}

int parse_duration(const char *text, int64_t *ns, struct error *err)
{
	double seconds = 0;
	AUTO_FREE char *rest = split_number(text, &seconds);
	const double total = rest && !*rest ? seconds * 1e9 : sum_of_parts(text, INFINITY);

	if (isnan(total))
		return fail(err, "\"%s\" is not a duration; write one like 500ms, 2s, 10m or 1h30m",
			    text);
	if (total > LARGEST)
		return fail(err, "the duration \"%s\" is too long; the limit is 13 days", text);
	*ns = llround(total);
	return 0;
}

int parse_count(const char *text, uint64_t min, uint64_t max, uint64_t *count, struct error *err)
{
	AUTO_FREE char *digits = text_trim(xstrdup(text));

	if (!g_ascii_string_to_unsigned(digits, 10, min, max, count, NULL))
		return fail(err, "\"%s\" is not a whole number from %" PRIu64 " to %" PRIu64, text,
			    min, max);
	return 0;
}

int parse_integer(const char *text, int64_t min, int64_t max, int64_t *number, struct error *err)
{
	AUTO_FREE char *whole = text_trim(xstrdup(text));

	if (*whole == '+' || !g_ascii_string_to_signed(whole, 10, min, max, number, NULL))
		return fail(err, "\"%s\" is not a whole number from %" PRId64 " to %" PRId64, text,
			    min, max);
	return 0;
}

int parse_number(const char *text, double min, double max, double *number, struct error *err)
{
	AUTO_FREE char *rest = split_number(text, number);

	if (!rest || *rest || *number < min || *number > max)
		return fail(err, "\"%s\" is not a number from %g to %g", text, min, max);
	return 0;
}

int parse_percent(const char *text, double *share, struct error *err)
{
	double number = 0;
	AUTO_FREE char *rest = split_number(text, &number);

	if (!rest || (*rest && !text_is(rest, "%")) || number <= 0 || number > 100)
		return fail(err, "\"%s\" is not a percentage above 0 and up to 100, such as 3%%",
			    text);
	*share = number / 100;
	return 0;
}

struct short_text size_exact(uint64_t bytes)
{
	struct short_text out;
	size_t steps = 0;

	for (; bytes && bytes % 1024 == 0 && size_letters[steps]; steps++)
		bytes /= 1024;
	snprintf(out.text, sizeof(out.text), "%" PRIu64 "%c", bytes,
		 steps ? size_letters[steps - 1] : '\0');
	return out;
}

struct short_text size_about(uint64_t bytes)
{
	struct short_text out;
	double value = (double)bytes;
	size_t steps = 0;

	for (; value >= 999.5 && size_letters[steps]; steps++)
		value /= 1024;
	snprintf(out.text, sizeof(out.text), "%.3g%c", value,
		 steps ? size_letters[steps - 1] : 'B');
	return out;
}

struct short_text duration_about(int64_t ns)
{
	struct short_text out;
	const int64_t seconds = (ns + NS_PER_S / 2) / NS_PER_S;

	if (seconds < 10)
		snprintf(out.text, sizeof(out.text), "%.2gs", (double)ns / 1e9);
	else if (seconds < 60)
		snprintf(out.text, sizeof(out.text), "%" PRId64 "s", seconds);
	else if (seconds < 3600)
		snprintf(out.text, sizeof(out.text), "%" PRId64 "m%02" PRId64 "s", seconds / 60,
			 seconds % 60);
	else
		snprintf(out.text, sizeof(out.text), "%" PRId64 "h%02" PRId64 "m", seconds / 3600,
			 seconds / 60 % 60);
	return out;
}
