#include "kernels/kernel/settings.h"

#include <ctype.h>
#include <string.h>

#include "lib/fs/file.h"
#include "lib/util/program.h"
#include "lib/util/text.h"
#include "lib/util/textfile.h"
#include "lib/util/units.h"
#include "lib/workload/source.h"

#define CONFIG_PREFIX "CONFIG_"

static const char *const trees[] = {
	[KERNEL_TREE_NEEDED] = "needed",
	[KERNEL_TREE_FULL] = "full",
	NULL,
};

const struct param kernel_params[KERNEL_PARAMS] = {
	[KERNEL_SOURCE] = {
		.name = "source",
		.type = PARAM_TREE,
		.preset = PARAM_AUTO,
		.never_generated = true,
		.help = "a kernel tree or tarball; auto is the linux-source package's",
	},
	[KERNEL_CONFIG] = {
		.name = "config",
		.preset = "tinyconfig",
		.help = "a make target such as defconfig, a file, or as-is: the tree's, built in place",
	},
	[KERNEL_TARGET] = {
		.name = "target",
		.preset = "vmlinux",
		.help = "what to build; objects and folders, such as mm/util.o or init/, are short jobs",
	},
	[KERNEL_ARGS] = {
		.name = "args",
		.preset = "",
		.help = "variables for make, such as ARCH=x86_64 or LLVM=1",
	},
	[KERNEL_SPACE] = {
		.name = "space",
		.preset = PARAM_AUTO,
		.help = "room for the objects; auto goes by config and target, from 16M to 2G",
	},
	[KERNEL_TREE] = {
		.name = "tree",
		.type = PARAM_CHOICE,
		.choices = trees,
		.unrecorded = "full",
		.preset = PARAM_AUTO,
		.help = "needed: place only the files that the build reads; full; auto is needed unless as-is",
	},
};

static int find_distribution_source(struct param_value *value, struct error *err)
{
	char *path = source_of_distribution(err);

	if (!path)
		return fail_adding(err, ", or give --set kernel.source=PATH");
	text_replace(&value->text, path);
	return 0;
}

static bool is_config_target(const char *text)
{
	const char *end = text + strlen(text);

	return *text != '.' && !strchr(text, '/') && end - text > 6 && text_is(end - 6, "config");
}

/* Kconfig passes over "CONFIG_X = y" and "config_x=y", and would build another kernel. */
static bool is_misspelled(const char *line)
{
	const size_t name = strcspn(line, "= \t");

	if (strncasecmp(line, CONFIG_PREFIX, strlen(CONFIG_PREFIX)) != 0)
		return false;
	return !text_starts(line, CONFIG_PREFIX) || line[name] != '=' ||
	       isblank((unsigned char)line[name + 1]);
}

int kernel_read_config(const char *path, struct strv *settings, struct error *err)
{
	AUTO_TEXT_LINES struct text_lines lines = { 0 };
	bool any = false;

	if (textfile_read(path, &lines, err))
		return -1;
	for (size_t i = 0; i < lines.count; i++) {
		const char *line = text_trim(lines.items[i].text);

		if (is_misspelled(line))
			return fail(err,
				    "%s:%zu: Kconfig would pass over this line; write "
				    "CONFIG_NAME=VALUE, without spaces",
				    path, lines.items[i].number);
		any = any || strstr(line, CONFIG_PREFIX);
		if (*line)
			strv_add(settings, line);
	}
	return any ? 0 : fail(err, "%s has no " CONFIG_PREFIX " lines", path);
}

/* A file's name becomes absolute, which is how the later steps tell it from a make target. */
static int check_config(struct param_value *value, struct error *err)
{
	AUTO_STRV struct strv settings = { 0 };
	char *path;

	if (text_names(value->text, KERNEL_AS_IS) && !file_is_regular(value->text))
		text_replace(&value->text, xstrdup(KERNEL_AS_IS));
	if (text_is(value->text, KERNEL_AS_IS))
		return 0;
	if (text_names_any(value->text, "menuconfig nconfig xconfig gconfig oldconfig"))
		return fail(err,
			    "kernel.config: %s asks questions; save its .config and name that file",
			    value->text);
	if (is_config_target(value->text) && !file_is_regular(value->text))
		return 0;
	path = path_resolve(value->text, err);
	if (!path)
		return fail_adding(err, "; kernel.config is a file, or a target like defconfig");
	text_replace(&value->text, path);
	if (!file_is_regular(path))
		return fail(err, "kernel.config: %s is not a file", path);
	return kernel_read_config(path, &settings, err) ? fail_within(err, "kernel.config") : 0;
}

static bool sets_directory(const char *word)
{
	static const char *const variables[] = { "O=", "M=", "KBUILD_OUTPUT=", "KBUILD_EXTMOD=",
						 "KCONFIG_CONFIG=" };

	for (size_t i = 0; i < COUNT_OF(variables); i++)
		if (text_starts(word, variables[i]))
			return true;
	return false;
}

