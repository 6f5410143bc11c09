/* contest doctor: what this machine can measure, and how to get the rest. */
#include <glib.h>
#include <string.h>

#include "harness/cli/commands.h"
#include "harness/disk/fuse.h"
#include "harness/engine/kconfig.h"
#include "harness/engine/source.h"
#include "harness/format/layout.h"
#include "harness/guest/guest.h"
#include "harness/plan/guest_kernel.h"
#include "harness/plan/space.h"
#include "harness/proc/signals.h"
#include "harness/sys/blockdev.h"
#include "harness/sys/cgroup.h"
#include "harness/sys/iolimit.h"
#include "harness/sys/loop.h"
#include "harness/sys/membound.h"
#include "harness/sys/memory.h"
#include "harness/sys/mounts.h"
#include "harness/sys/topology.h"
#include "harness/sys/tunables.h"
#include "harness/target/fstype.h"
#include "kernels/jobs.h"
#include "lib/fs/file.h"
#include "lib/fs/pagecache.h"
#include "lib/util/program.h"
#include "lib/util/text.h"
#include "lib/util/units.h"
#include "loads/loads.h"

static const struct usage usage = {
	.command = "doctor",
	.synopsis = "[KERNEL]\n\nSays what this machine can measure, and how to get the rest. It "
		    "boots\n"
		    "User-Mode Linux for a moment, and KERNEL, which is a PATH as for --guest.\n",
};

static void add_verdict(struct text_table *table, const char *name, bool good, const char *text)
{
	text_table_add(table, name, good ? "yes" : "no", text);
}

/* `result` is that of the check that has filled `err` if it failed. */
static void add_check(struct text_table *table, const char *name, int result,
		      const struct error *err, const char *if_good)
{
	add_verdict(table, name, result == 0, result ? err->text : if_good);
}

static struct short_text size_or_unknown(int64_t bytes)
{
	return bytes == UNKNOWN ? (struct short_text){ "unknown" } : size_about((uint64_t)bytes);
}

static const char *here(void)
{
	return text_intern_taken(g_get_current_dir());
}

static void print_machine(void)
{
	const struct machine machine = machine_describe();
	AUTO_FREE char *release = file_text("/proc/sys/kernel/osrelease");

	printf("Linux %s, %s%s\n", release ? release : "unknown", machine.cpu,
	       machine.virtual ? ", in a virtual machine" : "");
	printf("%u usable CPUs, %s of memory, dirty limit %s\n", topology_usable_cpus(),
	       size_or_unknown(memory_total_bytes()).text,
	       size_or_unknown(memory_dirty_limit_bytes()).text);
}

static void add_jobs(struct text_table *table)
{
	for (size_t i = 0; i < all_jobs_count; i++) {
		const struct workload *work = &all_jobs[i]->work;
		struct setup setup = { 0 };
		struct error err;
		/* A command needs nothing of the machine; its check is of the user's options. */
		const bool good = all_jobs[i] == &command_job ||
				  (setup_init(&setup, work, &err) == 0 &&
				   (!work->check || work->check(setup.values, &err) == 0));

		add_verdict(table, work->name, good, good ? "" : err.text);
	}
}

/* Only the loads that need something of the machine are listed. */
static void add_loads(struct text_table *table)
{
	struct error err;

	add_check(table, mem_load.work.name, membound_check(&err), &err, "in a memory cgroup");
	add_check(table, dbench_load.work.name, dbench_load.work.check(NULL, &err), &err, "");
	add_check(table, fio_load.work.name, program_require("fio", "fio", &err), &err, "");
}

static void add_targets(struct text_table *table)
{
	struct error err;
	const int root =
		mounts_permitted() ? 0 : fail(&err, "mounting needs root: use sudo, or --guest");

	add_verdict(table, "--dir", true,
		    intern_printf("%s free here", size_about(space_free(here()).bytes).text));
	add_check(table, "--fs", root ?: loop_check(&err), &err, "on loop images");
	add_check(table, "--device", root, &err, "");
}

static void add_disks(struct text_table *table)
{
	struct error err;

	add_check(table, "models on the host", fuse_disk_check(&err), &err, "");
}

static void add_filesystems(struct text_table *table)
{
	for (size_t i = 0; i < fstypes_count; i++) {
		struct error err;
		const bool good = fstype_check(fstypes[i].name, &err) == 0;

		if (!mounts_have_driver(fstypes[i].name))
			error_append(&err, "; use --guest uml");
		add_verdict(table, fstypes[i].name, good, good ? "" : err.text);
	}
}

/* Boots the kernel and ends it at once. The console of a failed boot is set aside. */
static void add_boot(struct text_table *table, const char *name, const struct guest_kernel *kernel,
		     struct strv *consoles)
{
	const struct guest_machine machine = { kernel, kernel->engine->acceleration, 256 * MIB,
					       .cpus = 1, .host_cpu = -1 };
	struct guest guest = NO_GUEST;
	struct error err;
	const bool boots =
		signals_catch(&err) == 0 && guest_boot(&guest, &machine, NULL, &err) == 0;
	const char *lacking = boots ? kconfig_lacking(kernel) : NULL;
	char *console = boots ? NULL : strchr(err.text, '\n');

	if (console) {
		*console = '\0';
		strv_add(consoles, console + 1);
	}
	if (lacking)
		error_set(&err, "it boots, but lacks %s", lacking);
	add_verdict(table, name, boots && !lacking,
		    boots && !lacking ? "it boots; needs no root" : err.text);
	if (boots && machine.acceleration == ACCELERATION_KVM)
		add_verdict(table, "kvm", !guest.why_emulated, guest.why_emulated ?: "it boots");
	guest_stop(&guest, &err);
}

