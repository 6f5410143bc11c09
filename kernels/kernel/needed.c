/*
 * kernel.tree=needed: building once on the host, to find the files that the build reads.
 * For objects and folders, Kbuild's compile commands are recorded in a makefile of their own, and
 * the files are those that the commands read. For other goals they are all that Kbuild reads.
 */
#include <fcntl.h>
#include <glib.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "kernels/kernel/build.h"
#include "kernels/kernel/opened.h"
#include "kernels/kernel/settings.h"
#include "lib/fs/file.h"
#include "lib/util/digest.h"
#include "lib/util/text.h"
#include "lib/workload/invocation.h"

#define RECORDED_MAKEFILE "compile.mk"
#define COMMAND_SUFFIX ".cmd"
/* Raise this when the same inputs come to give other files, so that older ones are not used. */
#define LAYOUT_VERSION 3
#define WITHOUT_REDUCTION "; kernel.tree=full does without this step"

struct invocation kernel_recorded_build(const struct workspace *space)
{
	const struct kernel_paths paths = kernel_paths_of(space);
	struct invocation call = make_invocation(space, paths.objects);

	strv_split(&call.args, "-r -f " RECORDED_MAKEFILE, " ");
	strv_addf(&call.args, "srctree=%s", paths.source);
	return call;
}

/* Half of Linux's bytes, which nothing outside drivers/ and sound/ includes. */
static bool is_large_driver_code(const char *path)
{
	static const char *const folders[] = { "drivers/gpu/", "drivers/net/", "drivers/media/",
					       "drivers/scsi/", "drivers/staging/" };

	if (!text_ends(path, ".c") && !text_ends(path, ".h"))
		return false;
	for (size_t i = 0; i < COUNT_OF(folders); i++)
		if (strstr(path, folders[i]))
			return true;
	return false;
}

static bool may_compile_drivers(const struct param_value *values)
{
	AUTO_STRV struct strv words = kernel_words(&values[KERNEL_TARGET]);

	for (size_t i = 0; i < words.count; i++) {
		const char *word = words.items[i];

		/* "./" and vmlinux.o stand for everything. */
		if (*word == '.' || !strchr(word, '/') || strstr(word, "drivers/") ||
		    strstr(word, "sound/"))
			return true;
	}
	return false;
}

static int place_for_compiles(const struct workspace *space, struct error *err)
{
	struct source tree = *space->tree;
	struct workspace smaller = *space;

	tree.omits = may_compile_drivers(space->values) ? NULL : is_large_driver_code;
	smaller.tree = &tree;
	return kernel_place_source(&smaller, err);
}

/* Kbuild keeps the command for DIR/NAME.o in DIR/.NAME.o.cmd. */
static int add_command_file(const struct walk_entry *entry, void *arg, struct error *err)
{
	(void)err;
	if (*entry->name == '.' && text_ends(entry->name, ".o" COMMAND_SUFFIX))
		strv_add(arg, entry->path);
	return 0;
}

static int find_command_files(const char *objects, struct strv *paths, struct error *err)
{
	const struct walk walk = {
		.flags = WALK_TYPES_ONLY | WALK_SORTED,
		.enter = add_command_file,
		.arg = paths,
	};

	return walk_tree(objects, &walk, err);
}

static char *object_of(const char *command_file)
{
	const char *name = basename(command_file);

	return xprintf("%.*s%.*s", (int)(name - command_file), command_file,
		       (int)(strlen(name + 1) - strlen(COMMAND_SUFFIX)), name + 1);
}

/* The first line is "cmd_NAME := COMMAND", in make's syntax. Only what is compiled has a source. */
static char *compile_command(const char *objects, const char *command_file)
{
	AUTO_FREE char *text = file_text("%s/%s", objects, command_file);
	const char *start = text && strstr(text, "\nsource_") ? strstr(text, ":= ") : NULL;

	return start ? must(strndup(start + 3, strcspn(start + 3, "\n"))) : NULL;
}

/* Writes the makefile for what was compiled since `earlier`, and removes those objects. */
static int record_commands(const struct kernel_paths *paths, const struct strv *earlier,
			   struct error *err)
{
	AUTO_FREE char *makefile = xprintf("%s/" RECORDED_MAKEFILE, paths->objects);
	AUTO_STRV struct strv files = { 0 };
	g_autoptr(GString) rules = g_string_new("");

	if (find_command_files(paths->objects, &files, err))
		return -1;
	for (size_t i = 0; i < files.count; i++) {
		AUTO_FREE char *command = compile_command(paths->objects, files.items[i]);
		AUTO_FREE char *object = object_of(files.items[i]);
		AUTO_FREE char *path = xprintf("%s/%s", paths->objects, object);

		if (command && !strv_has(earlier, files.items[i]) && unlink(path) == 0)
			g_string_append_printf(rules, "\nall: %s\n%s:\n\t%s\n", object, object,
					       command);
	}
	if (!rules->len)
		return fail(err, "kernel.target compiles nothing in this configuration");
	g_string_replace(rules, paths->source, "$(srctree)", 0);
	g_string_replace(rules, paths->objects, "$(CURDIR)", 0);
	g_string_prepend(rules, "pound := \\#\n");
	return file_create(makefile, rules->str, err);
}

/* The tree goes by way of another name, so a link to where it was leads nowhere and is dropped. */
static int keep_source(const struct map *opened, const char *source, struct error *err)
{
	AUTO_FREE char *aside = xprintf("%s.needed", source);

	if (opened_move(opened, source, aside, err))
		return -1;
	return rename(aside, source) ? fail_errno(err, "cannot rename %s", aside) : 0;
}

