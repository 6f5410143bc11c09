/* Other machines, replayed from small trees of /proc and /sys. */
#include "tests/unit/support.h"

#include <stdlib.h>
#include <sys/sysmacros.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness/sys/blockdev.h"
#include "harness/sys/cgroup.h"
#include "harness/sys/hierarchy.h"
#include "harness/sys/kmsg.h"
#include "harness/sys/membound.h"
#include "harness/sys/memory.h"
#include "harness/sys/topology.h"
#include "lib/fs/file.h"
#include "lib/util/clock.h"

#define SDA "sys/devices/pci0000:00/0000:00:1f.2/ata1/host0/target0:0:0/0:0:0:0/block/sda"
#define VIRTUAL "sys/devices/virtual/block/"
#define SDA1 makedev(8, 1)
#define SDA2 makedev(8, 2)

/* "put FILE TEXT", and "device DIRECTORY NUMBER WRITTEN_SECTORS BUSY_MS FLUSHES". */
static const char functions[] =
	"put() { mkdir -p \"$(dirname \"$1\")\"; printf '%b\\n' \"$2\" >\"$1\"; }\n"
	"device() { put $1/dev $2; put $1/stat \"1 0 8 1 2 0 $3 1 0 $4 2 0 0 0 0 $5 0\"\n"
	"  mkdir -p sys/dev/block sys/class/block\n"
	"  ln -s $PWD/$1 sys/dev/block/$2; ln -s $PWD/$1 sys/class/block; }\n";

static char *top;

static void replay(const char *script)
{
	AUTO_FREE char *whole = xprintf("%s%s", functions, script);

	shell(whole);
}

static int enter(void **state)
{
	if (scratch_enter(state))
		return -1;
	top = realpath(".", NULL);
	sys_set_prefix(top);
	return 0;
}

static int leave(void **state)
{
	sys_set_prefix("");
	free(top);
	return scratch_leave(state);
}

static void replay_disks(void)
{
	replay("device " SDA " 8:0 300 50 918; mkdir " SDA "/mq; put " SDA "/queue/iostats 1\n"
	       "put " SDA "/queue/scheduler 'none [bfq] kyber'\n"
	       "device " SDA "/sda1 8:1 100 10 0; put " SDA "/sda1/partition 1\n"
	       "device " SDA "/sda2 8:2 200 30 0; put " SDA "/sda2/partition 2\n"
	       "device " VIRTUAL "vdb 254:16 1000 70 5; mkdir " VIRTUAL "vdb/mq\n"
	       "device " VIRTUAL "dm-1 253:1 40 5 0; put " VIRTUAL "dm-1/queue/scheduler none\n"
	       "mkdir -p " VIRTUAL "dm-1/slaves/sda2");
}

TEST(a_partition_has_its_own_bytes_and_its_disks_flushes)
{
	replay_disks();
	assert_int_equal(blockdev_counters(SDA1).written_bytes, 100 * 512);
	assert_int_equal(blockdev_counters(SDA1).flushes, 918);
	assert_int_equal(blockdev_counters(makedev(8, 0)).flushes, 918);
}

TEST(what_a_device_does_not_count_is_unknown)
{
	replay_disks();
	assert_int_equal(blockdev_counters(makedev(253, 1)).written_bytes, 40 * 512);
	assert_int_equal(blockdev_counters(makedev(253, 1)).flushes, UNKNOWN);
	assert_int_equal(blockdev_counters(0).written_bytes, UNKNOWN);
	replay("put " SDA "/queue/iostats 0");
	assert_int_equal(blockdev_counters(makedev(8, 0)).written_bytes, UNKNOWN);
	assert_int_equal(blockdev_counters(SDA1).written_bytes, UNKNOWN);
	assert_int_equal(blockdev_counters(SDA1).flushes, UNKNOWN);
}

