/*
 * kernel: a real Linux build, with source and objects on the target. The tree is configured and
 * "make prepare" is run once; every sample starts from a copy of that object directory.
 */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/jobs.h"
#include "kernels/make.h"
#include "lib/file.h"
#include "lib/stream.h"
#include "lib/text.h"
#include "lib/units.h"

#define DISTRIBUTION_SOURCES "/usr/src/linux-source-*.tar*"
#define LANDMARK "Kconfig"

enum {
	SOURCE,
	CONFIG,
	TARGET,
	ARGS,
	SPACE
};

static const struct param params[] = {
	[SOURCE] = {
		.name = "source",
		.type = PARAM_TREE,
		.preset = PARAM_AUTO,
		.landmark = LANDMARK,
		.help = "a kernel tree or tarball; auto is the linux-source package's",
	},
	[CONFIG] = {
		.name = "config",
		.preset = "tinyconfig",
		.help = "a make target such as defconfig, or a configuration file",
	},
	[TARGET] = {
		.name = "target",
		.preset = "vmlinux",
		.help = "what to build, such as init/ or mm/ for a short job",
	},
	[ARGS] = {
		.name = "args",
		.preset = "",
		.help = "variables for make, such as ARCH=x86_64 or LLVM=1",
	},
	[SPACE] = {
		.name = "space",
		.preset = PARAM_AUTO,
		.help = "room for the objects; auto is 256M for the smallest configurations, else 2G",
	},
};

static int find_distribution_source(struct param_value *value, struct error *err)
{
	const char *newest = NULL;
	glob_t found;

	if (glob(DISTRIBUTION_SOURCES, 0, NULL, &found))
		return fail(err, "there is no kernel source in /usr/src; install the package "
				 "linux-source, or give --set kernel.source=PATH");
	for (size_t i = 0; i < found.gl_pathc; i++)
		if (!newest || strverscmp(found.gl_pathv[i], newest) > 0)
			newest = found.gl_pathv[i];
	text_replace(&value->text, xstrdup(newest ? newest : ""));
	globfree(&found);
	return 0;
}

static bool is_config_target(const char *text)
{
	const char *end = text + strlen(text);

	return *text != '.' && !strchr(text, '/') && end - text > 6 && text_is(end - 6, "config");
}

static bool is_among(const char *word, const char *words)
{
	AUTO_STRV struct strv list = { 0 };

	strv_split(&list, words, " ");
	return strv_has(&list, word);
}

