#include "kernels/kernel/settings.h"

#include <string.h>

#include "kernels/kernel/config.h"
#include "lib/fs/file.h"
#include "lib/util/program.h"
#include "lib/util/text.h"
#include "lib/util/units.h"

static const char *const trees[] = {
	[KERNEL_TREE_FULL] = "full",
	[KERNEL_TREE_NEEDED] = "needed",
	NULL,
};

const struct field kernel_params[KERNEL_PARAMS] = {
	[KERNEL_SOURCE] = {
		.name = "source",
		.role = PARAM_TREE,
		.privacy = PRIVACY_SOURCE,
		.preset = PARAM_AUTO,
		.flags = NEVER_GENERATED,
		.help = "a kernel tree or tarball; auto is the linux-source package's",
	},
	[KERNEL_CONFIG] = {
		.name = "config",
		.preset = "tinyconfig",
		.help = "a make target such as defconfig, a file, or as-is: the tree's, built in place",
		.privacy = PRIVACY_CONFIG,
	},
	[KERNEL_TARGET] = {
		.name = "target",
		.preset = "vmlinux",
		.help = "what to build; objects and folders, such as mm/util.o or init/, are short jobs",
	},
	[KERNEL_ARGS] = {
		.name = "args",
		.help = "variables for make, such as ARCH=x86_64 or LLVM=1",
		.privacy = PRIVACY_ARGUMENTS,
	},
	[KERNEL_SPACE] = {
		.name = "space",
		.type = FIELD_SIZE,
		.preset = PARAM_AUTO,
		.help = "room for the objects; auto goes by config and target, from 16M to 2G",
	},
	[KERNEL_TREE] = {
		.name = "tree",
		.type = FIELD_CHOICE,
		.choices = trees,
		.flags = OMIT_NONE,
		.preset = PARAM_AUTO,
		.help = "needed: place only the files that the build reads; full; auto is needed unless as-is",
	},
};

static bool is_config_target(const char *text)
{
	return *text != '.' && !strchr(text, '/') && text_ends(text, "config") &&
	       !text_is(text, "config");
}

static int check_config(struct param_value *value, struct error *err)
{
	if (text_names(value->text, KERNEL_AS_IS) && !file_is_regular(value->text))
		value->text = KERNEL_AS_IS;
	if (text_names_any(value->text, "menuconfig nconfig xconfig gconfig oldconfig"))
		return fail(err,
			    "kernel.config: %s asks questions; save its .config and name that file",
			    value->text);
	return 0;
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
		if (text_names_any(text_before(word, "=:+?!"),
				   "O M KBUILD_OUTPUT KBUILD_EXTMOD KCONFIG_CONFIG"))
			return fail(err, "kernel.args: \"%s\" would build outside the target",
				    word);
	}
	return 0;
}

struct strv kernel_words(const struct param_value *value)
{
	struct strv words = { 0 };

	strv_split_words(&words, value->text, IGNORED_ERROR);
	return words;
}

/* Expands CROSS_COMPILE=~/... as bash would. Other text stays as typed, since it names the job. */
static void expand_homes(struct param_value *value)
{
	AUTO_STRV struct strv args = kernel_words(value);

	for (size_t i = 0; i < args.count; i++) {
		const char *arg = args.items[i];
		const int name = (int)strcspn(arg, "=");
		AUTO_FREE char *path = path_with_home(arg + name + 1);

		text_replace(&args.items[i], xprintf("%.*s=%s", name, arg, path));
	}
	if (strstr(value->text, "=~"))
		value->text = text_intern_taken(strv_join_words(&args));
}