static int record_build(const struct workspace *space, struct error *err)
{
	const struct kernel_paths paths = kernel_paths_of(space);
	AUTO_STRV struct strv prepared = { 0 };

	if (find_command_files(paths.objects, &prepared, err) ||
	    kbuild_run(space, paths.objects, space->values[KERNEL_TARGET].text, err))
		return -1;
	return record_commands(&paths, &prepared, err);
}

static int keep_what_commands_read(const struct workspace *space, struct error *err)
{
	const struct kernel_paths paths = kernel_paths_of(space);
	AUTO_INVOCATION struct invocation call = kernel_recorded_build(space);
	AUTO_FREE char *link = xprintf("%s/source", paths.objects);
	AUTO_FREE char *top = path_parent(space->kept); /* of both source and objects */
	AUTO_MAP struct map opened = { 0 };

	/* Kbuild's link to the source, which is for people. */
	unlink(link);
	if (opened_by(&opened, top, &call, err))
		return fail_adding(err, WITHOUT_REDUCTION);
	if (opened_move(&opened, paths.objects, paths.configured, err))
		return -1;
	return keep_source(&opened, paths.source, err);
}

static int build_anew(const struct workspace *space, struct map *opened, struct error *err)
{
	const struct kernel_paths paths = kernel_paths_of(space);
	const char *goals[] = { kernel_begin_config(space, err), "prepare",
				space->values[KERNEL_TARGET].text };

	if (!goals[0])
		return -1;
	for (size_t i = 0; i < COUNT_OF(goals); i++) {
		AUTO_INVOCATION struct invocation call = kbuild(space, paths.objects, goals[i]);

		if (opened_by(opened, paths.source, &call, err))
			return fail_within(err, "make %s", goals[i]);
	}
	return tree_remove(paths.objects, NULL, err);
}

static int keep_what_kbuild_reads(const struct workspace *space, struct error *err)
{
	const struct kernel_paths paths = kernel_paths_of(space);
	AUTO_MAP struct map opened = { 0 };

	if (build_anew(space, &opened, err))
		return -1;
	return keep_source(&opened, paths.source, err);
}

/* A build may depend on a file that it never opens, and such a tree must not reach the cache. */
static int check_what_is_kept(const struct workspace *space, struct error *err)
{
	AUTO_MAP struct map opened = { 0 };

	return build_anew(space, &opened, err) ? fail_adding(err, WITHOUT_REDUCTION) : 0;
}

static void add_version(struct strv *inputs, const char *program)
{
	char *version = program_output(program, "--version", NULL);

	strv_take(inputs, version ? version : xstrdup(""));
}

/* A variable or a setting may name files outside the source, as KCONFIG_ALLCONFIG does. */
static void add_named_files(struct strv *inputs)
{
	AUTO_STRV struct strv words = { 0 };
	uint64_t digest = DIGEST_START;

	for (size_t i = 0; i < inputs->count; i++) {
		strv_add(&words, inputs->items[i]);
		strv_split(&words, inputs->items[i], " ,\"");
	}
	for (size_t i = 0; i < words.count; i++) {
		const char *name = strchr(words.items[i], '/');
		AUTO_FREE char *path = name ? realpath(name, NULL) : NULL;

		if (path && file_is_regular(path))
			digest_file(&digest, AT_FDCWD, path, IGNORED_ERROR);
	}
	strv_addf(inputs, "%" PRIu64, digest);
}

static void add_inputs(const struct workspace *space, struct strv *inputs)
{
	const struct param_value *values = space->values;
	const char *config = values[KERNEL_CONFIG].text;
	AUTO_FREE char *compiler = kernel_compiler(values);
	AUTO_STRV struct strv cleared = { 0 };

	strv_addf(inputs, "%d", LAYOUT_VERSION);
	strv_add(inputs, values[KERNEL_TARGET].text);
	strv_split_words(inputs, values[KERNEL_ARGS].text, IGNORED_ERROR);
	if (!kernel_has_config_file(values) ||
	    kernel_read_config(values, inputs, &cleared, IGNORED_ERROR))
		strv_add(inputs, config);
	if (text_is(config, "randconfig"))
		strv_addf(inputs, "%" PRIu64, space->seed);
	add_named_files(inputs);
	add_version(inputs, compiler);
	/* Kconfig and Kbuild ask binutils too what they can do. */
	add_version(inputs, "ld");
}

static const struct reduction_step compile_steps[] = {
	{ "unpacking the kernel source", place_for_compiles },
	{ "configuring the kernel", kernel_configure },
	{ "building once, to record the compile commands", record_build },
	{ "finding the files that those commands read", keep_what_commands_read },
	{ 0 },
};

static const struct reduction_step kbuild_steps[] = {
	{ "unpacking the kernel source", kernel_place_source },
	{ "configuring and building once, to find the files that are read",
	  keep_what_kbuild_reads },
	{ "building again, from those files alone", check_what_is_kept },
	{ 0 },
};

const struct reduction *kernel_reduction(const struct param_value *values)
{
	static const struct reduction of_compiles = { add_inputs, compile_steps };
	static const struct reduction of_kbuild = { add_inputs, kbuild_steps };

	if (values[KERNEL_TREE].integer == KERNEL_TREE_FULL)
		return NULL;
	return kernel_count_targets(values).others ? &of_kbuild : &of_compiles;
}
