#include "harness/engine/build.h"

#include <fcntl.h>
#include <glib.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#include "harness/engine/kconfig.h"
#include "harness/engine/source.h"
#include "harness/sys/cache.h"
#include "harness/sys/topology.h"
#include "lib/fs/file.h"
#include "lib/fs/pagecache.h"
#include "lib/fs/stream.h"
#include "lib/util/clock.h"
#include "lib/util/digest.h"
#include "lib/util/program.h"
#include "lib/util/text.h"

#define FIRST_BUILD_CPU_S 280.0
#define CHECKOUT_S 15.0
#define NEXT_BUILD_S 15.0
#define LINES_OF_ERROR 6

struct build {
	const struct guest_kernel *kernel;
	const char *work; /* the cache's entry for the source */
	const char *copy;
	const char *objects;
	const char *log;
	const char *unfinished; /* this file exists while make runs */
	const char **stage; /* shared with the forked builder: a literal, or NULL as it compiles */
};

/* Only --guest-config can turn on the drivers that a copy leaves out. */
static bool needs_whole_source(const struct guest_kernel *kernel)
{
	return *kernel->given_config;
}

static struct build build_of(const struct guest_kernel *kernel)
{
	const struct kernel_source *source = kernel->source;
	const uint64_t digest = *source->tree ? digest_text(DIGEST_START, source->path) :
						source->digest + needs_whole_source(kernel);
	const char *work = cache_path(CACHE_SOURCE, digest);

	return (struct build){
		.kernel = kernel,
		.work = work,
		.copy = intern_printf("%s/linux", work),
		.objects =
			intern_printf("%s/linux/" OBJECTS_PREFIX "%s", work, kernel->engine->name),
		.log = intern_printf("%s/log", work),
		.unfinished = intern_printf("%s/unfinished-%s", work, kernel->engine->name),
	};
}

bool kernel_build_is_due(const struct guest_kernel *kernel)
{
	return kernel->source && !file_exists("%s", kernel->image);
}

int kernel_build_plan(struct guest_kernel *kernel, struct error *err)
{
	static const char *const tools[] = { "make", "gcc", "flex", "bison", "bc" };
	AUTO_FREE char *cache = cache_directory();
	AUTO_FREE char *compiler = program_ask("gcc", "--version", NULL);
	AUTO_FREE char *linker = program_ask("ld", "--version", NULL);
	AUTO_FREE char *config = kconfig_text(kernel, NULL);
	uint64_t digest = digest_text(kernel->source->digest, kernel->engine->make_args);

	if (!cache)
		return fail(err, "a kernel is built in the cache, and " NO_CACHE_TEXT);
	if (strpbrk(cache, " \t\n:"))
		return fail(err,
			    "Kbuild cannot work in %s, a path with a space or a colon; set "
			    "XDG_CACHE_HOME to another directory",
			    cache);
	digest = digest_text(digest_text(digest, config), compiler ? compiler : "");
	digest = digest_text(digest, linker ? linker : "");
	kernel->image = intern_printf("%s/%s", cache_path(CACHE_KERNEL, digest),
				      basename(kernel->engine->built_image));
	for (size_t i = 0; i < COUNT_OF(tools); i++)
		if (kernel_build_is_due(kernel) && program_require(tools[i], tools[i], err))
			return -1;
	return 0;
}

double kernel_build_guess_s(const struct guest_kernel *kernel, const struct guest_kernel *earlier)
{
	const char *objects = kernel_build_is_due(kernel) ? build_of(kernel).objects : NULL;

	if (!objects)
		return 0;
	if (file_exists("%s/%s", objects, kernel->engine->built_image) ||
	    (earlier && earlier->source && text_is(build_of(earlier).objects, objects)))
		return NEXT_BUILD_S;
	return CHECKOUT_S + FIRST_BUILD_CPU_S / topology_usable_cpus();
}