TEST(btrfs_counts_all_its_devices)
{
	struct device_facts facts;

	replay_disks();
	replay("mkdir -p sys/fs/btrfs/features sys/fs/btrfs/1/devices\n"
	       "ln -s $PWD/" SDA "/sda1 $PWD/" VIRTUAL "vdb sys/fs/btrfs/1/devices");
	assert_int_equal(blockdev_counters(SDA1).written_bytes, 1100 * 512);
	assert_int_equal(blockdev_counters(SDA1).flushes, 923);
	assert_int_equal(blockdev_counters(SDA1).busy_ns, 40 * NS_PER_MS);
	assert_int_equal(blockdev_counters(SDA2).written_bytes, 200 * 512);
	facts = blockdev_describe(SDA1);
	assert_int_equal(facts.disk_count, 2);
	free(facts.disks);

	/* Two partitions of a disk share its flushes. */
	replay("ln -s $PWD/" SDA "/sda2 sys/fs/btrfs/1/devices");
	assert_int_equal(blockdev_counters(SDA2).flushes, 923);
	replay("put " VIRTUAL "vdb/queue/iostats 0");
	assert_int_equal(blockdev_counters(SDA2).written_bytes, UNKNOWN);
}

TEST(an_external_journal_is_counted_too)
{
	replay_disks();
	replay("put sys/fs/ext4/sda1/journal_task 77; put proc/77/comm jbd2/sda1-8\n"
	       "mkdir -p sys/fs/xfs/sda2; put dev/vdb; ln -s vdb dev/log\n"
	       "put proc/self/mountinfo '30 1 8:2 / /x rw - xfs /dev/sda2 rw,logdev=/dev/log'");
	assert_int_equal(blockdev_counters(SDA1).written_bytes, 100 * 512);
	assert_int_equal(blockdev_counters(SDA2).written_bytes, 1200 * 512);
	replay("put proc/77/comm jbd2/vdb");
	assert_int_equal(blockdev_counters(SDA1).written_bytes, 1100 * 512);
}

TEST(the_scheduler_is_that_of_each_layer)
{
	struct device_facts facts;

	replay_disks();
	facts = blockdev_describe(makedev(253, 1));
	assert_string_equal(facts.scheduler, "none");
	assert_int_equal(facts.disk_count, 1);
	assert_string_equal(facts.disks[0].name, "sda");
	assert_string_equal(facts.disks[0].scheduler, "bfq");
	free(facts.disks);
}

TEST(a_kernel_message_goes_to_the_device_that_it_names)
{
	static const char ours[] = "EXT4-fs error (device dm-1): bad\n"
				   "I/O error, dev sda, sector 8\n"
				   "ata1.00: exception Emask 0x0\n"
				   "sd 0:0:0:0: timing out command\n"
				   "WARNING: CPU: 0 at fs/inode.c:1 f+0x1/0x2\n"
				   "Call Trace:\n"
				   " iput+0x1/0x2";
	static const char others[] = "INFO: task jbd2/vdb-8:9 blocked for more than 120 seconds.\n"
				     "Call Trace:\n"
				     " io_schedule+0x1/0x2\n"
				     "EXT4-fs error (device sda1): bad\n"
				     "XFS (dm-10): corrupt\n"
				     "usb 1-1: device descriptor read/64, error -71";
	AUTO_STRV struct strv names = { 0 };
	AUTO_STRV struct strv lines = { 0 };

	replay_disks();
	blockdev_names(makedev(253, 1), &names);
	strv_split(&lines, others, "\n");
	strv_split(&lines, ours, "\n");
	assert_taken_equal(kmsg_take(&lines, &names, true), ours);
	assert_taken_equal(strv_join(&lines, "\n"), others);
	strv_add(&lines, "BUG: soft lockup");
	assert_null(kmsg_take(&lines, &names, false));
}

TEST(the_crash_of_a_program_is_no_trouble_of_the_kernel)
{
	bool trouble;

	free(kmsg_parse("6,9,1,-;traps: cc1[97] general protection fault ip:7f57ab sp:7fdbc0",
			&trouble));
	assert_false(trouble);
	free(kmsg_parse("6,9,1,-;OopsTest[97]: segfault at 0 ip 7f57ab sp 7fdbc0 error 4",
			&trouble));
	assert_false(trouble);
	free(kmsg_parse("4,9,1,-;general protection fault, probably for non-canonical address",
			&trouble));
	assert_true(trouble);
}

