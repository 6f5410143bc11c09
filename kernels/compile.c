/*
 * compile: build a generated C tree with the real make and cc. Needs no download and no root.
 * The tree has layers of small headers that include those below, and directories of source files
 * that a recursive make compiles and links into one object. The scale fixes how much there is; the
 * seed picks the constants and who includes whom.
 */
#include <stdio.h>

#include "kernels/jobs.h"
#include "lib/fs/builder.h"
#include "lib/util/random.h"
#include "lib/util/units.h"
#include "lib/workload/invocation.h"

#define UNITS_AT_SCALE_1 128
#define UNITS_PER_DIRECTORY 8
#define FUNCTIONS_PER_UNIT 3
#define INCLUDES_PER_UNIT 3
#define LAYERS 12
#define WIDTH_PER_UNIT 2
#define NARROWEST_LAYER 32
#define CPU_S_AT_SCALE_1 6.0
#define SOURCE_NAME "src"

enum {
	SCALE
};

static const struct field params[] = {
	[SCALE] = {
		.name = "scale",
		.type = FIELD_NUMBER,
		.preset = "1",
		.min = 0.01,
		.max = 1000,
		.help = "multiplies the number of files, and so the time",
	},
};

struct shape {
	uint32_t units; /* source files */
	uint32_t directories;
	uint32_t layer_width; /* headers in each layer */
};

struct generator {
	const struct shape *shape;
	struct builder *builder;
	gsl_rng *rng;
};

typedef void file_writer(const struct generator *gen, uint32_t number, FILE *out);

static struct shape shape_at(double scale)
{
	const uint32_t units = (uint32_t)fmax(1, round(UNITS_AT_SCALE_1 * scale));

	return (struct shape){
		.units = units,
		.directories = (units + UNITS_PER_DIRECTORY - 1) / UNITS_PER_DIRECTORY,
		.layer_width = (uint32_t)max_u64((uint64_t)units * WIDTH_PER_UNIT, NARROWEST_LAYER),
	};
}

static uint64_t header_count(const struct shape *shape)
{
	return (uint64_t)shape->layer_width * LAYERS;
}

/* The constants are odd and large, so that every seed gives the optimiser the same kind of work. */
static uint32_t constant(const struct generator *gen)
{
	return 0x10001U | rng_below(gen->rng, 0x7fff0000);
}

/* Headers are numbered layer by layer, from the bottom. */
static void write_include(const struct generator *gen, uint32_t header, FILE *out)
{
	fprintf(out, "#include <layer%u/h%u.h>\n", header / gen->shape->layer_width, header);
}

/*
 * A header includes two neighbours in the layer below. What a source file pulls in thus widens
 * by one header a layer, and is as much wherever the seed makes it start.
 */
static void write_header(const struct generator *gen, uint32_t header, FILE *out)
{
	const uint32_t width = gen->shape->layer_width;
	const uint32_t layer = header / width;

	fprintf(out, "#ifndef H%u_H\n#define H%u_H\n\n", header, header);
	if (layer > 0) {
		write_include(gen, header - width, out);
		write_include(gen, (layer - 1) * width + (header + 1) % width, out);
	}
	fprintf(out, "\n#define H%u_MAGIC 0x%xu\n", header, constant(gen));
	fprintf(out, "#define H%u_FIELD(v, n) (((v) >> (n)) & 0x%xu)\n\n", header, constant(gen));
	fprintf(out, "struct s%u {\n\tunsigned long state, flags;\n\tstruct s%u *next;\n", header,
		header);
	if (layer > 0)
		fprintf(out, "\tstruct s%u *lower;\n", header - width);
	fprintf(out, "};\n\nint s%u_register(struct s%u *item, const char *name);\n\n", header,
		header);
	fprintf(out,
		"static inline unsigned long s%u_hash(const struct s%u *item)\n{\n"
		"\treturn item->state * H%u_MAGIC + H%u_FIELD(item->flags, 3);\n}\n\n#endif\n",
		header, header, header, header);
}

static void write_function(const struct generator *gen, uint32_t unit, uint32_t function,
			   uint32_t header, FILE *out)
{
	fprintf(out,
		"\nunsigned long unit%u_scan%u(struct s%u *item, unsigned long key)\n{\n"
		"\tfor (; item; item = item->next) {\n"
		"\t\tif (item->flags & 1)\n\t\t\tkey ^= s%u_hash(item);\n",
		unit, function, header, header);
	fprintf(out, "\t\telse if (item->lower)\n\t\t\tkey += s%u_hash(item->lower);\n",
		header - gen->shape->layer_width);
	fprintf(out, "\t\titem->state = key * 0x%xu;\n\t}\n\treturn key;\n}\n", constant(gen));
}

static void write_unit(const struct generator *gen, uint32_t unit, FILE *out)
{
	const uint32_t width = gen->shape->layer_width;
	const uint32_t start = rng_below(gen->rng, width);
	uint32_t headers[INCLUDES_PER_UNIT];

	for (uint32_t i = 0; i < INCLUDES_PER_UNIT; i++) {
		headers[i] =
			(LAYERS - 1) * width + (start + i * (width / INCLUDES_PER_UNIT)) % width;
		write_include(gen, headers[i], out);
	}
	for (uint32_t i = 0; i < FUNCTIONS_PER_UNIT; i++)
		write_function(gen, unit, i, headers[i % INCLUDES_PER_UNIT], out);
}

static void write_directory_makefile(const struct generator *gen, uint32_t directory, FILE *out)
{
	const uint32_t first = directory * UNITS_PER_DIRECTORY;

	fputs("objects :=", out);
	for (uint32_t unit = first; unit < first + UNITS_PER_DIRECTORY && unit < gen->shape->units;
	     unit++)
		fprintf(out, " unit%u.o", unit);
	fprintf(out, "\nhere := sub%u\ninclude Rules.make\n", directory);
}