/* make runs as root here, so nothing may point it away from our copy or have it install. */
static int check_make_words(const struct param_value *values, struct error *err)
{
	AUTO_STRV struct strv targets = { 0 };
	AUTO_STRV struct strv args = { 0 };

	if (strv_split_words(&targets, values[KERNEL_TARGET].text, err) ||
	    strv_split_words(&args, values[KERNEL_ARGS].text, err))
		return -1;
	if (!targets.count)
		return fail(err, "kernel.target is empty");
	for (size_t i = 0; i < targets.count; i++) {
		const char *word = targets.items[i];

		if (*word == '-' || strchr(word, '=') || is_config_target(word) ||
		    text_names_any(word, "clean mrproper distclean help") ||
		    (strstr(word, "install") && !strchr(word, '/')))
			return fail(err, "kernel.target: \"%s\" is not something to build", word);
	}
	for (size_t i = 0; i < args.count; i++) {
		const char *word = args.items[i];

		if (*word == '-' || !strchr(word, '='))
			return fail(err, "kernel.args: \"%s\" is not NAME=VALUE", word);
		if (sets_directory(word))
			return fail(err, "kernel.args: \"%s\" would build outside the target",
				    word);
	}
	return 0;
}

struct targets {
	size_t objects;
	size_t folders;
	size_t others;
};

static struct targets count_targets(const struct param_value *values)
{
	AUTO_STRV struct strv words = { 0 };
	struct targets count = { 0 };
	struct error ignored;

	strv_split_words(&words, values[KERNEL_TARGET].text, &ignored);
	for (size_t i = 0; i < words.count; i++) {
		if (text_ends(words.items[i], ".o"))
			count.objects++;
		else if (text_ends(words.items[i], "/"))
			count.folders++;
		else
			count.others++;
	}
	return count;
}

bool kernel_only_compiles(const struct param_value *values)
{
	return !count_targets(values).others;
}

static int check_tree(struct param_value *values, struct error *err)
{
	struct param_value *tree = &values[KERNEL_TREE];

	if (param_is_auto(tree))
		param_set_choice(&kernel_params[KERNEL_TREE], tree,
				 kernel_is_as_is(values) ? KERNEL_TREE_FULL : KERNEL_TREE_NEEDED);
	if (kernel_is_as_is(values) && tree->integer == KERNEL_TREE_NEEDED)
		return fail(err, "kernel.config=as-is builds in the whole tree; for "
				 "kernel.tree=needed, name the tree's .config as kernel.config");
	return 0;
}

static uint64_t usual_space(const struct param_value *values)
{
	const char *config = values[KERNEL_CONFIG].text;
	const bool smallest = text_is(config, "tinyconfig") || text_is(config, "allnoconfig");
	const uint64_t whole = smallest ? 256 * MIB : 2 * GIB;
	const struct targets count = count_targets(values);

	if (values[KERNEL_TREE].integer == KERNEL_TREE_FULL || count.others)
		return whole;
	/* One object may be linked from a whole folder's, as fs/xfs/xfs.o is. */
	return min_u64(whole, whole / 16 * count.objects + whole / 4 * count.folders);
}

static int check_space(struct param_value *values, struct error *err)
{
	uint64_t bytes = usual_space(values);

	if (!param_is_auto(&values[KERNEL_SPACE]) &&
	    parse_size(values[KERNEL_SPACE].text, &bytes, err))
		return fail_within(err, "kernel.space");
	param_set_size(&values[KERNEL_SPACE], bytes);
	return 0;
}

static const char *variable(const struct strv *args, const char *prefix)
{
	for (size_t i = args->count; i-- > 0;)
		if (text_starts(args->items[i], prefix))
			return args->items[i] + strlen(prefix);
	return NULL;
}

/* Follows the choice that the kernel's top Makefile makes. */
char *kernel_compiler(const struct param_value *values)
{
	AUTO_STRV struct strv args = { 0 };
	struct error ignored;
	const char *value;

	strv_split_words(&args, values[KERNEL_ARGS].text, &ignored);
	if ((value = variable(&args, "CC=")))
		return xstrdup(strrchr(value, ' ') ? strrchr(value, ' ') + 1 : value);
	if ((value = variable(&args, "LLVM=")) && *value)
		return xprintf("%sclang%s", strchr(value, '/') ? value : "",
			       *value == '-' ? value : "");
	value = variable(&args, "CROSS_COMPILE=");
	return xprintf("%sgcc", value ? value : "");
}

bool kernel_is_as_is(const struct param_value *values)
{
	return text_is(values[KERNEL_CONFIG].text, KERNEL_AS_IS);
}

const char *kernel_landmark(const struct param_value *values)
{
	return kernel_is_as_is(values) ? ".config" : "Kconfig";
}

int kernel_check(struct param_value *values, struct error *err)
{
	static const char *const tools[] = { "make", "flex", "bison", "bc" };
	AUTO_FREE char *cc = kernel_compiler(values);

	if (param_is_auto(&values[KERNEL_SOURCE]) &&
	    find_distribution_source(&values[KERNEL_SOURCE], err))
		return -1;
	if (check_config(&values[KERNEL_CONFIG], err) || check_make_words(values, err) ||
	    check_tree(values, err) || check_space(values, err))
		return -1;
	/* A tree that is configured already may not need the tools that configure one. */
	for (size_t i = 0; i < (kernel_is_as_is(values) ? 1 : COUNT_OF(tools)); i++)
		if (program_require(tools[i], tools[i], err))
			return -1;
	return program_require(cc, text_is(cc, "gcc") ? cc : NULL, err);
}
