#include "harness/plan/series.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "lib/util/text.h"
#include "lib/util/units.h"

/* Each value is about twice the last, as far as these allow. Each costs a sample in every round. */
#define FEWEST_VALUES 3
#define MOST_VALUES 8

struct unit {
	double size;
	const char *suffix;
};

/* Units go from the largest down to the one in which all values are whole. */
static const struct unit size_units[] = {
	{ GIB, "G" }, { MIB, "M" }, { KIB, "K" }, { 1, "" }, { 0, NULL }
};
static const struct unit duration_units[] = {
	{ 1e9, "s" }, { 1e6, "ms" }, { 1e3, "us" }, { 0, NULL }
};
static const struct unit whole_units[] = { { 1, "" }, { 0, NULL } };
static const struct unit no_units[] = { { 0, NULL } };

/* Returns the units in which both ends can be read, or NULL. */
static const struct unit *parse_ends(const char *const texts[2], double ends[2])
{
	uint64_t bytes[2];
	int64_t ns[2];

	if (!parse_number(texts[0], 0, 1e15, &ends[0], IGNORED_ERROR) &&
	    !parse_number(texts[1], 0, 1e15, &ends[1], IGNORED_ERROR))
		return strchr(texts[0], '.') || strchr(texts[1], '.') ? no_units : whole_units;
	if (!parse_size(texts[0], &bytes[0], IGNORED_ERROR) &&
	    !parse_size(texts[1], &bytes[1], IGNORED_ERROR)) {
		ends[0] = (double)bytes[0];
		ends[1] = (double)bytes[1];
		return size_units;
	}
	if (parse_duration(texts[0], &ns[0], IGNORED_ERROR) ||
	    parse_duration(texts[1], &ns[1], IGNORED_ERROR))
		return NULL;
	ends[0] = (double)ns[0];
	ends[1] = (double)ns[1];
	return duration_units;
}

static double to_two_digits(double value)
{
	const double step = pow(10, floor(log10(value)) - 1);

	return round(value / step) * step;
}

/* Writes the value in the largest unit in which it is whole, or can be rounded to two digits. */
static char *spelled(double value, const struct unit *unit)
{
	for (; unit->size > 0; unit++) {
		const double count = value / unit->size;

		if (count > 0.5 && fabs(count - round(count)) < 1e-6)
			return xprintf("%.0f%s", count, unit->suffix);
		if (count >= 10 || unit[1].size == 0)
			return xprintf("%.0f%s", to_two_digits(count), unit->suffix);
	}
	return xprintf("%g", to_two_digits(value));
}

static int add_series(struct strv *values, const char *const texts[2], struct error *err)
{
	double ends[2];
	const struct unit *units = parse_ends(texts, ends);
	int steps;

	if (!units && *texts[0] != '-')
		return fail(err, "the ends of a range are two numbers, sizes or durations, as in "
				 "1M..128M");
	if (!(units && ends[0] > 0 && ends[1] > ends[0]))
		return fail(err,
			    "a range is a geometric series, so it must start above 0 and rise; "
			    "list other values with commas");
	steps = (int)fmin(fmax(round(log2(ends[1] / ends[0])), FEWEST_VALUES - 1), MOST_VALUES - 1);
	strv_add(values, texts[0]);
	for (int i = 1; i < steps; i++) {
		AUTO_FREE char *text =
			spelled(ends[0] * pow(ends[1] / ends[0], (double)i / steps), units);
		double rounded[2];

		/* Rounding may bring a value to one of the ends. */
		if (parse_ends((const char *const[]){ text, texts[1] }, rounded) &&
		    rounded[0] > ends[0] && rounded[0] < ends[1])
			strv_add_once(values, text);
	}
	strv_add(values, texts[1]);
	return 0;
}

static bool starts_as_number(const char *text)
{
	return isdigit((unsigned char)text[*text == '-' || *text == '+']);
}

/* A path or a command may have two dots too, but does not start with a number and lack slashes. */
int series_split(struct strv *values, const char *text, struct error *err)
{
	AUTO_STRV struct strv items = { 0 };

	strv_split_trimmed(&items, text, ",");
	for (size_t i = 0; i < items.count; i++) {
		char *dots = strstr(items.items[i], "..");

		if (!dots || !starts_as_number(items.items[i]) || strchr(items.items[i], '/')) {
			strv_add(values, items.items[i]);
			continue;
		}
		*dots = '\0';
		if (add_series(
			    values,
			    (const char *const[]){ text_trim(items.items[i]), text_trim(dots + 2) },
			    err))
			return -1;
	}
	return 0;
}
