#include "harness/sys/topology.h"

#include <fnmatch.h>
#include <hwloc.h>
#include <sys/utsname.h>

#include "harness/sys/memory.h"
#include "lib/fs/file.h"
#include "lib/util/text.h"

#define AUTO_TOPOLOGY __attribute__((cleanup(unload)))

/* The CPU that the run began on, which the scheduler found free. */
static int starting_cpu = -1;

static void unload(hwloc_topology_t *topology)
{
	if (*topology)
		hwloc_topology_destroy(*topology);
}

static hwloc_topology_t load(bool usable_only)
{
	const unsigned long flags = usable_only ?
					    HWLOC_TOPOLOGY_FLAG_IS_THISSYSTEM |
						    HWLOC_TOPOLOGY_FLAG_RESTRICT_TO_CPUBINDING :
					    HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED;
	hwloc_topology_t topology;

	/* On x86, hwloc runs on each CPU in turn, and leaves the process on the last. */
	if (starting_cpu < 0)
		starting_cpu = sched_getcpu();
	if (hwloc_topology_init(&topology))
		return NULL;
	if (hwloc_topology_set_flags(topology, flags) || hwloc_topology_load(topology)) {
		hwloc_topology_destroy(topology);
		return NULL;
	}
	return topology;
}

static int64_t count_of(hwloc_topology_t topology, hwloc_obj_type_t type)
{
	const int count = topology ? hwloc_get_nbobjs_by_type(topology, type) : 0;

	return count > 0 ? count : UNKNOWN;
}

uint32_t topology_usable_cpus(void)
{
	AUTO_TOPOLOGY hwloc_topology_t topology = load(true);
	const int64_t count = count_of(topology, HWLOC_OBJ_PU);

	return count == UNKNOWN ? 1 : (uint32_t)count;
}

int topology_choose(uint32_t count, cpu_set_t *chosen, struct error *err)
{
	AUTO_TOPOLOGY hwloc_topology_t topology = load(true);
	const int64_t usable = count_of(topology, HWLOC_OBJ_PU);
	uint32_t taken = 0;

	if (usable == UNKNOWN)
		return fail(err, "hwloc cannot read this machine's CPUs");
	if (usable < count)
		return fail(err, "only %d CPUs can be used here", (int)usable);
	CPU_ZERO(chosen);
	for (uint32_t thread = 0; taken < count; thread++) {
		hwloc_obj_t cpu = NULL;

		while (taken < count &&
		       (cpu = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_PU, cpu))) {
			if ((cpu->parent->type == HWLOC_OBJ_CORE ? cpu->sibling_rank : 0) != thread)
				continue;
			CPU_SET(cpu->os_index, chosen);
			taken++;
		}
	}
	return 0;
}

/* One CPU of each core. Where CPUs differ, only the fastest count. The caller frees it. */
static hwloc_bitmap_t guest_cpus(void)
{
	AUTO_TOPOLOGY hwloc_topology_t topology = load(true);
	const int kinds = topology ? hwloc_cpukinds_get_nr(topology, 0) : 0;
	hwloc_bitmap_t cpus = must(hwloc_bitmap_alloc());

	if (!topology)
		return cpus;
	if (kinds < 2 ||
	    hwloc_cpukinds_get_info(topology, (unsigned int)kinds - 1, cpus, NULL, NULL, NULL, 0))
		hwloc_bitmap_copy(cpus, hwloc_topology_get_topology_cpuset(topology));
	hwloc_bitmap_singlify_per_core(topology, cpus, 0);
	return cpus;
}

uint32_t topology_guest_cores(void)
{
	hwloc_bitmap_t cpus = guest_cpus();
	const int count = hwloc_bitmap_weight(cpus);

	hwloc_bitmap_free(cpus);
	return count > 0 ? (uint32_t)count : 1;
}

int topology_guest_cpu(size_t number)
{
	hwloc_bitmap_t cpus = guest_cpus();
	int cpu = starting_cpu - 1;

	for (size_t i = 0; i <= number; i++) {
		cpu = hwloc_bitmap_next(cpus, cpu);
		cpu = cpu < 0 ? hwloc_bitmap_first(cpus) : cpu;
	}
	hwloc_bitmap_free(cpus);
	return cpu;
}