static void write_rules(const struct generator *gen, uint32_t number, FILE *out)
{
	(void)gen;
	(void)number;
	fputs("$(O)/$(here)/built-in.o: $(addprefix $(O)/$(here)/,$(objects))\n"
	      "\tld -r -o $@ $^\n"
	      "$(O)/$(here)/%.o: $(here)/%.c | $(O)/$(here)\n"
	      "\tcc -O2 -g -nostdinc -ffreestanding -Iinclude -MD -c -o $@ $<\n"
	      "$(O)/$(here):\n"
	      "\tmkdir -p $@\n",
	      out);
}

static void write_top_makefile(const struct generator *gen, uint32_t number, FILE *out)
{
	(void)number;
	fputs("O := build\nMAKEFLAGS += -r\ndirectories :=", out);
	for (uint32_t directory = 0; directory < gen->shape->directories; directory++)
		fprintf(out, " sub%u", directory);
	fputs("\n.PHONY: all probe $(directories)\n"
	      "all: $(directories)\n"
	      "\tld -r -o $(O)/image.o $(directories:%=$(O)/%/built-in.o)\n"
	      "probe: sub0\n"
	      "$(directories):\n"
	      "\t$(MAKE) -f $@/Makefile O=$(O)\n",
	      out);
}

/* Writes one file of the tree. Frees `path`. */
static int emit(const struct generator *gen, char *path, file_writer *write_text, uint32_t number,
		struct error *err)
{
	AUTO_FREE char *name = path;
	const int fd = builder_file(gen->builder, name, 0644, err);
	FILE *out;
	bool failed;

	if (fd < 0)
		return -1;
	out = must(fdopen(fd, "w"));
	write_text(gen, number, out);
	failed = ferror(out);
	return fclose(out) || failed ? fail_errno(err, "cannot write %s", name) : 0;
}

/* Makes the new directory `root`. Its Makefile has the goals "all" and "probe", and takes O=. */
static int write_tree(const char *root, const struct shape *shape, uint32_t seed, struct error *err)
{
	AUTO_BUILDER struct builder builder = NO_BUILDER;
	AUTO_RNG gsl_rng *rng = rng_new(seed);
	const struct generator gen = { .shape = shape, .builder = &builder, .rng = rng };

	if (builder_open(&builder, root, err) ||
	    emit(&gen, xstrdup("Makefile"), write_top_makefile, 0, err) ||
	    emit(&gen, xstrdup("Rules.make"), write_rules, 0, err))
		return -1;
	for (uint32_t i = 0; i < header_count(shape); i++)
		if (emit(&gen, xprintf("include/layer%u/h%u.h", i / shape->layer_width, i),
			 write_header, i, err))
			return -1;
	for (uint32_t i = 0; i < shape->directories; i++)
		if (emit(&gen, xprintf("sub%u/Makefile", i), write_directory_makefile, i, err))
			return -1;
	for (uint32_t i = 0; i < shape->units; i++)
		if (emit(&gen, xprintf("sub%u/unit%u.c", i / UNITS_PER_DIRECTORY, i), write_unit, i,
			 err))
			return -1;
	return 0;
}

static int check(struct param_value *values, struct error *err)
{
	(void)values;
	if (program_require("make", "make", err) || program_require("cc", "gcc", err))
		return -1;
	return program_require("ld", "binutils", err);
}

static struct space_need space_need(const struct workspace *space)
{
	const struct shape shape = shape_at(space->values[SCALE].number);
	const uint64_t sources = header_count(&shape) + shape.units + shape.directories * 2UL;

	return (struct space_need){
		.kept_bytes = MIB + sources * 8 * KIB,
		.scratch_bytes = 4 * MIB + (uint64_t)shape.units * 96 * KIB,
		.files = sources + 3 * (uint64_t)shape.units,
	};
}

static struct effort effort(const struct workspace *space)
{
	return (struct effort){
		.cpu_s = CPU_S_AT_SCALE_1 * space->values[SCALE].number,
		.parallel = true,
		.shortened_by = "scale",
	};
}

static struct invocation build(const struct workspace *space, const char *source, const char *goal)
{
	struct invocation call = make_invocation(space, source);

	/* The path is relative, because make cannot take spaces or colons in the target's path. */
	strv_split(&call.args, "O=../../" WORKSPACE_SCRATCH, " ");
	strv_add(&call.args, goal);
	return call;
}

static int prepare(const struct workspace *space, struct error *err)
{
	const struct shape shape = shape_at(space->values[SCALE].number);
	AUTO_FREE char *source = xprintf("%s/" SOURCE_NAME, space->kept);
	/* This build shows that the tools work, and loads them before the first sample. */
	AUTO_INVOCATION struct invocation call = build(space, source, "probe");

	if (write_tree(source, &shape, (uint32_t)space->seed, err))
		return -1;
	return program_run(&call, err);
}

static int run(const struct workspace *space, struct error *err)
{
	AUTO_FREE char *source = xprintf("%s/" SOURCE_NAME, space->kept);
	AUTO_INVOCATION struct invocation call = build(space, source, "all");

	return job_exec(space, &call, err);
}

static char *compiler(const struct param_value *values)
{
	(void)values;
	return xstrdup("cc");
}

const struct job compile_job = {
	.work = {
		.name = "compile",
		.summary = "builds a generated C tree shaped like a kernel, in a few seconds",
		WORKLOAD_PARAMS(params),
		.check = check,
		.space_need = space_need,
		.prepare = prepare,
		.run = run,
	},
	.default_loads = BUILD_LOADS,
	.compiler = compiler,
	.effort = effort,
};
