#include "harness/format/html/axis.h"

#include <stdio.h>

/* No measurement lies beyond these, and within them no arithmetic here overflows. */
#define LARGEST 1e18
#define SMALLEST 1e-9

#define MOST_STEPS 5
#define ROUNDING 1e-9
/* A narrower axis would blow noise up to the width of the page. */
#define LEAST_FACTOR 1.2
#define EVEN_TICKS_UP_TO_FACTOR 2.5
#define MARGIN_SHARE 0.04

static double clamped(double value, double low, double high)
{
	return fmin(fmax(value, low), high);
}

/* 1, 2 or 5 times a power of ten. */
static double round_step(double span)
{
	const double least = span / MOST_STEPS * (1 - ROUNDING);
	const double power = pow(10, floor(log10(least)));

	if (least <= 2 * power)
		return least <= power ? power : 2 * power;
	return least <= 5 * power ? 5 * power : 10 * power;
}

/* Returns false if there is no room for it. */
static bool add_tick(struct axis *axis, double value)
{
	const double slack = ROUNDING * fabs(value);

	if (value < axis->low - slack || value > axis->high + slack)
		return true;
	if (axis->tick_count == MOST_TICKS)
		return false;
	axis->ticks[axis->tick_count++] = value;
	return true;
}

static void add_even_ticks(struct axis *axis, double step)
{
	const double first = floor(axis->low / step);

	for (int i = 0; i <= MOST_TICKS; i++)
		add_tick(axis, (first + i) * step);
}

struct axis axis_linear(struct range range)
{
	const double low = fmax(fmin(range.low, 0), -LARGEST);
	const double high = clamped(range.high, 0, LARGEST);
	const bool flat = high - low < SMALLEST;
	const double step = round_step(flat ? 1 : high - low);
	struct axis axis = { .low = low * (1 + MARGIN_SHARE),
			     .high = flat ? 1 : high * (1 + MARGIN_SHARE) };

	add_even_ticks(&axis, step);
	return axis;
}

/*
 * Adds ticks at the multiples, which end with 0, in every `stride`th decade. Returns whether they
 * all found room.
 */
static bool add_decades(struct axis *axis, const double *multiples, int stride)
{
	axis->tick_count = 0;
	for (int decade = (int)floor(log10(axis->low)); decade <= (int)log10(axis->high); decade++)
		for (const double *multiple = multiples; *multiple > 0 && decade % stride == 0;
		     multiple++)
			if (!add_tick(axis, *multiple * pow(10, decade)))
				return false;
	return true;
}

static void add_uneven_ticks(struct axis *axis)
{
	static const double choices[][7] = { { 1, 1.5, 2, 3, 5, 7 }, { 1, 2, 5 }, { 1, 3 } };
	static const double decades[] = { 1, 0 };
	int stride = 1;

	for (size_t i = 0; i < COUNT_OF(choices); i++)
		if (add_decades(axis, choices[i], 1))
			return;
	while (!add_decades(axis, decades, stride))
		stride++;
}

struct axis axis_logarithmic(struct range range)
{
	const double high = range.high > 0 ? clamped(range.high, SMALLEST, LARGEST) : 1;
	const double low = range.low > 0 ? clamped(range.low, SMALLEST, high) : high;
	const double margin = fmax(pow(high / low, MARGIN_SHARE), sqrt(LEAST_FACTOR * low / high));
	struct axis axis = { .low = low / margin, .high = high * margin, .logarithmic = true };

	if (axis.high / axis.low <= EVEN_TICKS_UP_TO_FACTOR)
		add_even_ticks(&axis, round_step(axis.high - axis.low));
	else
		add_uneven_ticks(&axis);
	return axis;
}

double axis_percent(const struct axis *axis, double value)
{
	if (!isfinite(value) || (axis->logarithmic && value <= 0))
		return NAN;
	value = clamped(value, axis->low, axis->high);
	if (axis->logarithmic)
		return 100 * log(value / axis->low) / log(axis->high / axis->low);
	return 100 * (value - axis->low) / (axis->high - axis->low);
}

struct short_text axis_label(double tick)
{
	static const char *const suffixes[] = { "", "k", "M", "G", "T" };
	const bool shortened = fabs(tick) >= 1e4;
	struct short_text label;
	size_t suffix = 0;

	for (; shortened && fabs(tick) >= 1e3 && suffix + 1 < COUNT_OF(suffixes); suffix++)
		tick /= 1e3;
	snprintf(label.text, sizeof(label.text), "%g%s", tick, suffixes[suffix]);
	return label;
}
