/* The queue for turns. Each open lock counts as a run, also within one process. */
#include "tests/unit/support.h"

#include <stdlib.h>

#include "harness/proc/lock.h"
#include "lib/util/clock.h"
#include "lib/util/random.h"

#define RUNS 6

static int choose_own_lock(void **state)
{
	AUTO_FREE char *name = xprintf("test-%jx", (uintmax_t)seed_unpredictable());

	(void)state;
	return setenv(LOCK_VARIABLE, name, 1) || setenv(LOCK_WAIT_VARIABLE, "0", 1);
}

static struct lock opened(void)
{
	struct lock lock;
	struct error err;

	assert_succeeds(lock_open(&lock, &err));
	return lock;
}

/* `asked` has the time at which each run asked, or 0. */
static bool has_turn(const struct lock *locks, const size_t *asked, size_t run)
{
	for (size_t i = 0; i < RUNS; i++)
		if (asked[i] && asked[i] < asked[run] && !(locks[i].shared && locks[run].shared))
			return false;
	return true;
}

TEST(a_run_waits_for_all_that_asked_before_it_unless_both_share)
{
	AUTO_RNG gsl_rng *rng = rng_new(PROPERTY_SEED);
	struct lock locks[RUNS];
	size_t asked[RUNS] = { 0 };

	for (size_t i = 0; i < RUNS; i++)
		locks[i] = opened();
	for (size_t time = 1; time <= PROPERTY_CASES; time++) {
		const size_t run = rng_below(rng, RUNS);

		asked[run] = rng_below(rng, 5) ? time : 0;
		if (asked[run]) {
			locks[run].shared = rng_below(rng, 3);
			assert_int_equal(lock_request(&locks[run]), has_turn(locks, asked, run));
		} else {
			lock_close(&locks[run]);
			locks[run] = opened();
		}
		for (size_t i = 0; i < RUNS; i++)
			assert_true(!asked[i] ||
				    lock_is_crowded(&locks[i]) != has_turn(locks, asked, i));
	}
	for (size_t i = 0; i < RUNS; i++)
		lock_close(&locks[i]);
}

TEST(a_run_that_gives_up_crowds_those_that_share_the_turn)
{
	struct lock sharing = opened();
	struct lock alone = opened();
	struct error err;

	sharing.shared = true;
	assert_true(lock_request(&sharing));
	assert_false(lock_request(&alone));
	assert_false(lock_is_crowded(&sharing));
	assert_succeeds(lock_await(&alone, NO_DEADLINE, &err));
	assert_true(alone.gave_up && lock_is_crowded(&sharing));
	lock_close(&sharing);
	lock_close(&alone);
}

TEST(a_setting_has_one_holder_and_is_apart_from_turns_and_other_settings)
{
	AUTO_FREE char *path = xstrdup(getenv(LOCK_VARIABLE));
	AUTO_FREE char *other_path = xprintf("%s/other", path);
	struct lock turn = opened();
	struct lock first;
	struct lock second;
	struct error err;

	assert_true(lock_request(&turn));
	assert_succeeds(lock_setting(&first, path, NO_DEADLINE, &err));
	assert_succeeds(lock_setting(&second, other_path, NO_DEADLINE, &err));
	lock_close(&second);
	setenv(LOCK_VARIABLE, other_path, 1);
	assert_fails_with(lock_setting(&second, path, NO_DEADLINE, &err), "another run");
	lock_close(&second);
	lock_close(&first);
	assert_succeeds(lock_setting(&second, path, NO_DEADLINE, &err));
	lock_close(&second);
	lock_close(&turn);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_run_waits_for_all_that_asked_before_it_unless_both_share),
		cmocka_unit_test(a_run_that_gives_up_crowds_those_that_share_the_turn),
		cmocka_unit_test(
			a_setting_has_one_holder_and_is_apart_from_turns_and_other_settings),
	};

	return cmocka_run_group_tests(tests, choose_own_lock, NULL);
}
