#include "harness/engine/kconfig.h"

#include <glib.h>

#include "kernels/kernel/config.h"
#include "lib/fs/file.h"
#include "lib/util/program.h"
#include "lib/util/text.h"

/* These options are built into any guest. Each engine adds its own to the three lists. */
#define BOOT_OPTIONS                                                                  \
	"64BIT BINFMT_ELF BINFMT_SCRIPT MULTIUSER FUTEX SIGNALFD TTY PRINTK PROC_FS " \
	"SYSFS DEVTMPFS SHMEM TMPFS NET UNIX"
/* A kernel that the user has built may have these as modules. */
#define DRIVER_OPTIONS "BLOCK BLK_DEV VIRTIO_BLK"
/* contest measures with these options. A source that lacks one is still built. */
#define DEFAULT_OPTIONS                                                                      \
	"HIGH_RES_TIMERS NO_HZ_IDLE SWAP COMPACTION SYSVIPC MISC_FILESYSTEMS PROC_CHILDREN " \
	"TASKSTATS TASK_DELAY_ACCT TASK_XACCT TASK_IO_ACCOUNTING PSI KALLSYMS STACKTRACE "   \
	"DEBUG_KERNEL MAGIC_SYSRQ CGROUPS MEMCG BLK_CGROUP BLK_DEV_THROTTLING "              \
	"BLK_CGROUP_IOLATENCY BLK_CGROUP_IOCOST BLK_WBT BLK_WBT_MQ MQ_IOSCHED_DEADLINE "     \
	"MQ_IOSCHED_KYBER IOSCHED_BFQ BFQ_GROUP_IOSCHED"

/* The option's value in the text of a .config, interned: "n" if it is off, "" if it is absent. */
static const char *value_in(const char *config, const char *name)
{
	AUTO_FREE char *lines = xprintf("\n%s", config);
	AUTO_FREE char *set = xprintf("\nCONFIG_%s=", name);
	AUTO_FREE char *unset = xprintf("\n# CONFIG_%s is not set", name);
	const char *on = g_strrstr(lines, set);
	const char *off = g_strrstr(lines, unset);

	if (off && (!on || off > on))
		return "n";
	return on ? text_before(on + strlen(set), "\n") : "";
}

static void add_boot_options(const struct engine *engine, struct strv *names)
{
	strv_split(names, BOOT_OPTIONS, " ");
	strv_split(names, engine->boot_options, " ");
}

static void add_needed(const struct guest_kernel *kernel, struct strv *names)
{
	AUTO_STRV struct strv types = { 0 };

	add_boot_options(kernel->engine, names);
	strv_split(names, DRIVER_OPTIONS, " ");
	strv_split(names, kernel->engine->driver_options, " ");
	strv_split(&types, kernel->filesystems, " ");
	for (size_t i = 0; i < types.count; i++) {
		AUTO_FREE char *upper = g_ascii_strup(types.items[i], -1);

		/* Since Linux 4.3 the ext4 driver serves ext3. */
		if (!text_is(upper, "TMPFS"))
			strv_add_once(
				names,
				intern_printf("%s_FS", text_is(upper, "EXT3") ? "EXT4" : upper));
	}
}

static void add_defaults(const struct guest_kernel *kernel, struct strv *names)
{
	strv_split(names, DEFAULT_OPTIONS, " ");
	strv_split(names, kernel->engine->default_options, " ");
}

static bool is_whole(const char *config)
{
	return strstr(config, " Kernel Configuration\n") || *value_in(config, "CC_VERSION_TEXT");
}

bool kconfig_is_whole(const struct guest_kernel *kernel)
{
	return is_whole(kernel->given_config);
}

const char *kconfig_read_given(const struct engine *engine, const char *path, struct error *err)
{
	AUTO_FREE char *resolved = path_with_home(path);
	AUTO_STRV struct strv lines = { 0 };
	const char *config;

	if (config_read(resolved, &lines, err))
		return NULL;
	for (size_t i = 0; i < lines.count; i++) {
		char *line = lines.items[i];

		if (*line != '#' && !text_starts(line, "CONFIG_")) {
			error_set(err, "Kconfig would pass over \"%.40s\"; write CONFIG_NAME=VALUE",
				  intern_printable(line));
			return NULL;
		}
		/* A remark after a value is dropped. */
		if (*line != '#' && !strchr(line, '"'))
			line[strcspn(line, " \t")] = '\0';
	}
	config = intern_join(&lines, "\n");
	if (!is_whole(config) || text_is(value_in(config, engine->arch_option), "y"))
		return config;
	error_set(err, "it is a whole .config without CONFIG_%s, so not one for %s",
		  engine->arch_option, engine->title);
	return NULL;
}

/* Some stable releases, such as 6.12.122, do not link with NET and without INET. */
static bool needs_inet(const char *source_directory)
{
	AUTO_FREE char *header = file_text("%s/include/net/request_sock.h", source_directory);

	return header && strstr(header, "\nvoid __reqsk_free(") &&
	       file_exists("%s/net/core/request_sock.c", source_directory);
}