void topology_bind(int guest_cpu, enum cpu_use use)
{
	AUTO_TOPOLOGY hwloc_topology_t topology = guest_cpu < 0 ? NULL : load(true);
	hwloc_obj_t cpu =
		topology ? hwloc_get_pu_obj_by_os_index(topology, (unsigned int)guest_cpu) : NULL;
	hwloc_const_cpuset_t all = cpu ? hwloc_topology_get_topology_cpuset(topology) : NULL;
	hwloc_bitmap_t chosen;

	if (!cpu)
		return;
	chosen = must(hwloc_bitmap_alloc());
	if (use == CPUS_BESIDE_GUEST && cpu->parent->type == HWLOC_OBJ_CORE)
		hwloc_bitmap_andnot(chosen, all, cpu->parent->cpuset);
	if (use == CPUS_BESIDE_GUEST && hwloc_bitmap_iszero(chosen))
		hwloc_bitmap_andnot(chosen, all, cpu->cpuset);
	hwloc_set_cpubind(topology, hwloc_bitmap_iszero(chosen) ? cpu->cpuset : chosen, 0);
	hwloc_bitmap_free(chosen);
}

char *topology_cpu_list(const cpu_set_t *cpus)
{
	AUTO_STRV struct strv numbers = { 0 };

	for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, cpus))
			strv_addf(&numbers, "%zu", cpu);
	return strv_join(&numbers, ",");
}

static const char *cpu_model(hwloc_topology_t topology)
{
	hwloc_obj_t holder;

	if (!topology)
		return NULL;
	holder = hwloc_get_obj_by_type(topology, HWLOC_OBJ_PACKAGE, 0);
	return hwloc_obj_get_info_by_name(holder ? holder : hwloc_get_root_obj(topology),
					  "CPUModel");
}

static bool is_virtual(void)
{
	/* Only x86 has a flag for a hypervisor. Elsewhere the firmware or the devices tell. */
	static const struct {
		const char *path;
		const char *pattern;
	} signs[] = {
		{ "/proc/cpuinfo", "* hypervisor*" },
		{ "/proc/cpuinfo", "*User Mode Linux*" },
		{ "/proc/sysinfo", "*VM00 Name*" },
		{ "/sys/hypervisor/type", "?*" },
		{ "/sys/firmware/devicetree/base/compatible", "linux,dummy-virt" },
		{ "/sys/firmware/devicetree/base/hypervisor/compatible", "?*" },
		{ "/sys/class/dmi/id/sys_vendor", "@(QEMU|Xen|VMware*|Parallels*|OpenStack*)" },
		{ "/sys/class/dmi/id/product_name", "*@(Virtual|Compute Engine|Cloud ECS)*" },
		/* EC2 gives the type of the instance. */
		{ "/sys/class/dmi/id/product_name",
		  "[a-z]*[0-9]*.@(nano|micro|small|medium|*large)" },
		{ "/sys/bus/virtio/devices/virtio0/device", "?*" },
	};

	for (size_t i = 0; i < COUNT_OF(signs); i++) {
		AUTO_FREE char *text = file_text("%s", signs[i].path);

		if (text && fnmatch(signs[i].pattern, text, FNM_EXTMATCH) == 0)
			return true;
	}
	return false;
}

struct machine machine_describe(void)
{
	AUTO_TOPOLOGY hwloc_topology_t topology = load(false);
	struct utsname names = { 0 };

	uname(&names);
	return (struct machine){
		.host = text_intern(names.nodename),
		.architecture = text_intern(names.machine),
		.cpu = text_intern(cpu_model(topology)),
		.cpus = count_of(topology, HWLOC_OBJ_PU),
		.cores = count_of(topology, HWLOC_OBJ_CORE),
		.packages = count_of(topology, HWLOC_OBJ_PACKAGE),
		.numa_nodes = count_of(topology, HWLOC_OBJ_NUMANODE),
		.memory_bytes = memory_total_bytes(),
		.virtual = is_virtual(),
		.boot = "",
		.source = "",
	};
}