TEST(a_discard_that_an_image_cannot_do_is_no_trouble)
{
	bool trouble;

	free(kmsg_parse("3,1,1,-;operation not supported error, dev loop0, sector 8 op "
			"0x9:(WRITE_ZEROES) flags 0x800",
			&trouble));
	assert_false(trouble);
	free(kmsg_parse("3,1,1,-;I/O error, dev loop0, sector 8 op 0x9:(WRITE_ZEROES)", &trouble));
	assert_true(trouble);
}

TEST(an_arm64_virtual_machine_is_no_bare_metal)
{
	static const struct {
		const char *script;
		bool virtual;
	} machines[] = {
		{ "put sys/firmware/devicetree/base/compatible 'raspberrypi,4\\0brcm'", false },
		{ "put sys/firmware/devicetree/base/compatible 'linux,dummy-virt\\0'", true },
		{ "put sys/class/dmi/id/product_name 'Mt. Collins'", false },
		{ "put sys/class/dmi/id/product_name m7g.metal", false },
		{ "put sys/class/dmi/id/product_name m8g.metal-24xl", false },
		{ "put sys/class/dmi/id/product_name m7g.2xlarge", true },
		{ "put sys/class/dmi/id/product_name 'Virtual Machine'", true },
		{ "put sys/class/dmi/id/sys_vendor QEMU", true },
		{ "put sys/hypervisor/type xen", true },
		{ "put proc/cpuinfo 'flags : fpu hypervisor lahf_lm'", true },
	};

	for (size_t i = 0; i < COUNT_OF(machines); i++) {
		replay("rm -rf sys; put proc/cpuinfo 'Features : fp asimd'");
		replay(machines[i].script);
		assert_int_equal(machine_describe().virtual, machines[i].virtual);
	}
}

static void replay_v2(const char *group)
{
	AUTO_FREE char *script = xprintf(
		"put proc/self/cgroup 0::%s; put sys/fs/cgroup%s/cgroup.procs '1\\n2'\n"
		"put proc/self/mountinfo '30 1 0:9 / /sys/fs/cgroup rw - cgroup2 none rw'\n"
		"cd sys/fs/cgroup%s; put cgroup.controllers 'io memory'; put cgroup.type domain",
		group, group, group);

	replay(script);
}

TEST(a_limit_anywhere_above_the_own_cgroup_counts)
{
	replay_v2("/user.slice/session-1.scope");
	replay("put proc/meminfo 'MemTotal: 8000 kB\\nMemAvailable: 6000 kB'\n"
	       "put sys/fs/cgroup/user.slice/session-1.scope/memory.max max");
	assert_int_equal(memory_available_bytes(), 6000 * 1024);
	replay("put sys/fs/cgroup/user.slice/memory.max 4096");
	assert_int_equal(memory_available_bytes(), 4096);
}

TEST(a_container_finds_itself_in_its_own_subtree)
{
	struct hierarchy tree;

	replay("put proc/self/cgroup '3:cpu,cpuacct:/docker/1/a\\n0::/'\n"
	       "put sys/fs/cgroup/cpu/a/cgroup.procs 1; put proc/self/mountinfo "
	       "'30 1 0:9 /docker/1 /sys/fs/cgroup/cpu rw - cgroup none rw,cpu,cpuacct'");
	tree = hierarchy_find("cpuacct");
	assert_non_null(tree.mount);
	assert_string_equal(tree.own, "/a");
	/* Two groups there would share out the CPUs, and no v2 is mounted. */
	assert_true(tree.schedules);
	assert_int_equal(accounting_available(), ACCOUNTING_PROCESS_TREE);
}

TEST(a_clean_up_keeps_its_first_error_and_goes_on)
{
	struct groups groups = { .v1_directory = "first", .v2_directory = "second" };
	struct error err;

	replay("put first/file 1; put second/file 1");
	assert_fails_with(groups_close(&groups, &err), "cannot remove the cgroup first");
	replay("rm second/file");
	groups = (struct groups){ .v1_directory = "first", .v2_directory = "second" };
	assert_int_equal(groups_close(&groups, &err), -1);
	assert_false(file_exists("second"));
}