static void add_engine(struct text_table *table, const struct engine *engine, struct strv *consoles)
{
	AUTO_FREE char *script = program_script_name("fetch-kernel");
	struct guest_kernel kernel = { 0 };
	struct error err;

	if (engine->program_is_kernel ? guest_kernel_find(&kernel, engine->name, NULL, &err) :
					engine->check(NULL, NULL, &err))
		add_verdict(table, engine->name, false, err.text);
	else if (kernel.source)
		add_verdict(table, engine->name, true,
			    intern_printf("it is not installed, so a run builds it from %s, once",
					  kernel.source->name));
	else if (kernel.image)
		add_boot(table, engine->name, &kernel, consoles);
	else
		add_verdict(table, engine->name, true,
			    intern_printf("%s gets a kernel for it", script));
}

/* KERNEL is for the first engine that takes it. */
static void add_kernel(struct text_table *table, const char *text, struct strv *consoles)
{
	AUTO_STRV struct strv refusals = { 0 };
	struct guest_kernel kernel;
	struct error err;

	for (size_t i = 0; i < engines_count; i++) {
		if (guest_kernel_find(&kernel, intern_printf("%s:%s", engines[i]->name, text), NULL,
				      &err) == 0) {
			if (kernel.source)
				text_table_add(table, "KERNEL", "?", "a run builds this source");
			else
				add_boot(table, "KERNEL", &kernel, consoles);
			return;
		}
		strv_add_once(&refusals, err.text);
	}
	add_verdict(table, "KERNEL", false, intern_join(&refusals, "; "));
}

static void print_engines(const char *kernel)
{
	AUTO_STRV struct strv consoles = { 0 };
	struct text_table table = text_table_new("lll");
	struct error err;

	for (size_t i = 0; i < engines_count; i++)
		add_engine(&table, engines[i], &consoles);
	if (kernel)
		add_kernel(&table, kernel, &consoles);
	else if (guest_check_kvm(&err))
		add_verdict(&table, "kvm", false, err.text);
	else
		text_table_add(&table, "kvm", "?",
			       "/dev/kvm opens; only a boot can tell: contest doctor KERNEL");
	puts("\nGuests (--guest):");
	text_table_print(&table, stdout);
	for (size_t i = 0; i < consoles.count; i++)
		puts(consoles.items[i]);
}

static void add_instruments(struct text_table *table)
{
	const struct mount_facts mounted = mount_facts_of(here());
	const bool counted = blockdev_counters(mounted.device).read_bytes != UNKNOWN;
	const enum accounting method = accounting_available();
	const bool grouped = method != ACCOUNTING_PROCESS_TREE;

	add_verdict(table, "CPU time by cgroup", grouped,
		    grouped ? accounting_names[method] :
			      "the process tree is used instead; for a cgroup, run as root or "
			      "under \"systemd-run --user --scope -p Delegate=yes\"");
	add_verdict(table, "device counters here", counted,
		    counted ? "" :
			      "nothing shows whether a load reaches a disk; work in a directory "
			      "on a block device");
	add_verdict(table, "--cache drop", pagecache_can_drop_all(),
		    pagecache_can_drop_all() ? "" : "needs root and a writable /proc/sys");
}

static void add_choices(struct text_table *table, const char *name, const struct strv *choices,
			size_t skipped)
{
	AUTO_STRV struct strv shown = { 0 };

	for (size_t i = 0; i < choices->count; i++)
		strv_add(&shown, choices->items[i] + skipped);
	add_verdict(table, name, shown.count,
		    shown.count ? intern_join(&shown, ", ") : "/sys and /proc show none here");
}

static void add_settings(struct text_table *table)
{
	const struct mount_facts mounted = mount_facts_of(here());
	AUTO_FREE char *queue = blockdev_queue(mounted.device);
	AUTO_STRV struct strv schedulers = { 0 };
	AUTO_STRV struct strv of_queue = { 0 };
	AUTO_STRV struct strv of_vm = { 0 };
	struct error err;
	const char *limits = iolimits_check(&err);

	tunables_list_schedulers(&schedulers);
	if (queue)
		tunables_list(queue, &of_queue);
	tunables_list(NULL, &of_vm);
	add_choices(table, KEY_SCHEDULER, &schedulers, 0);
	add_choices(table, "queue.* here", &of_queue, strlen("queue."));
	add_choices(table, "vm.*", &of_vm, strlen("vm."));
	add_verdict(table, "ionice", true, "idle, best-effort:0-7, realtime:0-7");
	add_verdict(table, "I/O cgroups", limits, limits ? limits : err.text);
	add_verdict(table, "cgroup writeback", limits && iolimits_cover_writeback(), "");
}

static const struct {
	const char *title;
	void (*add_rows)(struct text_table *table);
} sections[] = {
	{ "Jobs", add_jobs },
	{ "Loads", add_loads },
	{ "Targets", add_targets },
	{ "Disks (--disk)", add_disks },
	{ "Filesystems", add_filesystems },
	{ "Instruments", add_instruments },
	{ "Settings of this kernel (--set; a guest has its own)", add_settings },
};

enum status command_doctor(int argc, char **argv)
{
	AUTO_STRV struct strv kernels = { 0 };
	struct error err;
	const enum parsed parsed = options_parse(&usage, argc, argv, NULL, &kernels, &err);

	if (parsed)
		return status_of_parsing(parsed, &err);
	if (kernels.count > 1)
		return refuse_because("doctor takes one kernel at most");
	print_machine();
	for (size_t i = 0; i < COUNT_OF(sections); i++) {
		struct text_table table = text_table_new("lll");

		sections[i].add_rows(&table);
		printf("\n%s:\n", sections[i].title);
		text_table_print(&table, stdout);
	}
	print_engines(kernels.count ? kernels.items[0] : NULL);
	return STATUS_DONE;
}
