#include "harness/engine/engine.h"

#include <string.h>

#include "lib/util/text.h"

#define RELEASE_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_+~"

extern const struct engine uml_engine, qemu_engine;

const struct engine *const engines[] = { &uml_engine, &qemu_engine };
const size_t engines_count = COUNT_OF(engines);

const char *const acceleration_names[] = {
	[ACCELERATION_PTRACE] = "ptrace",
	[ACCELERATION_KVM] = "kvm",
	[ACCELERATION_TCG] = "tcg",
};

const char *release_at(const char *text)
{
	if (!text || *text < '0' || *text > '9')
		return NULL;
	return text_intern_taken(must(strndup(text, strspn(text, RELEASE_CHARACTERS))));
}