/* A file's name becomes absolute, which is how the later steps tell it from a make target. */
static int check_config(struct param_value *value, struct error *err)
{
	struct stat st;
	char *path;

	if (is_among(value->text, "menuconfig nconfig xconfig gconfig oldconfig"))
		return fail(err,
			    "kernel.config: %s asks questions; save its .config and name that file",
			    value->text);
	if (is_config_target(value->text) && (stat(value->text, &st) || !S_ISREG(st.st_mode)))
		return 0;
	path = path_resolve(value->text, err);
	if (!path)
		return fail_adding(err, "; kernel.config is a file, or a target like defconfig");
	text_replace(&value->text, path);
	if (stat(path, &st) || !S_ISREG(st.st_mode))
		return fail(err, "kernel.config: %s is not a file", path);
	return 0;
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

	if (strv_split_words(&targets, values[TARGET].text, err) ||
	    strv_split_words(&args, values[ARGS].text, err))
		return -1;
	if (!targets.count)
		return fail(err, "kernel.target is empty");
	for (size_t i = 0; i < targets.count; i++) {
		const char *word = targets.items[i];

		if (*word == '-' || strchr(word, '=') || is_config_target(word) ||
		    is_among(word, "clean mrproper distclean help") ||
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

static int check_space(struct param_value *values, struct error *err)
{
	const char *config = values[CONFIG].text;
	uint64_t bytes = text_is(config, "tinyconfig") || text_is(config, "allnoconfig") ?
				 256 * MIB :
				 2 * GIB;

	if (!param_is_auto(&values[SPACE]) && parse_size(values[SPACE].text, &bytes, err))
		return fail_within(err, "kernel.space");
	param_set_size(&values[SPACE], bytes);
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
static char *compiler(const struct param_value *values)
{
	AUTO_STRV struct strv args = { 0 };
	struct error ignored;
	const char *value;

	strv_split_words(&args, values[ARGS].text, &ignored);
	if ((value = variable(&args, "CC=")))
		return xstrdup(strrchr(value, ' ') ? strrchr(value, ' ') + 1 : value);
	if ((value = variable(&args, "LLVM=")) && *value)
		return xprintf("%sclang%s", strchr(value, '/') ? value : "",
			       *value == '-' ? value : "");
	value = variable(&args, "CROSS_COMPILE=");
	return xprintf("%sgcc", value ? value : "");
}

static int check(struct param_value *values, struct error *err)
{
	static const char *const tools[] = { "make", "flex", "bison", "bc" };
	AUTO_FREE char *cc = compiler(values);

	if (param_is_auto(&values[SOURCE]) && find_distribution_source(&values[SOURCE], err))
		return -1;
	if (check_config(&values[CONFIG], err) || check_make_words(values, err) ||
	    check_space(values, err))
		return -1;
	for (size_t i = 0; i < COUNT_OF(tools); i++)
		if (program_require(tools[i], tools[i], err))
			return -1;
	return program_require(cc, text_is(cc, "gcc") ? cc : NULL, err);
}

static struct demand demand(const struct workspace *space)
{
	return (struct demand){
		.kept_bytes = space->tree->census.disk_bytes + 32 * MIB,
		.scratch_bytes = space->values[SPACE].integer,
		.files = space->tree->census.entries + space->values[SPACE].integer / (64 * KIB),
	};
}

struct paths {
	char *source;
	char *objects;
	char *configured;
};

#define AUTO_PATHS __attribute__((cleanup(paths_free)))

static struct paths paths_of(const struct workspace *space)
{
	return (struct paths){
		.source = xprintf("%s/linux", space->kept),
		.objects = xprintf("%s/obj", space->scratch),
		.configured = xprintf("%s/configured", space->kept),
	};
}

static void paths_free(struct paths *paths)
{
	free(paths->source);
	free(paths->objects);
	free(paths->configured);
}

/* Without `objects`, make works on the source itself. The words were checked beforehand. */
static struct invocation kbuild(const struct workspace *space, const char *source,
				const char *objects, const char *goals)
{
	struct invocation call = make_invocation(space, source);
	struct error ignored;

	strv_split(&call.env,
		   "KBUILD_BUILD_TIMESTAMP=2003-02-18 KBUILD_BUILD_USER=contest "
		   "KBUILD_BUILD_HOST=contest KBUILD_BUILD_VERSION=1",
		   " ");
	strv_addf(&call.env, "KCONFIG_SEED=%" PRIu64, space->seed);
	/* Or the build would run git on a repository that happens to hold the target. */
	strv_addf(&call.env, "GIT_CEILING_DIRECTORIES=%s:%s", space->kept, space->scratch);
	if (objects)
		strv_addf(&call.args, "O=%s", objects);
	strv_split_words(&call.args, space->values[ARGS].text, &ignored);
	strv_split_words(&call.args, goals, &ignored);
	return call;
}

static int make_goals(const struct workspace *space, const char *source, const char *objects,
		      const char *goals, struct error *err)
{
	AUTO_INVOCATION struct invocation call = kbuild(space, source, objects, goals);

	return program_run(&call, err) ? fail_within(err, "make %s", goals) : 0;
}

/* A tarball has the tree either at its top or in one directory. */
static int place_source(const struct workspace *space, const char *source, struct error *err)
{
	AUTO_FREE char *copy = xprintf("%s/unpacked", space->kept);
	AUTO_STRV struct strv names = { 0 };

	if (source_copy(space->tree, copy, 0, err))
		return -1;
	if (file_exists("%s/" LANDMARK, copy))
		return rename(copy, source) ? fail_errno(err, "cannot rename %s", copy) : 0;
	directory_names(copy, &names);
	for (size_t i = 0; i < names.count; i++) {
		AUTO_FREE char *top = xprintf("%s/%s", copy, names.items[i]);
		struct stat st;

		if (lstat(top, &st) == 0 && S_ISDIR(st.st_mode) && file_exists("%s/" LANDMARK, top))
			return rename(top, source) ? fail_errno(err, "cannot rename %s", top) : 0;
	}
	return fail(err, "%s holds no kernel tree", space->values[SOURCE].text);
}

static int refuse_link_outside(const struct walk_entry *entry, void *arg, struct error *err)
{
	AUTO_FREE char *link = NULL;
	AUTO_FREE char *to = NULL;
	struct stat st;

	if (!S_ISLNK(entry->st.st_mode) || fstatat(entry->dir_fd, entry->name, &st, 0) ||
	    !S_ISDIR(st.st_mode))
		return 0;
	link = xprintf("%s/%s", (const char *)arg, entry->path);
	to = path_resolve(link, err);
	if (!to || path_is_within(to, arg))
		return to ? 0 : -1;
	return fail(err,
		    "the tree was built in place, and its %s is a link to %s, where cleaning the "
		    "copy could remove files; give a clean tree",
		    entry->path, to);
}

/* O= refuses a tree that was built in place, so our copy of such a tree is cleaned. */
static int clean_source(const struct workspace *space, char *source, struct error *err)
{
	const struct walk links = {
		.flags = WALK_TYPES_ONLY,
		.enter = refuse_link_outside,
		.arg = source,
	};

	if (!file_exists("%s/.config", source) && !file_exists("%s/include/config", source) &&
	    !file_exists("%s/include/generated", source))
		return 0;
	if (walk_tree(source, &links, err))
		return -1;
	return make_goals(space, source, NULL, "mrproper", err);
}

/* Kconfig would misread the lines of a file saved with a byte-order mark or CRLF. */
static int copy_config(const char *from, const char *objects, struct error *err)
{
	AUTO_FREE char *text = file_text("%s", from);
	AUTO_FREE char *path = xprintf("%s/.config", objects);
	AUTO_STRV struct strv lines = { 0 };
	AUTO_STREAM struct stream out = NO_STREAM;

	if (!text)
		return fail_errno(err, "cannot read %s", from);
	if (!strstr(text, "CONFIG_"))
		return fail(err, "%s has no CONFIG_ lines; is it compressed, or not UTF-8?", from);
	strv_split(&lines, text_skip_bom(text), "\r\n");
	if (stream_create(&out, path, &plain_io, err))
		return -1;
	for (size_t i = 0; i < lines.count; i++) {
		AUTO_FREE char *line = xprintf("%s\n", text_trim(lines.items[i]));

		if (stream_write(&out, line, strlen(line), err))
			return -1;
	}
	return stream_close(&out, err);
}

static int prepare(const struct workspace *space, struct error *err)
{
	AUTO_PATHS struct paths paths = paths_of(space);
	const char *config = space->values[CONFIG].text;

	if (place_source(space, paths.source, err) || clean_source(space, paths.source, err) ||
	    directory_make(paths.objects, err))
		return -1;
	if (*config == '/') {
		if (copy_config(config, paths.objects, err))
			return -1;
		config = "olddefconfig";
	}
	if (make_goals(space, paths.source, paths.objects, config, err) ||
	    make_goals(space, paths.source, paths.objects, "prepare", err))
		return -1;
	return tree_copy(paths.objects, paths.configured, err);
}

static int reset(const struct workspace *space, struct error *err)
{
	AUTO_PATHS struct paths paths = paths_of(space);

	return tree_copy(paths.configured, paths.objects, err);
}

static int run(const struct workspace *space, struct error *err)
{
	AUTO_PATHS struct paths paths = paths_of(space);
	AUTO_INVOCATION struct invocation call =
		kbuild(space, paths.source, paths.objects, space->values[TARGET].text);

	return program_exec(&call, err);
}

const struct job kernel_job = {
	.work = {
		.name = "kernel",
		.summary = "builds Linux, with source and objects on the target",
		WORKLOAD_PARAMS(params),
		.check = check,
		.demand = demand,
		.prepare = prepare,
		.reset = reset,
		.run = run,
	},
	.default_loads = BUILD_LOADS,
	.unusable_in_paths = " \t\n:#$%'\"\\;&|<>()*?`=,",
	.compiler = compiler,
};