static int make(const struct build *build, const char *goals, struct error *err)
{
	/* An inherited MAKEFLAGS, ARCH or KCFLAGS would change a kernel and not its digest. */
	static const char *const inherited[] = { "PATH=", "HOME=", "LD_LIBRARY_PATH=",
						 "PKG_CONFIG_PATH=", "CCACHE_" };
	AUTO_INVOCATION struct invocation call = { .dir = build->copy };

	for (char **entry = environ; *entry; entry++)
		for (size_t i = 0; i < COUNT_OF(inherited); i++)
			if (text_starts(*entry, inherited[i]))
				strv_add(&call.env, *entry);
	strv_split(&call.env,
		   "LC_ALL=C KBUILD_BUILD_TIMESTAMP=1970-01-01 KBUILD_BUILD_USER=contest "
		   "KBUILD_BUILD_HOST=contest KBUILD_BUILD_VERSION=1 GIT_DIR=/dev/null",
		   " ");
	strv_addf(&call.env, "TMPDIR=%s/tmp", build->work);
	strv_split(&call.args,
		   intern_printf("make -j%u O=%s %s %s", topology_usable_cpus(),
				 basename(build->objects), build->kernel->engine->make_args, goals),
		   " ");
	return program_run(&call, err);
}

/*
 * A make that is killed can leave half an object, or half of the file .NAME.cmd, which Kbuild
 * writes after it. Without that file, the object is built again.
 */
static int forget_if_unfinished(const struct walk_entry *entry, void *arg, struct error *err)
{
	AUTO_FREE char *target = NULL;
	AUTO_FREE char *text = NULL;
	struct stat st;

	(void)err;
	if (*entry->name != '.' || !text_ends(entry->name + 1, ".cmd"))
		return 0;
	target = g_strndup(entry->name + 1, strlen(entry->name) - strlen("..cmd"));
	g_file_get_contents(intern_printf("%s/%s", (const char *)arg, entry->path), &text, NULL,
			    NULL);
	if (!text || !text_ends(text, "\n") || text_ends(text, "\\\n") ||
	    (fstatat(entry->dir_fd, target, &st, 0) == 0 &&
	     timespec_ns(st.st_mtim) > timespec_ns(entry->st.st_mtim)))
		unlinkat(entry->dir_fd, entry->name, 0);
	return 0;
}

static int prepare_objects(const struct build *build, struct error *err)
{
	AUTO_FREE char *objects = xstrdup(build->objects);
	const char *temporary = intern_printf("%s/tmp", build->work);
	const struct walk walk = { .enter = forget_if_unfinished, .arg = objects };

	if (tree_remove(temporary, NULL, err) || directory_make(temporary, err))
		return -1;
	g_mkdir_with_parents(objects, 0755);
	return file_exists("%s", build->unfinished) ? walk_tree(objects, &walk, err) :
						      file_create(build->unfinished, "", err);
}

static int configure(const struct build *build, struct error *err)
{
	const bool whole = kconfig_is_whole(build->kernel);
	const char *path =
		intern_printf("%s/%s", build->objects, whole ? ".config" : "given.config");
	AUTO_FREE char *text = kconfig_text(build->kernel, build->copy);

	unlink(path);
	if (file_create(path, text, err) ||
	    make(build, whole ? "olddefconfig" : "KCONFIG_ALLCONFIG=given.config allnoconfig", err))
		return -1;
	text_replace(&text, file_text("%s/.config", build->objects));
	return kconfig_check(build->kernel, text ? text : "", build->copy, err);
}

/* Copies a built file into the cache, where it appears whole or not at all, even after a crash. */
static int keep(const struct build *build, const char *built, const char *path, struct error *err)
{
	const char *draft = intern_printf("%s/tmp/draft", build->work);

	if (stream_copy_file(intern_printf("%s/%s", build->objects, built), draft, err) ||
	    pagecache_sync(draft, err))
		return -1;
	return chmod(draft, 0700) || rename(draft, path) ? fail_errno(err, "cannot make %s", path) :
							   0;
}

static const char *config_beside(const char *image)
{
	return intern_printf("%s/config", text_intern_taken(path_parent(image)));
}

