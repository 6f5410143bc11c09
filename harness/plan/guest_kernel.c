#include "harness/plan/guest_kernel.h"

#include <glib.h>
#include <glob.h>
#include <string.h>

#include "harness/engine/source.h"
#include "lib/fs/file.h"
#include "lib/util/program.h"
#include "lib/util/text.h"
#include "lib/workload/source.h"

static void add_matches(const char *directory, const char *pattern, struct strv *found)
{
	g_autoptr(GString) whole = g_string_new(NULL);
	glob_t matches;

	for (; *directory; directory++)
		g_string_append_printf(whole, strchr("*?[\\", *directory) ? "\\%c" : "%c",
				       *directory);
	if (glob(intern_printf("%s/%s", whole->str, pattern), 0, NULL, &matches))
		return;
	strv_extend(found, &(struct strv){ matches.gl_pathv, matches.gl_pathc });
	globfree(&matches);
}

static int image_in_directory(struct guest_kernel *kernel, const char *path, struct error *err)
{
	AUTO_STRV struct strv patterns = { 0 };
	AUTO_STRV struct strv found = { 0 };

	strv_split(&patterns, kernel->engine->image_patterns, " ");
	for (size_t i = 0; i < patterns.count && !found.count; i++)
		add_matches(path, patterns.items[i], &found);
	if (!found.count)
		return fail(err,
			    "%s holds no built kernel: give a kernel image, a build tree or an "
			    "unpacked package, or add @REV or @. to have a git tree built",
			    path);
	if (found.count > 1)
		return fail(err, "%s holds several kernels, such as %s and %s; name one", path,
			    found.items[0], found.items[1]);
	kernel->image = text_intern(found.items[0]);
	return 0;
}

/* Looks in the directories above the image: its build tree, its package, and at last /. */
static void find_modules(struct guest_kernel *kernel)
{
	static const char *const folders[] = { "lib/modules", "usr/lib/modules",
					       "usr/lib/uml/modules" };
	AUTO_FREE char *above = xstrdup(kernel->image);

	for (char *slash; (slash = strrchr(above, '/'));) {
		AUTO_FREE char *built = NULL;

		*slash = '\0';
		built = file_text("%s/include/config/kernel.release", above);
		if (built && text_is(built, kernel->release)) {
			kernel->modules_in_build_tree = true;
			if (file_exists("%s/modules.order", above))
				kernel->modules = text_intern(above);
			return;
		}
		for (size_t i = 0; i < COUNT_OF(folders); i++) {
			if (file_exists("%s/%s/%s/.", above, folders[i], kernel->release)) {
				kernel->modules = intern_printf("%s/%s/%s", above, folders[i],
								kernel->release);
				return;
			}
		}
	}
}

static int use_image(struct guest_kernel *kernel, const char *given, struct error *err)
{
	AUTO_FREE char *path = path_resolve(given, err);

	if (!path)
		return -1;
	kernel->image = text_intern(path);
	if ((file_exists("%s/.", path) && image_in_directory(kernel, path, err)) ||
	    kernel->engine->check(kernel->image, &kernel->release, err))
		return -1;
	find_modules(kernel);
	return kernel->modules ? program_require("depmod", "kmod", err) : 0;
}

static int use_source(struct guest_kernel *kernel, const char *given, struct error *err)
{
	if (kernel->engine->check(NULL, NULL, err) ||
	    !(kernel->source = kernel_source_find(given, err)))
		return -1;
	kernel->release = kernel->source->name;
	kernel->label = *kernel->source->commit ? kernel->source->name : NULL;
	return 0;
}

/* A built kernel at the path "kernel" comes first. The directory in a source tree holds none. */
static int use_distribution(struct guest_kernel *kernel, struct error *err)
{
	AUTO_FREE char *source = NULL;

	if (use_image(kernel, "kernel", err) == 0)
		return 0;
	source = source_of_distribution(err);
	return source ? use_source(kernel, source, err) : -1;
}

/* The packaged kernel; or else the job's source, the distribution's, or this directory's. */
static int use_default(struct guest_kernel *kernel, const char *job_source, struct error *err)
{
	const struct engine *engine = kernel->engine;
	AUTO_FREE char *script = program_script_name("fetch-kernel");
	AUTO_FREE char *program = program_find(engine->program);
	AUTO_FREE char *source = NULL;

	if (!engine->program_is_kernel)
		return fail(err,
			    "write %s:PATH, with a kernel image, a build tree or an unpacked "
			    "package, or %s:TREE@REV; %s gets the distribution's",
			    engine->name, engine->name, script);
	if (program)
		return use_image(kernel, program, err);
	source = job_source ? xprintf("%s@.", job_source) : NULL;
	if (job_source && kernel_source_is_meant(job_source))
		return use_source(kernel, job_source, err);
	if (source && use_source(kernel, source, err) == 0)
		return 0;
	text_replace(&source, source_of_distribution(err));
	if (source)
		return use_source(kernel, source, err);
	if (use_source(kernel, ".@.", err) == 0)
		return 0;
	return fail(err,
		    "%s is not installed, and /usr/src has no source to build it from; install "
		    "the package %s or linux-source, or write %s:TREE@REV or %s:TARBALL",
		    engine->program, engine->package, engine->name, engine->name);
}

const struct engine *engine_named(const char *text)
{
	for (size_t i = 0; i < engines_count; i++)
		if (text_names(text_before(text, ":"), engines[i]->name))
			return engines[i];
	return NULL;
}

int guest_kernel_find(struct guest_kernel *kernel, const char *text, const char *job_source,
		      struct error *err)
{
	const char *colon = strchr(text, ':');
	AUTO_STRV struct strv forms = { 0 };

	*kernel = (struct guest_kernel){ engine_named(text), .args = "", .copy = 1,
					 .given_config = "" };
	for (size_t i = 0; i < engines_count; i++) {
		if (engines[i]->program_is_kernel)
			strv_add(&forms, engines[i]->name);
		if (i + 1 < engines_count)
			strv_addf(&forms, "%s:PATH", engines[i]->name);
	}
	if (!kernel->engine)
		return fail(err,
			    "write %s or %s:PATH; TREE@REV or a tarball in place of PATH is built",
			    intern_join(&forms, ", "), engines[engines_count - 1]->name);
	if (!colon)
		return use_default(kernel, job_source, err);
	if (text_is(colon + 1, "kernel"))
		return use_distribution(kernel, err);
	return (kernel_source_is_meant(colon + 1) ? use_source : use_image)(kernel, colon + 1, err);
}

void guest_kernel_describe(const struct guest_kernel *kernel, struct kernel *description)
{
	description->engine = kernel->engine->name;
	description->acceleration = acceleration_names[kernel->engine->acceleration];
	description->image = kernel->image;
	description->copy = kernel->copy;
	description->guest_args = kernel->args;
	description->commit = kernel->source ? kernel->source->commit : "";
	description->commit_subject = kernel->source ? kernel->source->subject : "";
}
