/* A guest kernel as the host sees it. It runs under a supervisor, and every wait has a deadline. */
#pragma once

#include "harness/engine/engine.h"
#include "harness/guest/channel.h"
#include "harness/proc/janitor.h"
#include "harness/proc/task.h"

struct guest {
	struct guest_machine machine;
	char *boot_files;
	struct task task;
	struct channel channel;
	struct shared_clock *clock; /* NULL unless the engine has one */
	int64_t heard_ns; /* of the last message in either direction */
	int64_t silence_ns; /* a guest that is silent for so long has hung */
	const char *why_emulated; /* NULL unless KVM was wanted and could not be had */
};

static inline bool guest_is_virtual(const struct guest *guest)
{
	return guest->machine.virtual_speed > 0;
}

#define NO_GUEST ((struct guest){ .task = NO_TASK, .channel.fd = -1 })

/*
 * With ACCELERATION_KVM, falls back to emulation if KVM does not boot. Call guest_stop() even if
 * this fails. Its error ends with the last lines of the guest's console.
 */
int guest_boot(struct guest *guest, const struct guest_machine *machine,
	       const struct janitor *janitor, struct error *err);
/* These three fail if the guest or one of its disks is lost. */
int guest_send(struct guest *guest, const json_t *message, struct error *err);
json_t *guest_receive(struct guest *guest, int64_t silence_ns, struct error *err);
/* As guest_receive(), but *message is NULL if none has come yet. */
int guest_poll(struct guest *guest, json_t **message, struct error *err);
/* Waits, for a moment at most, until guest_poll() has something to do for one of them. */
int guest_await_any(struct guest *const *guests, size_t count, struct error *err);
/* Stops the guest and adds the end of its console to the error. Returns -1. */
int guest_fail(struct guest *guest, struct error *err);
int guest_stop(struct guest *guest, struct error *err);

/* Whether /dev/kvm opens. Only a boot shows whether it works. */
int guest_check_kvm(struct error *err);