/* Adds the first error in the log, with the lines that follow it. Returns -1. */
static int fail_with_log(const struct build *build, struct error *err)
{
	AUTO_FREE char *log = file_text("%s", build->log);
	AUTO_STRV struct strv lines = { 0 };
	size_t first = 0;

	strv_split(&lines, log ? log : "", "\n");
	while (first < lines.count &&
	       !g_regex_match_simple("\\b(error|Error|ERROR|fatal):|undefined reference|multiple "
				     "definition|\\*\\*\\*|not found",
				     lines.items[first], G_REGEX_RAW, 0))
		first++;
	if (first < lines.count)
		error_append(err, "; its first error, from %s:", build->log);
	for (size_t i = first; i < min_u64(lines.count, first + LINES_OF_ERROR); i++)
		error_append(
			err, "\n  | %s",
			intern_printable(lines.items[i] +
					 (text_starts(lines.items[i], "../") ? strlen("../") : 0)));
	return -1;
}

/* The last sync also keeps the source and the objects from being written out during a sample. */
static int build_in_turn(const void *arg, struct shared *shared)
{
	const struct build *build = arg;
	const struct guest_kernel *kernel = build->kernel;
	struct error *err = &shared->error;
	AUTO_CLOSE int lock_fd = cache_lock(build->work, LOCK_EX, err);
	AUTO_CLOSE int log_fd = -1;

	/* Another run may have built the kernel meanwhile. */
	if (lock_fd < 0 || !kernel_build_is_due(kernel))
		return lock_fd < 0 ? -1 : 0;
	/* If this run is killed, the lock lasts until its last compiler has gone. */
	fcntl(lock_fd, F_SETFD, 0);
	log_fd = open(build->log, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0600);
	if (log_fd < 0 || dup2(log_fd, STDOUT_FILENO) < 0 || dup2(log_fd, STDERR_FILENO) < 0)
		return fail_errno(err, "cannot write %s", build->log);
	*build->stage = "copying the source";
	cache_trim(CACHE_SOURCE);
	cache_trim(CACHE_KERNEL);
	if (checkout_update(kernel->source, build->work, needs_whole_source(kernel), err))
		return fail_with_log(build, err);
	*build->stage = "configuring";
	if (prepare_objects(build, err) || configure(build, err))
		return fail_with_log(build, err);
	*build->stage = NULL;
	if (make(build, basename(kernel->engine->built_image), err))
		return fail_with_log(build, err);
	unlink(build->unfinished);
	return keep(build, ".config", config_beside(kernel->image), err) ?
		       -1 :
		       keep(build, kernel->engine->built_image, kernel->image, err);
}

static const char *progress_text(const struct build *build)
{
	const char *stage = *build->stage;
	AUTO_FREE char *log = stage ? NULL : file_text("%s", build->log);
	size_t files = 0;

	for (const char *at = log; at && (at = strstr(at, "\n  CC ")); at++)
		files++;
	return stage ? stage : intern_printf("%zu files compiled", files);
}

/* This avoids task_run(): its limits are for samples, and the wait for a turn is no stall. */
static int run_build(const struct guest_kernel *kernel, build_progress_fn *report, void *arg,
		     struct error *err)
{
	struct build build = build_of(kernel);
	const struct work work = { .function = build_in_turn, .arg = &build };
	AUTO_TASK struct task task = NO_TASK;
	int result;

	build.stage = xshared(sizeof(*build.stage));
	*build.stage = "waiting for another run's build";
	result = task_spawn(&task, "the build", &work, err);
	task_release(&task);
	while (result == 0 && (result = task_wait(&task, now_ns() + NS_PER_S, err)) == 0 &&
	       !task.ended)
		report(arg, progress_text(&build));
	munmap(build.stage, sizeof(*build.stage));
	result = result ? result : task_outcome(&task, err);
	return task_stop(&task, FIRST_ERROR(result, err)) ? -1 : result;
}

int kernel_build(const struct guest_kernel *kernel, build_progress_fn *report, void *arg,
		 struct strv *lacking, struct error *err)
{
	AUTO_FREE char *entry = path_parent(kernel->image);
	AUTO_FREE char *config = NULL;
	int fd = cache_lock(entry, LOCK_SH, err);

	if (fd >= 0 && kernel_build_is_due(kernel) && run_build(kernel, report, arg, err))
		close_at(&fd);
	config = file_text("%s", config_beside(kernel->image));
	if (config)
		kconfig_missing_defaults(kernel, config, lacking);
	return fd;
}
