/* A system call in words. */
#include <fcntl.h>
#include <inttypes.h>
#include <sys/socket.h>

#include "interval/calls/calls.h"

enum {
	CLONE_SIGNAL = 0xff
};

bool caller_keep_text(struct caller *caller, uint64_t pointer, struct cursor text)
{
	/* A page that was not in memory gives no bytes at all. */
	if (caller->copy_count == COUNT_OF(caller->copies) || !cursor_left(&text))
		return true;
	caller->copies[caller->copy_count++] = (struct copied_text){ pointer, caller->texts.size };
	buffer_add(&caller->texts, text.at, strnlen((const char *)text.at, cursor_left(&text)));
	buffer_add_zeros(&caller->texts, 1);
	return !caller->texts.failed;
}

const char *caller_text(const struct caller *caller, size_t argument)
{
	const bool is_first_path = argument == strcspn(caller->call->signature, "p");

	for (size_t i = 0; i < caller->copy_count; i++) {
		const struct copied_text *copy = &caller->copies[i];

		if (copy->pointer == NEW_PROGRAM
			    ? is_first_path && starts_with(caller->call->name, "execve")
		    : copy->pointer == FIRST_PATH
			    ? is_first_path
			    : caller->has_arguments && copy->pointer == caller->arguments[argument])
			return (const char *)caller->texts.bytes + copy->at;
	}
	return NULL;
}

static void add_printable(struct buffer *words, const char *before, const char *text,
			  const char *after)
{
	const size_t size = ringtap_printable(&(char){ 0 }, 1, text) + 1;

	buffer_printf(words, "%s", before);
	char *to = buffer_extend(words, size);

	if (to) {
		ringtap_printable(to, size, text);
		words->size--;
	}
	buffer_printf(words, "%s", after);
}

static void add_descriptor(struct buffer *words, int32_t fd, const struct file_name *name)
{
	buffer_printf(words, "%d", fd);
	if (name)
		add_printable(words, "<", name->text, ">");
}

static void add_clone_flags(struct buffer *words, enum abi abi, uint32_t value)
{
	const uint32_t flags = value & ~(uint32_t)CLONE_SIGNAL;

	if (flags || !value)
		constants_print('C', abi, flags, words);
	if (value & CLONE_SIGNAL) {
		buffer_printf(words, "%s", flags ? "|" : "");
		constants_print('S', abi, value & CLONE_SIGNAL, words);
	}
}

/* The names of some arguments depend on the one before. */
static char kind_of(const struct caller *caller, size_t index)
{
	const char kind = caller->call->signature[index];
	const uint32_t before = index ? (uint32_t)caller->arguments[index - 1] : 0;

	if (kind == 'x' && index && caller->call->signature[index - 1] == 'F' && before == F_SETFL)
		return 'O';
	if (kind == 's' && before != SOL_SOCKET)
		return 'i';
	return kind;
}

static void add_argument(struct buffer *words, const struct caller *caller, size_t index)
{
	const enum abi abi = caller->call->abi;
	const char kind = kind_of(caller, index);
	const uint64_t value = caller->arguments[index];
	const char *text = kind == 'p' || kind == 't' ? caller_text(caller, index) : NULL;

	if (text)
		add_printable(words, "\"", text, "\"");
	else if (kind == 'd' && (int32_t)value == AT_FDCWD)
		buffer_printf(words, "AT_FDCWD");
	else if (strchr("dfi", kind) || (kind == 'l' && abi == ABI_I386))
		add_descriptor(words, (int32_t)value, caller->files[index]);
	else if (kind == 'l')
		buffer_printf(words, "%" PRId64, (int64_t)value);
	else if (kind == 'u')
		buffer_printf(words, "%" PRIu64, value);
	else if (kind == 'o' || kind == 'm')
		buffer_printf(words, "%#03o", (uint32_t)value);
	else if (strchr("*pt", kind) && !value)
		buffer_printf(words, "NULL");
	else if (strchr("*ptx", kind))
		buffer_printf(words, "%#" PRIx64, value);
	else if (kind == 'C')
		add_clone_flags(words, abi, (uint32_t)value);
	else
		constants_print(kind, abi, (uint32_t)value, words);
}

static void add_result(struct buffer *words, const struct caller *caller,
		       const struct ringtap_interval *interval)
{
	const char *error = ringtap_interval_error_name(interval->error);

	if (interval->state == RINGTAP_INTERVAL_NO_END || interval->state == RINGTAP_INTERVAL_OPEN)
		buffer_printf(words, "?");
	else if (error)
		buffer_printf(words, "-1 %s", error);
	else if (interval->error)
		buffer_printf(words, "-1 errno %d", interval->error);
	else if (ends_with(caller->call->signature, "=*"))
		buffer_printf(words, "%#" PRIx64, (uint64_t)interval->result);
	else if (ends_with(caller->call->signature, "=o"))
		buffer_printf(words, "%#03o", (uint32_t)interval->result);
	else if (caller->opened)
		add_descriptor(words, (int32_t)interval->result, caller->opened);
	else
		buffer_printf(words, "%" PRId64, interval->result);
}

/* Appends each word with its NUL, and returns their number. */
static size_t add_arguments(struct buffer *words, const struct caller *caller, bool has_start)
{
	const char *signature = caller->call->signature;
	size_t count = strcspn(signature, "=");

	/* The kernel names the program that has begun, even if its call was not seen to. */
	if (!has_start) {
		const bool has_path =
			!caller->has_arguments && *signature == 'p' && caller_text(caller, 0);

		if (has_path) {
			add_argument(words, caller, 0);
			buffer_add_zeros(words, 1);
		}
		buffer_add_string(words, "...");
		return 1 + (size_t)has_path;
	}
	if (count > 1 && signature[count - 1] == 'm' &&
	    !(caller->arguments[count - 2] & (O_CREAT | OPEN_TEMPORARY)))
		count--;
	for (size_t i = 0; i < count; i++) {
		add_argument(words, caller, i);
		buffer_add_zeros(words, 1);
	}
	return count;
}

struct ringtap_error *ringtap_interval_call_text(const struct ringtap_sample *sample,
						 const struct ringtap_call_text **text)
{
	const struct interval *interval = (const struct interval *)sample_of(sample)->interval;

	if (!interval || interval->fields.kind != RINGTAP_INTERVAL_SYSTEM_CALL)
		return error_advise(
			error_new(RINGTAP_ERROR_INVALID, "the sample is no system call"),
			"see ringtap_sample_interval()");
	const struct caller *caller = (const struct caller *)interval->track;
	struct calls *calls = interval->pairing->own;
	struct buffer *words = &calls->words;

	words->size = 0;
	const size_t count =
		add_arguments(words, caller, interval->fields.state != RINGTAP_INTERVAL_NO_START);

	add_result(words, caller, &interval->fields);
	if (words->failed)
		return error_no_memory();
	const char *word = (const char *)words->bytes;

	for (size_t i = 0; i < count; i++, word += strlen(word) + 1)
		calls->text.arguments[i] = word;
	calls->text.arguments[count] = NULL;
	calls->text.result = word;
	*text = &calls->text;
	return NULL;
}
