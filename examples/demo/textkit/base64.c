/* Base64, as in RFC 4648. */
#include "textkit.h"

size_t base64_encode(const char *data, size_t size, char *out)
{
	static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	for (size_t i = 0; i + 3 <= size; i += 3) {
		uint32_t group = (uint8_t)data[i] << 16 | (uint8_t)data[i + 1] << 8 | (uint8_t)data[i + 2];
		for (int shift = 18; shift >= 0; shift -= 6)
			*out++ = digits[group >> shift & 63];
	}
	return size / 3 * 4;
}

static uint32_t digit_value(char digit)
{
	if (digit >= 'a')
		return digit - 'a' + 26;
	if (digit >= 'A')
		return digit - 'A';
	return digit >= '0' ? digit - '0' + 52 : 62 + (digit == '/');
}

size_t base64_decode(const char *code, size_t size, char *out)
{
	for (size_t i = 0; i + 4 <= size; i += 4) {
		uint32_t group = 0;
		for (size_t j = 0; j < 4; j++)
			group = group << 6 | digit_value(code[i + j]);
		for (int shift = 16; shift >= 0; shift -= 8)
			*out++ = (char)(group >> shift);
	}
	return size / 4 * 3;
}