/* A later line overrides an earlier one. No modules are built, so what contest uses is built in. */
char *kconfig_text(const struct guest_kernel *kernel, const char *source_directory)
{
	AUTO_STRV struct strv lines = { 0 };
	AUTO_STRV struct strv cleared = { 0 };
	AUTO_STRV struct strv defaults = { 0 };
	AUTO_STRV struct strv needed = { 0 };

	add_defaults(kernel, &defaults);
	add_needed(kernel, &needed);
	for (size_t i = 0; i < defaults.count; i++)
		if (text_is(value_in(kernel->given_config, defaults.items[i]), "m"))
			strv_add(&needed, defaults.items[i]);
		else if (!kconfig_is_whole(kernel))
			strv_addf(&lines, "CONFIG_%s=y", defaults.items[i]);
	strv_split(&lines, kernel->given_config, "\n");
	if (source_directory && kconfig_is_whole(kernel))
		config_clear_missing(&lines, source_directory, &cleared);
	if (source_directory && needs_inet(source_directory))
		strv_add(&needed, "INET");
	strv_sort(&needed);
	for (size_t i = 0; i < needed.count; i++)
		strv_addf(&lines, "CONFIG_%s=y", needed.items[i]);
	strv_add(&lines, "");
	return strv_join(&lines, "\n");
}

/* Says what the source's Kconfig files have on an option that did not get its value. */
static int fail_with_cause(const char *name, const char *value, const char *got,
			   const char *source_directory, struct error *err)
{
	AUTO_FREE char *pattern = xprintf("(?m)^(menu)?config %s\\n([ \\t].*\\n)*", name);
	AUTO_FREE char *entry = program_output("grep", "-rhzoP", "--include=Kconfig*", pattern,
					       source_directory, NULL);
	AUTO_STRV struct strv lines = { 0 };

	error_set(err, "CONFIG_%s=%s did not take effect", name, value);
	if (!entry)
		return fail_adding(err, ": this source has no such option");
	if (*got && !text_is(got, "n"))
		return fail_adding(err, ": the guest, or another option, needs it to be %s", got);
	strv_split_trimmed(&lines, entry, "\n");
	for (size_t i = 0; i < lines.count; i++)
		if (text_starts(lines.items[i], "depends on "))
			error_append(err, "; it %s", lines.items[i]);
	return fail_adding(err, "; --guest-config can turn on what it needs");
}

int kconfig_check(const struct guest_kernel *kernel, const char *config,
		  const char *source_directory, struct error *err)
{
	AUTO_STRV struct strv lines = { 0 };
	AUTO_STRV struct strv needed = { 0 };

	/* The options of a whole .config come and go with the revision. */
	strv_split(&lines, kconfig_is_whole(kernel) ? "" : kernel->given_config, "\n");
	for (size_t i = 0; i < lines.count; i++) {
		char name[128] = "";
		const char *value;
		const char *got;

		sscanf(lines.items[i] + strspn(lines.items[i], "# "), "CONFIG_%127[A-Za-z0-9_]",
		       name);
		value = value_in(kernel->given_config, name);
		got = value_in(config, name);
		if (text_is(value, "m") && text_is(got, "m"))
			return fail(err, "CONFIG_%s=m: no modules are built; write y", name);
		if (*value && !text_is(text_is(value, "m") ? "y" : value, *got ? got : "n"))
			return fail_with_cause(name, value, got, source_directory, err);
	}
	add_needed(kernel, &needed);
	for (size_t i = 0; i < needed.count; i++)
		if (!text_is(value_in(config, needed.items[i]), "y"))
			return fail_with_cause(needed.items[i], "y", "", source_directory, err);
	return 0;
}

void kconfig_missing_defaults(const struct guest_kernel *kernel, const char *config,
			      struct strv *names)
{
	AUTO_STRV struct strv defaults = { 0 };

	if (!kconfig_is_whole(kernel))
		add_defaults(kernel, &defaults);
	for (size_t i = 0; i < defaults.count; i++)
		if (!text_is(value_in(config, defaults.items[i]), "y") &&
		    !*value_in(kernel->given_config, defaults.items[i]))
			strv_add(names, defaults.items[i]);
}

/* Finds a kernel's .config: in the image, beside it as in /boot, or in the build tree above it. */
static char *find_config(const struct guest_kernel *kernel)
{
	AUTO_FREE char *above = xstrdup(kernel->image);
	char *config = kernel->engine->read_config ? kernel->engine->read_config(above) : NULL;

	for (char *slash; !(config && is_whole(config)) && (slash = strrchr(above, '/'));) {
		AUTO_FREE char *built = NULL;

		*slash = '\0';
		built = file_text("%s/include/config/kernel.release", above);
		text_replace(&config, built && text_is(built, kernel->release) ?
					      file_text("%s/.config", above) :
					      file_text("%s/config-%s", above, kernel->release));
	}
	return config;
}

const char *kconfig_lacking(const struct guest_kernel *kernel)
{
	AUTO_FREE char *config = kernel->source ? NULL : find_config(kernel);
	AUTO_STRV struct strv needed = { 0 };
	AUTO_STRV struct strv lacking = { 0 };

	add_boot_options(kernel->engine, &needed);
	for (size_t i = 0; config && i < needed.count; i++)
		if (!text_is(value_in(config, needed.items[i]), "y"))
			strv_addf(&lacking, "CONFIG_%s=y", needed.items[i]);
	return lacking.count ? intern_prose(&lacking) : NULL;
}

void kconfig_explain_boot(const struct guest_kernel *kernel, struct error *err)
{
	const char *lacking = kconfig_lacking(kernel);

	if (lacking)
		error_append(err, "; the kernel lacks %s", lacking);
}
