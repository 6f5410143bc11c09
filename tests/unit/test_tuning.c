/* Spelling the kernel's settings, and changing and restoring them in a made-up /proc and /sys. */
#include "tests/unit/support.h"

#include <stdlib.h>
#include <string.h>

#include "harness/sys/priority.h"
#include "harness/sys/tunables.h"
#include "lib/fs/file.h"

#define DISK "sys/devices/sda"

static char *top;
static char *queue;

static int enter(void **state)
{
	if (scratch_enter(state))
		return -1;
	top = realpath(".", NULL);
	queue = xprintf("%s/" DISK "/queue", top);
	sys_set_prefix(top);
	shell("mkdir -p run proc/sys/vm proc/sys/kernel/random " DISK "/queue\n"
	      "echo one >proc/sys/kernel/random/boot_id; echo 20 >proc/sys/vm/dirty_ratio\n"
	      "echo 1 >" DISK "/diskseq; echo 64 >" DISK "/queue/nr_requests\n"
	      "echo 0 >" DISK "/queue/zoned; chmod 444 " DISK "/queue/zoned");
	return 0;
}

static int leave(void **state)
{
	sys_set_prefix("");
	free(top);
	free(queue);
	return scratch_leave(state);
}

static void equal_settings_have_one_spelling(void **state)
{
	struct error err;

	(void)state;
	assert_string_equal(tunable_spell_key("vm.Dirty-Ratio", &err), "vm.dirty_ratio");
	assert_string_equal(tunable_spell_key("queue.iosched/slice-idle", &err),
			    "queue.iosched/slice_idle");
	assert_string_equal(tunable_spell_value("vm.dirty_bytes", "67108864", &err), "64M");
	assert_string_equal(tunable_spell_value("queue.iosched/slice_idle", "08", &err), "8");
	assert_string_equal(tunable_spell_value(KEY_SCHEDULER, "MQ_deadline", &err), "mq-deadline");
	assert_string_equal(ionice_spell("BE", &err), "best-effort:4");
	assert_string_equal(ionice_spell("1:0", &err), "realtime:0");
	assert_null(ionice_spell("be:8", &err));
	assert_null(ionice_spell("idle:1", &err));
}

static void a_key_stays_in_its_folder(void **state)
{
	static const char *const keys[] = { "queue.../device/delete", "queue.iosched/../../ro",
					    "queue.iosched/",	      "queue.",
					    "vm.drop_caches",	      "vm.../kernel/panic" };
	struct error err;

	(void)state;
	for (size_t i = 0; i < COUNT_OF(keys); i++)
		assert_null(tunable_spell_key(keys[i], &err));
}

static void a_file_that_is_read_only_is_no_setting(void **state)
{
	struct undo undo = { 0 };
	struct error err;

	(void)state;
	assert_int_equal(tunable_set("queue.zoned", "1", queue, &undo, &err), -1);
	assert_non_null(strstr(err.text, "there is only queue.nr_requests"));
}

/* Changes both settings, runs the script, and then does what follows a crash. */
static void crash_and_replay(const char *script, const char *ratio, const char *requests)
{
	struct undo undo = { .record = undo_new_record() };
	struct error err;

	assert_int_equal(tunable_set("vm.dirty_ratio", "10", NULL, &undo, &err), 0);
	assert_int_equal(tunable_set("queue.nr_requests", "32", queue, &undo, &err), 0);
	shell(script);
	assert_int_equal(undo_replay(undo.record, &err), 0);
	assert_false(file_exists("%s", undo.record));
	assert_string_equal(tunable_read("vm.dirty_ratio", NULL), ratio);
	assert_string_equal(tunable_read("queue.nr_requests", queue), requests);
	strv_free(&undo.lines);
	free(undo.record);
}

static void a_record_restores_only_the_same_disk_in_the_same_boot(void **state)
{
	(void)state;
	crash_and_replay("true", "20", "64");
	crash_and_replay("echo 2 >" DISK "/diskseq", "20", "32");
	crash_and_replay("echo two >proc/sys/kernel/random/boot_id", "10", "32");
}

static void a_record_restores_nothing_but_settings(void **state)
{
	(void)state;
	crash_and_replay("echo 1 >mine; for path in mine proc/sys/vm/../../../mine; do\n"
			 "printf 'one/0\\t%s\\t2\\n' $PWD/$path | tee -a run/* >/dev/null; done",
			 "20", "64");
	assert_int_equal(file_number("mine"), 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(equal_settings_have_one_spelling),
		cmocka_unit_test(a_key_stays_in_its_folder),
		cmocka_unit_test_setup_teardown(a_file_that_is_read_only_is_no_setting, enter,
						leave),
		cmocka_unit_test_setup_teardown(
			a_record_restores_only_the_same_disk_in_the_same_boot, enter, leave),
		cmocka_unit_test_setup_teardown(a_record_restores_nothing_but_settings, enter,
						leave),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
