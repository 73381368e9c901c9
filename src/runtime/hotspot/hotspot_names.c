#include "runtime/hotspot/hotspot_names.h"

static void add_dotted(struct buffer *text, const char *class, size_t length)
{
	for (size_t i = 0; i < length; i++)
		buffer_add(text, class[i] == '/' ? "." : class + i, 1);
}

/* A hidden class, such as a lambda's, has its address after its name. That differs in each run. */
static void add_name(struct buffer *text, const char *class, const char *method)
{
	const char *address = strstr(class, "+0x");

	add_dotted(text, class, address ? (size_t)(address - class) : strlen(class));
	buffer_printf(text, ".%s", method);
}

/* Returns what follows the parameter's descriptor. */
static const char *add_parameter(struct buffer *text, const char *type)
{
	static const char letters[] = "BCDFIJSZ";
	static const char *const words[] = { "byte", "char", "double", "float",
					     "int",  "long", "short",  "boolean" };
	size_t dimensions = strspn(type, "[");

	type += dimensions;
	if (*type == 'L') {
		const size_t length = strcspn(++type, ";");

		add_dotted(text, type, length);
		type += length;
	} else if (*type && strchr(letters, *type)) {
		buffer_printf(text, "%s", words[strchr(letters, *type) - letters]);
	}
	while (dimensions--)
		buffer_add(text, "[]", 2);
	return type + (*type != '\0');
}

void hotspot_names_make(struct hotspot_names *names, const char *class, const char *method,
			const char *type, const char *file)
{
	struct buffer *text = &names->texts;
	const char *package_end = strrchr(class, '/');

	add_name(text, class, method);
	buffer_add_zeros(text, 1);

	names->signature = text->size;
	add_name(text, class, method);
	buffer_add(text, "(", 1);
	for (const char *at = type + 1; *at && *at != ')'; at = add_parameter(text, at))
		if (at != type + 1)
			buffer_add(text, ", ", 2);
	buffer_add_string(text, ")");

	names->file = text->size;
	if (*file && package_end)
		buffer_add(text, class, (size_t)(package_end + 1 - class));
	buffer_add_string(text, file);
}
