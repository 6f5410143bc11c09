#include "harness/report/environment.h"

#include "lib/util/text.h"

void environment_differences(const struct comparison *comparison, struct strv *lines)
{
	for (size_t i = 0; i < comparison->count; i++) {
		const struct placed_cell *old_cell = comparison->matches[i].old_cell;
		const struct placed_cell *new_cell = comparison->matches[i].new_cell;
		const struct row *before = placed_row(old_cell);
		const struct row *after = placed_row(new_cell);
		const char *type = before->target->type;
		const char *old_version = old_cell->cell->run->header.version;
		const char *new_version = new_cell->cell->run->header.version;
		AUTO_FREE char *versions =
			xprintf("contest's version: %s -> %s", old_version, new_version);

		if (table_origin(old_cell->table) != table_origin(new_cell->table)) {
			strv_add_once(lines, "all that a 0.61 log does not record: the machine, "
					     "the build and the loads' sizes");
			continue;
		}
		schema_diff(&machine_schema, "machine", before->machine, after->machine,
			    IGNORED_BY_COMPARE, lines);
		schema_diff(&kernel_schema, "kernel", before->kernel, after->kernel,
			    IGNORED_BY_COMPARE, lines);
		schema_diff(&target_schema, type, before->target, after->target, IGNORED_BY_COMPARE,
			    lines);
		schema_diff(&facts_schema, type, before->facts, after->facts, IGNORED_BY_COMPARE,
			    lines);
		schema_diff(&settings_schema, "", &before->plan->settings, &after->plan->settings,
			    IGNORED_BY_COMPARE, lines);
		pairs_diff("job", &table_job(old_cell->table)->params,
			   &table_job(new_cell->table)->params, lines);
		if (!text_is(old_version, new_version))
			strv_add_once(lines, versions);
	}
}