TEST(a_cgroup_that_is_not_delegated_is_not_relied_on)
{
	const uid_t user = getuid();
	enum accounting method;
	struct error err;

	replay_v2("/user.slice/session-1.scope");
	assert_int_equal(accounting_available(), ACCOUNTING_CGROUP_V2);
	assert_fails_with(membound_check(&err), "Delegate=yes");
	replay("put sys/fs/cgroup/user.slice/session-1.scope/cgroup.procs 1");
	assert_succeeds(membound_check(&err));

	replay("chmod 755 .; chmod 444 sys/fs/cgroup/user.slice/session-1.scope/cgroup.procs");
	assert_int_equal(setresuid(user ? user : 65534, (uid_t)-1, (uid_t)-1), 0);
	method = accounting_available();
	assert_int_equal(setresuid(user, (uid_t)-1, (uid_t)-1), 0);
	assert_int_equal(method, ACCOUNTING_PROCESS_TREE);
}

TEST(a_bound_that_was_lifted_is_noticed)
{
	const struct membound bound = { .directory = top, .bytes = 8192 };
	struct error err;

	replay("put memory.max 8192");
	assert_succeeds(membound_check_held(&bound, &err));
	replay("put memory.max max");
	assert_fails_with(membound_check_held(&bound, &err), "was lifted");
	replay("rm memory.max");
	assert_fails_with(membound_check_held(&bound, &err), "Delegate=yes");
}

/* The CPU that a new process gives its guest, if it starts on `start` and is free to move. */
static int guest_cpu_from(int start, const cpu_set_t *usable)
{
	const pid_t pid = fork();
	cpu_set_t one;
	int status;

	if (pid == 0) {
		CPU_ZERO(&one);
		CPU_SET(start, &one);
		sched_setaffinity(0, sizeof(one), &one);
		sched_setaffinity(0, sizeof(*usable), usable);
		topology_usable_cpus();
		_exit(topology_guest_cpu(0));
	}
	assert_int_equal(waitpid(pid, &status, 0), pid);
	return WEXITSTATUS(status);
}

/* This must come first, since a process keeps the CPU on which it first read the topology. */
TEST(runs_that_start_on_different_cpus_do_not_all_pin_their_guests_to_one)
{
	cpu_set_t usable, chosen;

	assert_int_equal(sched_getaffinity(0, sizeof(usable), &usable), 0);
	CPU_ZERO(&chosen);
	for (int round = 0; round < 10 && CPU_COUNT(&chosen) < 2; round++) {
		for (int cpu = 0; cpu < CPU_SETSIZE && CPU_COUNT(&chosen) < 2; cpu++) {
			const int guest =
				CPU_ISSET(cpu, &usable) ? guest_cpu_from(cpu, &usable) : -1;

			if (guest >= 0)
				CPU_SET(guest, &chosen);
		}
	}
	assert_int_equal(CPU_COUNT(&chosen), min_u64(topology_guest_cores(), 2));
}

#define replayed(function) cmocka_unit_test_setup_teardown(function, enter, leave)

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			runs_that_start_on_different_cpus_do_not_all_pin_their_guests_to_one),
		replayed(a_partition_has_its_own_bytes_and_its_disks_flushes),
		replayed(what_a_device_does_not_count_is_unknown),
		replayed(btrfs_counts_all_its_devices),
		replayed(an_external_journal_is_counted_too),
		replayed(the_scheduler_is_that_of_each_layer),
		replayed(a_kernel_message_goes_to_the_device_that_it_names),
		cmocka_unit_test(a_discard_that_an_image_cannot_do_is_no_trouble),
		cmocka_unit_test(the_crash_of_a_program_is_no_trouble_of_the_kernel),
		replayed(an_arm64_virtual_machine_is_no_bare_metal),
		replayed(a_limit_anywhere_above_the_own_cgroup_counts),
		replayed(a_container_finds_itself_in_its_own_subtree),
		replayed(a_cgroup_that_is_not_delegated_is_not_relied_on),
		replayed(a_clean_up_keeps_its_first_error_and_goes_on),
		replayed(a_bound_that_was_lifted_is_noticed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
