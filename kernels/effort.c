/* All the jobs' figures. Those of engines, disks and loads are in harness/run/duration_guess.c. */
#include "kernels/effort.h"

#include <math.h>

#include "kernels/kernel/settings.h"
#include "kernels/postmark/settings.h"
#include "lib/util/text.h"

/* Linux 6.1 with tinyconfig. Folders differ tenfold: init/ takes 3 s of CPU, and mm/ 40 s. */
#define KERNEL_OBJECT_S 0.6
#define KERNEL_FOLDER_S 10.0
#define KERNEL_WHOLE_S 266.0
#define KERNEL_CONFIGURE_S 14.0
#define KERNEL_CHECK_S 1.4 /* Kbuild's look at what is up to date */
#define KERNEL_FIRST_FILES 300.0
#define KERNEL_FILES_PER_ROOT_S 200.0 /* further sources share ever more of their headers */

#define COMPILE_S 6.0
#define COMPILE_FILES 3200.0

#define FILEOPS_S 5.0
#define FILEOPS_SEEKS 5000.0
#define FILEOPS_BYTES 1e9

#define POSTMARK_OPERATION_S 40e-6
#define SCAN_BYTES_PER_S 150e6

struct effort compile_effort(double scale)
{
	return (struct effort){
		.cpu_s = COMPILE_S * scale,
		.seeks = COMPILE_FILES * scale,
		.parallel = true,
		.shortened_by = "scale",
	};
}

struct effort fileops_effort(double scale, double share_of_steps)
{
	return (struct effort){
		.cpu_s = FILEOPS_S * scale * share_of_steps,
		.seeks = FILEOPS_SEEKS * scale * share_of_steps,
		.bytes = FILEOPS_BYTES * scale * share_of_steps,
		.shortened_by = "scale",
	};
}

struct effort kernel_effort(const struct workspace *space)
{
	const struct param_value *values = space->values;
	const bool recorded =
		values[KERNEL_TREE].integer == KERNEL_TREE_NEEDED && kernel_only_compiles(values);
	struct effort effort = { .prepare_s = recorded ? 0 : KERNEL_CONFIGURE_S };
	AUTO_STRV struct strv targets = { 0 };
	struct error ignored;

	strv_split_words(&targets, values[KERNEL_TARGET].text, &ignored);
	effort.parallel = targets.count > 1 || !text_ends(values[KERNEL_TARGET].text, ".o");
	effort.shortened_by = effort.parallel ? "target" : NULL;
	for (size_t i = 0; i < targets.count; i++) {
		const char *target = targets.items[i];

		if (text_ends(target, ".o")) {
			effort.cpu_s += KERNEL_OBJECT_S;
		} else if (text_names_any(values[KERNEL_CONFIG].text, "tinyconfig allnoconfig")) {
			effort.cpu_s += text_ends(target, "/") ? KERNEL_FOLDER_S : KERNEL_WHOLE_S;
		} else {
			/* Another configuration may build a hundred times as much. */
			effort.cpu_s = 0;
			return effort;
		}
	}
	effort.seeks = KERNEL_FIRST_FILES +
		       KERNEL_FILES_PER_ROOT_S * sqrt(fmax(effort.cpu_s - KERNEL_OBJECT_S, 0));
	effort.cpu_s += recorded ? 0 : KERNEL_CHECK_S;
	return effort;
}

struct effort postmark_effort(const struct workspace *space)
{
	const double operations = 2 * (double)space->values[POSTMARK_NUMBER].integer +
				  (double)space->values[POSTMARK_TRANSACTIONS].integer;

	return (struct effort){ .cpu_s = POSTMARK_OPERATION_S * operations,
				.shortened_by = "transactions" };
}

struct effort scan_effort(const struct workspace *space)
{
	const struct tree_size *tree = &space->tree->tree_size;

	return (struct effort){
		.cpu_s = (double)tree->bytes / SCAN_BYTES_PER_S,
		.seeks = (double)tree->entries,
		.bytes = (double)tree->bytes,
		.shortened_by = space->tree->kind == SOURCE_GENERATED ? "size" : "tree",
	};
}
