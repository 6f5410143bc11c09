#include "kernels/kernel/config.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>

#include "lib/fs/file.h"
#include "lib/fs/unpack.h"
#include "lib/util/map.h"
#include "lib/util/text.h"

#define CONFIG_PREFIX "CONFIG_"

/* Kconfig passes over "CONFIG_X = y" and "config_x=y", and would build another kernel. */
static bool is_misspelled(const char *line)
{
	const size_t name = strcspn(line, "= \t");

	if (strncasecmp(line, CONFIG_PREFIX, strlen(CONFIG_PREFIX)) != 0)
		return false;
	return !text_starts(line, CONFIG_PREFIX) || line[name] != '=' ||
	       isblank((unsigned char)line[name + 1]);
}

int config_read(const char *path, struct strv *lines, struct error *err)
{
	AUTO_TEXT_LINES struct text_lines found = { 0 };
	bool any = false;

	if (unpack_read_lines(path, &found, err))
		return -1;
	for (size_t i = 0; i < found.count; i++) {
		const char *line = text_trim(found.items[i].text);

		if (is_misspelled(line))
			return fail(err,
				    "%s:%zu: Kconfig would pass over this line; write "
				    "CONFIG_NAME=VALUE, without spaces",
				    path, found.items[i].number);
		any = any || strstr(line, CONFIG_PREFIX);
		if (*line)
			strv_add(lines, line);
	}
	return any ? 0 : fail(err, "%s has no " CONFIG_PREFIX " lines", path);
}

static const struct {
	const char *name; /* of its folder in arch/ */
	const char *line;
	const char *aliases; /* a pattern for its names in ARCH or uname */
} architectures[] = {
	{ "x86", "CONFIG_X86=y", "@(x86|i386|i686)*" },
	{ "arm64", "CONFIG_ARM64=y", "@(arm64|aarch64)*" },
	{ "arm", "CONFIG_ARM=y", "arm*" },
	{ "loongarch", "CONFIG_LOONGARCH=y", "loongarch*" },
	{ "mips", "CONFIG_MIPS=y", "mips*" },
	{ "parisc", "CONFIG_PARISC=y", "parisc*" },
	{ "powerpc", "CONFIG_PPC=y", "@(powerpc|ppc)*" },
	{ "riscv", "CONFIG_RISCV=y", "riscv*" },
	{ "s390", "CONFIG_S390=y", "s390*" },
	{ "sh", "CONFIG_SUPERH=y", "sh*" },
	{ "sparc", "CONFIG_SPARC=y", "sparc*" },
	{ "um", "CONFIG_UML=y", "um*" },
};

/* "x86" for x86_64 and i686. A name that the table lacks stands for itself. */
static const char *folder_of(const char *arch)
{
	for (size_t i = 0; i < COUNT_OF(architectures); i++)
		if (fnmatch(architectures[i].aliases, arch, FNM_EXTMATCH) == 0)
			return architectures[i].name;
	return arch;
}

/* The architecture, by its setting or a heading such as "# Linux/arm64 6.1.0 ..."; or NULL. */
static const char *arch_of(const struct strv *lines)
{
	char name[32];

	for (size_t i = 0; i < COUNT_OF(architectures); i++)
		if (strv_has(lines, architectures[i].line))
			return architectures[i].name;
	for (size_t i = 0; i < lines->count; i++)
		if (text_ends(lines->items[i], " Kernel Configuration") &&
		    sscanf(lines->items[i], "# Linux/%31s", name) == 1)
			return text_intern(folder_of(name));
	return NULL;
}

int config_check_arch(const struct strv *lines, const char *arch, struct error *err)
{
	const char *meant = arch_of(lines);
	struct utsname machine = { 0 };
	const char *built;

	uname(&machine);
	built = folder_of(arch ? arch : machine.machine);
	if (!meant || text_is(meant, built))
		return 0;
	return fail(err,
		    "it is for %s, and make would build %s; set kernel.args to \"ARCH=%s\", with "
		    "CROSS_COMPILE=PREFIX or LLVM=1 for another machine's",
		    meant, built, meant);
}

static const struct {
	const char *name;
	const char *preset; /* which needs no file */
} file_settings[] = {
	{ "CONFIG_SYSTEM_TRUSTED_KEYS", "" },
	{ "CONFIG_SYSTEM_REVOCATION_KEYS", "" },
	{ "CONFIG_SYSTEM_BLACKLIST_HASH_LIST", "" },
	{ "CONFIG_MODULE_SIG_KEY", "certs/signing_key.pem" },
	{ "CONFIG_EFI_SBAT_FILE", "" },
	{ "CONFIG_INITRAMFS_SOURCE", "" },
	{ "CONFIG_EXTRA_FIRMWARE", "" },
	{ "CONFIG_UNUSED_KSYMS_WHITELIST", "" },
};

static bool lacks_a_file(const char *value, const char *preset, const char *source)
{
	AUTO_STRV struct strv paths = { 0 };

	strv_split(&paths, value, "\" ");
	for (size_t i = 0; i < paths.count; i++)
		if (!text_is(paths.items[i], preset) &&
		    !file_exists("%s/%s", *paths.items[i] == '/' ? "" : source, paths.items[i]))
			return true;
	return false;
}

void config_clear_missing(struct strv *lines, const char *source, struct strv *cleared)
{
	for (size_t k = 0; k < COUNT_OF(file_settings); k++) {
		AUTO_FREE char *start = xprintf("%s=", file_settings[k].name);

		for (size_t i = 0; i < lines->count; i++) {
			if (!text_starts(lines->items[i], start) ||
			    !lacks_a_file(lines->items[i] + strlen(start), file_settings[k].preset,
					  source))
				continue;
			text_replace(&lines->items[i],
				     xprintf("%s\"%s\"", start, file_settings[k].preset));
			strv_add_once(cleared, file_settings[k].name);
		}
	}
}

/* For "CONFIG_A=n" or "# CONFIG_A is not set": points *line at the name, and gives its length. */
static size_t name_turned_off(const char **line)
{
	const bool unset =
		text_starts(*line, "# " CONFIG_PREFIX) && text_ends(*line, " is not set");

	*line += unset ? strlen("# ") : 0;
	return unset || text_ends(*line, "=n") ? strcspn(*line, "= ") : 0;
}

struct config_counts config_compare(const struct strv *given, const struct strv *completed)
{
	AUTO_MAP struct map indexes = { 0 };
	struct config_counts counts = { 0 };

	for (size_t i = 0; i < completed->count; i++) {
		const char *line = completed->items[i];

		if (!name_turned_off(&line))
			map_put(&indexes, line, strcspn(line, "="), (int64_t)i);
	}
	for (size_t i = 0; i < given->count; i++) {
		const char *line = given->items[i];
		const size_t off = name_turned_off(&line);
		const int64_t index = map_get(&indexes, line, off ? off : strcspn(line, "="));

		if (!text_starts(line, CONFIG_PREFIX))
			continue;
		counts.given++;
		counts.kept += index == UNKNOWN ? off > 0 : text_is(line, completed->items[index]);
	}
	return counts;
}
