#include "harness/report/environment.h"

#include "lib/util/jsondiff.h"

static void add_part(const char *name, const json_t *before, const json_t *after,
		     struct strv *lines)
{
	/* A loop device's number is chance, and the mkfs command ends with it. */
	jsondiff_add(name, before, after, "device mkfs boot identity", lines);
}

void environment_differences(const struct comparison *comparison, struct strv *lines)
{
	for (size_t i = 0; i < comparison->count; i++) {
		const struct placed_cell *old_cell = comparison->matches[i].old_cell;
		const struct placed_cell *new_cell = comparison->matches[i].new_cell;
		const struct row *before = placed_row(old_cell);
		const struct row *after = placed_row(new_cell);
		const char *type = get_text(before->target, "type");

		if (table_origin(old_cell->table) != table_origin(new_cell->table)) {
			strv_add_once(lines, "all that a 0.61 log does not record: the machine, "
					     "the build and the loads' sizes");
			continue;
		}
		add_part("machine", before->machine, after->machine, lines);
		add_part("kernel", before->kernel, after->kernel, lines);
		add_part(type, before->target, after->target, lines);
		add_part(type, before->facts, after->facts, lines);
		add_part("job", json_object_get(table_job(old_cell->table), "params"),
			 json_object_get(table_job(new_cell->table), "params"), lines);
		add_part("contest's version",
			 json_object_get(old_cell->table->runs[0]->header, "version"),
			 json_object_get(new_cell->table->runs[0]->header, "version"), lines);
	}
}