struct kernel_targets kernel_count_targets(const struct param_value *values)
{
	AUTO_STRV struct strv words = kernel_words(&values[KERNEL_TARGET]);
	struct kernel_targets count = { 0 };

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

bool kernel_is_smallest(const struct param_value *values)
{
	return text_names_any(values[KERNEL_CONFIG].text, "tinyconfig allnoconfig");
}

static int check_tree(struct param_value *values, struct error *err)
{
	struct param_value *tree = &values[KERNEL_TREE];

	if (param_is_auto(tree))
		*tree = value_of_choice(trees, kernel_is_as_is(values) ? KERNEL_TREE_FULL :
									 KERNEL_TREE_NEEDED);
	if (kernel_is_as_is(values) && tree->integer == KERNEL_TREE_NEEDED)
		return fail(err, "kernel.config=as-is builds in the whole tree; for "
				 "kernel.tree=needed, name the tree's .config as kernel.config");
	return 0;
}

static uint64_t usual_space(const struct param_value *values)
{
	const uint64_t whole = kernel_is_smallest(values) ? 256 * MIB : 2 * GIB;
	const struct kernel_targets count = kernel_count_targets(values);

	if (values[KERNEL_TREE].integer == KERNEL_TREE_FULL || count.others)
		return whole;
	/* One object may be linked from a whole folder's, as fs/xfs/xfs.o is. */
	return min_u64(whole, whole / 16 * count.objects + whole / 4 * count.folders);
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
	AUTO_STRV struct strv args = kernel_words(&values[KERNEL_ARGS]);
	const char *value;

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
	AUTO_FREE char *cc = NULL;

	if (param_is_auto(&values[KERNEL_SOURCE]))
		values[KERNEL_SOURCE].text = text_intern_taken(source_of_distribution(err));
	if (!*values[KERNEL_SOURCE].text)
		return fail_adding(err, ", or give --set kernel.source=PATH");
	if (check_config(&values[KERNEL_CONFIG], err) || check_make_words(values, err) ||
	    check_tree(values, err))
		return -1;
	if (param_is_auto(&values[KERNEL_SPACE]))
		values[KERNEL_SPACE] = value_of_size(usual_space(values));
	expand_homes(&values[KERNEL_ARGS]);
	cc = kernel_compiler(values);
	/* A tree that is configured already may not need the tools that configure one. */
	for (size_t i = 0; i < (kernel_is_as_is(values) ? 1 : COUNT_OF(tools)); i++)
		if (program_require(tools[i], tools[i], err))
			return -1;
	return program_require(cc, text_is(cc, "gcc") ? cc : NULL, err);
}

bool kernel_has_config_file(const struct param_value *values)
{
	return *values[KERNEL_CONFIG].text == '/';
}

static int check_arch(const struct param_value *values, const struct strv *lines, struct error *err)
{
	AUTO_STRV struct strv args = kernel_words(&values[KERNEL_ARGS]);

	return config_check_arch(lines, variable(&args, "ARCH="), err);
}

int kernel_check_own_config(const struct param_value *values, const char *tree, struct error *err)
{
	AUTO_FREE char *path = xprintf("%s/.config", tree);
	AUTO_STRV struct strv lines = { 0 };

	/* Whatever else is wrong with the file is for the tree's own tools to judge. */
	if (file_is_regular(path))
		config_read(path, &lines, IGNORED_ERROR);
	return check_arch(values, &lines, err) ? fail_within(err, "the tree's .config") : 0;
}

int kernel_read_config(const struct param_value *values, struct strv *lines, struct strv *cleared,
		       struct error *err)
{
	if (config_read(values[KERNEL_CONFIG].text, lines, err))
		return -1;
	config_clear_missing(lines, values[KERNEL_SOURCE].text, cleared);
	return check_arch(values, lines, err);
}

/* A guest repeats kernel_check(), but not this: its /proc/config.gz would be another file. */
int kernel_settle(struct param_value *values, const struct surroundings *around, struct error *err)
{
	struct param_value *config = &values[KERNEL_CONFIG];
	AUTO_STRV struct strv lines = { 0 };
	AUTO_STRV struct strv cleared = { 0 };

	if (kernel_is_as_is(values))
		return kernel_check_own_config(values, values[KERNEL_SOURCE].text, err);
	if (is_config_target(config->text) && !file_is_regular(config->text))
		return 0;
	if (param_resolve_path(config, err))
		return fail_adding(err, "; kernel.config is a file, or a target like defconfig");
	if (!file_is_regular(config->text))
		return fail(err, "kernel.config: %s is not a file", config->text);
	if (around->guest && values[KERNEL_TREE].integer == KERNEL_TREE_FULL &&
	    path_is_within(config->text, "/proc"))
		return fail(err,
			    "kernel.config: with kernel.tree=full a guest would read its own %s; "
			    "name a copy",
			    config->text);
	if (kernel_read_config(values, &lines, &cleared, err))
		return fail_within(err, "kernel.config");
	for (size_t i = 0; i < cleared.count; i++)
		strv_addf(around->notes,
			  "The kernel's %s is cleared, since the file that it names was not found.",
			  cleared.items[i]);
	return 0;
}
