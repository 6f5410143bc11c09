/* Axes, dots and escaping: the arithmetic under the HTML report. */
#include "tests/unit/support.h"

#include <stdlib.h>
#include <string.h>

#include "harness/format/html/axis.h"
#include "harness/format/html/markup.h"
#include "lib/util/text.h"

static char *ticks_of(struct axis axis)
{
	AUTO_STRV struct strv labels = { 0 };

	for (size_t i = 0; i < axis.tick_count; i++)
		strv_add(&labels, axis_label(axis.ticks[i]).text);
	return strv_join(&labels, " ");
}

TEST(ticks_are_round)
{
	assert_taken_equal(ticks_of(axis_linear((struct range){ 3, 4.2 })), "0 1 2 3 4");
	assert_taken_equal(ticks_of(axis_linear((struct range){ -0.21, 0.6 })),
			   "-0.2 0 0.2 0.4 0.6");
	assert_taken_equal(ticks_of(axis_linear((struct range){ 0, 61000 })), "0 20k 40k 60k");
	assert_taken_equal(ticks_of(axis_logarithmic((struct range){ 1, 1.4 })),
			   "1 1.1 1.2 1.3 1.4");
	assert_taken_equal(ticks_of(axis_logarithmic((struct range){ 1, 5 })), "1 1.5 2 3 5");
	assert_taken_equal(ticks_of(axis_logarithmic((struct range){ 10, 1e6 })),
			   "10 100 1000 10k 100k 1M");
}

TEST(equal_factors_are_equal_lengths)
{
	const struct axis axis = axis_logarithmic((struct range){ 1, 9 });

	assert_near(axis_percent(&axis, 3), 50, 1e-9);
	assert_near(axis_percent(&axis, 2) - axis_percent(&axis, 1),
		    axis_percent(&axis, 8) - axis_percent(&axis, 4), 1e-9);
	assert_near(axis_percent(&axis, 1e6), 100, 1e-9);
	assert_true(isnan(axis_percent(&axis, 0)));
	assert_true(isnan(axis_percent(&axis, NAN)));
	assert_true(isnan(axis_percent(&axis, INFINITY)));
}

static void check_axis(struct axis axis, double value)
{
	const double place = axis_percent(&axis, value);

	assert_true(axis.low < axis.high);
	assert_in_range(axis.tick_count, 2, MOST_TICKS);
	for (size_t i = 1; i < axis.tick_count; i++)
		assert_true(axis_percent(&axis, axis.ticks[i - 1]) <
			    axis_percent(&axis, axis.ticks[i]));
	if (isfinite(value) && (value > 0 || !axis.logarithmic))
		assert_near(place, 50, 50.000001);
}

TEST(any_figures_get_an_axis)
{
	static const double values[] = { NAN, -INFINITY, -1e308, -3,  0,    1e-300, 1e-7, 0.99,
					 1,   1.001,	 2.4,	 2.6, 7.77, 1e5,    1e19, 1e308 };

	for (size_t i = 0; i < COUNT_OF(values); i++) {
		for (size_t k = 0; k < COUNT_OF(values); k++) {
			struct range range = EMPTY_RANGE;

			range_add(&range, values[i]);
			range_add(&range, values[k]);
			check_axis(axis_linear(range), values[i]);
			check_axis(axis_logarithmic(range), values[i]);
		}
	}
}

TEST(thinned_dots_keep_both_ends)
{
	const size_t count = 1000;
	AUTO_FREE struct dot *dots = xcalloc(count, sizeof(*dots));
	struct reading reading;

	for (size_t i = 0; i < count; i++)
		dots[i] = (struct dot){ (double)(i * 7 % count), false };
	reading_take_dots(&reading, dots, count);
	assert_int_equal(reading.dot_count, MOST_DOTS);
	assert_near(reading.dots[0].value, 0, 0);
	assert_near(reading.dots[MOST_DOTS / 2].value, 500, 25);
	assert_near(reading.dots[MOST_DOTS - 1].value, 999, 0);
}

TEST(a_wide_interval_does_not_take_the_axis)
{
	const struct reading reading = { .value = 2, .low = 1.9, .high = 400 };
	struct range range = EMPTY_RANGE;

	range_add_reading(&range, &reading, true);
	assert_near(range.low, 1.9, 0);
	assert_near(range.high, 3, 1);
}

TEST(any_bytes_stay_text)
{
	char *text;
	size_t size;
	FILE *out = must(open_memstream(&text, &size));

	html_element(out, "p class=x", "<a b='c'>&\"\n\xff\xc3\xa9");
	fclose(out);
	assert_taken_equal(text,
			   "<p class=x>&lt;a b=&apos;c&apos;&gt;&amp;&quot;\\x0a\\xff\xc3\xa9</p>");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(ticks_are_round),
		cmocka_unit_test(equal_factors_are_equal_lengths),
		cmocka_unit_test(any_figures_get_an_axis),
		cmocka_unit_test(thinned_dots_keep_both_ends),
		cmocka_unit_test(a_wide_interval_does_not_take_the_axis),
		cmocka_unit_test(any_bytes_stay_text),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
