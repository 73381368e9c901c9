/* However a perf map was typed or saved, it gives the same functions. */
#include "base/file.h"
#include "symbol/perf_map.h"
#include "unit.h"

static void each_form_gives_the_clean_result(void **state)
{
	static const char *const forms[] = {
		"7f00a0 1c one\n7f0100 8 two (a b.js)\n",
		"7f00a0 1c one\n7f0100 8 two (a b.js)",
		"7f00a0 1c one\r\n7f0100 8 two (a b.js)\r\n",
		"7f00a0 1c one\r7f0100 8 two (a b.js)\r",
		"\n\n7f00a0 1c one\n \t\n\r\n7f0100 8 two (a b.js)\n\n",
		"0x7f00a0 0x1c one\n0X7F0100 0X8 two (a b.js)\n",
		"00000000007F00A0 0000001C one\n00000000007f0100 00000008 two (a b.js)\n",
		"  7f00a0\t1c\tone \n7f0100   8   two (a b.js)\t\n",
		"# start size name\n7f00a0 1c one\n7f0100 8 two (a b.js)\n",
		"\357\273\2777f00a0 1c one\n7f0100 8 two (a b.js)\n",
	};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(forms); i++) {
		AUTO(jit_code_release) struct jit_code code = { 0 };
		AUTO_CLOSE int fd = file_from_memory(forms[i], strlen(forms[i]));
		AUTO(buffer_release) struct buffer found = { 0 };
		uint64_t offset = 0;

		assert_true(perf_map_read(fd, &offset, WHOLE_MAP, false, &code));
		buffer_printf(&found, "|");
		vector_for_each(function, &code.functions)
			buffer_printf(&found, "%llx+%x=%s|", (unsigned long long)function->start,
				      function->size, jit_function_name(&code, function));
		assert_string_equal((char *)found.bytes, "|7f00a0+1c=one|7f0100+8=two (a b.js)|");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(each_form_gives_the_clean_result) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
