#include "loads/loads.h"

#include "lib/text.h"

const struct load no_load = {
	.work = { .name = "no_load", .summary = "nothing: the baseline, always measured" },
	.alias = "noload",
};

const struct load *const all_loads[] = {
	&no_load, &ctar_load, &xtar_load, &io_load, &io_other, &read_load, &command_load,
};
const size_t all_loads_count = COUNT_OF(all_loads);

const struct load *load_find(const char *name)
{
	for (size_t i = 0; i < all_loads_count; i++) {
		const struct load *load = all_loads[i];

		if (text_names(name, load->work.name) ||
		    (load->alias && text_names(name, load->alias)))
			return load;
	}
	return NULL;
}
