#include "query/library_code.h"

/* These may come after a sysroot or a prefix. */
static const char *const source_folders[] = {
	/* C and C++: the system, compilers and package managers. */
	"/usr/include/",
	"/usr/local/include/",
	"/usr/lib/",
	"/include/c++/",
	"/lib/gcc/",
	"/lib/clang/",
	"/nix/store/",
	"/.conan/",
	"/.conan2/",
	"/vcpkg_installed/",
	"/_deps/",
	/* Rust: the standard library as rustup and distributions build it, and crates. */
	"/rustc/",
	"/rust/deps/",
	"/usr/src/rustc-",
	"/rustlib/src/",
	"/library/core/src/",
	"/library/alloc/src/",
	"/library/std/src/",
	"/registry/src/",
	"/cargo/registry/",
	"/git/checkouts/",
	/* Go's modules. */
	"/pkg/mod/",
	/* What is built into Python, Node and Ruby, and PHP's packages. */
	"<frozen ",
	" internals>",
	"node:",
	"<internal:",
	"/usr/share/php/",
	"/vendor/",
};

/* A language's own library and its installed packages. They hold sources and extensions. */
static const char *const package_folders[] = {
	"/lib/python3",	  "/site-packages/", "/dist-packages/",
	"/node_modules/", "/lib/ruby/",	     "/gems/",
};

/* A Java file's path begins with its package. */
static const char *const java_packages[] = {
	"java/", "javax/", "jdk/", "sun/", "kotlin/", "scala/"
};

static const char *const binary_folders[] = { "/usr/lib/", "/usr/lib32/", "/usr/lib64/",
					      "/lib/",	   "/lib32/",	  "/lib64/" };

/* Where the function is declared, or else where this line of it is. */
static const char *file_of(const struct ringtap_frame *frame)
{
	return frame->identity->file ?: frame->file ?: "";
}

static bool is_extension(const struct ringtap_frame *frame)
{
	return ends_with(frame->binary, ".so") || ends_with(frame->binary, ".node");
}

static bool is_under_go_root(const struct toolchains *toolchains, const char *file)
{
	for (size_t i = 0; i < toolchains->go_root_count; i++)
		if (strncmp(file, toolchains->go_roots[i].file, toolchains->go_roots[i].length) ==
		    0)
			return true;
	return false;
}

/* GOROOT may be any folder, and the runtime's own frames show which. */
void toolchains_learn(struct toolchains *toolchains, const struct ringtap_frame *frame)
{
	if (!starts_with(frame->identity->name, "runtime."))
		return;
	const char *file = file_of(frame), *runtime = strstr(file, "/src/runtime/");

	if (!runtime || is_under_go_root(toolchains, file) ||
	    toolchains->go_root_count == COUNT_OF(toolchains->go_roots))
		return;
	toolchains->go_roots[toolchains->go_root_count].file = file;
	toolchains->go_roots[toolchains->go_root_count++].length =
		(size_t)(runtime - file) + strlen("/src/");
}

bool is_library_code(const struct toolchains *toolchains, const struct ringtap_frame *frame)
{
	const char *file = file_of(frame);

	for (size_t i = 0; i < COUNT_OF(source_folders); i++)
		if (strstr(file, source_folders[i]))
			return true;
	for (size_t i = 0; i < COUNT_OF(package_folders); i++)
		if (strstr(file, package_folders[i]) ||
		    (is_extension(frame) && strstr(frame->path, package_folders[i])))
			return true;
	for (size_t i = 0; i < COUNT_OF(java_packages); i++)
		if (frame->flags & RINGTAP_FRAME_MANAGED && starts_with(file, java_packages[i]))
			return true;
	/* A distribution's debug files have the paths of the machine that built them. */
	for (size_t i = 0; i < COUNT_OF(binary_folders); i++)
		if (starts_with(frame->path, binary_folders[i]) && strstr(frame->binary, ".so"))
			return true;
	return is_under_go_root(toolchains, file);
}

/*
 * A symbol table gives a file's base name at most, which does not say where it lies. A managed
 * frame such as `[unread frames]` is no function.
 */
bool is_own_code(const struct toolchains *toolchains, const struct ringtap_frame *frame)
{
	const char *file = file_of(frame);

	return (frame->flags & RINGTAP_FRAME_MANAGED ? *file || *frame->identity->name != '['
						     : !!strchr(file, '/')) &&
	       !is_library_code(toolchains, frame);
}
